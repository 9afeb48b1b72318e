"""The arm server's `Driver`, on ros2_control's topics and actions. Callbacks only store."""

import math
import time
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState

from icarus_ros.actuation.link import Link
from icarus_ros.arm.driver import Fault, Result
from icarus_ros.arm.kinematics import Kinematics
from icarus_ros.arm.paths import Array
from icarus_ros.arm.trajectory import Trajectory
from icarus_ros.cognition.attempts import Status
from icarus_ros.errors import IcarusError
from icarus_ros.perception.frames import TF, TF_STATIC, TF_TYPE, Frames, NoTransform
from icarus_ros.robot.arm import TRAJECTORY, ArmConfig
from icarus_ros.ros.action_channel import ActionChannel
from icarus_ros.ros.gripper_client import GripperClient
from icarus_ros.ros.interfaces import HISTORY, SENSOR, find_type, make

STALE_SECONDS = 1.0
_STALE_WALL_SECONDS = 5.0
"""For a simulated clock, which stops with its simulator."""

_NEWEST = QoSProfile(depth=10, reliability=ReliabilityPolicy.BEST_EFFORT)
_TOLERANCES = (-4, -5)


class _Reading(NamedTuple):
    position: float
    time: float
    wall_time: float


class ArmDriver:
    """Call `poll` often. A trajectory that an earlier run of this node left is cancelled."""

    def __init__(self, node: Node, config: ArmConfig, frame: str) -> None:
        self.followed: Result | None = Status.SUCCEEDED, ""
        self._node, self._frame = node, frame.lstrip("/")
        self._type = find_type(TRAJECTORY)
        channel = ActionChannel(node, self._type, config.controller)
        self._controller = Link(channel, node.get_fully_qualified_name())
        self._gripper = GripperClient(node, config.gripper)
        self._readings: dict[str, _Reading] = {}
        self._topics = " or ".join(map(node.resolve_topic_name, config.joint_states))
        for topic in config.joint_states:
            node.create_subscription(JointState, topic, self._hear, _NEWEST)
        self._frames: Frames | None = None

    @property
    def now(self) -> float:
        return float(self._node.get_clock().now().nanoseconds / 1e9)

    @property
    def worked(self) -> Result | None:
        return self._gripper.result

    @property
    def opening(self) -> bool:
        return self._gripper.opening

    def poll(self) -> None:
        node = self._node
        twins = (
            node.get_node_names_and_namespaces().count((node.get_name(), node.get_namespace())) > 1
        )
        for outcome in self._controller.poll(time.monotonic(), alone=not twins):
            if outcome.status is Status.REJECTED:
                cause = "is it active, and has it just these joints?"
                self.followed = (
                    Status.UNKNOWN,
                    f"{self._controller.name} refused a trajectory; {cause}",
                )
            elif outcome.status is not Status.ACCEPTED:
                self.followed = outcome.status, outcome.message
        self._gripper.poll()
        if self._frames:
            self._frames.forget(self.now)

    def positions(self, joints: Sequence[str]) -> dict[str, float]:
        if unheard := [joint for joint in joints if joint not in self._readings]:
            raise Fault(f"{self._topics} has given no position for {', '.join(unheard)}")
        now, wall = self.now, time.monotonic()
        for joint in joints:
            _, heard, wall_heard = self._readings[joint]
            if abs(now - heard) > STALE_SECONDS or wall - wall_heard > _STALE_WALL_SECONDS:
                raise Fault(f"{self._topics} has stopped giving the position of {joint}")
        return {joint: self._readings[joint].position for joint in joints}

    def root(self, arm: Kinematics) -> Array:
        if self._frame in arm.fixed_links:
            return np.asarray(np.linalg.inv(arm.fixed_links[self._frame]), dtype=np.float64)
        if self._frame in arm.links:
            raise IcarusError(f"the config's frame, {self._frame}, moves with the robot's joints")
        if self._frames is None:
            self._frames = Frames()
            for topic, qos in ((TF, SENSOR), (TF_STATIC, HISTORY)):
                hear = partial(self._hear_frames, self._frames, topic == TF_STATIC)
                self._node.create_subscription(find_type(TF_TYPE), topic, hear, qos)
        try:
            return self._frames.transform(arm.root, self._frame, None)
        except NoTransform as error:
            raise Fault(f"{error}; the config's `frame` could be {arm.root}") from None

    def check(self) -> None:
        controller = self._controller
        unstopped = (
            "" if self.followed else f"{controller.name} has not ended an earlier trajectory"
        )
        if (
            cause := controller.occupation
            or controller.absence
            or unstopped
            or self._gripper.trouble
        ):
            raise Fault(cause)

    def follow(self, joints: Sequence[str], trajectory: Trajectory) -> None:
        """The controller starts from where it is, so the first row is left out."""
        points = [
            make(
                "trajectory_msgs/msg/JointTrajectoryPoint",
                positions=positions.tolist(),
                velocities=velocities.tolist(),
                time_from_start=Duration(seconds=seconds).to_msg(),
            )
            for seconds, positions, velocities in zip(*trajectory[:3], strict=True)
        ]
        message = make("trajectory_msgs/msg/JointTrajectory", joint_names=joints, points=points[1:])
        self.followed = None
        self._controller.send_goal("trajectory", self._type.Goal(trajectory=message), self._judge)

    def stop(self) -> None:
        self._controller.cancel()

    def work_fingers(self, close: bool) -> None:
        self._gripper.send(close)

    def _hear(self, message: JointState) -> None:
        now, wall = self.now, time.monotonic()
        for joint, position in zip(message.name, message.position, strict=False):
            if math.isfinite(position):
                self._readings[joint] = _Reading(position, now, wall)

    def _hear_frames(self, frames: Frames, static: bool, message: Any) -> None:
        frames.hear(message, static, self.now)

    def _judge(self, status: Status, result: Any, called_off: bool) -> Result:
        """A cancelled goal has the code of a success. Only a broken tolerance is the move's own fault."""
        name = self._controller.name
        if status is Status.CANCELED:
            return (
                Status.CANCELED if called_off else Status.UNKNOWN,
                f"another client stopped {name}",
            )
        if status is Status.SUCCEEDED and not result.error_code:
            return status, ""
        words = result.error_string[:500] or f"error code {result.error_code}"
        status = Status.ABORTED if result.error_code in _TOLERANCES else Status.UNKNOWN
        return status, f"{name} aborted: {words}"
