"""The arm server: it serves `move` on a robot's trajectory controller and gripper."""

import math
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.action import ActionServer
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from std_msgs.msg import String
from visualization_msgs.msg import Marker

from icarus_ros.arm.driver import Fault
from icarus_ros.arm.execution import MoveExecution
from icarus_ros.arm.kinematics import Kinematics
from icarus_ros.arm.mover import Mover
from icarus_ros.arm.planner import Plan
from icarus_ros.arm.reach import check_poses
from icarus_ros.errors import IcarusError, Place, refuse
from icarus_ros.language.hands import MOVE
from icarus_ros.messages.move import PREVIEW, MoveGoal
from icarus_ros.robot.bindings import MOVE_TYPE
from icarus_ros.robot.config import load_robot
from icarus_ros.robot.hardware import counts_as_real, read_hardware
from icarus_ros.ros.arm_server.driver import ArmDriver
from icarus_ros.ros.arm_server.mock_driver import MockDriver
from icarus_ros.ros.interfaces import LATEST, find_type
from icarus_ros.ros.markers import path_marker
from icarus_ros.ros.move_server import MoveServer, goal_in
from icarus_ros.ros.parameters import check_unknown, declare
from icarus_ros.ros.process import run_node
from icarus_ros.ros.shared_clock import listen_to_shared_clock
from icarus_ros.shipped import find_arm, find_robot

TICK_SECONDS = 0.02

_QUIET_SECONDS = 2.0
"""The node warns of what it is waiting for once that has lasted for so long."""

_STOP_SECONDS = 3.0
"""How long the arm is given to stop when the node shuts down."""


