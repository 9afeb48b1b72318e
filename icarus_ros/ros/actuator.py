"""The actuator that sends each `*action` to a ROS action server."""

from collections.abc import Mapping

from rclpy.node import Node

from icarus_ros.cognition.records import (
    Actuator,
    Cancel,
    Command,
    Outcome,
    Report,
    Start,
    Status,
    Unavailable,
)
from icarus_ros.errors import IcarusError
from icarus_ros.ros.action_link import ActionLink
from icarus_ros.ros.routes import Route


class RosActuator(Actuator):
    """Sends commands along the `routes`, by the action's starred name."""

    def __init__(self, node: Node, routes: Mapping[str, Route]) -> None:
        self._clock = node.get_clock()
        self._routes = routes
        self.links = {
            name: ActionLink(node, r.action_type, r.server, r.judge) for name, r in routes.items()
        }
        self._refusals: list[Report] = []

    def submit(self, command: Command) -> None:
        match command:
            case Start(attempt, action=action):
                try:
                    if action not in self._routes:
                        raise IcarusError(f"no action server is configured for {action}")
                    goal = self._routes[action].goal(command, self._clock.now().nanoseconds / 1e9)
                    self.links[action].send(attempt, goal)
                except IcarusError as refusal:
                    self._refusals.append(Outcome(attempt, Status.REJECTED, str(refusal)))
            case Cancel(attempt):
                for link in self.links.values():
                    link.cancel(attempt)

    def drain(self) -> list[Report]:
        reports, self._refusals = self._refusals, []
        for action, link in self.links.items():
            reports += link.poll()
            if obstacle := link.obstacle:
                reports.append(Unavailable(action, obstacle))
        return reports
