"""The client side of one ROS action, which never blocks and never loses track of a goal."""

import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from action_msgs.msg import GoalInfo, GoalStatus, GoalStatusArray
from action_msgs.srv import CancelGoal
from rclpy.action import ActionClient
from rclpy.node import Node
from rclpy.qos import qos_profile_action_status_default
from rclpy.task import Future
from unique_identifier_msgs.msg import UUID

from icarus_ros.cognition.records import Outcome, Status

ASK_AGAIN_SECONDS = 1.0
RESULT_SECONDS = 2.0
DENIALS = 5

_STATUSES = {
    GoalStatus.STATUS_SUCCEEDED: Status.SUCCEEDED,
    GoalStatus.STATUS_ABORTED: Status.ABORTED,
    GoalStatus.STATUS_CANCELED: Status.CANCELED,
}

Judge = Callable[[Status, Any], tuple[Status, str]]
"""From a goal's status and result message to what they mean, and a word of explanation."""


@dataclass
class _Goal:
    """`reported` is set once the agent has been told its end, which may precede our knowing it."""

    attempt: str
    id: UUID
    response: Future
    result: Future | None = None
    unwanted: bool = False
    cancel: Future | None = None
    asked_at: float = -ASK_AGAIN_SECONDS
    denials: int = 0
    ended_at: float | None = None
    reported: bool = False


class ActionLink:
    """Callbacks only store; `poll` does the work. Its time-outs are the transport's, in wall time."""

    def __init__(self, node: Node, action_type: Any, name: str, judge: Judge) -> None:
        self.name = node.resolve_topic_name(name)
        self._judge = judge
        self._client = ActionClient(node, action_type, self.name)
        # Our own cancel client can ask about a goal by id, before or without its acceptance.
        self._canceller = node.create_client(CancelGoal, f"{self.name}/_action/cancel_goal")
        node.create_subscription(
            GoalStatusArray,
            f"{self.name}/_action/status",
            self._note_statuses,
            qos_profile_action_status_default,
        )
        self._goals: list[_Goal] = []
        self._disowned: list[_Goal] = []

    @property
    def obstacle(self) -> str:
        """Why no goal can be sent just now."""
        if not self._client.server_is_ready() or not self._canceller.service_is_ready():
            return f"there is no action server on {self.name}"
        if any(goal.reported for goal in self._goals):
            return f"making sure that {self.name} has stopped an earlier goal"
        return ""

    def send(self, attempt: str, message: Any) -> None:
        goal_id = UUID(uuid=list(uuid.uuid4().bytes))
        self._goals.append(
            _Goal(attempt, goal_id, self._client.send_goal_async(message, goal_uuid=goal_id))
        )

    def cancel(self, attempt: str) -> None:
        for goal in self._goals:
            if goal.attempt == attempt:
                goal.unwanted = True
                self._ask_to_cancel(goal)

    def poll(self) -> list[Outcome]:
        """What has become of the goals since the last call."""
        # A goal that its server denied knowing may yet be accepted; then it must be stopped.
        self._goals += [goal for goal in self._disowned if goal.response.done()]
        self._disowned = [goal for goal in self._disowned[-10:] if not goal.response.done()]
        outcomes = []
        for goal in list(self._goals):
            if self._just_accepted(goal) and not goal.reported:
                outcomes.append(Outcome(goal.attempt, Status.ACCEPTED))
            end = self._end_of(goal)
            if end:
                self._forget(goal)
            elif not self._client.server_is_ready():
                # It may only be out of touch, so the goal is cancelled when it comes back.
                end, goal.unwanted = (Status.UNKNOWN, f"the server on {self.name} went away"), True
            elif goal.unwanted:
                self._ask_to_cancel(goal)
            if end and not goal.reported:
                goal.reported = True
                outcomes.append(Outcome(goal.attempt, *end))
        return outcomes

    def _just_accepted(self, goal: _Goal) -> bool:
        if (
            goal.result is not None
            or not goal.response.done()
            or not goal.response.result().accepted
        ):
            return False
        goal.result = goal.response.result().get_result_async()
        goal.denials, goal.asked_at = 0, -ASK_AGAIN_SECONDS
        self._drop_cancel(goal)
        return True

    def _end_of(self, goal: _Goal) -> tuple[Status, str] | None:
        if goal.response.done() and not goal.response.result().accepted:
            return Status.REJECTED, f"{self.name} refused the goal; its log may say why"
        if goal.result is not None and goal.result.done():
            answer = goal.result.result()
            status = _STATUSES.get(answer.status)
            return self._judge(status, answer.result) if status else (Status.UNKNOWN, "")
        if goal.ended_at is not None and time.monotonic() - goal.ended_at > RESULT_SECONDS:
            return Status.UNKNOWN, f"{self.name} ended the goal but sent no result"
        if goal.cancel is not None and goal.cancel.done():
            goal.denials += (
                goal.cancel.result().return_code == CancelGoal.Response.ERROR_UNKNOWN_GOAL_ID
            )
            goal.cancel = None
        # Until a goal is accepted, a denial may only mean that the cancel overtook it.
        if goal.denials >= (DENIALS if goal.result is None else 1):
            return Status.UNKNOWN, f"{self.name} does not know the goal; was it restarted?"
        return None

    def _ask_to_cancel(self, goal: _Goal) -> None:
        if time.monotonic() - goal.asked_at >= ASK_AGAIN_SECONDS:
            self._drop_cancel(goal)
            goal.asked_at = time.monotonic()
            goal.cancel = self._canceller.call_async(
                CancelGoal.Request(goal_info=GoalInfo(goal_id=goal.id))
            )

    def _drop_cancel(self, goal: _Goal) -> None:
        if goal.cancel is not None:
            self._canceller.remove_pending_request(goal.cancel)
            goal.cancel = None

    def _forget(self, goal: _Goal) -> None:
        self._drop_cancel(goal)
        self._goals = [other for other in self._goals if other is not goal]
        if not goal.response.done() and goal.ended_at is None:
            self._disowned.append(goal)

    def _note_statuses(self, message: GoalStatusArray) -> None:
        ended = {
            bytes(s.goal_info.goal_id.uuid) for s in message.status_list if s.status in _STATUSES
        }
        for goal in self._goals:
            if goal.ended_at is None and bytes(goal.id.uuid) in ended:
                goal.ended_at = time.monotonic()
