"""The quick geometry against plain versions of it."""

import math

import numpy as np
import pytest

from icarus_ros.perception.occlusion import Box, in_the_way, neighbours


def clutter(rng, count):
    return [
        Box(
            str(index),
            "block",
            tuple(rng.uniform(0, 0.3, 3)),
            tuple(rng.uniform(0.02, rng.choice([0.05, 0.3]), 3)) if rng.random() < 0.8 else None,
            rng.uniform(-3, 3),
        )
        for index in range(count)
    ]


def inside(box, points, slack):
    cos = math.cos(box.yaw)
    sin = math.sin(box.yaw)
    own = (points - box.centre) @ [[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]
    return (np.abs(own) < np.divide(box.size, 2) + slack).all(axis=1)


@pytest.mark.parametrize("seed", range(5))
def test_neighbours_leave_out_nothing_that_rests_on_or_coincides_with_a_box(seed):
    boxes = clutter(np.random.default_rng(seed), 80)
    touching = {
        (i, j)
        for i, box in enumerate(boxes)
        for j, other in enumerate(boxes)
        if other.rests_on(box) or box.rests_on(other) or box.coincides(other)
    }
    assert len(touching) > 2 * len(boxes)
    assert touching <= {(i, j) for i, near in enumerate(neighbours(boxes, boxes)) for j in near}


@pytest.mark.parametrize("seed", range(5))
def test_what_is_in_the_way_is_what_a_walk_along_the_line_of_sight_meets(seed):
    rng = np.random.default_rng(seed)
    boxes = clutter(rng, 25)
    sensor = tuple(rng.uniform(0.6, 1, 3))
    met = 0
    for box, found in zip(boxes, in_the_way([(b, sensor) for b in boxes], boxes), strict=True):
        walk = np.linspace(box.centre, sensor, 3000)
        slack = min(box.sides) / 4
        for index, other in enumerate(boxes):
            surely, perhaps = (
                inside(other, walk, slack + error) if other.size else np.zeros(1, bool)
                for error in (-0.001, 0.001)
            )
            if surely.any() and not perhaps[0]:
                met += 1
                assert index in found
            elif surely[0] or not perhaps.any():
                assert index not in found
    assert met > 5
