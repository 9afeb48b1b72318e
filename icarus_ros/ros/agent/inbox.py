"""The agent's subscriptions. Callbacks keep bytes; only as many are read as the agent can afford."""

import time
from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import count
from typing import Any, NamedTuple

from rclpy.node import Node
from rclpy.qos import (
    DurabilityPolicy,
    QoSCompatibility,
    QoSProfile,
    ReliabilityPolicy,
    qos_check_compatible,
)

from icarus_ros.errors import IcarusError
from icarus_ros.perception.config import PERCEPTS_TOPIC
from icarus_ros.perception.feed import Publishers
from icarus_ros.perception.frames import TF, TF_STATIC
from icarus_ros.rate_limit import LastTime, RateLimit
from icarus_ros.ros.agent.echoes import Echoes
from icarus_ros.ros.agent.recorder import Recorder
from icarus_ros.ros.interfaces import HISTORY, SENSOR, find_type
from icarus_ros.ros.node_time import time_on

MAX_WAITING = 5000
"""The most messages of one topic that are kept until they are read."""

_ASKING_SECONDS = 1.0
"""The time between two questions about who publishes a topic, while their number stays the same."""


class Allowance(NamedTuple):
    """How much is read of a topic that outruns the agent: so many messages, or so many bytes if more."""

    messages_per_tick: int
    bytes_per_second: float


_ALLOWANCES = {
    TF: Allowance(500, 1e6),
    TF_STATIC: Allowance(MAX_WAITING, 0),
    PERCEPTS_TOPIC: Allowance(10, 0),
}
_USUAL = Allowance(10, 1e6)


class Arrival(NamedTuple):
    """A serialised message, with its `number` among those of all topics and the time that it came."""

    number: int
    received: float
    data: bytes
    wall_time: float = 0.0
    """The same time on the system's clock, for the recording."""


def thin(arrivals: Sequence[Arrival], messages: int, size: float) -> list[Arrival]:
    """The newest arrivals that fit into `size` bytes, and at least so many `messages`.

    The publishers of one topic differ in their messages' lengths, so the lengths take turns: first
    the newest message of each length, then the next newest of each, and so on.
    """
    seen_of_length: Counter[int] = Counter()
    turns = []
    for arrival in reversed(arrivals):
        length = len(arrival.data)
        turns.append((seen_of_length[length], -arrival.number, arrival))
        seen_of_length[length] += 1
    kept: list[Arrival] = []
    for _, _, arrival in sorted(turns):
        size -= len(arrival.data)
        if size < 0 and len(kept) >= messages:
            break
        kept.append(arrival)
    return kept


class Backlog:
    """The unread messages of one topic. However often they are taken, its `allowance` holds."""

    def __init__(self, allowance: Allowance, rate: float) -> None:
        self.arrivals: deque[Arrival] = deque(maxlen=MAX_WAITING)
        messages, size = allowance
        self._messages = RateLimit(messages * rate, messages)
        self._bytes = RateLimit(size, size / rate)

    def take(self, now: float) -> list[Arrival]:
        """Those that are to be read, which include the newest. `now` is on a steady clock."""
        messages = self._messages.left(now)
        size = self._bytes.left(now)
        kept = thin(self.arrivals, max(int(messages), 1), size)
        self.arrivals.clear()
        # The two limits are alternatives, so neither is overdrawn for what the other has allowed.
        self._messages.use(min(len(kept), messages), now)
        self._bytes.use(min(sum(len(arrival.data) for arrival in kept), size), now)
        return kept


