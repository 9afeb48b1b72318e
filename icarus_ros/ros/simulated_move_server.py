"""Serves the `move` action from a simulator."""

from typing import Any

from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.node import Node
from rclpy.task import Future

from icarus_ros.cognition.attempts import Status
from icarus_ros.errors import IcarusError
from icarus_ros.messages.conversion import read_move_goal
from icarus_ros.ros.interfaces import find_type
from icarus_ros.sim.fixtures import FRAME
from icarus_ros.sim.motion import Motion
from icarus_ros.sim.simulator import Simulator


class MoveServer:
    """One goal at a time. Call `attend` after the physics has advanced."""

    def __init__(self, node: Node, simulator: Simulator) -> None:
        self._node = node
        self._simulator = simulator
        self._type = find_type("icarus_ros/action/Move")
        self._current: tuple[ServerGoalHandle, Motion, Future] | None = None
        self._phase = ""
        self._server = ActionServer(
            node,
            self._type,
            "move",
            self._execute,
            goal_callback=self._consider,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
            result_timeout=60,
        )

    def attend(self) -> None:
        if self._current is None:
            return
        handle, motion, ended = self._current
        if motion.result:
            self._current, self._phase = None, ""
            ended.set_result(motion.result)
        elif handle.is_cancel_requested:
            motion.cancel()
        elif motion.phase != self._phase:
            self._phase = motion.phase
            handle.publish_feedback(self._type.Feedback(phase=motion.phase))

    def _consider(self, goal: Any) -> GoalResponse:
        try:
            if goal.header.frame_id not in ("", FRAME):
                raise IcarusError(
                    f"poses must be in the frame '{FRAME}', not '{goal.header.frame_id}'"
                )
            self._simulator.check(read_move_goal(goal))
        except IcarusError as refusal:
            self._node.get_logger().warning(f"rejected a goal: {refusal}")
            return GoalResponse.REJECT
        return GoalResponse.ACCEPT

    async def _execute(self, handle: ServerGoalHandle) -> Any:
        ended = Future(executor=self._node.executor)
        try:
            self._current = handle, self._simulator.begin(read_move_goal(handle.request)), ended
            status, message = await ended
        except IcarusError as refusal:  # Another goal was accepted in the same instant.
            status, message = Status.ABORTED, str(refusal)
        if status is Status.SUCCEEDED:
            handle.succeed()
        elif status is Status.CANCELED:
            self._node.get_logger().info("a goal was cancelled; holding still")
            handle.canceled()
        else:
            handle.abort()
        return self._type.Result(message=message)
