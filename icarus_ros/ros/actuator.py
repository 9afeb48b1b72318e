"""The actuator that sends each `*action` to a ROS action server."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from rclpy.node import Node

from icarus_ros.cognition.records import (
    Cancel,
    Command,
    Outcome,
    Report,
    Start,
    Status,
    Unavailable,
)
from icarus_ros.errors import IcarusError
from icarus_ros.messages import move_goal_fields
from icarus_ros.move import move_goal
from icarus_ros.ros.action_link import ActionLink, Judge
from icarus_ros.ros.interfaces import find_type, make


@dataclass(frozen=True)
class Route:
    """Where an action goes. `goal` may raise `IcarusError`, and the attempt is then rejected."""

    server: str
    action_type: Any
    goal: Callable[[Start, float], Any]
    judge: Judge


def move_route(frame: str) -> Route:
    """`*move`, as our `move` action with poses in `frame`."""
    move = find_type("icarus_ros/action/Move")

    def goal(start: Start, now: float) -> Any:
        return move.Goal(**move_goal_fields(make, move_goal(start), now, frame))

    return Route("move", move, goal, lambda status, result: (status, result.message))


class RosActuator:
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
