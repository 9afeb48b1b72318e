"""Cancels the goals of a dead or frozen agent. `goal_watch.py` runs it, with each goal as `ACTION=ID`."""

import os
import sys
import time

import rclpy
from action_msgs.msg import GoalInfo
from action_msgs.srv import CancelGoal
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from rclpy.task import Future
from unique_identifier_msgs.msg import UUID

_PATIENCE_SECONDS = 10.0

_ASK_AGAIN_SECONDS = 0.5
"""A server's first answers to a new client may be lost."""

_SPIN_SECONDS = 0.01


class _Cancel:
    """The cancel of one goal. It is sent again and again, until its server answers."""

    def __init__(self, node: Node, argument: str) -> None:
        self.action, _, goal = argument.partition("=")
        goal_id = UUID(uuid=list(bytes.fromhex(goal)))
        self._request = CancelGoal.Request(goal_info=GoalInfo(goal_id=goal_id))
        self._client = node.create_client(CancelGoal, f"{self.action}/_action/cancel_goal")
        self._answers: list[Future] = []
        self._due = 0.0

    @property
    def code(self) -> int | None:
        """The server's first answer."""
        return next((each.result().return_code for each in self._answers if each.done()), None)

    def ask(self) -> None:
        if self.code is None and time.monotonic() >= self._due and self._client.service_is_ready():
            self._due = time.monotonic() + _ASK_AGAIN_SECONDS
            self._answers.append(self._client.call_async(self._request))

    def __str__(self) -> str:
        outcomes = {
            None: "its server does not answer, so the robot may still be moving",
            CancelGoal.Response.ERROR_NONE: "it is cancelled now",
            CancelGoal.Response.ERROR_REJECTED: "its server refuses to cancel it, or has begun to",
        }
        outcome = outcomes.get(self.code, "that goal is over")
        return f"the agent has ended or frozen with a goal on {self.action}; {outcome}"


def main() -> None:
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)  # Signals stay ignored.
    node = Node(f"icarus_canceller_{os.getpid()}", start_parameter_services=False)
    cancels = [_Cancel(node, argument) for argument in sys.argv[1:]]
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline and any(cancel.code is None for cancel in cancels):
        for cancel in cancels:
            cancel.ask()
        rclpy.spin_once(node, timeout_sec=_SPIN_SECONDS)
    for cancel in cancels:
        node.get_logger().warning(str(cancel))
    node.destroy_node()
    rclpy.try_shutdown()


if __name__ == "__main__":
    main()
