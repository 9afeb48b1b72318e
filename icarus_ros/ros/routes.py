"""Turns a robot's bindings into routes, checked against the real action types."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from rosidl_parser.definition import AbstractNestedType, AbstractString, NamespacedType

from icarus_ros.bindings import Binding, ResultTest
from icarus_ros.cognition.handling import MOVE
from icarus_ros.cognition.records import Start, Status
from icarus_ros.errors import IcarusError, InputError, refuse
from icarus_ros.language.expressions import numeric_variables
from icarus_ros.language.model import Domain
from icarus_ros.messages import move_goal_fields
from icarus_ros.move import move_goal
from icarus_ros.robot import Robot
from icarus_ros.ros.action_link import Judge
from icarus_ros.ros.interfaces import find_type, make
from icarus_ros.ros.templates import Fill, Templates


@dataclass(frozen=True)
class Route:
    """Where an action goes. `goal` may raise `IcarusError`, and the attempt is then rejected."""

    server: str
    action_type: Any
    goal: Callable[[Start, float], Any]
    judge: Judge


def make_routes(robot: Robot, domain: Domain) -> dict[str, Route]:
    """Raises `InputError`, naming the key, for a binding that cannot work."""
    if problems := robot.unbound(domain):
        raise InputError(*problems)
    actions = [way.action for way in domain.decompositions if way.action]
    return {
        name: _route(
            binding, robot, min((len(a.arguments) for a in actions if a.name == name), default=0)
        )
        for name, binding in robot.actions.items()
    }


def _route(binding: Binding, robot: Robot, arity: int) -> Route:
    try:
        action_type = find_type(binding.type)
    except IcarusError as error:
        raise refuse(binding.place, str(error)) from None
    frame, workspace = robot.perception.frame, robot.perception.workspace
    templates = Templates(arity, frame)
    fill: Fill | None = templates.message(binding.goal, action_type.Goal) if binding.goal else None
    target = [templates.number(entry) for entry in binding.target]
    if binding.succeeded:
        _check_test(binding.succeeded, action_type.Result)

    def goal(start: Start, now: float) -> Any:
        if workspace and target:
            workspace.check("the target", [coordinate(start, now) for coordinate in target])
        if workspace and start.action == MOVE and not target:
            move = move_goal(start)
            workspace.check("the target", move.target.position)
            workspace.check(move.name, move.pose.position)
        if fill:
            return fill(start, now)
        return action_type.Goal(**move_goal_fields(make, move_goal(start), now, frame))

    def judge(status: Status, result: Any) -> tuple[Status, str]:
        if binding.succeeded is None or status is Status.CANCELED:
            return status, str(getattr(result, "message", ""))
        if binding.succeeded.passes(result):
            return Status.SUCCEEDED, ""
        return Status.ABORTED, f"its result fails the test {binding.succeeded.test}"

    return Route(binding.server, action_type, goal, judge)


def _check_test(test: ResultTest, result_type: Any) -> None:
    fields = _fields(result_type, "the result")
    for variable, path in test.fields.items():
        found = path.type_in(fields, "the result", "the result")
        if found != "number" and (found != "text" or variable in numeric_variables(test.test)):
            raise path.entry.error(f"{variable} is {found}, which the test cannot use")


def _fields(message_type: Any, name: str) -> dict[str, dict[str, str]]:
    found: dict[str, dict[str, str]] = {name: {}}
    for field, slot in zip(
        message_type.get_fields_and_field_types(), message_type.SLOT_TYPES, strict=True
    ):
        many = isinstance(slot, AbstractNestedType)
        item = slot.value_type if many else slot
        kind = "text" if isinstance(item, AbstractString) else "number"
        if isinstance(item, NamespacedType):
            kind = "/".join(item.namespaced_name())
            found |= _fields(find_type(kind), kind)
        found[name][field] = kind + "[]" * many
    return found
