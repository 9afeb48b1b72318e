"""Choosing among candidates."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from icarus_ros.cognition.attempts import Attempt
from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.value.prediction import Foresight
from icarus_ros.cognition.value.trees import Candidate
from icarus_ros.language.task import Task


@dataclass(frozen=True)
class Options:
    """The `candidates` in a state, best first, and what remains of the `running` tree.

    The running tree has `faltered` if its last attempt went wrong.
    """

    state: Beliefs
    foresight: Foresight
    task: Task
    candidates: Sequence[Candidate] = ()
    running: Candidate | None = None
    faltered: bool = False


class Chooser(Protocol):
    """A rule that picks what to do. It has no say in how the pick is carried out."""

    @property
    def considers(self) -> int | None:
        """How many of the best candidates it needs to see, or None for all. With 0, none is sought."""

    def choose(self, options: Options) -> Candidate | None:
        """One of the options, or None to idle. It is asked again for as long as the pick cannot start."""

    def observe(self, attempt: Attempt) -> None:
        """The first step of its last pick has ended."""

    def arrive(self, options: Options) -> None:
        """The goal holds, so there is nothing to pick."""


@dataclass(frozen=True)
class HighestValue:
    """ICARUS/4's rule. A rival must beat the running tree by `margin`, as a fraction of its value.

    One that is worth nothing never does: it would only put a loss off. Nor does the tree's own restart.
    """

    margin: float
    considers: int | None = 5

    def choose(self, options: Options) -> Candidate | None:
        running = options.running
        if not options.candidates:
            return running
        best = options.candidates[0]
        if best.value <= 0 and not options.task.intended:
            return running
        if running and ((best.value <= 0 and not options.faltered) or _restarts(best, running)):
            return running
        margin = 0.0 if options.faltered else self.margin
        if running and best.value <= running.value + margin * abs(running.value):
            return running
        return best

    def observe(self, attempt: Attempt) -> None:
        pass

    def arrive(self, options: Options) -> None:
        pass


def _restarts(rival: Candidate, running: Candidate) -> bool:
    """Whether a rival is the running skill with steps that gain nothing put before its remainder."""
    skill, *steps = running.identity
    same = rival.identity[0] == skill and list(rival.identity[-len(steps) :]) == steps
    return same and len(rival.steps) > len(steps) and rival.tree.change <= running.tree.change
