"""What the choosers that learn from reward have in common."""

import math

from icarus_ros.cognition.attempts import Attempt, Verdict
from icarus_ros.cognition.settings import Settings
from icarus_ros.hrl.core import Memory

_EPISODES = ("episodes",)
_HALVED_AFTER = 20


class LearningChooser:
    """Exploration fades with the number of tasks begun, which is kept in the table with the rest."""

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
        """Whether it is being asked about a task for the first time."""
        if not self._new_task:
            return False
        self._new_task = False
        self.ended = None
        self.memory.epsilon = self.settings.epsilon / (
            1 + self.memory.table[_EPISODES] / _HALVED_AFTER
        )
        self.memory.table.move(_EPISODES, 1)
        return True

    def discount(self, attempt: Attempt) -> float:
        """Reward fades over the horizon, which stands where ICARUS/4 has its f."""
        seconds = max(attempt.end - attempt.start, 1 / self.settings.rate)
        return math.exp(-seconds / self.settings.horizon) if self.settings.horizon else 0.0


def instructive(attempt: Attempt) -> bool:
    """A rejection is the choice's own doing. A cancel or a loss is not."""
    return attempt.verdict not in (Verdict.CANCELLED, Verdict.PREEMPTED, Verdict.LOST)
