"""Stops an agent that would store a mock robot's attempts as a real one's."""

import time

from rclpy.node import Node
from std_msgs.msg import String

from icarus_ros.robot.hardware import DESCRIPTION, refuse_all_mock
from icarus_ros.ros.interfaces import LATEST

LONGEST_WAIT = 10.0
"""Seconds from the agent's start. A latched message may come some seconds after its publisher is found."""


class MockWatch:
    """Has the node stop with an error once `robot_description` has only mock hardware."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._name = node.resolve_topic_name(DESCRIPTION)
        self._waits_until = time.monotonic() + LONGEST_WAIT
        node.create_subscription(String, DESCRIPTION, self._hear, LATEST)

    def why_wait(self) -> str:
        """Why no goal should be sent yet, if a URDF is on its way."""
        if time.monotonic() < self._waits_until and self._node.count_publishers(self._name):
            return f"waiting for {self._name}, which says whether the robot is mock hardware"
        return ""

    def _hear(self, message: String) -> None:
        refuse_all_mock(message.data)
        self._waits_until = 0.0
