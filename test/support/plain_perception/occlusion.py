"""The geometry of not being seen: what rests on an object, and what stands in front of it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from icarus_ros.language.percepts import Percept
from icarus_ros.perception import occlusion
from icarus_ros.perception.frames import Matrix, Triple
from icarus_ros.perception.occlusion import distances_from_segments

_UNKNOWN_SIDE = 0.04
"""Metres. An object with no size is taken for a cube with this side."""

_TALLEST_UNKNOWN = 0.12
"""The most metres from an object's centre up to that of one on it, if either has no size."""

_OVERHANG = 0.012
"""Metres by which a centre may lie beyond the outline of what it rests on."""

_LARGEST_GAP = 0.03
"""The most metres by which two objects that touch may seem to be apart, or to overlap."""

_LEAST_COVER = 1 / 6
"""The share of an object's top that another must be able to cover, to keep it from being detected."""

_STEEP = 0.5
"""The tangent of the angle from the vertical within which a sensor sees only the tops of things."""


class Box(NamedTuple):
    """An upright object. Its `size` is its width along `yaw`, its depth and its height."""

    name: str
    kind: str
    centre: Triple
    size: Triple | None = None
    yaw: float = 0.0

    @property
    def sides(self) -> Triple:
        return self.size or (_UNKNOWN_SIDE,) * 3

    @property
    def volume(self) -> float:
        return math.prod(self.sides)

    def rests_on(self, base: "Box") -> bool:
        """Whether it stands on `base`.

        This is generous, since neither pose is exact: less than the height of another box may part them.
        """
        rise = self.centre[2] - base.centre[2]
        height = self.sides[2]
        touching = (height + base.sides[2]) / 2
        gap = min(_LARGEST_GAP, max(0.75 * height, _OVERHANG))
        most = touching + gap if self.size and base.size else _TALLEST_UNKNOWN
        least = max(height / 2, touching / 2, touching - _LARGEST_GAP)
        return least < rise < most and (base.spans(self.centre) or self.spans(base.centre))

    def covers(self, base: "Box") -> bool:
        """Whether it rests on `base` and could hide that.

        Something of another kind with no size may be a mere point, such as a waypoint.
        """
        if self.size and base.size:
            solid = self.size[0] * self.size[1] > _LEAST_COVER * base.size[0] * base.size[1]
        else:
            solid = bool(self.size) or self.kind == base.kind
        return solid and self.rests_on(base)

    def coincides(self, other: "Box") -> bool:
        """Whether two solid things of one kind and like size would have to share a place."""
        volumes = self.volume, other.volume
        return (
            self.kind == other.kind
            and math.dist(self.centre, other.centre) < min(*self.sides, *other.sides) / 2
            and max(volumes) < 3 * min(volumes)
        )

    def takes_place_of(self, other: "Box") -> bool:
        """Whether it fills the middle of `other`, or stands in it and is too large to be its content."""
        if self.contains(other.centre):
            return True
        return other.contains(self.centre) and not other.could_contain(self)

    def could_contain(self, other: "Box") -> bool:
        return self.volume > 8 * other.volume

    def contains(self, point: Triple) -> bool:
        level = abs(point[2] - self.centre[2]) < self.sides[2] / 2
        return level and self.spans(point, overhang=0.0)

    def spans(self, point: Triple, overhang: float = _OVERHANG) -> bool:
        """Whether a point is within its outline, seen from above."""
        dx = point[0] - self.centre[0]
        dy = point[1] - self.centre[1]
        cos = math.cos(self.yaw)
        sin = math.sin(self.yaw)
        along = dx * cos + dy * sin
        across = dy * cos - dx * sin
        width, depth, _ = self.sides
        return abs(along) < width / 2 + overhang and abs(across) < depth / 2 + overhang


def lies_beneath(lower: Box | None, upper: Box | None) -> bool:
    """Whether both have a place, and `lower` is further down in the stack of `upper`."""
    if lower is None or upper is None:
        return False
    return lower.centre[2] < upper.centre[2] - lower.sides[2] / 2 and upper.spans(lower.centre)


def looks_down(sensor: Triple | None, point: Triple) -> bool:
    """Whether a sensor is above a point. A sensor whose position is unknown is taken to be."""
    if sensor is None:
        return True
    return math.dist(sensor[:2], point[:2]) < _STEEP * (sensor[2] - point[2])


def box_of(percept: Percept) -> Box | None:
    box = occlusion.box_of(percept)
    return Box(percept.name, percept.kind, *box) if box else None


def neighbours(boxes: Sequence[Box], others: Sequence[Box]) -> list[list[int]]:
    """For each box, the indices of the `others` that may touch it."""

    def reach(box):
        return (math.hypot(*box.size) if box.size else _TALLEST_UNKNOWN) + _LARGEST_GAP

    return [
        [
            index
            for index, other in enumerate(others)
            if math.dist(box.centre, other.centre) <= max(reach(box), reach(other))
        ]
        for box in boxes
    ]


def in_the_way(sights: Sequence[tuple[Box, Triple]], others: Sequence[Box]) -> list[list[int]]:
    """For each box and the place it is looked at from, the indices of the `others` in between.

    Another counts if it covers about a quarter of the box, and has neither the box nor the sensor inside.
    """
    found: list[list[int]] = [[] for _ in sights]
    solid = np.array([index for index, other in enumerate(others) if other.size], dtype=int)
    if not sights or not solid.size:
        return found
    targets = np.array([box.centre for box, _ in sights])
    sensors = np.array([sensor for _, sensor in sights])
    slack = np.array([min(box.sides) / 4 for box, _ in sights])
    centres = np.array([others[index].centre for index in solid])
    halves = np.array([others[index].sides for index in solid]) / 2
    yaws = np.array([others[index].yaw for index in solid])

    # First the pairs of a line and an obstacle in which the line passes a ball around the obstacle.
    radii = np.linalg.norm(halves, axis=1) + 2 * slack[:, None]
    lines, obstacles = np.nonzero(distances_from_segments(targets, sensors, centres) < radii)

    # Then each such pair exactly, in the obstacle's own axes.
    turns = np.exp(-1j * yaws)[obstacles]
    starts = _turned(targets[lines] - centres[obstacles], turns)
    ends = _turned(sensors[lines] - centres[obstacles], turns)
    sensor_outside = (np.abs(ends) > halves[obstacles]).any(axis=1)
    hit = _enters(starts, ends, halves[obstacles] + slack[lines, None]) & sensor_outside
    for line, index in zip(lines[hit].tolist(), solid[obstacles[hit]].tolist(), strict=True):
        found[line].append(index)
    return found


def _enters(starts: Matrix, ends: Matrix, halves: Matrix) -> NDArray[np.bool_]:
    """Whether each segment comes from outside into its box, which lies within `halves` of the origin."""
    # The share of the way at which a segment meets the planes of the box's two faces on each axis.
    with np.errstate(divide="ignore", invalid="ignore"):
        low = (-halves - starts) / (ends - starts)
        high = (halves - starts) / (ends - starts)
    enters = np.fmin(low, high).max(axis=1)
    leaves = np.fmax(low, high).min(axis=1)
    hit: NDArray[np.bool_] = (enters > 0) & (enters < np.minimum(leaves, 1))
    return hit


def _turned(offsets: Matrix, turns: NDArray[np.complex128]) -> Matrix:
    """Each offset turned about the vertical, by the angle of a complex number of length 1."""
    level = (offsets[:, 0] + 1j * offsets[:, 1]) * turns
    return np.column_stack([level.real, level.imag, offsets[:, 2]])
