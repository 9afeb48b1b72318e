"""The quick geometry against plain versions of it."""

import math

import numpy as np
import pytest

from icarus_ros.perception.boxes import Boxes, neighbours
from icarus_ros.perception.near_pairs import near_pairs
from icarus_ros.perception.occlusion import in_the_way
from support.plain_perception.occlusion import Box, lies_beneath


def clutter(rng, count):
    return [
        Box(
            str(index),
            rng.choice(["block", "block", "cup"]),
            tuple(rng.uniform(0, 0.3, 3)),
            tuple(rng.uniform(0.02, rng.choice([0.05, 0.3]), 3)) if rng.random() < 0.8 else None,
            rng.uniform(-3, 3),
        )
        for index in range(count)
    ]


def in_arrays(boxes):
    poses = [(*box.centre, box.yaw, *(box.size or [math.nan] * 3)) for box in boxes]
    return Boxes.of(np.array([box.kind for box in boxes], dtype=object), np.array(poses))


def inside(box, points, slack):
    cos = math.cos(box.yaw)
    sin = math.sin(box.yaw)
    own = (points - box.centre) @ [[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]
    return (np.abs(own) < np.divide(box.size, 2) + slack).all(axis=1)


@pytest.mark.parametrize(
    "relation", [Box.rests_on, Box.covers, Box.coincides, Box.takes_place_of, lies_beneath]
)
def test_boxes_in_arrays_lie_to_each_other_as_plain_ones_do_and_only_if_neighbours(relation):
    boxes = clutter(np.random.default_rng(0), 120)
    pairs = [(i, j) for i in range(120) for j in range(120) if i != j]
    related = {(i, j) for i, j in pairs if relation(boxes[i], boxes[j])}
    arrays = in_arrays(boxes)
    firsts, seconds = neighbours(arrays, arrays)
    found = getattr(arrays.take(firsts), relation.__name__)(arrays.take(seconds)) & (
        firsts != seconds
    )
    assert len(related) > 3
    assert set(zip(firsts[found].tolist(), seconds[found].tolist(), strict=True)) == related


@pytest.mark.parametrize("seed", range(6))
def test_near_pairs_are_those_that_trying_all_finds(seed):
    rng = np.random.default_rng(seed)
    spread = [(1, 1, 1), (0, 1, 0), (1e6, 1, 0)][seed % 3]
    points, others = (rng.integers(0, 20, (count, 3)) / 16 * spread for count in (90, 70 + seed))
    reaches = rng.choice([-1, 0, 0.125, 0.3, math.inf], 90)
    expected = np.linalg.norm(points[:, None] - others, axis=2) <= reaches[:, None]
    firsts, seconds, _ = near_pairs(points, reaches, others)
    assert sorted(zip(firsts, seconds, strict=True)) == list(zip(*expected.nonzero(), strict=True))
    assert list(firsts) == sorted(firsts)


@pytest.mark.parametrize("seed", range(5))
def test_what_is_in_the_way_is_what_a_walk_along_the_line_of_sight_meets(seed):
    rng = np.random.default_rng(seed)
    boxes = clutter(rng, 25)
    sensor = tuple(rng.uniform(0.6, 1, 3))
    met = 0
    lines, obstacles = in_the_way(in_arrays(boxes), np.array([sensor] * 25), in_arrays(boxes))
    for line, box in enumerate(boxes):
        found = obstacles[lines == line]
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
