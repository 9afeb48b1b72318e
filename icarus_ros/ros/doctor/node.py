"""Joins the graph for a few seconds, and tells an examination what it hears and sees."""

import math
import os
import time
import uuid
from collections import deque
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.logging import LoggingSeverity
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from rclpy.serialization import deserialize_message

from icarus_ros.doctor.examination import Examination
from icarus_ros.doctor.expected import Expected
from icarus_ros.doctor.finding import Finding
from icarus_ros.doctor.graph import Graph
from icarus_ros.errors import IcarusError
from icarus_ros.messages.conversion import Message
from icarus_ros.perception.feed import FIRST_WORD
from icarus_ros.perception.frames import TF_STATIC
from icarus_ros.robot.config import Robot
from icarus_ros.robot.mission import Mission
from icarus_ros.robot.mock import with_mock_table
from icarus_ros.ros.agent.action_routes import make_routes
from icarus_ros.ros.agent.inbox import Inbox
from icarus_ros.ros.agent.named_servers import server_name
from icarus_ros.ros.agent.percept_source import check_sources
from icarus_ros.ros.agent.recorder import Recorder
from icarus_ros.ros.doctor.states import States
from icarus_ros.ros.doctor.survey import NODE_NAME, Survey
from icarus_ros.ros.interfaces import HISTORY, LATEST, find_type
from icarus_ros.ros.message_fields import installed_fields
from icarus_ros.ros.node_time import time_on
from icarus_ros.ros.shared_clock import SHARED, listen_to_shared_clock

_TICK_SECONDS = 0.1
_TICKS_A_SURVEY = 3

_QUIET_SECONDS = 1.0
"""Discovery is taken to be over once no node has come or gone for so long."""


class LaunchArguments(NamedTuple):
    """Those of `robot.launch.xml` that decide what its nodes hear."""

    namespace: str = ""
    tf: str = "tf"
    use_sim_time: bool = False
    mock: bool = False

    def for_ros(self) -> list[str]:
        remaps = {
            "__ns": "/" + self.namespace.strip("/"),
            "/clock": "clock",
            SHARED: "/clock",
            "/tf": self.tf,
            "/tf_static": f"{self.tf}_static",
            "/parameter_events": "~/parameter_events",  # rclpy announces `use_sim_time` there.
        }
        arguments = ["--ros-args", "-p", f"use_sim_time:={str(self.use_sim_time).lower()}"]
        for name, new_name in remaps.items():
            arguments += ["-r", f"{name}:={new_name}"]
        return arguments


def examine(robot: Robot, mission: Mission, launch: LaunchArguments, wait: float) -> list[Finding]:
    """Listen until all is known to be sound, or else for `wait` seconds.

    Raises `InputError` for a config that does not fit its message types.
    """
    if launch.mock:
        robot = with_mock_table(robot)
    _check_against_types(robot, mission)
    context = rclpy.Context()
    try:
        node = _join(context, launch)
        try:
            return _Listener(node, _expect(node, robot, mission, launch)).listen(wait)
        finally:
            node.destroy_node()
    finally:
        context.try_shutdown()


