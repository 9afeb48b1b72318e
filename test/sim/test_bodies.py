from types import SimpleNamespace

import pytest

from icarus_ros.sim.bodies import Bodies, Pose


@pytest.mark.parametrize(("x", "base"), [(0.021, "a"), (0.026, "a"), (0.03, "b")])
def test_a_block_that_rests_on_two_others_is_in_one_tower(x, base):
    gap = 0.042 if x == 0.021 else 0.054
    poses = {"a": Pose(0, 0, 0.02), "b": Pose(gap, 0, 0.02), "c": Pose(x, 0, 0.06)}
    table = Bodies.__new__(Bodies)
    table.cubes = dict.fromkeys(poses, SimpleNamespace(size=0.04))
    table.pose = poses.__getitem__
    assert table.towers(None) == ([["a", "c"], ["b"]] if base == "a" else [["a"], ["b", "c"]])
