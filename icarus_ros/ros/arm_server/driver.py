"""The arm server's `Driver`, on ros2_control's topics and actions. Callbacks only store."""

import time
from collections.abc import Sequence
from functools import partial
from typing import Any

from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState

from icarus_ros.actuation.link import Link
from icarus_ros.actuation.outlet import ServersWord
from icarus_ros.arm.driver import ControllerState, Fault, Result
from icarus_ros.arm.kinematics import Kinematics
from icarus_ros.arm.paths import Array
from icarus_ros.arm.readings import Readings, Timestamp
from icarus_ros.arm.trajectory import Trajectory
from icarus_ros.cognition.attempts import Status
from icarus_ros.perception.frames import TF, TF_STATIC, TF_TYPE, Frames, NoTransform
from icarus_ros.robot.arm import CONTROLLER_STATE, TRAJECTORY, ArmConfig
from icarus_ros.robot.hardware import Hardware
from icarus_ros.ros.action_channel import ActionChannel
from icarus_ros.ros.arm_server.gripper_client import Gripper, GripperClient
from icarus_ros.ros.interfaces import HISTORY, SENSOR, find_type, make
from icarus_ros.ros.node_time import time_on

_NEWEST = QoSProfile(depth=10, reliability=ReliabilityPolicy.BEST_EFFORT)
_LAST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)

_TOLERANCES = (-4, -5)
"""The error codes of `FollowJointTrajectory` for a broken tolerance: on the path, and at the goal."""


class _OnePerPoll(MutuallyExclusiveCallbackGroup):  # type: ignore[misc]
    """A callback group that runs only while it is `due`.

    A controller reports at up to 1 kHz, and waking for each message would take most of a core.
    """

    due = True

    def can_execute(self, entity: Any) -> bool:
        return self.due and bool(super().can_execute(entity))


class ArmDriver:
    """A robot's controllers and joint states, over ROS. Call `poll` often.

    A trajectory that an earlier run of this node left is cancelled.
    """

    def __init__(self, node: Node, config: ArmConfig, frame: str) -> None:
        self.followed: Result | None = Status.SUCCEEDED, ""
        self._node = node
        self._frame = frame.lstrip("/")
        self._type = find_type(TRAJECTORY)
        channel = ActionChannel(node, self._type, config.controller)
        self._controller = Link(channel, node.get_fully_qualified_name())
        self._gripper: Gripper = GripperClient(node, config.gripper)
        self._readings = Readings(
            " or ".join(map(node.resolve_topic_name, config.joint_states)),
            node.resolve_topic_name(config.controller_state),
        )
        self._pace = _OnePerPoll()
        node.create_subscription(
            find_type(CONTROLLER_STATE),
            config.controller_state,
            self._hear_controller,
            _LAST,
            callback_group=self._pace,
        )
        self._heard_trajectory = False
        trajectory = find_type("trajectory_msgs/msg/JointTrajectory")
        node.create_subscription(
            trajectory, config.trajectory_topic, self._hear_trajectory, _LAST, raw=True
        )
        for topic in config.joint_states:
            node.create_subscription(JointState, topic, self._hear_joint_states, _NEWEST)
        self._frames: Frames | None = None

    @property
    def now(self) -> float:
        return time_on(self._node)

    @property
    def worked(self) -> Result | None:
        return self._gripper.result

    @property
    def opening(self) -> bool:
        return self._gripper.opening

    @property
    def taken_over(self) -> bool:
        return self._heard_trajectory or bool(self._controller.foreign)

    def get_ready(self, arm: Kinematics, hardware: Hardware) -> None:
        """Raise `Fault` until the robot can be planned for. A real one needs nothing done."""

    def poll(self) -> None:
        self._pace.due = True
        own_name = (self._node.get_name(), self._node.get_namespace())
        alone = self._node.get_node_names_and_namespaces().count(own_name) <= 1
        for outcome in self._controller.poll(time.monotonic(), alone):
            if outcome.status is Status.REJECTED:
                refusal = f"{self._controller.name} refused a trajectory"
                hint = "is it active, and has it just these joints?"
                self.followed = Status.UNKNOWN, f"{refusal}; {hint}"
            elif outcome.status is not Status.ACCEPTED:
                self.followed = outcome.status, outcome.message
        self._gripper.poll()
        if self._frames:
            self._frames.forget(self.now)

    def positions(self, joints: Sequence[str]) -> dict[str, float]:
        return self._readings.positions(joints, self._timestamp())

    def controller_state(self, joints: Sequence[str]) -> ControllerState:
        return self._readings.controller_state(joints, self._timestamp())

    def root(self, arm: Kinematics) -> Array:
        fixed = arm.fixed_root(self._frame)
        if fixed is not None:
            return fixed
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
        trouble = self._controller.occupation or self._controller.absence
        if trouble:
            raise Fault(trouble)
        if not self.followed:
            raise Fault(f"{self._controller.name} has not ended an earlier trajectory")
        if self._gripper.trouble:
            raise Fault(self._gripper.trouble)

    def follow(self, joints: Sequence[str], trajectory: Trajectory) -> None:
        rows = zip(trajectory.times, trajectory.positions, trajectory.velocities, strict=True)
        points = [
            make(
                "trajectory_msgs/msg/JointTrajectoryPoint",
                positions=positions.tolist(),
                velocities=velocities.tolist(),
                time_from_start=Duration(seconds=seconds).to_msg(),
            )
            for seconds, positions, velocities in rows
        ]
        message = make("trajectory_msgs/msg/JointTrajectory", joint_names=joints, points=points)
        self.followed = None
        self._heard_trajectory = False
        self._controller.send_goal("trajectory", self._type.Goal(trajectory=message), self._judge)

    def stop(self) -> None:
        self._controller.cancel()

    def work_fingers(self, close: bool) -> None:
        self._gripper.send(close)

    def _timestamp(self) -> Timestamp:
        return Timestamp(self.now, time.monotonic())

    def _hear_joint_states(self, message: JointState) -> None:
        self._readings.hear_joint_states(message, self._timestamp())

    def _hear_trajectory(self, _: bytes) -> None:
        """The controller follows what comes on its topic, and says nothing of that to a goal's client."""
        self._heard_trajectory = True

    def _hear_controller(self, message: Any) -> None:
        self._pace.due = False
        self._readings.hear_controller(message, self._timestamp())

    def _hear_frames(self, frames: Frames, static: bool, message: Any) -> None:
        frames.hear(message, static, self.now)

    def _judge(self, status: Status, result: Any, called_off: bool) -> ServersWord:
        """How a trajectory ended. Only a broken tolerance is the move's own fault.

        A cancelled goal has the code of a success.
        """
        name = self._controller.name
        if status is Status.CANCELED:
            status = Status.CANCELED if called_off else Status.UNKNOWN
            return ServersWord(status, f"another client stopped {name}")
        if status is Status.SUCCEEDED and not result.error_code:
            return ServersWord(status)
        words = result.error_string[:500] or f"error code {result.error_code}"
        status = Status.ABORTED if result.error_code in _TOLERANCES else Status.UNKNOWN
        return ServersWord(status, f"{name} aborted: {words}")
