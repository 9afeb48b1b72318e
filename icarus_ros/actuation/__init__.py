"""Keeps one goal at a time on action servers that others may use too. It imports no ROS."""
