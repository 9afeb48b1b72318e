"""Connects a robot's routes to their action servers, services and topics."""

from collections.abc import Mapping
from typing import Any

from rclpy.node import Node

from icarus_ros.actuation.actuator import Destination, ServerActuator
from icarus_ros.actuation.instant import Instant
from icarus_ros.actuation.link import Link
from icarus_ros.actuation.outlet import Outlet
from icarus_ros.cognition.attempts import Start
from icarus_ros.errors import IcarusError
from icarus_ros.robot.bindings import Kind
from icarus_ros.ros.action_channel import ActionChannel
from icarus_ros.ros.agent.action_routes import Route
from icarus_ros.ros.agent.outlets import ServiceOutlet, TopicOutlet

MAX_OUTLETS = 200


class _Outlets:
    """One outlet for each server, service and topic, made when a route first names it."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._made: dict[tuple[Kind, str], Outlet] = {}
        self._types: dict[Outlet, Any] = {}

    def at(self, name: str, route: Route) -> Outlet:
        key = (route.kind, self._node.resolve_topic_name(name))
        if key not in self._made:
            if route.named and len(self._made) >= MAX_OUTLETS:
                raise IcarusError(
                    f"{name} is over the limit of {MAX_OUTLETS} servers, services and topics"
                )
            self._made[key] = _outlet(self._node, name, route)
        outlet = self._made[key]
        if self._types.setdefault(outlet, route.action_type) is not route.action_type:
            raise IcarusError(f"{name} has another type in another binding")
        return outlet


def make_actuator(node: Node, routes: Mapping[str, Route]) -> ServerActuator:
    """An actuator for `routes`, which go by the action's starred name. Routes to one server share it."""
    outlets = _Outlets(node)
    clock = node.get_clock()
    own_name = (node.get_name(), node.get_namespace())

    def destination(route: Route) -> Destination:
        def goal(start: Start) -> Any:
            return route.goal(start, clock.now().nanoseconds / 1e9)

        named = route.named
        if named:
            return Destination(
                route.server, lambda start: outlets.at(named(start), route), goal, route.judge
            )
        outlet = outlets.at(route.server, route)
        return Destination(outlet.name, outlet, goal, route.judge)

    def twins() -> int:
        namesakes: int = node.get_node_names_and_namespaces().count(own_name)
        return max(namesakes - 1, 0)

    return ServerActuator({action: destination(route) for action, route in routes.items()}, twins)


def _outlet(node: Node, name: str, route: Route) -> Outlet:
    match route.kind:
        case Kind.ACTION:
            channel = ActionChannel(node, route.action_type, name)
            return Link(channel, node.get_fully_qualified_name())
        case Kind.SERVICE:
            return ServiceOutlet(node, route.action_type, name)
        case Kind.TOPIC:
            return TopicOutlet(node, route.action_type, name)
        case Kind.NOWHERE:
            return Instant()
