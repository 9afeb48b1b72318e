"""Serves a simulated arm's controllers and description, as a robot's driver would."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.task import Future
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from std_srvs.srv import SetBool

from icarus_ros.cognition.attempts import Status
from icarus_ros.errors import IcarusError
from icarus_ros.messages.conversion import header_message
from icarus_ros.robot.arm import CONTROLLER_STATE, PARALLEL_COMMAND, TRAJECTORY
from icarus_ros.ros.interfaces import LATEST, find_type, make
from icarus_ros.sim.controllers import ControllerGoal, GripperController, TrajectoryController
from icarus_ros.sim.simulator import Simulator


class _ServedGoal(NamedTuple):
    """A client's goal on a controller, how to cancel it there, and the future that awaits its end."""

    handle: ServerGoalHandle
    goal: ControllerGoal
    cancel: Callable[[], None]
    ended: Future


class SimulatedControllers:
    """The action servers and topics of a simulated arm. Call `attend` after the physics has advanced."""

    def __init__(self, node: Node, simulator: Simulator) -> None:
        model = simulator.arm.model
        self._node = node
        self._fingers = model.fingers
        self._simulator = simulator
        self._arm = TrajectoryController(simulator)
        self._gripper = GripperController(simulator)
        self._running: list[_ServedGoal] = []
        self._serve(
            TRAJECTORY,
            "arm_controller/follow_joint_trajectory",
            lambda goal: self._arm.check(goal.trajectory),
            self._follow,
        )
        self._serve(
            model.fingers.action, "gripper_controller/gripper_cmd", self._command, self._grip
        )
        self._state = node.create_publisher(
            find_type(CONTROLLER_STATE), "arm_controller/controller_state", 1
        )
        node.create_subscription(
            find_type("trajectory_msgs/msg/JointTrajectory"),
            "arm_controller/joint_trajectory",
            self._hear_trajectory,
            1,
        )
        node.create_service(SetBool, "~/activate", self._activate)
        description = node.create_publisher(String, "robot_description", LATEST)
        description.publish(String(data=model.description()))

    @property
    def moving(self) -> bool:
        return bool(self._running) or self._arm.moving

    def attend(self) -> None:
        for handle, goal, cancel, ended in self._running:
            if handle.is_cancel_requested and not goal.status:
                cancel()
            if goal.status:
                ended.set_result(None)
        self._running = [each for each in self._running if not each.ended.done()]
        if self._arm.active:
            self._publish_state()

    def _publish_state(self) -> None:
        state = make(
            CONTROLLER_STATE,
            header=header_message(make, self._simulator.time),
            joint_names=list(self._simulator.arm.model.joints),
        )
        state.reference.positions = self._arm.commanded
        state.feedback.positions = self._arm.measured().tolist()
        self._state.publish(state)

    def _serve(self, kind: str, name: str, check: Callable[[Any], object], execute: Any) -> None:
        ActionServer(
            self._node,
            find_type(kind),
            name,
            execute,
            goal_callback=partial(self._consider, name, check),
            cancel_callback=lambda _: CancelResponse.ACCEPT,
            result_timeout=60,
            callback_group=ReentrantCallbackGroup(),
        )

    def _consider(self, name: str, check: Callable[[Any], object], goal: Any) -> GoalResponse:
        try:
            check(goal)
        except IcarusError as refusal:
            self._node.get_logger().warning(f"{name} rejected a goal: {refusal}")
            return GoalResponse.REJECT
        return GoalResponse.ACCEPT

    def _hear_trajectory(self, trajectory: Any) -> None:
        verdict = self._consider("arm_controller/joint_trajectory", self._arm.check, trajectory)
        if verdict is GoalResponse.ACCEPT:
            self._arm.replace(trajectory)

    async def _follow(self, handle: ServerGoalHandle) -> Any:
        goal = self._arm.begin(handle.request.trajectory)
        await self._see_out(handle, goal, partial(self._arm.cancel, goal))
        return find_type(TRAJECTORY).Result(error_code=goal.code, error_string=goal.words)

    async def _grip(self, handle: ServerGoalHandle) -> Any:
        goal = self._gripper.begin(*self._command(handle.request))
        await self._see_out(handle, goal, self._gripper.cancel)
        reached = goal.status is Status.SUCCEEDED and not goal.stalled
        result = find_type(self._fingers.action).Result(stalled=goal.stalled, reached_goal=reached)
        if self._fingers.action == PARALLEL_COMMAND:
            result.state = JointState(name=[self._fingers.joint], position=[self._gripper.position])
        else:
            result.position = self._gripper.position
        return result

    async def _see_out(
        self, handle: ServerGoalHandle, goal: ControllerGoal, cancel: Callable[[], None]
    ) -> None:
        """Wait until the controller has ended a goal, and end the client's goal likewise."""
        ended = Future(executor=self._node.executor)
        self._running.append(_ServedGoal(handle, goal, cancel, ended))
        await ended
        if goal.status is Status.SUCCEEDED:
            handle.succeed()
        elif goal.status is Status.CANCELED and handle.is_cancel_requested:
            handle.canceled()
        else:
            handle.abort()

    def _command(self, goal: Any) -> tuple[float, float]:
        """A gripper goal's position and its effort, which is 0 if it has none."""
        if self._fingers.action != PARALLEL_COMMAND:
            position = goal.command.position
            effort = goal.command.max_effort
        elif len(goal.command.position) == 1:
            position = goal.command.position[0]
            effort = goal.command.effort[0] if len(goal.command.effort) else 0.0
        else:
            raise IcarusError("the command must have exactly one position")
        if not math.isfinite(position + effort):
            raise IcarusError("the command is not finite")
        return position, abs(effort)

    def _activate(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        self._arm.activate(request.data)
        response.success = True
        return response
