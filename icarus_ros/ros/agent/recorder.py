"""Records what a node reads and says, from inside it."""

import time
from collections.abc import Callable
from pathlib import Path

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile

from icarus_ros.messages.conversion import ATTEMPT, Message
from icarus_ros.ros.interfaces import find_type
from icarus_ros.ros.serialising import serialiser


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
        self, topic: str, type_name: str, qos: QoSProfile, joined: Callable[[], None] | None = None
    ) -> Callable[[Message], None]:
        """A function that publishes a message from `serialising.make`, and records it.

        It calls `joined` when it finds that the topic has gained a subscriber.
        """
        publisher = self._node.create_publisher(find_type(type_name), topic, qos)
        serialise = serialiser(type_name)
        record = self.tap(topic, type_name)
        is_kept = self._bag is not None or qos.durability == DurabilityPolicy.TRANSIENT_LOCAL
        subscribers = 0

        def publish(message: Message) -> None:
            nonlocal subscribers
            before = subscribers
            subscribers = publisher.get_subscription_count()
            if subscribers or is_kept:  # Otherwise nobody could ever read it.
                data = serialise(message)
                publisher.publish(data)
                record(data, time.time())
            if joined and subscribers > before:
                joined()

        return publish

    def close(self) -> None:
        if self._bag:
            self._bag.close()
