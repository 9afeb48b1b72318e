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
from std_srvs.srv import Trigger

from icarus_ros.action import Move

CLEARANCE = 0.10
"""Metres above an object, or its target, from which the hand comes down."""


class Arm:
    """Your robot's arm and gripper.

    Each call returns when it is done, and raises `RuntimeError` with the reason if it fails.
    """

    connected = False

    def __init__(self, log: Callable[[str], object]) -> None:
        self.holding = False
        self._log = log

    def can_reach(self, pose: Pose) -> bool:
        return bool(pose.position.z >= 0)

    def go_to(self, pose: Pose, cancelled: Callable[[], bool]) -> None:
        """Put the fingertips at an upright object's centre. Stop early once `cancelled()`."""
        self._log(f"going to {show(pose)}")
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


def show(pose: Pose) -> str:
    position = pose.position
    return f"({position.x:.3f}, {position.y:.3f}, {position.z:.3f})"


def steps_of(goal: Move.Goal, holding: bool) -> list[Pose | str]:
    """The poses that the hand goes to, and between them what else it does."""
    steps: list[Pose | str] = []
    if not holding:
        steps += ["open", above(goal.pose), goal.pose, "close", above(goal.pose)]
    if goal.release:
        steps += [above(goal.target), goal.target, "open", above(goal.target), "draw back"]
    else:
        steps.append(goal.target)
    return steps


def main() -> None:
    rclpy.init()
    node = rclpy.create_node("move_server")
    arm = Arm(node.get_logger().info)
    busy = Lock()
    rejection = Trigger.Response(success=True)
    node.create_service(Trigger, "move/last_rejection", lambda *_: rejection)

    def reject(reason: str) -> GoalResponse:
        """With no reason, or one that begins with `fault: `, the agent waits and tries again."""
        rejection.message = reason
        return GoalResponse.REJECT

    def consider(goal: Move.Goal) -> GoalResponse:
        if not arm.connected:
            then = "release" if goal.release else "hold"
            node.get_logger().info(
                f"no arm yet; would take {goal.object} to {show(goal.target)} and {then} it"
            )
            return reject("no arm is connected")
        if not (arm.can_reach(goal.target) and (arm.holding or arm.can_reach(goal.pose))):
            return reject("it is out of reach")
        if not busy.acquire(blocking=False):
            return reject("fault: the arm is busy")
        return GoalResponse.ACCEPT

    def execute(handle: Any) -> Move.Result:
        try:
            for step in steps_of(handle.request, arm.holding):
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
