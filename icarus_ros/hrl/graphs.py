"""Task graphs: the hierarchy that HSMQ, MAXQ and machines are run over."""

from collections.abc import Hashable, Sequence
from typing import Any

from icarus_ros.hrl.core import State

Task = Any
"""A subtask or, at a leaf of the graph, an action."""


class TaskGraph:
    """A hierarchy of subtasks, with actions at its leaves.

    Subclass it with a `root`, `children` and `is_action`; the rest is optional.
    A subtask that must remember how far it has come is a new task after each child: see `after`.
    """

    root: Task

    def children(self, task: Task, state: State) -> Sequence[Task]:
        """The children that can run here, in a fixed order. With none, the task has terminated."""
        raise NotImplementedError

    def is_action(self, task: Task) -> bool:
        raise NotImplementedError

    def after(self, task: Task, child: Task) -> Task:
        """What a task becomes once a child has ended, itself having become `child`."""
        return task

    def name(self, task: Task) -> Hashable:
        """What stands for a task in the keys of a table."""
        return task  # type: ignore[no-any-return]

    def abstract(self, task: Task, state: State, child: Task | None = None) -> Hashable:
        """The part of the state that matters to an action's reward, or to finishing after `child`."""
        return state  # type: ignore[no-any-return]

    def pseudo_reward(self, task: Task, state: State) -> float:
        """How welcome it is for a subtask to terminate here. It steers that subtask alone."""
        return 0.0

    def runnable(self, state: State, among: Sequence[Task]) -> list[Task]:
        """The tasks `among` some that have not already terminated, for use in `children`."""
        return [child for child in among if self.is_action(child) or self.children(child, state)]

    def key(self, task: Task, state: State, child: Task) -> tuple[Hashable, ...]:
        """Where the value of running a child for a task is kept."""
        return self.name(task), self.abstract(task, state, child), self.name(child)