class _Subscription:
    """A subscription to one topic, which hears both best-effort and latched publishers.

    Best effort matches any publisher, but is not sent what a latched one has kept.
    So once there is such a publisher, the topic is subscribed to a second time.
    """

    def __init__(
        self, node: Node, topic: str, type_name: str, store: Callable[[bytes], None]
    ) -> None:
        self.type_name = type_name
        self.name = node.resolve_topic_name(topic)
        self.qos = HISTORY if topic == TF_STATIC else SENSOR
        self.publishers: list[Any] = []
        self._node = node
        self._store = store
        self._found = Publishers(0)
        self._asked = LastTime()
        self._subscribe = partial(node.create_subscription, find_type(type_name), topic, raw=True)
        self._echoes: Echoes | None = None
        """None while there is one subscription."""
        try:
            self._subscribe(partial(self._hear, False), self.qos)
        except RuntimeError as error:  # Its text does not name the topic, nor the usual cause.
            cause = f"has this node an incompatible type for it already? {error}"
            raise IcarusError(f"cannot subscribe to {self.name} as {type_name}; {cause}") from None

    def survey(self) -> Publishers:
        """Counting the publishers is quick. Asking who they are is not, so that is seldom done."""
        if self._echoes:
            self._echoes.stop_awaiting()
        number = self._node.count_publishers(self.name)
        if number != len(self.publishers) or (
            number and self._asked.is_older_than(_ASKING_SECONDS)
        ):
            self._asked.renew()
            self._found = self._ask_for_publishers()
        return self._found

    def _ask_for_publishers(self) -> Publishers:
        self.publishers = self._node.get_publishers_info_by_topic(self.name)
        fitting = [each for each in self.publishers if each.topic_type == self.type_name]
        latched = [each for each in fitting if _is_latched(each.qos_profile)]
        if latched and self.qos is SENSOR and not self._echoes:
            self._echoes = Echoes()
            self._subscribe(partial(self._hear, True), HISTORY)
        all_latched = bool(fitting) and len(latched) == len(fitting)
        return Publishers(len(fitting), all_latched)

    def _hear(self, reliable: bool, data: bytes) -> None:
        """`reliable` says that it came by the second subscription."""
        if not (self._echoes and self._echoes.is_echo(data, reliable)):
            self._store(data)


def _is_latched(qos: QoSProfile) -> bool:
    return bool(
        qos.durability == DurabilityPolicy.TRANSIENT_LOCAL
        and qos.reliability == ReliabilityPolicy.RELIABLE
    )


class Inbox:
    """The unread messages of some topics. Those that are read are recorded.

    `heard` is told the topic of each message as it comes.
    """

    def __init__(
        self,
        node: Node,
        topics: Mapping[str, str],
        rate: float,
        recorder: Recorder,
        heard: Callable[[str], None] = lambda topic: None,
    ) -> None:
        self._node = node
        self._heard = heard
        self._numbers = count()
        self._backlogs = {topic: Backlog(_ALLOWANCES.get(topic, _USUAL), rate) for topic in topics}
        self._record = {topic: recorder.tap(topic, kind) for topic, kind in topics.items()}
        self._subscriptions = {
            topic: _Subscription(node, topic, kind, partial(self._store, topic))
            for topic, kind in topics.items()
        }

    def take(self) -> Iterator[tuple[str, bytes, float]]:
        """Each message with its topic and the time it came, in the order of their arrival."""
        stored = []
        for topic, backlog in self._backlogs.items():
            if backlog.arrivals:
                stored += [(arrival, topic) for arrival in backlog.take(time.monotonic())]
        for arrival, topic in sorted(stored):
            self._record[topic](arrival.data, arrival.wall_time)
            yield topic, arrival.data, arrival.received

    def survey(self) -> dict[str, Publishers]:
        """Ask the graph who publishes each topic."""
        return {topic: each.survey() for topic, each in self._subscriptions.items()}

    def faults(self, may_be_silent: bool) -> list[str]:
        """Why topics cannot be heard, by the last survey. If they `may_be_silent`, no publisher is missed."""
        faults = []
        for topic, ours in self._subscriptions.items():
            name = ours.name
            is_needed_now = not may_be_silent and topic not in (TF, TF_STATIC)
            if is_needed_now and not ours.publishers:
                faults.append(f"nothing publishes {name}")
            for publisher in ours.publishers:
                verdict, why = qos_check_compatible(publisher.qos_profile, ours.qos)
                if publisher.topic_type != ours.type_name:
                    faults.append(
                        f"{name} is published as {publisher.topic_type}, not {ours.type_name}"
                    )
                elif verdict == QoSCompatibility.ERROR:
                    faults.append(
                        f"the QoS of {name} from {publisher.node_name} does not match: {why}"
                    )
        return faults

    def _store(self, topic: str, data: bytes) -> None:
        now = time_on(self._node)
        arrival = Arrival(next(self._numbers), now, data, time.time())
        self._backlogs[topic].arrivals.append(arrival)
        self._heard(topic)
