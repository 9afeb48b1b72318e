"""One ROS action as a `Channel`. Callbacks only store."""

import time
from collections.abc import Callable, Iterator, Set
from functools import partial
from typing import Any, NamedTuple

from action_msgs.msg import GoalStatus, GoalStatusArray
from action_msgs.srv import CancelGoal
from rclpy.action import ActionClient
from rclpy.node import Node
from rclpy.qos import qos_profile_action_status_default
from rclpy.task import Future
from std_srvs.srv import Trigger
from unique_identifier_msgs.msg import UUID

from icarus_ros.actuation.channel import (
    Acceptance,
    CancelAnswer,
    Channel,
    Feedback,
    GoalEnd,
    GoalId,
    News,
    Servers,
    Statuses,
)
from icarus_ros.cognition.attempts import Status
from icarus_ros.messages.move import FAULT, LAST_REJECTION
from icarus_ros.rate_limit import LastTime
from icarus_ros.robot.bindings import MOVE_TYPE
from icarus_ros.ros.interfaces import find_type

_ENDS = {
    GoalStatus.STATUS_SUCCEEDED: Status.SUCCEEDED,
    GoalStatus.STATUS_ABORTED: Status.ABORTED,
    GoalStatus.STATUS_CANCELED: Status.CANCELED,
}
ACTIVE = (GoalStatus.STATUS_ACCEPTED, GoalStatus.STATUS_EXECUTING, GoalStatus.STATUS_CANCELING)

_PENDING_CANCELS = 50
"""The most cancels whose answers are awaited. The oldest gives way to a new one."""

_REASON_SECONDS = 0.5
"""How long a rejection is held back, while the server is asked for its reason."""

_LONGEST_REASON = 500

_SURVEY_SECONDS = 0.5
"""Servers are counted with all news. Asking who they are is slow, so that is done only so often."""

_STATUS_SECONDS = 0.05
"""How long a result other than success is held back, until the statuses have its end too.

Those show whether another client's goal has taken its place.
"""


class _AskedReason(NamedTuple):
    """A question after a rejection's reason, and the time until which its `answer` is awaited."""

    answer: Future
    deadline: float


class _HeldResult(NamedTuple):
    """A goal's `end`, and the time until which the statuses are awaited."""

    end: GoalEnd
    deadline: float


