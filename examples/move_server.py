#!/usr/bin/env python3
"""A `move` server to adapt: fill in `Arm` with calls to your robot.

Until you set `Arm.connected`, it logs each goal and rejects it, so that the agent learns nothing.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from threading import Lock
from typing import Any

import rclpy
from geometry_msgs.msg import Pose
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.executors import ExternalShutdownException, MultiThreadedExecutor

from icarus_ros.action import Move

CLEARANCE = 0.10


class Arm:
    """Each call returns when it is done, and raises `RuntimeError` with the reason if it fails."""

    connected = False

    def __init__(self, log: Callable[[str], object]) -> None:
        self.holding = False
        self._log = log

    def can_reach(self, pose: Pose) -> bool:
        return bool(pose.position.z >= 0)

    def go_to(self, pose: Pose, cancelled: Callable[[], bool]) -> None:
        """Put the fingertips at an upright object's centre. Stop early once `cancelled()`."""
        p = pose.position
        self._log(f"going to ({p.x:.3f}, {p.y:.3f}, {p.z:.3f})")
        time.sleep(0.3)

    def draw_back(self, cancelled: Callable[[], bool]) -> None:
        """Go where the arm hides nothing from the camera. Stop early once `cancelled()`."""
        self._log("drawing back")

    def grip(self, closed: bool) -> None:
        self._log("closing" if closed else "opening")
        self.holding = closed


def above(pose: Pose) -> Pose:
    raised = deepcopy(pose)
    raised.position.z += CLEARANCE
    return raised


def main() -> None:
    rclpy.init()
    node = rclpy.create_node("move_server")
    arm = Arm(node.get_logger().info)
    busy = Lock()

    def consider(goal: Move.Goal) -> GoalResponse:
        if not arm.connected:
            p = goal.target.position
            then = "release" if goal.release else "hold"
            node.get_logger().info(
                f"no arm yet; would take {goal.object} to ({p.x:.3f}, {p.y:.3f}, {p.z:.3f}) and {then} it"
            )
            return GoalResponse.REJECT
        reachable = arm.can_reach(goal.target) and (arm.holding or arm.can_reach(goal.pose))
        return (
            GoalResponse.ACCEPT
            if reachable and busy.acquire(blocking=False)
            else GoalResponse.REJECT
        )

    def execute(handle: Any) -> Move.Result:
        goal = handle.request
        steps = (
            [] if arm.holding else ["open", above(goal.pose), goal.pose, "close", above(goal.pose)]
        )
        steps += (
            [above(goal.target), goal.target, "open", above(goal.target), "draw back"]
            if goal.release
            else [goal.target]
        )
        try:
            for step in steps:
                if step == "draw back":
                    arm.draw_back(lambda: handle.is_cancel_requested)
                elif isinstance(step, str):
                    arm.grip(step == "close")
                else:
                    arm.go_to(step, lambda: handle.is_cancel_requested)
                if handle.is_cancel_requested:  # Stay put, and keep the grip.
                    handle.canceled()
                    return Move.Result(message="stopped on request")
            handle.succeed()
            return Move.Result()
        except RuntimeError as error:
            handle.abort()
            return Move.Result(message=str(error))
        finally:
            busy.release()

    # Without a cancel callback rclpy refuses every cancel, and with one thread it would hear none.
    ActionServer(
        node,
        Move,
        "move",
        execute,
        goal_callback=consider,
        cancel_callback=lambda _: CancelResponse.ACCEPT,
        callback_group=ReentrantCallbackGroup(),
    )
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(node, MultiThreadedExecutor(2))


if __name__ == "__main__":
    main()
