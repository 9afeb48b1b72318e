"""The geometry of not being seen: what rests on an object, and what stands in front of it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from icarus_ros.language.percepts import Percept
from icarus_ros.perception.frames import FURTHEST, Matrix, Triple

_UNKNOWN_SIDE = 0.04
_TALLEST_UNKNOWN = 0.12
_OVERHANG = 0.012
_LARGEST_GAP = 0.03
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
        """Generous, since neither pose is exact: less than the height of another box may part them."""
        rise = self.centre[2] - base.centre[2]
        touching = (self.sides[2] + base.sides[2]) / 2
        gap = min(_LARGEST_GAP, max(0.75 * self.sides[2], _OVERHANG))
        most = touching + gap if self.size and base.size else _TALLEST_UNKNOWN
        least = max(self.sides[2] / 2, touching / 2, touching - _LARGEST_GAP)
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
        return (
            abs(dx * cos + dy * sin) < self.sides[0] / 2 + overhang
            and abs(dy * cos - dx * sin) < self.sides[1] / 2 + overhang
        )


def lies_beneath(lower: Box | None, upper: Box | None) -> bool:
    """Whether both have a place, and the one is lower down in the other's stack."""
    if lower is None or upper is None:
        return False
    return lower.centre[2] < upper.centre[2] - lower.sides[2] / 2 and upper.spans(lower.centre)


def looks_down(sensor: Triple | None, point: Triple) -> bool:
    """Whether a sensor is above a point. One whose position is unknown is taken to be."""
    if sensor is None:
        return True
    return math.dist(sensor[:2], point[:2]) < _STEEP * (sensor[2] - point[2])


def is_usable(position: Sequence[float]) -> bool:
    """Whether it is finite, and near enough for arithmetic."""
    return math.hypot(*position) < FURTHEST


def numbers(percept: Percept, names: Sequence[str]) -> Triple | None:
    """Some attributes, if the percept has numbers for them all."""
    values = [percept.attributes.get(name) for name in names]
    found = tuple(float(value) for value in values if isinstance(value, float | int))
    return found if len(found) == len(names) else None


def box_of(percept: Percept) -> Box | None:
    """None unless it has a position. With only a height, it is taken for a cube."""
    centre = numbers(percept, "xyz")
    if centre is None or not is_usable(centre):
        return None
    size = numbers(percept, ("width", "depth", "height")) or numbers(percept, ("height",) * 3)
    (yaw,) = numbers(percept, ["yaw"]) or (0.0,)
    size = size if size and all(0 < side < FURTHEST for side in size) else None
    return Box(percept.name, percept.kind, centre, size, yaw if math.isfinite(yaw) else 0.0)


def neighbours(boxes: Sequence[Box], others: Sequence[Box]) -> list[list[int]]:
    """For each box, the indices of the `others` that may touch it."""
    near: list[set[int]] = [set() for _ in boxes]
    if boxes and others:
        # Each asks within its own reach, so that one large table does not make all neighbours.
        for index, found in enumerate(_within_reach(boxes, others)):
            near[index].update(found)
        for other, found in enumerate(_within_reach(others, boxes)):
            for index in found:
                near[index].add(other)
    return [sorted(found) for found in near]


def _within_reach(boxes: Sequence[Box], others: Sequence[Box]) -> Sequence[list[int]]:
    reach = [(math.hypot(*b.size) if b.size else _TALLEST_UNKNOWN) + _LARGEST_GAP for b in boxes]
    found = KDTree([b.centre for b in others]).query_ball_point([b.centre for b in boxes], reach)
    return list(found)


def in_the_way(sights: Sequence[tuple[Box, Triple]], others: Sequence[Box]) -> list[list[int]]:
    """For each box and the place it is looked at from, the indices of the `others` in between.

    One counts if it covers about a quarter of the box, and does not have it inside.
    """
    found: list[list[int]] = [[] for _ in sights]
    solid = np.array([index for index, other in enumerate(others) if other.size], dtype=int)
    if not sights or not solid.size:
        return found
    starts = np.array([b.centre for b, _ in sights])
    ends = np.array([s for _, s in sights])
    slack = np.array([min(box.sides) / 4 for box, _ in sights])
    centres = np.array([others[index].centre for index in solid])
    halves = np.array([others[index].sides for index in solid]) / 2
    radii = np.linalg.norm(halves, axis=1) + 2 * slack[:, None]
    rows, columns = np.nonzero(distances_from_segments(starts, ends, centres) < radii)
    turn = np.exp(-1j * np.array([others[index].yaw for index in solid]))[columns]
    start, end = (_turned(points[rows] - centres[columns], turn) for points in (starts, ends))
    half = halves[columns]
    grown = halves[columns] + slack[rows, None]
    with np.errstate(divide="ignore", invalid="ignore"):
        low = (-grown - start) / (end - start)
        high = (grown - start) / (end - start)
    enters = np.fmin(low, high).max(axis=1)
    leaves = np.fmax(low, high).min(axis=1)
    hit = (enters > 0) & (enters < np.minimum(leaves, 1)) & (np.abs(end) > half).any(axis=1)
    for row, index in zip(rows[hit].tolist(), solid[columns[hit]].tolist(), strict=True):
        found[row].append(index)
    return found


def distances_from_segments(starts: Matrix, ends: Matrix, points: Matrix) -> Matrix:
    """A row for each segment, with its distance from each point."""
    spans = ends - starts
    lengths = np.maximum(np.einsum("ij,ij->i", spans, spans), 1e-12)[:, None]
    along = spans @ points.T - np.einsum("ij,ij->i", spans, starts)[:, None]
    share = np.clip(along / lengths, 0, 1)
    squares = (starts**2).sum(axis=1)[:, None] - 2 * starts @ points.T + (points**2).sum(axis=1)
    distances: Matrix = np.sqrt(np.maximum(squares - share * (2 * along - share * lengths), 0))
    return distances


def _turned(offsets: Matrix, turn: NDArray[np.complex128]) -> Matrix:
    level = (offsets[:, 0] + 1j * offsets[:, 1]) * turn
    return np.column_stack([level.real, level.imag, offsets[:, 2]])
