"""The agent's subscriptions. Callbacks keep bytes; a cycle decodes only what it uses."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import count
from typing import Protocol

from ament_index_python import get_package_share_path
from rclpy.node import Node
from rclpy.qos import QoSCompatibility, QoSProfile, qos_check_compatible
from rclpy.serialization import deserialize_message

from icarus_ros.bags.types import fields_of, installed_types
from icarus_ros.cognition.records import Cycle, Snapshot
from icarus_ros.cognition.scene import Scene
from icarus_ros.errors import IcarusError
from icarus_ros.messages import PERCEPTS, Message, read_percept, read_time
from icarus_ros.perception.pipeline import TF, TF_STATIC, Perception, PerceptionConfig
from icarus_ros.ros.interfaces import HISTORY, SENSOR, find_type
from icarus_ros.ros.recorder import Recorder

PER_CYCLE = 10
TRANSFORMS_PER_CYCLE = 500
"""Of a topic that outruns the cycle, only so many of the newest messages are decoded."""


class Inbox:
    """The newest messages of some topics, in the order of their arrival."""

    def __init__(
        self, node: Node, topics: Mapping[str, str], keep: int, recorder: Recorder
    ) -> None:
        self._node = node
        self._topics = topics
        self._arrivals = count()
        self._queues: dict[str, deque[tuple[int, float, bytes]]] = {}
        for topic, type_name in topics.items():
            self._queues[topic] = deque(
                maxlen=TRANSFORMS_PER_CYCLE if topic in (TF, TF_STATIC) else keep
            )
            store = partial(self._store, topic, recorder.tap(topic, type_name))
            node.create_subscription(find_type(type_name), topic, store, _qos(topic), raw=True)

    def take(self) -> Iterator[tuple[str, Message, float]]:
        """Each message with its topic and the time it came."""
        stored = sorted((*item, topic) for topic, queue in self._queues.items() for item in queue)
        for queue in self._queues.values():
            queue.clear()
        for _, received, data, topic in stored:
            yield topic, deserialize_message(data, find_type(self._topics[topic])), received

    def faults(self) -> list[str]:
        """Why topics cannot be heard, as far as the graph tells."""
        faults = []
        for topic, type_name in self._topics.items():
            name = self._node.resolve_topic_name(topic)
            publishers = self._node.get_publishers_info_by_topic(name)
            if not publishers and topic not in (TF, TF_STATIC):
                faults.append(f"nothing publishes {name}")
            for publisher in publishers:
                verdict, why = qos_check_compatible(publisher.qos_profile, _qos(topic))
                if publisher.topic_type != type_name:
                    faults.append(f"{name} is published as {publisher.topic_type}, not {type_name}")
                elif verdict == QoSCompatibility.ERROR:
                    faults.append(
                        f"the QoS of {name} from {publisher.node_name} does not match: {why}"
                    )
        return faults

    def _store(self, topic: str, record: Callable[[bytes], None], data: bytes) -> None:
        now = self._node.get_clock().now().nanoseconds / 1e9
        self._queues[topic].append((next(self._arrivals), now, data))
        record(data)


def _qos(topic: str) -> QoSProfile:
    return HISTORY if topic == TF_STATIC else SENSOR


class Senses(Protocol):
    inbox: Inbox

    def snapshot(self, now: float) -> Snapshot: ...

    def notice(self, cycle: Cycle) -> None: ...


class PerceptTopic:
    """Ready-made percepts, in the robot's frame."""

    def __init__(self, node: Node, config: PerceptionConfig, recorder: Recorder) -> None:
        self.inbox = Inbox(node, {"percepts": PERCEPTS}, 1, recorder)
        self._config = config
        self._scene, self._trouble = Scene({}), ""
        self._stamp: float | None = None

    def snapshot(self, now: float) -> Snapshot:
        for _, message, received in self.inbox.take():
            try:
                if (frame := message.header.frame_id) not in ("", self._config.frame):
                    raise IcarusError(
                        f"they are in the frame '{frame}', not '{self._config.frame}'"
                    )
                self._scene = Scene.of([*self._config.fixed, *map(read_percept, message.percepts)])
                self._stamp, self._trouble = read_time(message.header.stamp) or received, ""
            except IcarusError as error:
                self._trouble = f"ignoring percepts: {error}"
        return Snapshot(now, self._scene, self._stamp, self._trouble)

    def notice(self, cycle: Cycle) -> None:
        pass


class ConfiguredTopics:
    """Whatever a robot's config names, through tracking."""

    def __init__(self, node: Node, config: PerceptionConfig, recorder: Recorder) -> None:
        self.inbox = Inbox(node, config.topics, PER_CYCLE, recorder)
        self._perception = Perception(config)

    def snapshot(self, now: float) -> Snapshot:
        for topic, message, received in self.inbox.take():
            self._perception.hear(topic, message, received)
        return self._perception.snapshot(now)

    def notice(self, cycle: Cycle) -> None:
        self._perception.notice(cycle)


def check_sources(config: PerceptionConfig) -> None:
    """Raise `InputError`, naming the key, for a source that does not fit its message type."""
    for source in config.sources:
        try:
            find_type(source.type)
        except IcarusError as error:
            raise source.entry.error(str(error)) from None
        source.check(fields_of(installed_types(source.type, get_package_share_path)))
