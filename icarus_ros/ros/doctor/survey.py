"""Reads the ROS graph into plain data."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from action_msgs.msg import GoalStatusArray
from rclpy.duration import Infinite
from rclpy.node import Node
from rclpy.qos import (
    QoSCompatibility,
    QoSProfile,
    qos_check_compatible,
    qos_profile_action_status_default,
)

from icarus_ros.doctor.graph import Endpoint, Graph, Role
from icarus_ros.ros.action_channel import ACTIVE
from icarus_ros.ros.interfaces import SENSOR, count_servers

NODE_NAME = "_icarus_doctor"
"""How each doctor's name begins. The underscore hides it from `ros2 node list`."""

_STATUS = "/_action/status"
_FEEDBACK = "/_action/feedback"
_OF_EVERY_NODE = ("/rosout", "/parameter_events")
_OF_AN_OUTLET = QoSProfile(depth=10, deadline=Infinite, liveliness_lease_duration=Infinite)
"""The default QoS, with which the agent publishes, as the graph would report it."""

_Endpoints = dict[str, list[Endpoint]]


class Survey:
    """Looks at the graph. `latched` has the QoS of the topics that our nodes do not hear best effort."""

    def __init__(self, node: Node, latched: Mapping[str, QoSProfile]) -> None:
        self._node = node
        self._latched = latched
        self._busy: dict[str, bool] = {}
        """For each action whose statuses are heard, whether they have a goal that has not ended."""

    def graph(self) -> Graph:
        """The graph as it is now, without the nodes' states."""
        nodes = [each for each in self._node.get_node_names_and_namespaces() if _is_other(each[0])]
        publishers, subscribers = self._topics()
        actions = self._actions(publishers)
        endpoints = {
            Role.PUBLISHER: {
                name: each for name, each in publishers.items() if "/_action/" not in name
            },
            Role.SUBSCRIBER: subscribers,
            Role.SERVICE: self._services(nodes),
            Role.ACTION_SERVER: actions,
        }
        busy = frozenset(name for name in actions if self._busy[name])
        return Graph([_full_name(*each) for each in nodes], endpoints, busy)

    def _topics(self) -> tuple[_Endpoints, _Endpoints]:
        """The publishers of each topic that has any, and likewise the subscribers."""
        publishers: _Endpoints = defaultdict(list)
        subscribers: _Endpoints = defaultdict(list)
        for name, _ in self._node.get_topic_names_and_types():
            if name in _OF_EVERY_NODE:
                continue
            ours = self._latched.get(name, SENSOR)
            for info in self._node.get_publishers_info_by_topic(name):
                if _is_other(info.node_name):
                    publishers[name].append(_endpoint(info, info.qos_profile, ours))
            for info in self._node.get_subscriptions_info_by_topic(name):
                if _is_other(info.node_name):
                    subscribers[name].append(_endpoint(info, _OF_AN_OUTLET, info.qos_profile))
        return dict(publishers), dict(subscribers)

    def _actions(self, publishers: _Endpoints) -> _Endpoints:
        """Each action server has one publisher of feedback, whose type gives the action's."""
        actions = {}
        for topic, endpoints in publishers.items():
            if not topic.endswith(_FEEDBACK):
                continue
            name = topic.removesuffix(_FEEDBACK)
            actions[name] = [
                Endpoint(each.node, each.type.removesuffix("_FeedbackMessage"))
                for each in endpoints
            ]
            if name not in self._busy:
                self._busy[name] = False
                hear = partial(self._hear_statuses, name)
                qos = qos_profile_action_status_default
                self._node.create_subscription(GoalStatusArray, name + _STATUS, hear, qos)
        return actions

    def _services(self, nodes: Sequence[tuple[str, str]]) -> _Endpoints:
        services: _Endpoints = defaultdict(list)
        for name, namespace in nodes:
            with suppress(RuntimeError):  # The node has just left.
                for service, types in self._node.get_service_names_and_types_by_node(
                    name, namespace
                ):
                    services[service].append(Endpoint(_full_name(name, namespace), types[0]))
        for service, endpoints in services.items():
            if (
                len(endpoints) > 1
            ):  # Nodes of one name are each credited with the first one's services.
                del endpoints[max(1, count_servers(self._node, service)) :]
        return dict(services)

    def _hear_statuses(self, action: str, message: GoalStatusArray) -> None:
        self._busy[action] = any(goal.status in ACTIVE for goal in message.status_list)


def _endpoint(info: Any, offered: QoSProfile, requested: QoSProfile) -> Endpoint:
    verdict, why = qos_check_compatible(offered, requested)
    mismatch = why.removeprefix("ERROR: ").rstrip(";") if verdict == QoSCompatibility.ERROR else ""
    return Endpoint(_full_name(info.node_name, info.node_namespace), info.topic_type, mismatch)


def _full_name(name: str, namespace: str) -> str:
    return f"{namespace.rstrip('/')}/{name}"


def _is_other(name: str) -> bool:
    return not name.startswith(NODE_NAME)
