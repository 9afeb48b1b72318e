"""The arm server's `Driver` on mock hardware: the robot's own controllers, and a simulated table.

Mock fingers close through everything. So the table's fingers follow them, and are read in their place.
"""

import math
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import JointState

from icarus_ros.arm.driver import Fault, Result
from icarus_ros.arm.kinematics import Kinematics
from icarus_ros.arm.mock_layout import lay_out
from icarus_ros.arm.paths import Array
from icarus_ros.cognition.attempts import Status
from icarus_ros.errors import IcarusError
from icarus_ros.messages.conversion import DETECTIONS, detection_message, header_message
from icarus_ros.messages.move import show_position
from icarus_ros.robot.arm import ArmConfig
from icarus_ros.robot.config import Robot
from icarus_ros.robot.hardware import Hardware
from icarus_ros.robot.mock import DETECTIONS_TOPIC, FINGERS_TOPIC, block_names
from icarus_ros.ros.arm_server.driver import ArmDriver
from icarus_ros.ros.interfaces import SENSOR, find_type, make
from icarus_ros.sim.mock_table import MockTable

_FRAME_SECONDS = 0.09
"""The least time between two pictures of the table."""

_LEFT_BEHIND = 0.05
"""Radians. A mock arm that has not stirred when it is commanded so far away never will."""


class _NoGripper:
    """Stands for the client of a gripper that the mock hardware lacks. Every command succeeds."""

    result: Result | None = (Status.SUCCEEDED, "")
    opening = False
    trouble = ""

    def send(self, close: bool) -> None: ...

    def poll(self) -> None: ...


class MockDriver(ArmDriver):
    """An `ArmDriver` whose fingers are those on a table. Call `get_ready` until it raises nothing."""

    def __init__(self, node: Node, robot: Robot, config: ArmConfig) -> None:
        super().__init__(node, config, robot.perception.frame)
        self._robot = robot
        self._config = config
        self._detections = node.create_publisher(find_type(DETECTIONS), DETECTIONS_TOPIC, SENSOR)
        self._fingers = node.create_publisher(JointState, FINGERS_TOPIC, SENSOR)
        self._arm: Kinematics | None = None
        self._first_angles: Array = np.empty(0)
        self._table: MockTable | None = None
        self._followed_at = self.now
        self._published_at = -math.inf

    def get_ready(self, arm: Kinematics, hardware: Hardware) -> None:
        """Lay the table, once the joints are reported. The arm must be known to be mock."""
        if self._table:
            return
        self._arm = arm
        if self._config.gripper.joint not in hardware.mock:
            self._gripper = _NoGripper()
        angles = self._angles(arm)
        fixed = self._robot.perception.fixed
        gap = self._gap()
        blocks = lay_out(arm, self._config, angles, block_names(self._robot), fixed)
        hand, _ = arm.hand(angles)
        self._first_angles = angles
        self._table = MockTable(blocks, hand, self._config.gripper.width, gap)
        places = ", ".join(f"{name} at {show_position(at.position)}" for name, at, _ in blocks)
        self._node.get_logger().info(f"mock hardware; a simulated table has {places}")

    def poll(self) -> None:
        super().poll()
        if self._table and self._arm:
            # While the joints are not reported, the table stands still and says nothing.
            with suppress(Fault):
                self._follow_hand(self._table, self._arm)
                self._check_follows(self._arm)

    def positions(self, joints: Sequence[str]) -> dict[str, float]:
        gripper = self._config.gripper
        if self._table is None or gripper.joint not in joints:
            return super().positions(joints)
        found = super().positions([joint for joint in joints if joint != gripper.joint])
        found[gripper.joint] = gripper.position(self._table.gap)
        return {joint: found[joint] for joint in joints}

    def work_fingers(self, close: bool) -> None:
        super().work_fingers(close)
        if self._table and not self._has_own_fingers:
            self._table.work_fingers(0.0 if close else self._config.gripper.width)

    @property
    def _has_own_fingers(self) -> bool:
        """Whether the mock hardware has a gripper, which the table's fingers follow."""
        return not isinstance(self._gripper, _NoGripper)

    def _follow_hand(self, table: MockTable, arm: Kinematics) -> None:
        now = self.now
        if self._has_own_fingers:
            table.work_fingers(self._gap())
        hand, _ = arm.hand(self._angles(arm))
        table.follow(hand, now - self._followed_at)
        self._followed_at = now
        if abs(now - self._published_at) > _FRAME_SECONDS:
            self._published_at = now
            self._publish(table, now)

    def _check_follows(self, arm: Kinematics) -> None:
        state = self.controller_state(arm.joints)
        has_stirred = (state.measured != self._first_angles).any()
        if not has_stirred and np.abs(state.commanded - state.measured).max() > _LEFT_BEHIND:
            raise IcarusError(
                "the mock arm does not follow its controller, which must command positions; "
                "for an FR3, start mock_fr3.launch.xml in place of Franka's launch file"
            )

    def _publish(self, table: MockTable, now: float) -> None:
        header = header_message(make, now, self._frame)
        seen = [
            detection_message(make, header, name, pose.position, pose.quaternion, size)
            for name, pose, size in table.blocks()
        ]
        self._detections.publish(make(DETECTIONS, header=header, detections=seen))
        gripper = self._config.gripper
        position = [gripper.position(table.gap)]
        self._fingers.publish(JointState(header=header, name=[gripper.joint], position=position))

    def _angles(self, arm: Kinematics) -> Array:
        return arm.put(self.root(arm), self.positions(arm.chain))

    def _gap(self) -> float:
        """The metres between the mock hardware's own fingers. If it has none, they count as open."""
        gripper = self._config.gripper
        if not self._has_own_fingers:
            return gripper.width
        return gripper.gap(super().positions([gripper.joint])[gripper.joint])
