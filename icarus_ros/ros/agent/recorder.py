"""Records what a node hears and says, from inside it, so that nothing is missed."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

from ament_index_python import get_package_share_path
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from icarus_ros.bags.background import BackgroundRecorder
from icarus_ros.bags.types import installed_types, known_types
from icarus_ros.bags.writer import BagWriter, Offer, Stream
from icarus_ros.messages.conversion import ATTEMPT, Message
from icarus_ros.ros.interfaces import find_type


class Recorder:
    """Writes a node's messages to a bag in a folder. With no folder it records nothing."""

    def __init__(self, node: Node, folder: Path | None) -> None:
        self._node = node
        self._bag: BackgroundRecorder | None = None
        if folder:
            self._bag = BackgroundRecorder(BagWriter(folder), node.get_logger().error)

    def tap(self, topic: str, type_name: str) -> Callable[[bytes], None]:
        """A function that records a serialised message of this topic."""
        bag = self._bag
        if bag is None:
            return lambda data: None
        name = self._node.resolve_topic_name(topic)
        types = installed_types(type_name, get_package_share_path)

        @cache
        def describe() -> Stream:
            """The topic's stream. It is asked for with the first message, when there is a publisher."""
            publishers = self._node.get_publishers_info_by_topic(name)
            distinct_offers = dict.fromkeys(_offer(each.qos_profile) for each in publishers)
            return Stream(name, type_name, types, tuple(distinct_offers))

        return lambda data: bag.record(describe(), data, vital=type_name == ATTEMPT)

    def publisher(self, topic: str, type_name: str, qos: QoSProfile) -> Callable[[Message], None]:
        """A function that publishes a message from `bags.types.make`, and records it."""
        publisher = self._node.create_publisher(find_type(type_name), topic, qos)
        record = self.tap(topic, type_name)

        def publish(message: Message) -> None:
            # rclpy's own serialiser leaves stray memory in padding, and after empty arrays.
            data = bytes(known_types().serialize_cdr(message, type_name))
            publisher.publish(data)
            record(data)

        return publish

    def close(self) -> None:
        if self._bag:
            self._bag.close()


def _offer(qos: QoSProfile) -> Offer:
    return Offer(
        reliable=qos.reliability != ReliabilityPolicy.BEST_EFFORT,
        latched=qos.durability == DurabilityPolicy.TRANSIENT_LOCAL,
    )
