"""Scripted servers on Nav2's three actions. They answer as those of Nav2 1.3.12 did."""

import math
from functools import partial

from rclpy.action import ActionClient, ActionServer, CancelResponse, GoalResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future

from icarus_ros.ros.interfaces import find_type

STRIDE = 0.15
"""Metres for each tick."""

TOLERANCE = 0.7
"""A drive succeeds so far from its goal, as it may when the goal is beside an obstacle."""

DOCK = -1.5
STAGING = -0.8
FAILED_TO_CONTROL = 905


class Nav2:
    """It moves a robot along x. `log` has the goals that it has accepted, and the stops.

    While it is not `active`, it rejects goals, and aborts those in flight with a blank result.
    """

    def __init__(self, node, executor, log):
        self.x = 0.0
        self.active = True
        self.charging = False
        """Whether the battery's last report said so."""
        self._log = log
        self._executor = executor
        self._sleepers = []
        group = ReentrantCallbackGroup()
        self._navigate_type = find_type("nav2_msgs/action/NavigateToPose")
        self._navigator = ActionClient(
            node, self._navigate_type, "navigate_to_pose", callback_group=group
        )
        for name, action, work in [
            ("navigate_to_pose", self._navigate_type, self._navigate),
            ("dock_robot", find_type("nav2_msgs/action/DockRobot"), self._dock),
            ("undock_robot", find_type("nav2_msgs/action/UndockRobot"), self._undock),
        ]:
            ActionServer(
                node,
                action,
                name,
                partial(self._execute, action, work),
                goal_callback=lambda _: GoalResponse.ACCEPT if self.active else GoalResponse.REJECT,
                cancel_callback=lambda _: CancelResponse.ACCEPT,
                callback_group=group,
            )

    @property
    def docked(self):
        return abs(self.x - DOCK) < 0.05

    def tick(self):
        sleepers = self._sleepers
        self._sleepers = []
        for sleeper in sleepers:
            sleeper.set_result(None)

    async def _execute(self, action, work, handle):
        result = action.Result()
        if await work(handle, result):
            handle.succeed()
        elif handle.is_cancel_requested:
            self._log.append("stopped")
            handle.canceled()
        else:
            handle.abort()
        return result

    async def _navigate(self, handle, result):
        goal = handle.request.pose.pose.position.x
        self._log.append(f"drive to {goal:g}")
        assert not self.docked
        return await self._move(handle, goal, TOLERANCE)

    async def _dock(self, handle, result):
        """The docking server is a client of `navigate_to_pose` too, for the way to its staging pose."""
        self._log.append("dock")
        assert (handle.request.use_dock_id, handle.request.dock_id) == (True, "dock")
        if not self.docked and abs(self.x - STAGING) > 0.5:
            goal = self._navigate_type.Goal()
            goal.pose.pose.position.x = STAGING
            staging = await self._navigator.send_goal_async(goal)
            if staging.accepted:
                await staging.get_result_async()
        return await self._move(handle, DOCK)

    async def _undock(self, handle, result):
        """Off the dock it aborts with a blank result. It also fails if it outruns the battery's report."""
        self._log.append("undock")
        if not (self.docked and await self._move(handle, STAGING)):
            return False
        if self.charging:
            result.success = False
            result.error_code = FAILED_TO_CONTROL
        return result.success

    async def _move(self, handle, goal, tolerance=1e-6):
        """Returns whether the robot has arrived."""
        while abs(goal - self.x) > tolerance:
            if handle.is_cancel_requested or not self.active:
                return False
            rest = goal - self.x
            self.x += math.copysign(min(abs(rest), STRIDE), rest)
            sleeper = Future(executor=self._executor)
            self._sleepers.append(sleeper)
            await sleeper
        return True
