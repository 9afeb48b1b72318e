"""Choosing among candidates."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from icarus_ros.cognition.attempts import Attempt
from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.trees import Candidate
from icarus_ros.language.task import Task


@dataclass(frozen=True)
class Alternatives:
    """What there is to choose from: a state's `candidates`, best first, and the `running` tree's rest.

    The running tree has `faltered` if its last attempt went wrong.
    """

    state: Beliefs
    predictor: Predictor
    task: Task
    candidates: Sequence[Candidate] = ()
    running: Candidate | None = None
    faltered: bool = False


class Chooser(Protocol):
    """A rule that picks what to do. It has no say in how the pick is carried out."""

    @property
    def candidates_needed(self) -> int | None:
        """How many of the best candidates it needs to see, or None for all. With 0, none is sought."""

    def begin_task(self) -> None:
        """What it is asked next is about a new task."""

    def choose(self, alternatives: Alternatives) -> Candidate | None:
        """One of the options, or None to idle. It is asked again for as long as the pick cannot start."""

    def observe(self, attempt: Attempt) -> None:
        """The first step of its last pick has ended."""

    def goal_reached(self, alternatives: Alternatives) -> None:
        """The goal holds, so there is nothing to pick."""


@dataclass(frozen=True)
class HighestValue:
    """ICARUS/4's rule. A rival must beat the running tree by `margin`, as a fraction of its value.

    One that is worth nothing never does: it would only put a loss off. Nor does the tree's own restart.
    """

    margin: float
    candidates_needed: int | None = 5

    def choose(self, alternatives: Alternatives) -> Candidate | None:
        running = alternatives.running
        if not alternatives.candidates:
            return running
        best = alternatives.candidates[0]
        if best.value <= 0 and not alternatives.task.intended:
            return running
        if running is None:
            return best
        if (best.value <= 0 and not alternatives.faltered) or _restarts(best, running):
            return running
        margin = 0.0 if alternatives.faltered else self.margin
        if best.value <= running.value + margin * abs(running.value):
            return running
        return best

    def begin_task(self) -> None:
        pass

    def observe(self, attempt: Attempt) -> None:
        pass

    def goal_reached(self, alternatives: Alternatives) -> None:
        pass


def _restarts(rival: Candidate, running: Candidate) -> bool:
    """Whether a rival is the running skill with steps that gain nothing put before its remainder."""
    skill, *steps = running.identity
    rival_skill, *rival_steps = rival.identity
    return (
        rival_skill == skill
        and 0 < len(steps) < len(rival_steps)
        and rival_steps[-len(steps) :] == steps
        and rival.tree.change <= running.tree.change
    )
