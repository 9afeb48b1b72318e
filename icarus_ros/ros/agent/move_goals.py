"""The goal that a `*move` is sent as, with the objects that its server must keep clear of."""

import math
from collections.abc import Iterator
from dataclasses import replace

from icarus_ros.cognition.attempts import Start
from icarus_ros.cognition.table import Reading
from icarus_ros.language.percepts import Percept
from icarus_ros.language.text import fold
from icarus_ros.messages.move import BOX, MoveGoal, Obstacle, Pose, Workspace, move_goal
from icarus_ros.perception.occlusion import numbers
from icarus_ros.robot.obstacles import obstacle_of

_WHOLE_BOX: Reading = tuple((attribute, "number") for attribute in BOX)
_ARMS_SWEEP = 1.0
"""Metres around the workspace, within which an object may be in the arm's way."""


class MoveGoals:
    """Makes the goals for `*move`, with their obstacles, and remembers where it sent each object.

    An object that was let go has no position until it is seen, so it is put where it was sent.
    """

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._sent_to: dict[str, Pose] = {}

    def goal(self, start: Start) -> MoveGoal:
        goal = move_goal(start)
        moved = fold(goal.name)
        near = [each for key, each in self._known(start) if key != moved and self._is_near(each)]
        self._sent_to = {key: to for key, to in self._sent_to.items() if key in (start.scene or ())}
        self._sent_to[moved] = goal.target
        return replace(goal, obstacles=tuple(near))

    def _is_near(self, obstacle: Obstacle) -> bool:
        margin = _ARMS_SWEEP + math.hypot(*obstacle.size) / 2
        return self._workspace.contains(obstacle.pose.position, margin)

    def _known(self, start: Start) -> Iterator[tuple[str, Obstacle]]:
        """Every object with a place and a size, whether it is seen, hidden or missing."""
        scene = start.scene
        if scene is None:
            return
        for kind, table in scene.tables.items():
            whole = scene.rows(kind, _WHOLE_BOX)
            for key, name in zip(table.keys, table.names, strict=True):
                row = whole.get(key)  # A pose of four numbers, and then a size.
                if row and min(row[4:]) > 0:
                    yield key, Obstacle(name, Pose(*row[:4]), row[4:])
                    continue
                obstacle = self._completed(scene.percept(key))
                if obstacle:
                    yield key, obstacle

    def _completed(self, percept: Percept) -> Obstacle | None:
        """The obstacle for an object that lacks part of its box, if that can be made up for."""
        sent_to = self._sent_to.get(fold(percept.name))
        if sent_to and numbers(percept, "xyz") is None:
            percept = replace(percept, attributes={**percept.attributes, **sent_to._asdict()})
        return obstacle_of(percept)
