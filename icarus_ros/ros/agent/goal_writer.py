"""The message that an action is sent as, once its positions are known to lie in the workspace."""

from collections.abc import Collection
from typing import Any

from icarus_ros.cognition.attempts import Start
from icarus_ros.messages.move import ARMS_REACH
from icarus_ros.perception.occlusion import numbers
from icarus_ros.robot.bindings import Binding
from icarus_ros.robot.config import Robot
from icarus_ros.ros.agent.goal_messages import Fill, Templates


class GoalWriter:
    """Writes the messages for one binding, of an action that has `arity` arguments.

    Making one raises `InputError` if a template does not fit the `goal_type`.
    """

    def __init__(self, binding: Binding, goal_type: Any, robot: Robot, arity: int) -> None:
        self._goal_type = goal_type
        self._workspace = robot.perception.workspace or ARMS_REACH
        templates = Templates(arity, robot.perception.frame)
        self._fill = templates.message(binding.goal, goal_type) if binding.goal else None
        self._targets: list[dict[int, Fill]] = []
        """Each position that must lie in the workspace, with a template for some of its axes."""
        for position in (dict(enumerate(binding.target)), *binding.positions):
            if position:
                axes = {axis: templates.number(entry) for axis, entry in position.items()}
                self._targets.append(axes)

    def goal(self, start: Start, now: float) -> Any:
        """The message for an attempt. Raises `IcarusError` if the attempt must be rejected."""
        if self._targets:
            self._check_targets(start, now)
            self._check_objects(start, start.handled)
        return self._message(start, now)

    def _check_targets(self, start: Start, now: float) -> None:
        for target in self._targets:
            values = {axis: fill(start, now) for axis, fill in target.items()}
            self._workspace.check_axes("the target", values)

    def _check_objects(self, start: Start, names: Collection[object]) -> None:
        """Refuse a named object that is perceived outside the workspace."""
        for percept in start.objects:
            if percept.name in names:
                position = numbers(percept, "xyz")
                if position:
                    self._workspace.check(percept.name, position)

    def _message(self, start: Start, now: float) -> Any:
        """A service may have no template, and is then sent a blank request."""
        return self._fill(start, now) if self._fill else self._goal_type()
