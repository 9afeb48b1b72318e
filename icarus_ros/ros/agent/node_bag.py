"""The bag in which a node records."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

from ament_index_python import get_package_share_path
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from icarus_ros.bags.background import BackgroundRecorder
from icarus_ros.bags.types import installed_types
from icarus_ros.bags.writer import BagWriter, Offer, Stream


class NodeBag(BackgroundRecorder):
    """A recording in a new folder, which learns of its topics from a node."""

    def __init__(self, node: Node, folder: Path) -> None:
        super().__init__(BagWriter(folder), node.get_logger().error)
        self._node = node

    def describer(self, topic: str, type_name: str) -> Callable[[], Stream]:
        """A function that gives the topic's stream. Call it once a message has come from a publisher."""
        name = self._node.resolve_topic_name(topic)
        types = installed_types(type_name, get_package_share_path)

        @cache
        def describe() -> Stream:
            publishers = self._node.get_publishers_info_by_topic(name)
            distinct_offers = dict.fromkeys(_offer(each.qos_profile) for each in publishers)
            return Stream(name, type_name, types, tuple(distinct_offers))

        return describe


def _offer(qos: QoSProfile) -> Offer:
    return Offer(
        reliable=qos.reliability != ReliabilityPolicy.BEST_EFFORT,
        latched=qos.durability == DurabilityPolicy.TRANSIENT_LOCAL,
    )
