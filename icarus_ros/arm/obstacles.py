"""How near the hand, its load and the arm come to the objects around. All boxes are upright."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from icarus_ros.arm.paths import Array
from icarus_ros.messages.move import Obstacle
from icarus_ros.robot.arm import GripperConfig

TIP = 0.01
"""Metres by which the fingers reach beyond the point between them."""

LINK_RADIUS = 0.06

_FINGER_THICKNESS, _FINGER_BREADTH = 0.025, 0.035
_HAND_HEIGHT = 0.2
_NOISE = 0.004
"""Boxes that overlap by less in height pass over one another, since no pose is exact."""


class Part(NamedTuple):
    """A box that moves with the hand: its sides across and along the closing, and its span in height."""

    name: str
    across: float
    along: float
    bottom: float
    top: float

    @property
    def radius(self) -> float:
        return math.hypot(self.across, self.along) / 2


class Gap(NamedTuple):
    """The metres between a part and an obstacle, which are negative if they overlap."""

    width: float = math.inf
    part: str = ""
    obstacle: str = ""


def parts_of(gripper: GripperConfig) -> list[Part]:
    """The open fingers with all between them, and the palm."""
    span, length = gripper.width + 2 * _FINGER_THICKNESS, gripper.finger_length
    return [
        Part("the fingers", _FINGER_BREADTH, span, -TIP, length),
        Part("the hand", gripper.palm[1], gripper.palm[0], length, _HAND_HEIGHT),
    ]


class Obstacles:
    def __init__(self, obstacles: Sequence[Obstacle]) -> None:
        self._names = [obstacle.name for obstacle in obstacles]
        rows = np.array([(*each.pose, *each.size) for each in obstacles]).reshape(-1, 7)
        self._centres, self._yaws, self._halves = rows[:, :3], rows[:, 3], rows[:, 4:] / 2
        self._radii = np.hypot(self._halves[:, 0], self._halves[:, 1])

    def tallest(self, hand: Array, reach: float) -> float:
        """The top of the tallest one within `reach` of a path, seen from above."""
        near = self._near(hand, reach)
        aside = np.maximum(self._outside(hand[:, :3], near)[..., :2], 0)
        under = near[np.linalg.norm(aside, axis=2).min(axis=0) < reach]
        return float((self._centres[under, 2] + self._halves[under, 2]).max(initial=-math.inf))

    def beside(self, hand: Array, part: Part, leaving: bool) -> Gap:
        """The narrowest gap beside a part along a path. It may be `leaving` what it touches at first."""
        near = self._near(hand, part.radius + 0.05)
        offsets, halves = self._centres[near] - hand[:, None, :3], self._halves[near]
        level = (offsets[..., 2] + halves[:, 2] > part.bottom + _NOISE) & (
            offsets[..., 2] - halves[:, 2] < part.top
        )
        # Two rectangles are apart by the widest gap along any of their four axes.
        own, yaws, theirs = (part.across / 2, part.along / 2), hand[:, 3:], self._yaws[near]
        cos, sin = np.abs(np.cos(theirs - yaws)), np.abs(np.sin(theirs - yaws))
        gaps = np.maximum(
            _gap_along_axes(offsets, yaws, own, halves.T, cos, sin),
            _gap_along_axes(offsets, theirs, halves.T, own, cos, sin),
        )
        gaps[~level] = math.inf
        if leaving:
            gaps[:, level[0] & (offsets[0, :, 2] - halves[:, 2] < 0)] = math.inf
        return self._narrowest(gaps, near, part.name)

    def from_links(self, skeletons: Array) -> Gap:
        """The narrowest gap from the links, taken as rods between the joints, in any of many poses.

        What the arm stands on or beside is no obstacle to its first link, which stays there.
        """
        shares = np.linspace(0, 1, 5)[:, None, None, None]
        points = (shares * skeletons[:, 1:-1] + (1 - shares) * skeletons[:, 2:]).reshape(-1, 3)
        near = self._near(points, LINK_RADIUS)
        near = near[
            self._centres[near, 2] + self._halves[near, 2] > points[:, 2].min() - LINK_RADIUS
        ]
        gaps = np.linalg.norm(np.maximum(self._outside(points, near), 0), axis=2) - LINK_RADIUS
        return self._narrowest(gaps, near, "the arm")

    def _near(self, points: Array, reach: float) -> np.ndarray:
        """The indices of those that may be within `reach` of any of the points, seen from above."""
        least, most, centres = points[:, :2].min(0), points[:, :2].max(0), self._centres[:, :2]
        apart = np.maximum(least - centres, centres - most).max(axis=1)
        return np.flatnonzero(apart < reach + self._radii)

    def _outside(self, points: Array, near: np.ndarray) -> Array:
        """For each point and obstacle, how far the point is beyond its sides, along each of its axes."""
        offsets = points[:, None] - self._centres[near]
        local = np.stack([*_turned(offsets, self._yaws[near]), offsets[..., 2]], axis=2)
        outside: Array = np.abs(local) - self._halves[near]
        return outside

    def _narrowest(self, gaps: Array, near: np.ndarray, part: str) -> Gap:
        if not gaps.size:
            return Gap()
        return Gap(float(gaps.min()), part, self._names[near[gaps.min(axis=0).argmin()]])


def _turned(offsets: Array, yaws: Array) -> tuple[Array, Array]:
    cos, sin, x, y = np.cos(yaws), np.sin(yaws), offsets[..., 0], offsets[..., 1]
    return cos * x + sin * y, cos * y - sin * x


def _gap_along_axes(
    offsets: Array,
    yaws: Array,
    own: Sequence[float] | Array,
    other: Sequence[float] | Array,
    cos: Array,
    sin: Array,
) -> Array:
    """The wider of the gaps along one rectangle's two axes, given both rectangles' half sides."""
    x, y = _turned(offsets, yaws)
    gaps: Array = np.maximum(
        np.abs(x) - own[0] - other[0] * cos - other[1] * sin,
        np.abs(y) - own[1] - other[0] * sin - other[1] * cos,
    )
    return gaps
