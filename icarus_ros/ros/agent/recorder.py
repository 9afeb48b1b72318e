"""Records what a node reads and says, from inside it."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos import QoSProfile

from icarus_ros.messages.conversion import ATTEMPT, Message
from icarus_ros.rate_limit import LastTime
from icarus_ros.ros.interfaces import find_type
from icarus_ros.ros.serialising import serialiser

_ASKING_SECONDS = 1.0
"""The time between two questions about who subscribes, unless their number grows."""


class Subscribers:
    """The subscribers of a publisher. `joined` is called when there is a new one."""

    def __init__(self, node: Node, publisher: Publisher, joined: Callable[[], None]) -> None:
        self._node = node
        self._publisher = publisher
        self._joined = joined
        self._number = 0
        self._known: set[bytes] = set()
        self._asked = LastTime()

    def count(self) -> int:
        """One may have taken another's place, so now and then the graph is asked who they are."""
        before = self._number
        self._number = self._publisher.get_subscription_count()
        has_new = self._number > before
        if has_new or (self._number and self._asked.is_older_than(_ASKING_SECONDS)):
            self._asked.renew()
            found = self._node.get_subscriptions_info_by_topic(self._publisher.topic_name)
            present = {bytes(each.endpoint_gid) for each in found}
            has_new = has_new or not present <= self._known
            self._known = present
        if has_new:
            self._joined()
        return self._number


@dataclass
class RecordedTopic:
    """A topic on which a node publishes. Its bag, if it has one, gets each message too."""

    publisher: Publisher
    serialise: Callable[[Message], bytes]
    record: Callable[[bytes, float], None]
    has_bag: bool
    subscribers: Subscribers

    def has_reader(self) -> bool:
        """Whether a subscriber or a bag would get a message now."""
        return self.subscribers.count() > 0 or self.has_bag

    def publish(self, message: Message) -> None:
        """The message is from `serialising.make`."""
        data = self.serialise(message)
        self.publisher.publish(data)
        self.record(data, time.time())


class Recorder:
    """Writes a node's messages to a bag in a folder. With no folder it records nothing."""

    def __init__(self, node: Node, folder: Path | None) -> None:
        self._node = node
        self._bag = None
        if folder:
            from icarus_ros.ros.agent.node_bag import NodeBag  # rosbags is slow to load.

            self._bag = NodeBag(node, folder)

    def tap(self, topic: str, type_name: str) -> Callable[[bytes, float], None]:
        """A function that records a serialised message of this topic, at a time on the system's clock."""
        bag = self._bag
        if bag is None:
            return lambda data, seconds: None
        describe = bag.describer(topic, type_name)
        return lambda data, seconds: bag.record(describe(), data, type_name == ATTEMPT, seconds)

    def publisher(
        self, topic: str, type_name: str, qos: QoSProfile, joined: Callable[[], None] = lambda: None
    ) -> RecordedTopic:
        """`joined` is called when the topic is found to have gained a subscriber."""
        publisher = self._node.create_publisher(find_type(type_name), topic, qos)
        return RecordedTopic(
            publisher,
            serialiser(type_name),
            self.tap(topic, type_name),
            has_bag=self._bag is not None,
            subscribers=Subscribers(self._node, publisher, joined),
        )

    def close(self) -> None:
        if self._bag:
            self._bag.close()