class _Listener:
    """Subscribes as the agent and the arm server do. Callbacks only store."""

    def __init__(self, node: Node, expected: Expected) -> None:
        self._node = node
        self._executor = SingleThreadedExecutor(context=node.context)
        self._executor.add_node(node)
        self._examination = Examination(expected, os.environ)
        listen_to_shared_clock(node)
        self._topics = _installed(self._examination.topics)
        for topic, type_name in self._topics.items():
            self._examination.define(topic, installed_fields(type_name))
        self._inbox = Inbox(node, self._topics, 1 / _TICK_SECONDS, Recorder(node, None))
        self._for_arm: deque[tuple[str, Message, float]] = deque()
        latched = {expected.resolve(TF_STATIC): HISTORY}
        if expected.robot.arm and self._examination.arm:
            latched[expected.resolve(expected.robot.arm.description)] = LATEST
            for topic, type_name in _installed(self._examination.arm.topics).items():
                qos = latched.get(expected.resolve(topic), qos_profile_sensor_data)
                store = partial(self._store_for_arm, topic)
                node.create_subscription(find_type(type_name), topic, store, qos)
        self._survey = Survey(node, latched)
        self._states = States(node)
        self._graph = Graph()
        self._changed_at = 0.0

    def listen(self, wait: float) -> list[Finding]:
        """Only the time spent listening counts. Reading a URDF's meshes may take seconds more."""
        findings = []
        for tick in range(1, math.ceil(wait / _TICK_SECONDS) + 1):
            listened = tick * _TICK_SECONDS
            self._spin()
            if tick % _TICKS_A_SURVEY == 1:
                self._look_around(listened)
            findings = self._judge()
            discovered = listened >= max(FIRST_WORD, self._changed_at + _QUIET_SECONDS)
            if discovered and not any(each.is_fault or each.tentative for each in findings):
                break
        return findings

    @property
    def _now(self) -> float:
        return time_on(self._node)

    def _store_for_arm(self, topic: str, message: Message) -> None:
        self._for_arm.append((topic, message, self._now))

    def _spin(self) -> None:
        deadline = time.monotonic() + _TICK_SECONDS
        while time.monotonic() < deadline:
            self._executor.spin_once(timeout_sec=_TICK_SECONDS / 10)

    def _look_around(self, listened: float) -> None:
        graph = self._survey.graph()
        if sorted(graph.nodes) != sorted(self._graph.nodes):
            self._changed_at = listened
        self._graph = graph
        for topic, publishers in self._inbox.survey().items():
            self._examination.connect(topic, publishers)

    def _judge(self) -> list[Finding]:
        now = self._now
        wall = time.monotonic()
        for topic, data, received in self._inbox.take():
            message = deserialize_message(data, find_type(self._topics[topic]))
            self._examination.hear(topic, message, data, received)
        while self._for_arm and self._examination.arm:
            self._examination.arm.hear(*self._for_arm.popleft())
        states, unanswered = self._states.poll(self._graph)
        graph = replace(self._graph, states=states, unanswered=unanswered)
        return self._examination.findings(graph, now, wall)


def _join(context: rclpy.Context, launch: LaunchArguments) -> Node:
    """A node with a name of its own, so that no agent takes it for a twin."""
    try:
        context.init(args=[], initialize_logging=False)
        node = Node(
            f"{NODE_NAME}_{uuid.uuid4().hex[:8]}",
            context=context,
            cli_args=launch.for_ros(),
            enable_rosout=False,
            start_parameter_services=False,
        )
    except RuntimeError as error:  # rclpy keeps the classes of its errors private.
        raise IcarusError(f"ROS does not start in this shell: {error}") from None
    node.get_logger().set_level(LoggingSeverity.ERROR)  # rclpy would warn of a QoS that we report.
    return node


def _expect(node: Node, robot: Robot, mission: Mission, launch: LaunchArguments) -> Expected:
    destinations = {action: server_name(binding, node) for action, binding in robot.actions.items()}
    resolve = node.resolve_topic_name
    return Expected(
        robot, mission, resolve, destinations, _why_missing, launch.use_sim_time, launch.mock
    )


def _check_against_types(robot: Robot, mission: Mission) -> None:
    """The agent's own checks at its start, as far as the types are installed."""
    sources = [source for source in robot.perception.sources if not _why_missing(source.type)]
    check_sources(replace(robot.perception, sources=sources))
    if not any(_why_missing(binding.type) for binding in robot.actions.values()):
        make_routes(robot, mission.domain)


def _installed(topics: dict[str, str]) -> dict[str, str]:
    return {topic: type_name for topic, type_name in topics.items() if not _why_missing(type_name)}


def _why_missing(type_name: str) -> str:
    try:
        find_type(type_name)
    except IcarusError as error:
        return str(error)
    return ""
