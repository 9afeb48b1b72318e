"""Our arithmetic on quaternions, against scipy's."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation, Slerp

from icarus_ros.perception.rotations import rotation_matrices, turn_between


def test_the_matrices_are_those_of_scipy():
    quaternions = np.random.default_rng(0).normal(size=(100, 4))
    expected = Rotation.from_quat(quaternions).as_matrix()
    np.testing.assert_allclose(rotation_matrices(quaternions), expected, atol=1e-12)


@pytest.mark.parametrize("apart", [0, 1e-9, 1e-4, 0.1, 3])
def test_the_way_between_two_orientations_is_that_of_scipy(apart):
    rng = np.random.default_rng(0)
    for share in (0, 1, *rng.random(10)):
        start = rng.normal(size=4)
        end = rng.choice([-1.3, 0.7]) * (start + apart * rng.normal(size=4))
        expected = Slerp([0, 1], Rotation.from_quat([start, end]))(share)
        found = Rotation.from_quat(turn_between(start, end, share))
        assert (found.inv() * expected).magnitude() < 1e-9
