"""The arm server's node: it serves `move` on a robot's controllers."""
