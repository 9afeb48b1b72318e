"""The floors of start.py: rclpy nodes with no logic. Run as `start_bare_node.py KIND`.

- `empty` has nothing of its own.
- `bare` would accept a task, and drop it.
- `ticking` is empty but for a timer at 10 Hz, which does nothing.
"""

import sys
import time
from contextlib import suppress

import rclpy
from rclpy.executors import ExternalShutdownException


def serve_tasks(node):
    from rclpy.action import ActionServer  # The other kinds must not pay for these.

    from icarus_ros.action import Task

    ActionServer(node, Task, "~/task", lambda _: Task.Result())


if __name__ == "__main__":
    rclpy.init()
    node = rclpy.create_node("agent")
    if sys.argv[1] == "bare":
        serve_tasks(node)
    elif sys.argv[1] == "ticking":
        node.create_timer(0.1, lambda: None)
    print(f"[{time.time():.6f}] [agent]: ready for tasks", flush=True)  # A logger would cost time.
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(node)
