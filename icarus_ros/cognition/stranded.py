"""Resources that stay taken because a robot may have stopped in them."""

from dataclasses import dataclass

from icarus_ros.language.facts import FREE
from icarus_ros.language.model import Fact


@dataclass(frozen=True)
class Stranded:
    """The `resources` of a tree whose robot has stopped in or after a `step`, for some `reason`.

    They are still open to its `own_steps`, and to any step of the same `mover`. Each is free once such
    a step has succeeded with it. All are free once the step's `attempt` is known to have worked, as by
    its `effects`. Those two are blank for what the tree would have kept even then, and that stays
    for as long as the tree keeps it.
    """

    step: str
    reason: str
    resources: frozenset[str]
    mover: str
    own_steps: frozenset[str]
    attempt: str = ""
    effects: tuple[tuple[Fact, bool], ...] = ()

    def in_words(self, resources: frozenset[str]) -> str:
        """Why some of its resources are taken, and how the user frees them."""
        names = sorted(resources)
        return (
            f"{self.step} may have left the robot in the way ({self.reason}), "
            f"so it keeps {' and '.join(names)}: tell ({FREE} {' '.join(names)}) once that is safe"
        )

    def __str__(self) -> str:
        return self.in_words(self.resources)
