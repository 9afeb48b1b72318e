"""The ways in which two fingers can hold an upright box from above."""

import math
from typing import NamedTuple

from icarus_ros.arm.hand import Hand
from icarus_ros.arm.paths import Array
from icarus_ros.arm.solids import box
from icarus_ros.errors import IcarusError
from icarus_ros.messages.move import MoveGoal, Obstacle, Pose
from icarus_ros.robot.arm import SLACK, GripperConfig

_ABOVE_SUPPORT = 0.004
"""Metres that the fingertips keep from what the object stands on."""

_BELOW_PALM = 0.008
"""Metres that the object's top keeps from the palm."""

_SQUARE = 0.1
"""An object is square if its width and depth differ by less than this share."""

_WIDER = 1.5
_WIDER_STILL = 0.01
"""The fingers' gap and an object's width may differ by this factor, and then by so many metres more."""


class Grasp(NamedTuple):
    """One way in which the hand holds an object.

    The hand is `above` the object's centre. It closes on the object's depth, or if `turned` on its width.
    `taken_at` is the hand's height when it closed.
    """

    name: str
    size: tuple[float, float, float]
    above: float
    turned: bool
    taken_at: float

    @property
    def width(self) -> float:
        """The length of the object's side that lies between the fingers."""
        return self.size[0 if self.turned else 1]

    @property
    def across(self) -> float:
        """The length of the object's other level side."""
        return self.size[1 if self.turned else 0]

    @property
    def corners(self) -> Array:
        """The object's corners, from the point between the fingers, with z pointing down."""
        half = self.size[2] / 2
        x = self.across / 2
        y = self.width / 2
        return box((-x, -y, self.above - half), (x, y, self.above + half))

    def fits(self, gap: float) -> bool:
        """Whether fingers so far apart can be on the object's two sides, though no size is exact."""
        return max(gap, self.width) <= _WIDER * min(gap, self.width) + _WIDER_STILL

    def let_go(self, hand: Pose) -> Obstacle:
        """The object, where a hand at that pose leaves it."""
        centre = hand._replace(z=hand.z - self.above)
        return Obstacle(self.name, centre, (self.across, self.width, self.size[2]))

    def hand_poses(self, pose: Pose, yaw: float, free: bool) -> list[Pose]:
        """The hand's poses around the object at `pose`, within a full turn of `yaw`.

        The nearest comes first. A square object that is `free` to be turned looks the same after a
        quarter turn.
        """
        width, depth, _ = self.size
        square = abs(width - depth) < _SQUARE * max(width, depth)
        period = math.pi / 2 if free and square else math.pi
        aligned = pose.yaw + math.pi / 2 if self.turned else pose.yaw
        nearest = yaw + math.remainder(aligned - yaw, period)
        away = math.copysign(period, yaw - nearest)
        turns = (0, 1, -1, 2)[: round(math.tau / period)]
        return [Pose(pose.x, pose.y, pose.z + self.above, nearest + turn * away) for turn in turns]


def grasps(goal: MoveGoal, gripper: GripperConfig, hand: Hand, sunk: float = 0.0) -> list[Grasp]:
    """The grasps of a goal's object that fit the fingers. Raises `IcarusError` if there are none.

    They take a low object clear of its support, and a tall one near its top.
    The object is perceived `sunk` into its support by so many metres.
    """
    half = goal.size[2] / 2
    clear_of_support = sunk + hand.tip + _ABOVE_SUPPORT - half
    clear_of_palm = half + _BELOW_PALM - hand.finger_length
    above = max(0.0, clear_of_support, clear_of_palm)
    both = [
        Grasp(goal.name, goal.size, above, turned, goal.pose.z + above) for turned in (False, True)
    ]
    least = gripper.closed_width + 1.5 * SLACK
    most = gripper.width - 1.5 * SLACK
    fitting = [grasp for grasp in both if least < grasp.width < most]
    if not fitting:
        sides = " by ".join(f"{side:.3f}" for side in goal.size[:2])
        raise IcarusError(
            f"{goal.name} is {sides} m, and the fingers hold {least:.3f} to {most:.3f}"
        )
    if half < _ABOVE_SUPPORT:
        raise IcarusError(f"{goal.name} is too flat for the fingers, at {2 * half:.3f} m")
    return fitting
