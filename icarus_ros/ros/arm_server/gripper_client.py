"""Opens and closes a gripper through whichever actions it has. It never cancels one."""

import os
from typing import Any, Protocol

from rclpy.duration import Duration
from rclpy.node import Node

from icarus_ros.actuation.channel import Acceptance, GoalEnd, GoalId, News, Servers
from icarus_ros.arm.driver import Result
from icarus_ros.cognition.attempts import Status
from icarus_ros.robot.arm import (
    COMMAND,
    FRANKA_GRASP,
    FRANKA_MOVE,
    PARALLEL_COMMAND,
    STANDARD_COMMANDS,
    TRAJECTORY,
    GripperConfig,
)
from icarus_ros.ros.action_channel import ActionChannel
from icarus_ros.ros.interfaces import find_type, make

_SPEED = 0.1
"""Metres a second, for the grippers that must be told."""


class Gripper(Protocol):
    """What takes a gripper's commands. Call `poll` often. `result` is that of the last command."""

    result: Result | None

    @property
    def opening(self) -> bool:
        """Whether a command to open has yet to end."""

    @property
    def trouble(self) -> str:
        """Why the gripper cannot be worked, if there is a reason."""

    def send(self, close: bool) -> None: ...

    def poll(self) -> None: ...


class GripperClient:
    """A `Gripper` that is the client of a gripper's actions."""

    def __init__(self, node: Node, config: GripperConfig) -> None:
        self.result: Result | None = None
        self._node = node
        self._config = config
        self._type = config.type
        self._channels: dict[bool, ActionChannel] = {}
        """The channel that closes the gripper, under True, and the one that opens it."""
        self._servers: dict[ActionChannel, int] = {}
        """How many servers each channel has."""
        self._goal = b""
        self._opens: set[GoalId] = set()
        """The commands to open that have not ended."""
        if self._type:
            self._connect(config.server)

    @property
    def opening(self) -> bool:
        return bool(self._opens)

    @property
    def trouble(self) -> str:
        if not self._channels:
            names = " or ".join(map(self._node.resolve_topic_name, self._config.servers))
            return f"there is no gripper's action server on {names}"
        for channel, servers in self._servers.items():
            if servers == 0:
                return f"there is no {self._type} server on {channel.name}"
            if servers > 1:
                return f"{servers} action servers share the name {channel.name}"
        return ""

    def send(self, close: bool) -> None:
        self._goal = os.urandom(16)
        self.result = None
        if not close:
            self._opens.add(self._goal)
        self._channels[close].send(self._goal, self._message(close))

    def poll(self) -> None:
        if not self._channels:
            self._detect()
        for channel in self._servers:
            for news in channel.news():
                self._hear(channel, news)

    def _hear(self, channel: ActionChannel, news: News) -> None:
        match news:
            case Servers(number):
                self._servers[channel] = number
                self._opens.clear()
            case Acceptance(goal, accepted=False):
                self._opens.discard(goal)
                if goal == self._goal:
                    self.result = Status.UNKNOWN, f"{channel.name} refused the goal"
            case GoalEnd(goal, status, result):
                self._opens.discard(goal)
                if goal == self._goal:
                    self.result = _judge(channel.name, status, result)

    def _detect(self) -> None:
        """Find the first of the servers that is there, and its type, from its feedback topic."""
        for server in self._config.servers:
            feedback = f"{self._node.resolve_topic_name(server)}/_action/feedback"
            for publisher in self._node.get_publishers_info_by_topic(feedback):
                kind = publisher.topic_type.removesuffix("_FeedbackMessage")
                if kind in STANDARD_COMMANDS:
                    self._type = kind
                    self._connect(server)
                    return

    def _connect(self, server: str) -> None:
        node = self._node
        if self._type == FRANKA_GRASP:
            self._channels[True] = ActionChannel(node, find_type(FRANKA_GRASP), f"{server}/grasp")
            self._channels[False] = ActionChannel(node, find_type(FRANKA_MOVE), f"{server}/move")
        else:
            channel = ActionChannel(node, find_type(self._type), server)
            self._channels = {True: channel, False: channel}
        self._servers = dict.fromkeys(self._channels.values(), 0)

    def _message(self, close: bool) -> Any:
        config = self._config
        goal = find_type(self._type).Goal
        position = config.closed if close else config.open
        if self._type == PARALLEL_COMMAND:
            effort = [config.force] if config.force else []
            command = make(
                "sensor_msgs/msg/JointState",
                name=[config.joint],
                position=[position],
                effort=effort,
            )
            return goal(command=command)
        if self._type == COMMAND:
            command = make(
                "control_msgs/msg/GripperCommand", position=position, max_effort=config.force
            )
            return goal(command=command)
        if self._type == TRAJECTORY:
            point = make(
                "trajectory_msgs/msg/JointTrajectoryPoint",
                positions=[position],
                time_from_start=Duration(seconds=config.width / _SPEED).to_msg(),
            )
            trajectory = make(
                "trajectory_msgs/msg/JointTrajectory", joint_names=[config.joint], points=[point]
            )
            return goal(trajectory=trajectory)
        if not close:
            return find_type(FRANKA_MOVE).Goal(width=config.width, speed=_SPEED)
        # Any width passes, so that a size which was perceived wrongly does not abort a good grasp.
        epsilon = make("franka_msgs/msg/GraspEpsilon", inner=config.width, outer=config.width)
        return goal(width=0.0, epsilon=epsilon, speed=_SPEED, force=config.force)


def _judge(server: str, status: Status, result: Any) -> Result:
    """A stall is how a grasp ends, though a controller without `allow_stalling` aborts on one."""
    stalled = status is Status.ABORTED and getattr(result, "stalled", False)
    if stalled or (status is Status.SUCCEEDED and getattr(result, "success", True)):
        return Status.SUCCEEDED, ""
    ended = "was cancelled by another client" if status is Status.CANCELED else "failed"
    message = f"the goal on {server} {ended}"
    error = getattr(result, "error", "")
    return Status.UNKNOWN, f"{message}: {error}" if error else message
