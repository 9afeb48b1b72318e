"""In a dry run, asks the arm server what it would make of the move that is not being sent."""

import math
import time
from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

from action_msgs.msg import GoalStatus
from rclpy.action import ActionClient
from rclpy.node import Node
from rclpy.task import Future

from icarus_ros.cognition.attempts import Start
from icarus_ros.cognition.cycle import Cycle, Ending
from icarus_ros.errors import IcarusError
from icarus_ros.language.hands import MOVE
from icarus_ros.messages.move import PREVIEW
from icarus_ros.robot.bindings import MOVE_TYPE
from icarus_ros.ros.agent.action_routes import Route
from icarus_ros.ros.interfaces import find_type

AGAIN_SECONDS = 1.0


class _Verdict(NamedTuple):
    """Whether the server would take a step's move, with its own words."""

    step: str
    works: bool
    message: str

    def __str__(self) -> str:
        if self.works:
            return f"for {self.step}, {self.message}"
        return f"{self.step} would be rejected: {self.message}"


class Previews:
    """Sends each withheld move for a preview. A server that has no preview is sent nothing."""

    def __init__(self, node: Node, route: Route) -> None:
        self._node = node
        self._route = route
        self._client = ActionClient(node, route.action_type, f"{route.server}/{PREVIEW}")
        self._asked_at = -math.inf
        self._unasked: Start | None = None
        """The last withheld move. It outlasts its task, whose end may come before the server is up."""
        self._last: _Verdict | None = None

    def offer(self, cycle: Cycle) -> None:
        if cycle.withheld and cycle.withheld.action == MOVE:
            self._unasked = cycle.withheld
        start = self._unasked
        due = time.monotonic() - self._asked_at >= AGAIN_SECONDS
        if start and due and self._client.server_is_ready():
            self._unasked = None
            self._asked_at = time.monotonic()
            self._ask(start, cycle.snapshot.time)

    def with_verdict(self, ending: Ending) -> str:
        """The reason for a task's end, with what the server has said of the step that was withheld."""
        last = self._last
        if last and last.step == ending.withheld:
            return f"{ending.reason}; {last}"
        return ending.reason

    def _ask(self, start: Start, now: float) -> None:
        try:
            sent = self._client.send_goal_async(self._route.goal(start, now))
            sent.add_done_callback(partial(self._accepted, start.step))
        except IcarusError as refusal:
            self._say(start.step, False, str(refusal))

    def _accepted(self, step: str, future: Future) -> None:
        handle = future.result()
        if handle.accepted:
            handle.get_result_async().add_done_callback(partial(self._ended, step))

    def _ended(self, step: str, future: Future) -> None:
        answer = future.result()
        self._say(step, answer.status == GoalStatus.STATUS_SUCCEEDED, answer.result.message)

    def _say(self, step: str, works: bool, message: str) -> None:
        last = self._last
        self._last = _Verdict(step, works, message)
        if last is None or last.step != step or last.works != works:
            self._node.get_logger().info(f"dry run: {self._last}")


def make_previews(node: Node, routes: Mapping[str, Route]) -> Previews | None:
    """None unless `*move` goes to an action of our own type, with a fixed name."""
    ours = MOVE in routes and routes[MOVE].action_type is find_type(MOVE_TYPE)
    return Previews(node, routes[MOVE]) if ours and not routes[MOVE].named else None
