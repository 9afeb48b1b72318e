import random

import highway
import numpy as np
import pytest

from icarus_ros.hrl.core import Memory
from icarus_ros.hrl.icarus3 import LinearValues


@pytest.mark.parametrize("unit", [1e-3, 1e6])
def test_a_linear_value_is_learned_whatever_its_sensors_units(unit):
    values = LinearValues(Memory(rate=1))
    rng = random.Random(0)
    for _ in range(1500):
        x = rng.uniform(-1, 1)
        values.learn([("top", {}), ("leaf", {"x": x * unit})], 3 + 2 * x, discount=0)
    assert values.value([("top", {}), ("leaf", {"x": 0.5 * unit})]) == pytest.approx(4, abs=0.01)


def test_reward_flows_up_the_path_and_back_along_the_eligibility_list():
    values = LinearValues(Memory())
    values.learn([("earlier", {})], 0, discount=1)
    values.learn([("top", {}), ("leaf", {})], 10, discount=1)
    assert values.value([("top", {}), ("sibling", {})]) > 0
    assert 0 < values.value([("earlier", {})]) < values.value([("top", {}), ("leaf", {})])
    assert values.value([("other", {})]) == 0


def test_it_learns_to_drive_the_highway_domain():
    rewards = np.mean(
        [highway.drive(["drive"], seed, 1500, 0.1, 0.01) for seed in range(3)], axis=0
    )
    # Following the traffic in the right lane, as it starts out doing, pays -10.
    assert rewards[-500:].mean() > -6
