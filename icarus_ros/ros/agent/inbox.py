"""The agent's subscriptions. Callbacks keep bytes; a cycle decodes only what it can afford."""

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
from rclpy.serialization import deserialize_message

from icarus_ros.errors import IcarusError
from icarus_ros.messages.conversion import Message
from icarus_ros.perception.config import PERCEPTS_TOPIC
from icarus_ros.perception.feed import Publishers
from icarus_ros.perception.frames import TF, TF_STATIC
from icarus_ros.ros.agent.echoes import Echoes
from icarus_ros.ros.agent.recorder import Recorder
from icarus_ros.ros.interfaces import HISTORY, SENSOR, find_type

MAX_WAITING = 5000
"""The most messages of one topic that are kept for the next cycle."""


class Allowance(NamedTuple):
    """How much is decoded of a topic that outruns the cycle: so many messages, or so many bytes if more."""

    messages_per_cycle: int
    bytes_per_second: float


_ALLOWANCES = {
    TF: Allowance(500, 1e6),
    TF_STATIC: Allowance(MAX_WAITING, 0),
    PERCEPTS_TOPIC: Allowance(1, 2e5),
}
_USUAL = Allowance(10, 1e6)


class Arrival(NamedTuple):
    """A serialised message, with its `number` among those of all topics and the time that it came."""

    number: int
    received: float
    data: bytes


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
        self._subscribe = partial(node.create_subscription, find_type(type_name), topic, raw=True)
        self._echoes: Echoes | None = None
        """None while there is one subscription."""
        try:
            self._subscribe(partial(self._hear, False), self.qos)
        except RuntimeError as error:  # Its text does not name the topic, nor the usual cause.
            cause = f"has this node an incompatible type for it already? {error}"
            raise IcarusError(f"cannot subscribe to {self.name} as {type_name}; {cause}") from None

    def survey(self) -> Publishers:
        self.publishers = self._node.get_publishers_info_by_topic(self.name)
        fitting = [each for each in self.publishers if each.topic_type == self.type_name]
        latched = [each for each in fitting if _is_latched(each.qos_profile)]
        if self._echoes:
            self._echoes.stop_awaiting()
        elif latched and self.qos is SENSOR:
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
    """The messages of some topics since the last cycle, in the order of their arrival."""

    def __init__(
        self, node: Node, topics: Mapping[str, str], rate: float, recorder: Recorder
    ) -> None:
        self._clock = node.get_clock()
        self._rate = rate
        self._numbers = count()
        self._queues: dict[str, deque[Arrival]] = {}
        self._subscriptions: dict[str, _Subscription] = {}
        for topic, type_name in topics.items():
            self._queues[topic] = deque(maxlen=MAX_WAITING)
            store = partial(self._store, topic, recorder.tap(topic, type_name))
            self._subscriptions[topic] = _Subscription(node, topic, type_name, store)

    def take(self, serialised: bool) -> Iterator[tuple[str, Message, float]]:
        """Each message with its topic and the time it came."""
        stored = []
        for topic, queue in self._queues.items():
            messages, bytes_per_second = _ALLOWANCES.get(topic, _USUAL)
            kept = thin(queue, messages, bytes_per_second / self._rate)
            stored += [(arrival, topic) for arrival in kept]
            queue.clear()
        for arrival, topic in sorted(stored):
            kind = find_type(self._subscriptions[topic].type_name)
            message = arrival.data if serialised else deserialize_message(arrival.data, kind)
            yield topic, message, arrival.received

    def survey(self) -> dict[str, Publishers]:
        """Ask the graph who publishes each topic."""
        return {topic: each.survey() for topic, each in self._subscriptions.items()}

    def faults(self, starting: bool) -> list[str]:
        """Why topics cannot be heard, by the last survey. While `starting`, none is missed yet."""
        faults = []
        for topic, ours in self._subscriptions.items():
            name = ours.name
            is_needed_now = not starting and topic not in (TF, TF_STATIC)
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

    def _store(self, topic: str, record: Callable[[bytes], None], data: bytes) -> None:
        now = self._clock.now().nanoseconds / 1e9
        self._queues[topic].append(Arrival(next(self._numbers), now, data))
        record(data)
