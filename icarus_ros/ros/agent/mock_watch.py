"""Stops an agent that would store a mock robot's attempts as a real one's."""

from contextlib import suppress
from xml.etree import ElementTree

from rclpy.node import Node
from std_msgs.msg import String

from icarus_ros.errors import IcarusError
from icarus_ros.robot.hardware import USE_MOCK, read_hardware
from icarus_ros.ros.interfaces import LATEST


def refuse_mock_hardware(node: Node) -> None:
    """Have the node stop with an error once `robot_description` has only mock hardware."""

    def hear(message: String) -> None:
        with suppress(ElementTree.ParseError):  # The agent has no other use for a URDF.
            if read_hardware(message.data).is_all_mock:
                raise IcarusError(f"the URDF puts the whole robot on mock hardware; {USE_MOCK}")

    node.create_subscription(String, "robot_description", hear, LATEST)
