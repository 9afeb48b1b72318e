"""ROS types by name, the qualities of service of our topics, and the count of a service's servers."""

from functools import cache
from importlib import import_module
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from icarus_ros.errors import IcarusError

SENSOR = QoSProfile(depth=200, reliability=ReliabilityPolicy.BEST_EFFORT)
"""For subscriptions: it matches reliable and best-effort publishers alike."""

STREAM = QoSProfile(depth=200)

HISTORY = QoSProfile(depth=1000, durability=DurabilityPolicy.TRANSIENT_LOCAL)
"""For attempts and latched topics: whoever joins late, or falls behind, still gets them."""

LATEST = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


@cache
def find_type(name: str) -> Any:
    """The class of a type named like `std_msgs/msg/Header`."""
    module, _, type_name = name.rpartition("/")
    try:
        return getattr(import_module(module.replace("/", ".")), type_name)
    except (ImportError, AttributeError, ValueError):
        package = name.partition("/")[0]
        raise IcarusError(
            f"cannot find the type {name}; is {package} installed and sourced?"
        ) from None


def field_slots(message_type: Any) -> dict[str, Any]:
    """The rosidl definition of each field of a message type, by the field's name."""
    names = message_type.get_fields_and_field_types()
    return dict(zip(names, message_type.SLOT_TYPES, strict=True))


def make(type_name: str, /, **fields: Any) -> Any:
    """An rclpy message."""
    return find_type(type_name)(**fields)


def count_servers(node: Node, service: str) -> int:
    """How many servers the service with this full name has.

    Humble has no call for that. There they are counted by their DDS topic, which Zenoh would lack.
    """
    count_services = getattr(node, "count_services", None)
    if count_services:
        return int(count_services(service))
    return len(node.get_publishers_info_by_topic(f"rr{service}Reply", no_mangle=True))
