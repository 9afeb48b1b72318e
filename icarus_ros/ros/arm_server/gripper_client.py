"""Opens and closes a gripper through whichever actions it has. It never cancels one."""

import os
from typing import Any

from rclpy.node import Node

from icarus_ros.actuation.channel import Acceptance, End, Servers
from icarus_ros.arm.driver import Result
from icarus_ros.cognition.attempts import Status
from icarus_ros.robot.arm import COMMAND, FRANKA_GRASP, FRANKA_MOVE, PARALLEL_COMMAND, GripperConfig
from icarus_ros.ros.action_channel import ActionChannel
from icarus_ros.ros.interfaces import find_type, make

_FRANKA_SPEED = 0.1


class GripperClient:
    """Call `poll` often. `result` is that of the last command."""

    def __init__(self, node: Node, config: GripperConfig) -> None:
        self.result: Result | None = None
        self._node = node
        self._config = config
        self._type = config.type
        self._channels: dict[bool, ActionChannel] = {}
        """By whether they close it."""
        self._servers: dict[ActionChannel, int] = {}
        self._goal = b""
        self._opens: set[bytes] = set()
        if self._type:
            self._connect()

    @property
    def opening(self) -> bool:
        return bool(self._opens)

    @property
    def trouble(self) -> str:
        if not self._channels:
            name = self._node.resolve_topic_name(self._config.server)
            return f"there is no gripper's action server on {name}"
        for channel, servers in self._servers.items():
            if servers != 1:
                many = f"{servers} action servers share the name {channel.name}"
                return many if servers else f"there is no {self._type} server on {channel.name}"
        return ""

    def send(self, close: bool) -> None:
        self._goal = os.urandom(16)
        self.result = None
        self._opens.update([] if close else [self._goal])
        self._channels[close].send(self._goal, self._message(close))

    def poll(self) -> None:
        if not self._channels:
            self._detect()
        for channel in self._servers:
            for news in channel.news():
                match news:
                    case Acceptance(goal, accepted=False) | End(goal):
                        self._opens.discard(goal)
                match news:
                    case Servers(number):
                        self._servers[channel] = number
                        self._opens.clear()
                    case Acceptance(self._goal, accepted=False):
                        self.result = Status.UNKNOWN, f"{channel.name} refused the goal"
                    case End(self._goal, status, result):
                        self.result = _judge(channel.name, status, result)

    def _detect(self) -> None:
        feedback = f"{self._node.resolve_topic_name(self._config.server)}/_action/feedback"
        for publisher in self._node.get_publishers_info_by_topic(feedback)[:1]:
            kind = publisher.topic_type.removesuffix("_FeedbackMessage")
            if kind in (PARALLEL_COMMAND, COMMAND):
                self._type = kind
                self._connect()

    def _connect(self) -> None:
        node = self._node
        server = self._config.server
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
            state = "sensor_msgs/msg/JointState"
            return goal(
                command=make(state, name=[config.joint], position=[position], effort=effort)
            )
        if self._type == COMMAND:
            command = "control_msgs/msg/GripperCommand"
            return goal(command=make(command, position=position, max_effort=config.force))
        if not close:
            return find_type(FRANKA_MOVE).Goal(width=config.width, speed=_FRANKA_SPEED)
        # Any width passes, so that a size which was perceived wrongly does not abort a good grasp.
        epsilon = make("franka_msgs/msg/GraspEpsilon", inner=config.width, outer=config.width)
        return goal(width=0.0, epsilon=epsilon, speed=_FRANKA_SPEED, force=config.force)


def _judge(server: str, status: Status, result: Any) -> Result:
    """A stall is how a grasp ends, though a controller without `allow_stalling` aborts on one."""
    stalled = status is Status.ABORTED and getattr(result, "stalled", False)
    if stalled or (status is Status.SUCCEEDED and getattr(result, "success", True)):
        return Status.SUCCEEDED, ""
    words = getattr(result, "error", "")
    ended = "was cancelled by another client" if status is Status.CANCELED else "failed"
    return Status.UNKNOWN, f"the goal on {server} {ended}" + f": {words}" * bool(words)
