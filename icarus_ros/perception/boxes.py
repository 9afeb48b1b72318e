"""Upright boxes in arrays, and how two of them lie to each other.

A method that takes other boxes compares each box with its counterpart. The two sides are broadcast.
"""

from dataclasses import dataclass

import numpy as np

from icarus_ros.perception.detection_columns import Flags, Indices, Numbers, Objects
from icarus_ros.perception.near_pairs import distances, near_pairs

POSE = ("x", "y", "z", "yaw", "width", "depth", "height")
"""The numbers of a pose, in their order. The width is along the yaw. An unknown size is NaN."""

CENTRE = slice(0, 3)
YAW = 3
SIZE = slice(4, 7)
WIDTH = 4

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


def pose_columns(has_centre: bool, has_size: bool) -> range:
    """Which numbers of a `POSE` are known. The yaw goes with the centre."""
    return range(0 if has_centre else WIDTH, len(POSE) if has_size else WIDTH)


@dataclass(slots=True)
class Boxes:
    """n boxes. `centres` and `sides` are (n, 3), and the rest (n,). A box is `sized` if its size is known."""

    kinds: Objects
    centres: Numbers
    yaws: Numbers
    sides: Numbers
    sized: Flags

    @classmethod
    def of(cls, kinds: Objects, poses: Numbers) -> "Boxes":
        """`poses` has a row for each box, which begins with the numbers of its `POSE`."""
        unknown = np.isnan(poses[:, SIZE])
        sides = np.where(unknown, _UNKNOWN_SIDE, poses[:, SIZE])
        return cls(kinds, poses[:, CENTRE].copy(), poses[:, YAW].copy(), sides, ~unknown[:, 0])

    def take(self, indices: Indices) -> "Boxes":
        return Boxes(
            self.kinds[indices],
            self.centres.take(indices, axis=0),
            self.yaws[indices],
            self.sides.take(indices, axis=0),
            self.sized[indices],
        )

    @property
    def heights(self) -> Numbers:
        return self.sides[:, 2]

    @property
    def shortest_sides(self) -> Numbers:
        shortest: Numbers = np.minimum(np.minimum(self.sides[:, 0], self.sides[:, 1]), self.heights)
        return shortest

    @property
    def areas(self) -> Numbers:
        return self.sides[:, 0] * self.sides[:, 1]

    @property
    def volumes(self) -> Numbers:
        return self.areas * self.heights

    def rests_on(self, bases: "Boxes") -> Flags:
        """Whether each stands on its base.

        This is generous, since neither pose is exact: less than the height of another box may part them.
        """
        rises = self.centres[:, 2] - bases.centres[:, 2]
        heights = self.heights
        touching = (heights + bases.heights) / 2
        gaps = np.minimum(_LARGEST_GAP, np.maximum(0.75 * heights, _OVERHANG))
        most = np.where(self.sized & bases.sized, touching + gaps, _TALLEST_UNKNOWN)
        least = np.maximum(np.maximum(heights, touching) / 2, touching - _LARGEST_GAP)
        above = bases.spans(self.centres) | self.spans(bases.centres)
        return (least < rises) & (rises < most) & above

    def covers(self, bases: "Boxes") -> Flags:
        """Whether each rests on its base and could hide that.

        Something of another kind with no size may be a mere point, such as a waypoint.
        """
        large_enough = self.areas > _LEAST_COVER * bases.areas
        is_a_thing = self.sized | (self.kinds == bases.kinds)
        solid: Flags = np.where(self.sized & bases.sized, large_enough, is_a_thing)
        return solid & self.rests_on(bases)

    def coincides(self, others: "Boxes") -> Flags:
        """Whether two solid things of one kind and like size would have to share a place."""
        shortest = np.minimum(self.shortest_sides, others.shortest_sides)
        close = distances(self.centres, others.centres) < shortest / 2
        volumes = self.volumes
        other_volumes = others.volumes
        like_size = (volumes < 3 * other_volumes) & (other_volumes < 3 * volumes)
        coincide: Flags = close & like_size & (self.kinds == others.kinds)
        return coincide

    def takes_place_of(self, others: "Boxes") -> Flags:
        """Whether each fills the middle of the other, or stands in it and is too large to be its content."""
        stands_in = others.contains(self.centres) & ~others.could_contain(self)
        return self.contains(others.centres) | stands_in

    def could_contain(self, others: "Boxes") -> Flags:
        return self.volumes > 8 * others.volumes

    def lies_beneath(self, uppers: "Boxes") -> Flags:
        """Whether each is further down in the stack of the upper one."""
        lower = self.centres[:, 2] < uppers.centres[:, 2] - self.heights / 2
        return lower & uppers.spans(self.centres)

    def contains(self, points: Numbers) -> Flags:
        level: Flags = np.abs(points[:, 2] - self.centres[:, 2]) < self.heights / 2
        return level & self.spans(points, overhang=0.0)

    def spans(self, points: Numbers, overhang: float = _OVERHANG) -> Flags:
        """Whether each point is within its box's outline, seen from above."""
        inside = np.abs(self.in_own_axes(points)) < self.sides / 2 + overhang
        spanned: Flags = inside[:, 0] & inside[:, 1]
        return spanned

    def in_own_axes(self, points: Numbers) -> Numbers:
        """Each point as an offset from its box's centre: along the width, along the depth, and up."""
        offsets = points - self.centres
        turned = (offsets[:, 0] + 1j * offsets[:, 1]) * np.exp(-1j * self.yaws)
        offsets[:, 0] = turned.real
        offsets[:, 1] = turned.imag
        return offsets


def neighbours(boxes: Boxes, others: Boxes) -> tuple[Indices, Indices]:
    """The indices of at least the pairs in which either box spans the other's centre.

    Only such boxes can rest on, lie beneath or displace each other. A pair may come twice.
    """
    if not (len(boxes.kinds) and len(others.kinds)):
        return np.empty(0, dtype=np.intp), np.empty(0, dtype=np.intp)
    places = boxes.centres[:, :2]
    other_places = others.centres[:, :2]
    reaches = _reaches(boxes)
    other_reaches = _reaches(others)
    usual = 1.25 * reaches.min()
    firsts, seconds, _ = near_pairs(places, np.maximum(reaches, usual), other_places)

    # Large others ask within their own reach, so that one table does not make all boxes neighbours.
    (large,) = (other_reaches > usual).nonzero()
    if not len(large):
        return firsts, seconds
    of_large, spanned, _ = near_pairs(other_places[large], other_reaches[large], places)
    return np.concatenate([firsts, spanned]), np.concatenate([seconds, large[of_large]])


def _reaches(boxes: Boxes) -> Numbers:
    """How far from its centre each box spans, at its corners."""
    halves = boxes.sides / 2 + _OVERHANG
    reaches: Numbers = np.hypot(halves[:, 0], halves[:, 1])
    return reaches
