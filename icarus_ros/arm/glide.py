"""One motion of the arm. Every trajectory is made and checked here, when planned and when sent."""

import math
from dataclasses import dataclass

import numpy as np

from icarus_ros.arm.clearance import Surroundings, check_clearance
from icarus_ros.arm.kinematics import Kinematics
from icarus_ros.arm.paths import Array, Base
from icarus_ros.arm.trajectory import Trajectory, follow, hand_path, turn_joints
from icarus_ros.messages.move import Pose


@dataclass(frozen=True)
class Glide:
    """A motion to the pose `to`, which is planned to start at `angles`, with the hand at `yaw`."""

    arm: Kinematics
    base: Base
    around: Surroundings
    angles: Array
    yaw: float
    to: Pose
    speed: float

    def trajectory(self, start: Array) -> Trajectory:
        """The trajectory from the angles `start`, within the speed and the limits, and clear of all.

        Raises `IcarusError` with the reason if there is none.
        """
        pose, tilt = self.arm.hand(start)
        # A plan's yaws count whole turns, and a measured one does not.
        pose = pose._replace(yaw=self.yaw + math.remainder(pose.yaw - self.yaw, math.tau))
        hand = hand_path(pose, self.to, self.base, float(np.linalg.norm(tilt)))
        trajectory = follow(self.arm, start, hand, self.speed)
        check_clearance(self.arm, trajectory, self.around, self.angles)
        return trajectory


@dataclass(frozen=True)
class JointMotion:
    """A motion to the angles `to`, which is planned to start at `angles`. The hand may point any way."""

    arm: Kinematics
    around: Surroundings
    angles: Array
    to: Array
    speed: float

    def trajectory(self, start: Array) -> Trajectory:
        """As for a `Glide`."""
        trajectory = turn_joints(self.arm, start, self.to, self.speed)
        check_clearance(self.arm, trajectory, self.around, self.angles)
        return trajectory
