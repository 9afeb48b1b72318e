"""The shapes of the hand's paths, and its pace along them."""

import math
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from icarus_ros.messages.move import Pose

Array = NDArray[np.float64]
Share = TypeVar("Share", float, Array)

_NEAREST_SHARE = 0.85
_CLOSE_IN = 0.4


class Base(NamedTuple):
    """Where an arm stands, and the bearing of its work. The hand never passes behind it."""

    x: float
    y: float
    facing: float

    def bearing(self, pose: Pose) -> float:
        """From -π to π, with 0 ahead."""
        return math.remainder(math.atan2(pose.y - self.y, pose.x - self.x) - self.facing, math.tau)


def minimum_jerk(t: Share) -> Share:
    """The share of a path that is done after a share `t` of its time: 10t³ - 15t⁴ + 6t⁵."""
    return t**3 * (10 - 15 * t + 6 * t**2)


def path(begin: Pose, end: Pose, base: Base, shares: Array) -> Array:
    """Rows of x, y, z and yaw: a straight line, or an arc where that would cut in towards the `base`."""
    rows: Array = np.array(begin) + shares[:, None] * np.subtract(end, begin)
    a = np.subtract(begin[:2], base[:2])
    b = np.subtract(end[:2], base[:2])
    radii = (math.hypot(*a), math.hypot(*b))
    swing = base.bearing(end) - base.bearing(begin)
    closest = a + (b - a) * np.clip(a @ (a - b) / max((b - a) @ (b - a), 1e-12), 0, 1)
    allowed = max(_NEAREST_SHARE * min(radii), 0.99 * min(*radii, _CLOSE_IN))
    if math.hypot(*closest) < allowed or abs(swing) > math.pi:
        angles = math.atan2(a[1], a[0]) + shares * swing
        distances = radii[0] + shares * (radii[1] - radii[0])
        rows[:, :2] = base[:2] + distances[:, None] * np.column_stack(
            [np.cos(angles), np.sin(angles)]
        )
    return rows
