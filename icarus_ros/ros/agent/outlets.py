"""Services and topics as the outlets of actions."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from rclpy.node import Node
from rclpy.task import Future

from icarus_ros.actuation.instant import Instant
from icarus_ros.actuation.outlet import Judge, Outlet, ServersWord
from icarus_ros.cognition.attempts import Outcome, Start, Status
from icarus_ros.ros.interfaces import count_servers
from icarus_ros.ros.node_time import time_on

DISCOVERY_SECONDS = 0.5
"""How long the other side is given to discover us. Until then, what it is sent or answers may be lost."""

_MESSAGE_SECONDS = 0.05
"""The least time that a step on a topic takes, unless half a period is shorter."""


class _Call(NamedTuple):
    """A call that a service has yet to answer. It was sent at a time on the node's clock."""

    start: Start
    judge: Judge
    future: Future
    sent_at: float


class ServiceOutlet(Outlet):
    """The outlet to a service.

    A call cannot be cancelled, so it is waited for until its skill's deadline, and then given up.
    `answered` is called when a reply comes.
    """

    def __init__(
        self, node: Node, service_type: Any, name: str, answered: Callable[[], None]
    ) -> None:
        self.name = node.resolve_service_name(name)
        self._node = node
        self._answered = answered
        self._client = node.create_client(service_type, name)
        self._call: _Call | None = None
        self._outcomes: list[Outcome] = []
        self._servers = 0
        self._found_at = math.inf
        self._now = 0.0

    @property
    def absence(self) -> str:
        ready = self._now - self._found_at >= DISCOVERY_SECONDS
        return "" if ready else f"there is no service {self.name}"

    @property
    def occupation(self) -> str:
        return f"{self._servers} services share the name {self.name}" if self._servers > 1 else ""

    def send(self, start: Start, message: Any, judge: Judge) -> None:
        future = self._client.call_async(message)
        future.add_done_callback(lambda _: self._answered())
        self._call = _Call(start, judge, future, sent_at=time_on(self._node))
        self._outcomes.append(Outcome(start.attempt, Status.ACCEPTED, unstoppable=True))

    def poll(self, now: float, alone: bool) -> list[Outcome]:
        ready = self._client.service_is_ready()
        self._now = now
        self._found_at = min(self._found_at, now) if ready else math.inf
        self._servers = count_servers(self._node, self.name)
        if self._call:
            self._end_if_over(self._call, ready)
        outcomes = self._outcomes
        self._outcomes = []
        return outcomes

    def _end_if_over(self, call: _Call, ready: bool) -> None:
        end = self._end_of(call, ready)
        if end:
            self._client.remove_pending_request(call.future)
            self._call = None
            self._outcomes.append(end.about(call.start.attempt))

    def _end_of(self, call: _Call, ready: bool) -> ServersWord | None:
        if call.future.done():
            return call.judge(Status.SUCCEEDED, call.future.result(), False)
        if not ready:
            return ServersWord(Status.UNKNOWN, f"the service {self.name} went away")
        deadline = call.start.deadline
        if (
            not 0 <= time_on(self._node) - call.sent_at < deadline
        ):  # The clock may have jumped back, too.
            return ServersWord(Status.UNKNOWN, f"{self.name} did not answer within {deadline:g} s")
        return None


class TopicOutlet(Instant):
    """The outlet to a topic.

    It publishes once, and only while something subscribes. It is not latched: no command comes late.
    No reply will come, so its step ends with the next tick. A step that repeats then floods nobody.
    """

    def __init__(self, node: Node, message_type: Any, name: str, rate: float) -> None:
        super().__init__()
        self.name = node.resolve_topic_name(name)
        self._node = node
        self._least_seconds = min(0.5 / rate, _MESSAGE_SECONDS)
        self._sent_at = -math.inf
        self._publisher = node.create_publisher(message_type, name, 10)
        self._found_at = math.inf
        self._now = 0.0

    @property
    def absence(self) -> str:
        ready = self._now - self._found_at >= DISCOVERY_SECONDS
        return "" if ready else f"nothing subscribes to {self.name}"

    def send(self, start: Start, message: Any, judge: Judge) -> None:
        self._publisher.publish(message)
        self._sent_at = time_on(self._node)
        super().send(start, message, judge)

    def poll(self, now: float, alone: bool) -> list[Outcome]:
        heard = self._publisher.get_subscription_count()
        self._now = now
        self._found_at = min(self._found_at, now) if heard else math.inf
        if 0 <= time_on(self._node) - self._sent_at < self._least_seconds:
            return []
        return super().poll(now, alone)
