"""Spins a benchmark's own node, never without a limit."""

import time

import rclpy

PATIENCE = 60
"""Seconds after which a benchmark gives up waiting."""


def spin_for(node, seconds):
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        _spin_once(node)


def spin_until(node, condition, awaited):
    """Spin until the condition holds. If that takes too long, exit and name what was awaited."""
    deadline = time.monotonic() + PATIENCE
    while not condition():
        if time.monotonic() > deadline:
            raise SystemExit(f"waited {PATIENCE} s in vain for {awaited}")
        _spin_once(node)


def _spin_once(node):
    # rclpy.spin_once adds and removes the node. That wakes the executor, so it would never sleep.
    executor = rclpy.get_global_executor()
    executor.add_node(node)
    # The timeout must not vary, or the executor forgets which callbacks have yet to take their turn.
    executor.spin_once(timeout_sec=0.01)