class ArmNode(Node):  # type: ignore[misc]
    """The arm server's node.

    It offers `move` only once the robot is all there, so that an agent waits instead of failing.
    """

    def __init__(self, **options: Any) -> None:
        super().__init__("arm_server", **options)
        self.exit_code: int | None = None
        file = declare(self, "config", "", "A robot's config, with an `arm` section.")
        mock = declare(self, "mock", False, "The arm is mock hardware: simulate a table for it.")
        arm = declare(self, "arm", "", "Or one of the simulator's arms: panda or xarm6.")
        dry_run = declare(self, "dry_run", False, "Show each goal's path, and reject the goal.")
        check_unknown(self)
        if bool(file) == bool(arm):
            raise IcarusError("give one of the parameters config and arm")
        robot, mission = load_robot(find_arm(arm) if arm else find_robot(file))
        if robot.arm is None:
            raise refuse(Place(file), "the key 'arm' is missing")
        self._config = robot.arm.on_mock_hardware() if mock else robot.arm
        self._frame = robot.perception.frame
        self._name = robot.actions[MOVE].server
        self._dry_run = dry_run or mission.settings.dry_run
        self._closing = False
        listen_to_shared_clock(self)
        simulated = mock or self.get_parameter("use_sim_time").value
        self._counts_as_real = counts_as_real(simulated, self._dry_run)
        self._mock = mock
        self._poses_are_checked = False
        self._driver = (
            MockDriver(self, robot, self._config)
            if mock
            else ArmDriver(self, self._config, self._frame)
        )
        self._arm: Kinematics | None = None
        self._mover: Mover | None = None
        self._server: MoveServer | None = None
        self._awaited = ""
        self._warn_at = math.inf
        """What the node is waiting for, and when it will say so."""
        self._path = self.create_publisher(Marker, "~/path", LATEST)
        self.create_subscription(String, robot.arm.description, self._hear_description, LATEST)
        self.create_timer(TICK_SECONDS, self._tick, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def wind_down(self, spin_once: Callable[[], None]) -> None:
        """Stop the arm, and keep the grip."""
        self._closing = True
        deadline = time.monotonic() + _STOP_SECONDS
        try:
            while self._mover and self._mover.execution and time.monotonic() < deadline:
                self._mover.execution.fail("the arm server is shutting down")
                spin_once()
        finally:
            self._driver.stop()
        for _ in range(10):
            spin_once()

    def _hear_description(self, message: String) -> None:
        """Read the URDF, once. A robot that is restarted may have another tool, or calibration."""
        if self._arm is None:
            arm = Kinematics(message.data, self._config)
            self._urdf = message.data
            self._hardware = read_hardware(message.data)
            if self._mock:
                self._hardware.check_is_mock(arm.joints)
            elif self._counts_as_real:
                self._hardware.check_is_real(arm.joints, self._config.gripper.joint)
            # Only now, since the timer may run again before an error above stops the node.
            self._arm = arm
            self.get_logger().info(self._arm.body.describe())
        elif message.data != self._urdf and not self._closing:
            raise IcarusError(f"{self._config.description} has changed; start the arm server again")

    def _tick(self) -> None:
        self._driver.poll()
        if self._server and self._mover:
            self._server.attend()
            self._mover.step()
            self._server.attend()
            return
        try:
            self._start_serving()
        except Fault as fault:
            self._note_waiting(str(fault))

    def _note_waiting(self, awaited: str) -> None:
        if awaited != self._awaited:
            self._awaited = awaited
            self._warn_at = time.monotonic() + _QUIET_SECONDS
        elif time.monotonic() > self._warn_at:
            self._warn_at = math.inf
            self.get_logger().warning(f"waiting: {awaited}")

    def _start_serving(self) -> None:
        """Offer the preview, and then `move`. Raises `Fault` at the first thing that the robot lacks."""
        if self._arm is None:
            raise Fault(f"nothing has come on {self.resolve_topic_name(self._config.description)}")
        positions = self._driver.positions(self._arm.chain)
        self._arm.put(self._driver.root(self._arm), positions)
        # This comes first, or on mock hardware a bad `rest` would show as blocks out of reach.
        if not self._poses_are_checked:
            check_poses(self._arm, self._config)
            self._poses_are_checked = True
        self._driver.get_ready(self._arm, self._hardware)
        self._driver.positions([self._config.gripper.joint])
        if self._mover is None:
            self._mover = Mover(self._arm, self._config, self._driver)
            preview = partial(self._preview, self._mover)
            ActionServer(
                self, find_type(MOVE_TYPE), f"{self._name}/{PREVIEW}", preview, result_timeout=10
            )
        self._driver.check()
        if not self._dry_run:
            self._driver.controller_state(self._arm.joints)
        self._server = MoveServer(
            self, self._name, self._frame, partial(self._prepare, self._mover)
        )
        manner = "as a dry run" if self._dry_run else f"at up to {self._config.speed:g} m/s"
        self.get_logger().info(f"serving {self.resolve_topic_name(self._name)} {manner}")

    def _prepare(self, mover: Mover, goal: MoveGoal) -> Callable[[], MoveExecution]:
        if self._closing:
            raise Fault("the arm server is shutting down")
        if not self._dry_run:  # An arm that others have moved may stand where no plan can begin.
            self._driver.check()
            mover.check_left_alone()
        plan = self._plan(mover, goal)
        if self._dry_run:
            raise IcarusError(f"dry run: {self._describe(plan)}")
        return partial(mover.begin, goal, plan)

    def _preview(self, mover: Mover, handle: Any) -> Any:
        result = find_type(MOVE_TYPE).Result()
        try:
            result.message = self._describe(self._plan(mover, goal_in(self._frame, handle.request)))
            handle.succeed()
        except IcarusError as refusal:
            result.message = str(refusal)
            handle.abort()
        return result

    def _plan(self, mover: Mover, goal: MoveGoal) -> Plan:
        """Plan a goal, and show its path. A refusal removes the last path, unless the arm is on it."""
        try:
            plan = mover.plan(goal)
        except IcarusError:
            if not mover.execution:
                self._path.publish(path_marker(self._frame, []))
            raise
        points = [point for trajectory in plan.trajectories for point in trajectory.hand]
        self._path.publish(path_marker(self._frame, points))
        return plan

    def _describe(self, plan: Plan) -> str:
        seconds = sum(trajectory.times[-1] for trajectory in plan.trajectories)
        return f"the arm would move for {seconds:.1f} s, along the path on {self._path.topic_name}"


def main() -> None:
    sys.exit(run_node(ArmNode))


if __name__ == "__main__":
    main()
