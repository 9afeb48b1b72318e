#!/usr/bin/env python3
"""Sends a task to the agent from another node, as in: send_task.py '(on a b)' '(on b c)'"""

import sys

import rclpy
from rclpy.action import ActionClient
from rclpy.utilities import remove_ros_args

from icarus_ros.action import Task


def main() -> None:
    rclpy.init()
    node = rclpy.create_node("send_task")
    client = ActionClient(node, Task, "agent/task")
    if not client.wait_for_server(timeout_sec=30):
        sys.exit("no agent is running")
    sent = client.send_goal_async(
        Task.Goal(goal=remove_ros_args(sys.argv)[1:]),
        feedback_callback=lambda news: print(news.feedback.step or news.feedback.idle),
    )
    rclpy.spin_until_future_complete(node, sent)
    ended = sent.result().get_result_async()
    rclpy.spin_until_future_complete(node, ended)
    result = ended.result().result
    print(f"{result.result}: {result.reason}")
    sys.exit(0 if result.result == "succeeded" else 1)


if __name__ == "__main__":
    main()
