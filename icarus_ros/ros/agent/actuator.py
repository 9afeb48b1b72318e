"""Connects a robot's routes to their action servers, services and topics."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from rclpy.node import Node

from icarus_ros.actuation.actuator import Destination, NamedOutlet, ServerActuator
from icarus_ros.actuation.instant import Instant
from icarus_ros.actuation.link import Link
from icarus_ros.actuation.outlet import Outlet
from icarus_ros.cognition.attempts import Start, Unavailable
from icarus_ros.cognition.cycle import Cycle
from icarus_ros.cognition.settings import Settings
from icarus_ros.errors import IcarusError
from icarus_ros.language.text import fold
from icarus_ros.rate_limit import LastTime
from icarus_ros.robot.bindings import Kind
from icarus_ros.ros.action_channel import ActionChannel
from icarus_ros.ros.agent.action_routes import Route
from icarus_ros.ros.agent.goal_watch import WatchedChannel
from icarus_ros.ros.agent.mock_watch import MockWatch
from icarus_ros.ros.agent.named_servers import address_for, find_servers
from icarus_ros.ros.agent.outlets import ServiceOutlet, TopicOutlet
from icarus_ros.ros.node_time import time_on

MAX_OUTLETS = 200

_LOOK_SECONDS = 1.0
"""The time between two looks at the graph, for servers that arguments may name."""

_TWIN_COUNT_SECONDS = 0.5
"""The time between two counts of the agents with our name, while this one is at rest."""


class NodeActuator(ServerActuator):
    """The actuator for `routes`, which go by the action's starred name. Routes to one server share it.

    It takes no step while a `mock_watch` cannot yet say that the robot is real.
    `ended` is called when a result or a reply has come. `rate` is the agent's.
    While `at_rest` says that no goal is out or about to be sent, the graph is seldom asked.
    """

    def __init__(
        self,
        node: Node,
        routes: Mapping[str, Route],
        mock_watch: MockWatch | None = None,
        ended: Callable[[], None] = lambda: None,
        rate: float = Settings.rate,
        at_rest: Callable[[], bool] = lambda: False,
    ) -> None:
        self._at_rest = at_rest
        self._mock_watch = mock_watch
        self._ended = ended
        self._rate = rate
        self._node = node
        self._routes = routes
        self._made: dict[tuple[Kind, str], Outlet] = {}
        self._types: dict[Outlet, Any] = {}
        self._looked = LastTime()
        self._twin_count = 0
        self._twins_counted = LastTime()
        destinations = {action: self._destination(route) for action, route in routes.items()}
        super().__init__(destinations, self._count_twins)

    def look_ahead(self, cycle: Cycle) -> None:
        """Connect to the servers that known objects name, so that others' goals there are known in time."""
        named = {action: route for action, route in self._routes.items() if route.named}
        if not (named and self._looked.is_older_than(_LOOK_SECONDS)):
            return
        self._looked.renew()
        scene = cycle.snapshot.scene

        def is_known(name: str) -> bool:
            key = fold(name)
            return scene.spell(key) == name and (key in scene or cycle.remembered.mentions(key))

        for action, route in named.items():
            for name, address in find_servers(self._node, action, route.binding, is_known):
                with suppress(IcarusError):  # A step that needs this server will say what is wrong.
                    self.expect(NamedOutlet(address, self._outlet_at(name, route)))

    def _notices(self, alone: bool) -> Iterator[Unavailable]:
        reason = self._mock_watch.why_wait() if self._mock_watch else ""
        if reason:
            return (Unavailable(action, reason, occupied=True) for action in self.destinations)
        return super()._notices(alone)

    def _destination(self, route: Route) -> Destination:
        def goal(start: Start) -> Any:
            return route.goal(start, time_on(self._node))

        named = route.named
        if named is None:
            outlet = self._outlet_at(route.server, route)
            return Destination(outlet.name, outlet, goal, route.judge)

        def find(start: Start) -> NamedOutlet:
            outlet = self._outlet_at(named(start), route)
            return NamedOutlet(address_for(start, route.binding), outlet)

        return Destination(route.server, find, goal, route.judge)

    def _outlet_at(self, name: str, route: Route) -> Outlet:
        """There is one for each server, service and topic, made when a route first names it."""
        key = (route.kind, self._node.resolve_topic_name(name))
        if key not in self._made:
            if route.named and len(self._made) >= MAX_OUTLETS:
                raise IcarusError(
                    f"{name} is over the limit of {MAX_OUTLETS} servers, services and topics"
                )
            self._made[key] = self._new_outlet(name, route)
        outlet = self._made[key]
        if self._types.setdefault(outlet, route.action_type) is not route.action_type:
            raise IcarusError(f"{name} has another type in another binding")
        return outlet

    def _count_twins(self) -> int:
        """With an occupation it is always fresh: a goal in our name is cancelled unless it is a twin's."""
        is_due = self._twins_counted.is_older_than(_TWIN_COUNT_SECONDS)
        if self.occupation or not self._at_rest() or is_due:
            self._twins_counted.renew()
            own_name = (self._node.get_name(), self._node.get_namespace())
            namesakes = self._node.get_node_names_and_namespaces().count(own_name)
            self._twin_count = max(namesakes - 1, 0)
        return self._twin_count

    def _new_outlet(self, name: str, route: Route) -> Outlet:
        node = self._node
        match route.kind:
            case Kind.ACTION:
                channel = ActionChannel(node, route.action_type, name, self._ended, self._at_rest)
                return Link(WatchedChannel(channel), node.get_fully_qualified_name())
            case Kind.SERVICE:
                return ServiceOutlet(node, route.action_type, name, self._ended)
            case Kind.TOPIC:
                return TopicOutlet(node, route.action_type, name, self._rate)
            case Kind.NOWHERE:
                return Instant(self._ended)
