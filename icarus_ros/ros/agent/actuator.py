"""Connects a robot's routes to their action servers, services and topics."""

from collections.abc import Mapping

from rclpy.node import Node

from icarus_ros.actuation.actuator import Destination, ServerActuator
from icarus_ros.actuation.instant import Instant
from icarus_ros.actuation.link import Link
from icarus_ros.actuation.outlet import Outlet
from icarus_ros.robot.bindings import Kind
from icarus_ros.ros.action_channel import ActionChannel
from icarus_ros.ros.agent.action_routes import Route
from icarus_ros.ros.agent.outlets import ServiceOutlet, TopicOutlet


def make_actuator(node: Node, routes: Mapping[str, Route]) -> ServerActuator:
    """`routes` go by the action's starred name."""
    outlets: dict[tuple[Kind, str], Outlet] = {}
    clock = node.get_clock()
    own_name = (node.get_name(), node.get_namespace())

    def destination(route: Route) -> Destination:
        if (key := (route.kind, node.resolve_topic_name(route.server))) not in outlets:
            outlets[key] = _outlet(node, route)
        return Destination(
            outlets[key],
            lambda start: route.goal(start, clock.now().nanoseconds / 1e9),
            route.judge,
        )

    return ServerActuator(
        {action: destination(route) for action, route in routes.items()},
        lambda: max(node.get_node_names_and_namespaces().count(own_name) - 1, 0),
    )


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
