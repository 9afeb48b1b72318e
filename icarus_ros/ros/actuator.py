"""Connects a robot's routes to their action servers."""

from collections.abc import Mapping

from rclpy.node import Node

from icarus_ros.actuation.actuator import Destination, ServerActuator
from icarus_ros.actuation.link import Link
from icarus_ros.ros.action_channel import ActionChannel
from icarus_ros.ros.action_routes import Route


def make_actuator(node: Node, routes: Mapping[str, Route]) -> ServerActuator:
    """`routes` go by the action's starred name."""
    links: dict[str, Link] = {}
    clock, own_name = node.get_clock(), (node.get_name(), node.get_namespace())

    def destination(route: Route) -> Destination:
        if (name := node.resolve_topic_name(route.server)) not in links:
            channel = ActionChannel(node, route.action_type, route.server)
            links[name] = Link(channel, node.get_fully_qualified_name())
        return Destination(
            links[name], lambda start: route.goal(start, clock.now().nanoseconds / 1e9), route.judge
        )

    return ServerActuator(
        {action: destination(route) for action, route in routes.items()},
        lambda: max(node.get_node_names_and_namespaces().count(own_name) - 1, 0),
    )
