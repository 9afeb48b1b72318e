"""Thin ROS 2 nodes around the agent and the simulator. Only this package imports rclpy."""
