"""The shapes of the hand's paths, and its pace along them."""

import math
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from icarus_ros.messages.move import Pose

Array = NDArray[np.float64]
Share = TypeVar("Share", float, Array)

_NEAREST_SHARE = 0.85
"""A straight path may come in to this share of its nearer end's distance from the base."""

_CLOSE_IN = 0.4
"""Metres from the base, within which a straight path may hardly come in at all."""


class Base(NamedTuple):
    """Where an arm stands, and the bearing of its work. The hand never passes behind it."""

    x: float
    y: float
    facing: float

    def bearing(self, pose: Pose) -> float:
        """The direction in which a pose lies, from -π to π, with 0 ahead."""
        return math.remainder(math.atan2(pose.y - self.y, pose.x - self.x) - self.facing, math.tau)


def shortest_turns(radians: Array) -> Array:
    """Differences of angles without their whole turns, which a driver may drop, as Kinova's does."""
    turns: Array = radians - math.tau * np.round(radians / math.tau)
    return turns


def minimum_jerk(t: Share) -> Share:
    """The share of a path that is done after a share `t` of its time: 10t³ - 15t⁴ + 6t⁵."""
    return t**3 * (10 - 15 * t + 6 * t**2)


def path(begin: Pose, end: Pose, base: Base, shares: Array) -> Array:
    """Rows of x, y, z and yaw: a straight line, or an arc where that would cut in towards the `base`."""
    rows: Array = np.array(begin) + shares[:, None] * np.subtract(end, begin)
    first = np.array([begin.x - base.x, begin.y - base.y])
    last = np.array([end.x - base.x, end.y - base.y])
    swing = base.bearing(end) - base.bearing(begin)
    passes_behind = abs(swing) > math.pi
    if _cuts_in(first, last) or passes_behind:
        first_radius = math.hypot(*first)
        radii = first_radius + shares * (math.hypot(*last) - first_radius)
        angles = math.atan2(first[1], first[0]) + shares * swing
        rows[:, 0] = base.x + radii * np.cos(angles)
        rows[:, 1] = base.y + radii * np.sin(angles)
    return rows


def _cuts_in(first: Array, last: Array) -> bool:
    """Whether the line between two points comes too near the base, which is at the origin."""
    line = last - first
    share = np.clip(first @ -line / max(float(line @ line), 1e-12), 0, 1)
    closest = first + line * share
    nearer_end = min(math.hypot(*first), math.hypot(*last))
    allowed = max(_NEAREST_SHARE * nearer_end, 0.99 * min(nearer_end, _CLOSE_IN))
    return math.hypot(*closest) < allowed
