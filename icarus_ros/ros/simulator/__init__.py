"""The simulator's node: a PyBullet arm behind the topics and actions of a robot."""
