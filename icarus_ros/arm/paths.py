"""The shapes of the hand's paths, and its pace along them."""

import math
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from icarus_ros.messages.move import Pose

Array = NDArray[np.float64]
Share = TypeVar("Share", float, Array)

PEAK_PACE = 1.875
"""The greatest speed of a minimum-jerk motion, over its mean."""

_NEAREST = 0.85


def minimum_jerk(t: Share) -> Share:
    """The share of a path that is done after a share `t` of its time: 10t³ - 15t⁴ + 6t⁵."""
    return t**3 * (10 - 15 * t + 6 * t**2)


def path(begin: Pose, end: Pose, base: Array, shares: Array) -> Array:
    """Rows of x, y, z and yaw: a straight line, or an arc where that would cut in towards the `base`."""
    rows: Array = np.array(begin) + shares[:, None] * np.subtract(end, begin)
    a, b = begin[:2] - base, end[:2] - base
    radii = math.hypot(*a), math.hypot(*b)
    closest = a + (b - a) * np.clip(a @ (a - b) / max((b - a) @ (b - a), 1e-12), 0, 1)
    if math.hypot(*closest) < _NEAREST * min(radii):
        angles = math.atan2(a[1], a[0]) + shares * swing(begin, end, base)
        distances = radii[0] + shares * (radii[1] - radii[0])
        rows[:, :2] = base + distances[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    return rows


def swing(begin: Pose, end: Pose, base: Array) -> float:
    """The radians by which an arm turns about its base, the shorter way round."""
    before, after = (math.atan2(pose.y - base[1], pose.x - base[0]) for pose in (begin, end))
    return math.remainder(after - before, math.tau)
