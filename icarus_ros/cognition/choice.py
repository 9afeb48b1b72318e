"""Choosing among candidates."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.trees import Candidate


@dataclass(frozen=True)
class Options:
    """The `candidates` in a state, best first, and what remains of the `running` tree.

    The agent is `obliged` to act when it was given an intention. The running tree has `faltered`
    if its last attempt went wrong.
    """

    state: Beliefs
    candidates: Sequence[Candidate]
    running: Candidate | None
    obliged: bool
    faltered: bool = False


class Chooser(Protocol):
    """A rule that picks what to do. It has no say in how the pick is carried out."""

    @property
    def considers(self) -> int | None:
        """How many of the best candidates it needs to see, or None for all."""

    def choose(self, options: Options) -> Candidate | None:
        """One of the options, or None to idle."""


@dataclass(frozen=True)
class HighestValue:
    """ICARUS/4's rule. A rival must beat the running tree by `margin`, as a fraction of its value."""

    margin: float
    considers: int | None = 5

    def choose(self, options: Options) -> Candidate | None:
        running = options.running
        if not options.candidates:
            return running
        best = options.candidates[0]
        if best.value <= 0 and not options.obliged:
            return running
        margin = 0.0 if options.faltered else self.margin
        if running and best.value <= running.value + margin * abs(running.value):
            return running
        return best
