"""Turns a robot's bindings into routes, checked against the real action types."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from icarus_ros.actuation.outlet import Judge, ServersWord
from icarus_ros.cognition.attempts import Start, Status
from icarus_ros.errors import IcarusError, InputError, refuse
from icarus_ros.language.hands import MOVE
from icarus_ros.language.model import Domain
from icarus_ros.robot.bindings import MOVE_TYPE, Binding, Kind
from icarus_ros.robot.config import Robot
from icarus_ros.ros.agent.goal_messages import name_filler
from icarus_ros.ros.agent.goal_writer import GoalWriter
from icarus_ros.ros.agent.move_route import MoveWriter, heeding_faults
from icarus_ros.ros.agent.results import make_judge, replying
from icarus_ros.ros.interfaces import find_type

_PARTS = {
    Kind.ACTION: ("Goal", "Result"),
    Kind.SERVICE: ("Request", "Response"),
    Kind.TOPIC: ("", ""),
}
"""The names, within a type, of what is sent and what is answered. A topic's type has no parts."""


@dataclass(frozen=True)
class Route:
    """Where an action goes, as what message, and how its result is judged.

    If the `server`'s name has holes, `named` fills them. That and `goal` may raise `IcarusError`, and the
    attempt is then rejected.
    """

    binding: Binding
    action_type: Any
    goal: Callable[[Start, float], Any]
    judge: Callable[[Start], Judge]
    named: Callable[[Start], str] | None = None

    @property
    def server(self) -> str:
        return self.binding.server

    @property
    def kind(self) -> Kind:
        return self.binding.kind


def make_routes(robot: Robot, domain: Domain) -> dict[str, Route]:
    """The route of each action. Raises `InputError`, naming the key, for a binding that cannot work."""
    problems = robot.problems(domain)
    if problems:
        raise InputError(*problems)
    return {
        action: _route(action, binding, robot, domain.arity_of_action(action))
        for action, binding in robot.actions.items()
    }


def _route(action: str, binding: Binding, robot: Robot, arity: int) -> Route:
    if binding.kind is Kind.NOWHERE:
        return Route(binding, None, _no_goal, lambda _: _by_status)
    try:
        action_type = find_type(binding.type)
    except IcarusError as error:
        raise refuse(binding.place, str(error)) from None
    goal_type, result_type = (
        getattr(action_type, part, action_type) for part in _PARTS[binding.kind]
    )
    # A `*move` may be bound to any type, and any action may be bound to the type of our `move`.
    writer_class = MoveWriter if action == MOVE else GoalWriter
    writer = writer_class(binding, goal_type, robot, arity)
    judge = make_judge(binding, result_type)
    if binding.type == MOVE_TYPE:
        judge = heeding_faults(judge)
    judge_for = partial(replying, judge, binding.reply)
    named = name_filler(binding.name_template, arity) if binding.name_template else None
    return Route(binding, action_type, writer.goal, judge_for, named)


def _no_goal(start: Start, now: float) -> None:
    return None


def _by_status(status: Status, result: Any, called_off: bool) -> ServersWord:
    return ServersWord(status)
