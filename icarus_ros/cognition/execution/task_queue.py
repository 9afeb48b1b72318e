"""The tasks that wait their turn: by priority, and then by arrival."""

from bisect import bisect_left, bisect_right

from icarus_ros.cognition.cycle import QueuedTask
from icarus_ros.cognition.execution.running_task import RunningTask

MAX_QUEUED = 1000


class TaskQueue:
    """The `waiting` tasks, the next one first. Those that have been `suspended` keep all their state.

    `waiting` is replaced only when it changes.
    """

    def __init__(self) -> None:
        self.waiting: tuple[QueuedTask, ...] = ()
        self.suspended: dict[str, RunningTask] = {}

    @property
    def is_full(self) -> bool:
        return len(self.waiting) >= MAX_QUEUED

    def outranks(self, task: RunningTask) -> bool:
        return bool(self.waiting) and self.waiting[0].rank > task.rank

    def add(self, queued: QueuedTask) -> None:
        self._insert(bisect_right(self.waiting, -queued.rank, key=_order), queued)

    def put_back(self, task: RunningTask) -> None:
        """A suspended task arrived before all that wait with its rank."""
        queued = QueuedTask(task.id, task.given, task.rank, suspended=True)
        self._insert(bisect_left(self.waiting, -task.rank, key=_order), queued)
        self.suspended[task.id] = task

    def find(self, task_id: str) -> QueuedTask | None:
        return next((each for each in self.waiting if each.id == task_id), None)

    def take(self, queued: QueuedTask) -> RunningTask | None:
        """Take a task out. Returns its state, if it has been suspended."""
        self.waiting = tuple(each for each in self.waiting if each is not queued)
        return self.suspended.pop(queued.id, None)

    def _insert(self, position: int, queued: QueuedTask) -> None:
        self.waiting = (*self.waiting[:position], queued, *self.waiting[position:])


def _order(queued: QueuedTask) -> int:
    return -queued.rank
