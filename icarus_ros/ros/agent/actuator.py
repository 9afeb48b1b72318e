"""Connects a robot's routes to their action servers, services and topics."""

from collections.abc import Mapping
from typing import Any

from rclpy.node import Node

from icarus_ros.actuation.actuator import Destination, ServerActuator
from icarus_ros.actuation.instant import Instant
from icarus_ros.actuation.link import Link
from icarus_ros.actuation.outlet import Outlet
from icarus_ros.cognition.attempts import Start
from icarus_ros.robot.bindings import Kind
from icarus_ros.ros.action_channel import ActionChannel
from icarus_ros.ros.agent.action_routes import Route
from icarus_ros.ros.agent.outlets import ServiceOutlet, TopicOutlet


def make_actuator(node: Node, routes: Mapping[str, Route]) -> ServerActuator:
    """An actuator for `routes`, which go by the action's starred name. Routes to one server share it."""
    outlets: dict[tuple[Kind, str], Outlet] = {}
    clock = node.get_clock()
    own_name = (node.get_name(), node.get_namespace())

    def destination(route: Route) -> Destination:
        key = (route.kind, node.resolve_topic_name(route.server))
        if key not in outlets:
            outlets[key] = _outlet(node, route)

        def goal(start: Start) -> Any:
            return route.goal(start, clock.now().nanoseconds / 1e9)

        return Destination(outlets[key], goal, route.judge)

    def twins() -> int:
        namesakes: int = node.get_node_names_and_namespaces().count(own_name)
        return max(namesakes - 1, 0)

    return ServerActuator({action: destination(route) for action, route in routes.items()}, twins)


def _outlet(node: Node, route: Route) -> Outlet:
    match route.kind:
        case Kind.ACTION:
            channel = ActionChannel(node, route.action_type, route.server)
            return Link(channel, node.get_fully_qualified_name())
        case Kind.SERVICE:
            return ServiceOutlet(node, route.action_type, route.server)
        case Kind.TOPIC:
            return TopicOutlet(node, route.action_type, route.server)
        case Kind.NOWHERE:
            return Instant()
