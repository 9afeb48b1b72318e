"""Turns a robot's bindings into routes, checked against the real action types."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from rosidl_parser.definition import AbstractNestedType, AbstractString, NamespacedType

from icarus_ros.actuation.outlet import Judge
from icarus_ros.cognition.attempts import Start, Status
from icarus_ros.errors import IcarusError, InputError, refuse
from icarus_ros.language.hands import MOVE
from icarus_ros.language.model import Domain
from icarus_ros.messages.conversion import move_goal_fields
from icarus_ros.messages.move import ARMS_REACH, move_goal
from icarus_ros.perception.occlusion import numbers
from icarus_ros.robot.bindings import MOVE_TYPE, Binding, Kind, ResultTest
from icarus_ros.robot.config import Robot
from icarus_ros.ros.agent.goal_messages import Fill, Templates
from icarus_ros.ros.agent.move_goals import MoveGoals
from icarus_ros.ros.interfaces import find_type, make

_EXPLAINING = re.compile("message|msg|error|reason|status")
_LONGEST_WORDS = 500
_PARTS = {
    Kind.ACTION: ("Goal", "Result"),
    Kind.SERVICE: ("Request", "Response"),
    Kind.TOPIC: ("", ""),
}


@dataclass(frozen=True)
class Route:
    """Where an action goes. `goal` may raise `IcarusError`, and the attempt is then rejected."""

    server: str
    action_type: Any
    goal: Callable[[Start, float], Any]
    judge: Judge
    kind: Kind


def make_routes(robot: Robot, domain: Domain) -> dict[str, Route]:
    """Raises `InputError`, naming the key, for a binding that cannot work."""
    if problems := robot.problems(domain):
        raise InputError(*problems)
    return {
        name: _route(binding, robot, domain.arity_of_action(name))
        for name, binding in robot.actions.items()
    }


def _route(binding: Binding, robot: Robot, arity: int) -> Route:
    if binding.kind is Kind.NOWHERE:
        return Route(
            binding.server, None, lambda *_: None, lambda status, *_: (status, ""), binding.kind
        )
    try:
        action_type = find_type(binding.type)
    except IcarusError as error:
        raise refuse(binding.place, str(error)) from None
    sent, answered = (getattr(action_type, part, action_type) for part in _PARTS[binding.kind])
    frame = robot.perception.frame
    workspace = robot.perception.workspace or ARMS_REACH
    templates = Templates(arity, frame)
    moves = MoveGoals(workspace)
    fill: Fill | None = templates.message(binding.goal, sent) if binding.goal else None
    targets = [
        {axis: templates.number(entry) for axis, entry in position.items()}
        for position in filter(None, [dict(enumerate(binding.target)), *binding.positions])
    ]
    if binding.succeeded:
        binding.succeeded.check(_fields(answered, "the result"), "the result")

    def goal(start: Start, now: float) -> Any:
        if start.action == MOVE and not binding.target:
            workspace.check("the target", move_goal(start).target.position)
        for target in targets:
            workspace.check_axes(
                "the target", {a: value(start, now) for a, value in target.items()}
            )
        for percept in start.objects if targets or start.action == MOVE else ():
            moved = percept.name in (*start.handled, *start.arguments[: start.action == MOVE])
            if moved and (position := numbers(percept, "xyz")):
                workspace.check(percept.name, position)
        if fill:
            return fill(start, now)
        if binding.kind is Kind.SERVICE:
            return sent()
        return sent(**move_goal_fields(make, moves.goal(start), now, frame))

    judge: Judge = partial(_judge, binding.succeeded, answered())
    if binding.kind is Kind.SERVICE:
        judge = partial(_judge_response, binding.succeeded)
    return Route(binding.server, action_type, goal, judge, binding.kind)


def _judge_response(
    test: ResultTest | None, status: Status, response: Any, called_off: bool
) -> tuple[Status, str]:
    """A service has no status, so with no test a field called `success` decides."""
    passes = test.passes(response) if test else getattr(response, "success", True)
    return Status.SUCCEEDED if passes else Status.ABORTED, ", ".join(_words(response))


def _judge(
    test: ResultTest | None, blank: Any, status: Status, result: Any, called_off: bool
) -> tuple[Status, str]:
    """Only what a server has filled in can make a success of an abort, and nothing can of a cancel."""
    words = ", ".join(_words(result))
    if (
        status is Status.ABORTED
        and isinstance(result, find_type(MOVE_TYPE).Result)
        and result.fault
    ):
        return Status.UNKNOWN, words
    if test is None or status is Status.CANCELED:
        return status, words
    if not test.passes(result):
        cause = f"its result fails the test {test.test}"
        return Status.ABORTED, f"{words}; {cause}" if words else cause
    overrules = not called_off and not test.passes(blank)
    return Status.SUCCEEDED if overrules else status, words


def _words(result: Any, prefix: str = "") -> Iterator[str]:
    """A result's error codes and explanations, under the names that servers commonly give them."""
    for name in result.get_fields_and_field_types():
        value = getattr(result, name)
        path = prefix + name
        if not _EXPLAINING.search(path):
            continue
        if hasattr(value, "get_fields_and_field_types"):
            yield from _words(value, f"{path}.")
        elif value and isinstance(value, str):
            yield value[:_LONGEST_WORDS]
        elif isinstance(value, int) and value and not isinstance(value, bool):
            yield f"{path} {value}"


def _fields(message_type: Any, name: str) -> dict[str, dict[str, str]]:
    found: dict[str, dict[str, str]] = {name: {}}
    for field, slot in zip(
        message_type.get_fields_and_field_types(), message_type.SLOT_TYPES, strict=True
    ):
        many = isinstance(slot, AbstractNestedType)
        item = slot.value_type if many else slot
        kind = "string" if isinstance(item, AbstractString) else "number"
        if isinstance(item, NamespacedType):
            kind = "/".join(item.namespaced_name())
            found |= _fields(find_type(kind), kind)
        found[name][field] = kind + "[]" * many
    return found