class ActionChannel(Channel):
    """A client of one ROS action. It tells servers apart by their publishers of statuses.

    `ended` is called when `news` has a goal's result or its rejection.
    `at_rest` says that no goal is out and none is about to be sent. Servers are then seldom counted.
    """

    def __init__(
        self,
        node: Node,
        action_type: Any,
        name: str,
        ended: Callable[[], None] = lambda: None,
        at_rest: Callable[[], bool] = lambda: False,
    ) -> None:
        self._ended = ended
        self._at_rest = at_rest
        self.name = node.resolve_topic_name(name)
        self._node = node
        self._status_topic = f"{self.name}/_action/status"
        self._subscribe()  # First, so that a server which answers a client has discovered this too.
        self._client = ActionClient(node, action_type, self.name)
        # Our own cancel client can ask about a goal by id, before or without its acceptance.
        self._canceller = node.create_client(CancelGoal, f"{self.name}/_action/cancel_goal")
        self._cancel_request = CancelGoal.Request()
        """It is used again, since making one takes as long as sending it."""
        self._cancels: dict[GoalId, Future] = {}
        self._reasons = None
        if action_type is find_type(MOVE_TYPE):
            self._reasons = node.create_client(Trigger, f"{self.name}/{LAST_REJECTION}")
        self._rejections: dict[GoalId, _AskedReason] = {}
        self._servers: set[bytes] = set()
        self._surveyed = LastTime()
        self._missed_a_count = False
        """If so, a server may have been replaced although their number is the same."""
        self._at_work: set[GoalId] = set()
        self._news: list[News] = []
        self._held: dict[GoalId, _HeldResult] = {}
        self._over: Set[GoalId] = set()
        """The goals that have ended, by the last statuses."""

    def send(self, goal: GoalId, message: Any) -> None:
        future = self._client.send_goal_async(
            message, lambda _: self._at_work.add(goal), goal_uuid=UUID(uuid=list(goal))
        )
        future.add_done_callback(partial(self._accepted, goal))

    def cancel(self, goal: GoalId) -> None:
        self._drop_cancel(goal)
        if len(self._cancels) == _PENDING_CANCELS:
            oldest = next(iter(self._cancels))
            self._drop_cancel(oldest)
        self._cancel_request.goal_info.goal_id.uuid[:] = list(goal)
        self._cancels[goal] = self._canceller.call_async(self._cancel_request)

    def news(self) -> list[News]:
        news = self._survey()
        if self._servers:
            news += self._statuses
            self._statuses.clear()
        for goal, future in list(self._cancels.items()):
            if future.done():
                code = self._cancels.pop(goal).result().return_code
                news.append(CancelAnswer(goal, code != CancelGoal.Response.ERROR_UNKNOWN_GOAL_ID))
        self._release_results()
        news += [*self._explained_rejections(), *self._news, *map(Feedback, self._at_work)]
        self._at_work.clear()
        self._news.clear()
        return news

    def _survey(self) -> list[News]:
        """The news that the servers have changed, if they have."""
        is_due = self._surveyed.is_older_than(_SURVEY_SECONDS)
        if self._at_rest() and not (is_due or self._statuses):
            self._missed_a_count = True
            return []
        ready = self._client.server_is_ready() and self._canceller.service_is_ready()
        number = self._node.count_publishers(self._status_topic) if ready else 0
        if number == len(self._servers) and not (is_due or self._missed_a_count):
            return []
        self._missed_a_count = False
        self._surveyed.renew()
        found = self._node.get_publishers_info_by_topic(self._status_topic) if ready else []
        servers = {bytes(info.endpoint_gid) for info in found}
        if servers == self._servers:
            return []
        if self._servers:  # A new subscription is sent the last statuses of those that are left.
            self._node.destroy_subscription(self._subscription)
            self._subscribe()
        self._servers = servers
        return [Servers(len(servers))]

    def _subscribe(self) -> None:
        self._statuses: list[News] = []
        self._subscription = self._node.create_subscription(
            GoalStatusArray,
            self._status_topic,
            partial(self._note_statuses, self._statuses),
            qos_profile_action_status_default,
        )

    def _accepted(self, goal: GoalId, future: Future) -> None:
        handle = future.result()
        # A denial from before the acceptance must not be taken for one from after it.
        self._drop_cancel(goal)
        if not handle.accepted and self._reasons and self._reasons.service_is_ready():
            answer = self._reasons.call_async(Trigger.Request())
            self._rejections[goal] = _AskedReason(answer, time.monotonic() + _REASON_SECONDS)
            answer.add_done_callback(lambda _: self._ended())
            return
        self._news.append(Acceptance(goal, handle.accepted))
        if handle.accepted:
            handle.get_result_async().add_done_callback(partial(self._note_result, goal))
        else:
            self._ended()

    def _explained_rejections(self) -> Iterator[News]:
        """The rejections whose reasons have come, or are overdue."""
        for goal, (answer, deadline) in list(self._rejections.items()):
            if self._reasons and (answer.done() or time.monotonic() > deadline):
                del self._rejections[goal]
                self._reasons.remove_pending_request(answer)
                reason = answer.result().message[:_LONGEST_REASON] if answer.done() else ""
                bad_goal = bool(reason) and not reason.startswith(FAULT)
                yield Acceptance(goal, False, reason.removeprefix(FAULT), bad_goal)

    def _note_result(self, goal: GoalId, future: Future) -> None:
        answer = future.result()
        end = GoalEnd(goal, _ENDS.get(answer.status, Status.UNKNOWN), answer.result)
        self._held[goal] = _HeldResult(end, time.monotonic() + _STATUS_SECONDS)
        if self._release_results():
            self._ended()

    def _note_statuses(self, news: list[News], message: GoalStatusArray) -> None:
        goals = {bytes(each.goal_info.goal_id.uuid): each.status for each in message.status_list}
        active = {goal for goal, status in goals.items() if status in ACTIVE}
        self._over = {goal for goal, status in goals.items() if status in _ENDS}
        news.append(Statuses(active, self._over))
        if self._release_results():
            self._ended()

    def _release_results(self) -> bool:
        """Make news of the results that need not be held any longer. Returns whether there are any."""
        released = [
            end
            for goal, (end, deadline) in self._held.items()
            if end.status is Status.SUCCEEDED or goal in self._over or time.monotonic() > deadline
        ]
        for end in released:
            del self._held[end.goal]
        self._news += released
        return bool(released)

    def _drop_cancel(self, goal: GoalId) -> None:
        if goal in self._cancels:
            self._canceller.remove_pending_request(self._cancels.pop(goal))
