"""The time on a node's clock."""

from rclpy.node import Node


def time_on(node: Node) -> float:
    """In seconds. It is simulated time if the node uses that."""
    return float(node.get_clock().now().nanoseconds / 1e9)
