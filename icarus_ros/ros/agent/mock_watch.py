"""Stops an agent that would store a mock robot's attempts as a real one's."""

from rclpy.node import Node
from std_msgs.msg import String

from icarus_ros.robot.hardware import DESCRIPTION, refuse_all_mock
from icarus_ros.ros.interfaces import LATEST


def refuse_mock_hardware(node: Node) -> None:
    """Have the node stop with an error once `robot_description` has only mock hardware."""

    def hear(message: String) -> None:
        refuse_all_mock(message.data)

    node.create_subscription(String, DESCRIPTION, hear, LATEST)
