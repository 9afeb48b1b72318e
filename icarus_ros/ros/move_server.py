"""Serves the `move` action, for the simulator and for the arm server."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.node import Node
from rclpy.task import Future
from std_srvs.srv import Trigger

from icarus_ros.arm.driver import Fault
from icarus_ros.arm.pick_and_place import BUSY
from icarus_ros.cognition.attempts import Status
from icarus_ros.errors import IcarusError
from icarus_ros.messages.conversion import read_move_goal
from icarus_ros.messages.move import FAULT, LAST_REJECTION, MoveGoal
from icarus_ros.robot.bindings import MOVE_TYPE
from icarus_ros.ros.interfaces import find_type
from icarus_ros.ros.node_time import time_on

_FEEDBACK_SECONDS = 1.0
"""The phase is told again so often, which keeps a slow move from meeting the agent's default deadline."""


class ServedMove(Protocol):
    """A move that a robot is making. Its result is `UNKNOWN` if the robot was out of order."""

    phase: str
    result: tuple[Status, str] | None

    def cancel(self) -> None: ...


Prepare = Callable[[MoveGoal], Callable[[], ServedMove]]
"""Gives what starts a goal, or raises the reason to reject it. Starting may raise one too."""


class _CurrentMove(NamedTuple):
    """The goal that is being served, its motion, and the future that is given the motion's result."""

    handle: ServerGoalHandle
    motion: ServedMove
    ended: Future


def goal_in(frame: str, message: Any) -> MoveGoal:
    """Read a goal, which must be in `frame` or name none."""
    if message.header.frame_id.lstrip("/") not in ("", frame.lstrip("/")):
        raise IcarusError(f"poses must be in the frame '{frame}', not '{message.header.frame_id}'")
    return read_move_goal(message)


class MoveServer:
    """A server of `move`, one goal at a time. Call `attend` before and after each advance of a motion."""

    def __init__(self, node: Node, name: str, frame: str, prepare: Prepare) -> None:
        self._node = node
        self._frame = frame
        self._prepare = prepare
        self._type = find_type(MOVE_TYPE)
        self._accepted: Callable[[], ServedMove] | None = None
        """What starts the goal that has been accepted, until rclpy has it executed."""
        self._current: _CurrentMove | None = None
        self._phase = ""
        self._told_at = 0.0
        self._rejection = ""
        # A rejection has no room for a reason.
        node.create_service(Trigger, f"{name}/{LAST_REJECTION}", self._tell_rejection)
        self._server = ActionServer(
            node,
            self._type,
            name,
            self._execute,
            goal_callback=self._consider,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
            result_timeout=60,
        )

    @property
    def moving(self) -> bool:
        return self._current is not None

    def attend(self) -> None:
        """Pass a cancel on to the motion, and its phase or its result on to the client."""
        if self._current is None:
            return
        handle, motion, ended = self._current
        now = time_on(self._node)
        if motion.result:
            self._current = None
            self._phase = ""
            ended.set_result(motion.result)
        elif handle.is_cancel_requested:
            motion.cancel()
        elif motion.phase != self._phase or abs(now - self._told_at) >= _FEEDBACK_SECONDS:
            self._told_at = now
            self._phase = motion.phase
            handle.publish_feedback(self._type.Feedback(phase=motion.phase))

    def _consider(self, goal: Any) -> GoalResponse:
        try:
            if self._accepted:
                raise Fault(BUSY)
            self._accepted = self._prepare(goal_in(self._frame, goal))
        except IcarusError as refusal:
            self._rejection = f"{FAULT}{refusal}" if isinstance(refusal, Fault) else str(refusal)
            self._node.get_logger().warning(f"rejected a goal: {refusal}")
            return GoalResponse.REJECT
        return GoalResponse.ACCEPT

    async def _execute(self, handle: ServerGoalHandle) -> Any:
        ended = Future(executor=self._node.executor)
        start = self._accepted
        self._accepted = None
        assert start
        try:
            self._current = _CurrentMove(handle, start(), ended)
            status, message = await ended
        except IcarusError as error:
            status = Status.UNKNOWN
            message = str(error)
        if status is Status.SUCCEEDED:
            handle.succeed()
        elif status is Status.CANCELED:
            self._node.get_logger().info("a goal was cancelled; holding still")
            handle.canceled()
        else:
            self._node.get_logger().warning(f"a goal was aborted: {message}")
            handle.abort()
        return self._type.Result(message=message, fault=status is Status.UNKNOWN)

    def _tell_rejection(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        response.success = bool(self._rejection)
        response.message = self._rejection
        return response
