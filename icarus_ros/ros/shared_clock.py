"""Where `/clock` is remapped into a namespace that has none, `shared_clock` stands in."""

from rclpy.clock import ClockType
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from rclpy.time import Time
from rosgraph_msgs.msg import Clock

SHARED = "shared_clock"


def listen_to_shared_clock(node: Node) -> None:
    """Set a node's simulated time from `shared_clock`, whenever nothing publishes its own `/clock`."""
    own = node.resolve_topic_name("/clock")

    def hear(message: Clock) -> None:
        if not node.count_publishers(own):
            node.get_clock().set_ros_time_override(Time.from_msg(message.clock, ClockType.ROS_TIME))

    if node.get_parameter("use_sim_time").value and node.resolve_topic_name(SHARED) != own:
        node.create_subscription(Clock, SHARED, hear, qos_profile_sensor_data)
