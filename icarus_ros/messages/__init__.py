"""ROS messages as plain data, with no ROS."""
