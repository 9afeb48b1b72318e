"""Records what a node hears and says, from inside it, so that nothing is missed."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from ament_index_python import get_package_share_path
from rclpy.node import Node
from rclpy.qos import QoSProfile
from rclpy.serialization import serialize_message

from icarus_ros.bags.background import BackgroundRecorder
from icarus_ros.bags.types import installed_types
from icarus_ros.bags.writer import BagWriter
from icarus_ros.messages import ATTEMPT, Message
from icarus_ros.ros.interfaces import find_type


class Recorder:
    """With no folder it records nothing."""

    def __init__(self, node: Node, folder: Path | None) -> None:
        self._node = node
        self._bag = (
            BackgroundRecorder(BagWriter(folder), node.get_logger().error) if folder else None
        )

    def tap(self, topic: str, type_name: str) -> Callable[[bytes], None]:
        """A function that records a serialised message of this topic."""
        if self._bag is None:
            return lambda data: None
        name, types = (
            self._node.resolve_topic_name(topic),
            installed_types(type_name, get_package_share_path),
        )
        return partial(self._bag.record, name, type_name, types, vital=type_name == ATTEMPT)

    def publisher(self, topic: str, type_name: str, qos: QoSProfile) -> Callable[[Message], None]:
        """A function that publishes a message, and records it."""
        publisher = self._node.create_publisher(find_type(type_name), topic, qos)
        record = self.tap(topic, type_name)

        def publish(message: Message) -> None:
            data = serialize_message(message)
            publisher.publish(data)
            record(data)

        return publish

    def close(self) -> None:
        if self._bag:
            self._bag.close()
