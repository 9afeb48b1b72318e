"""Thin ROS 2 nodes, each in a folder. The files here are shared. Only this package imports rclpy."""
