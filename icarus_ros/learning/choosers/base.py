"""What the choosers that learn from reward have in common."""

import math

from icarus_ros.cognition.attempts import Attempt, Verdict
from icarus_ros.cognition.settings import Settings
from icarus_ros.hrl.core import Memory

_EPISODES = ("episodes",)  # The key under which the table counts the tasks begun.
_HALVED_AFTER = 20  # Tasks, after which there is half as much exploration as at first.


class LearningChooser:
    """The base of the choosers that learn from reward.

    Exploration fades with the number of tasks begun, which is kept in the table with the rest.
    """

    def __init__(self, memory: Memory, settings: Settings) -> None:
        self.memory = memory
        self.settings = settings
        self.ended: Attempt | None = None
        self._new_task = True

    def begin_task(self) -> None:
        self._new_task = True

    def observe(self, attempt: Attempt) -> None:
        self.ended = attempt

    def is_new_task(self) -> bool:
        """True once for each task. That call also counts the task, and lowers the exploration."""
        if not self._new_task:
            return False
        self._new_task = False
        self.ended = None
        tasks_begun = self.memory.table[_EPISODES]
        self.memory.epsilon = self.settings.epsilon / (1 + tasks_begun / _HALVED_AFTER)
        self.memory.table.move(_EPISODES, 1)
        return True

    def discount(self, attempt: Attempt) -> float:
        """The share of a reward that is left after waiting for as long as the attempt took.

        Reward fades over the horizon, which stands where ICARUS/4 has its f.
        """
        seconds = max(attempt.end - attempt.start, 1 / self.settings.rate)
        return math.exp(-seconds / self.settings.horizon) if self.settings.horizon else 0.0


def instructive(attempt: Attempt) -> bool:
    """Whether the outcome is the choice's own doing. A rejection is; a cancel or a loss is not."""
    return attempt.verdict in (Verdict.SUCCEEDED, Verdict.FAILED, Verdict.REJECTED)
