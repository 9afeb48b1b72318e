"""What is special about the route of a move: its checks, its own message, and its faults."""

from typing import Any

from icarus_ros.actuation.outlet import Judge, ServersWord
from icarus_ros.cognition.attempts import Start, Status
from icarus_ros.messages.conversion import move_goal_fields
from icarus_ros.messages.move import move_goal
from icarus_ros.robot.bindings import Binding, Kind
from icarus_ros.robot.config import Robot
from icarus_ros.ros.agent.goal_writer import GoalWriter
from icarus_ros.ros.agent.move_goals import MoveGoals
from icarus_ros.ros.agent.results import result_words
from icarus_ros.ros.interfaces import make


class MoveWriter(GoalWriter):
    """Writes the messages for `*move`, whose object and target must always lie in the workspace.

    The target is in its arguments, unless the binding has a `target`. An action server that has no
    template is sent a goal of our own type.
    """

    def __init__(self, binding: Binding, goal_type: Any, robot: Robot, arity: int) -> None:
        super().__init__(binding, goal_type, robot, arity)
        self._binding = binding
        self._frame = robot.perception.frame
        self._goals = MoveGoals(self._workspace)

    def goal(self, start: Start, now: float) -> Any:
        if not self._binding.target:
            self._workspace.check("the target", move_goal(start).target.position)
        self._check_targets(start, now)
        moved = start.arguments[:1]
        self._check_objects(start, (*start.handled, *moved))
        if self._binding.goal or self._binding.kind is Kind.SERVICE:
            return self._message(start, now)
        return self._goal_type(**move_goal_fields(make, self._goals.goal(start), now, self._frame))


def heeding_faults(judge: Judge) -> Judge:
    """A judge for results of our `move` type. An abort for a `fault` says nothing of the skill."""

    def judge_move(status: Status, result: Any, called_off: bool) -> ServersWord:
        if status is Status.ABORTED and result.fault:
            return ServersWord(Status.UNKNOWN, result_words(result))
        return judge(status, result, called_off)

    return judge_move
