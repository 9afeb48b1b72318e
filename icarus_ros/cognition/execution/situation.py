"""All that a cycle knows when it supervises and decides."""

from collections.abc import Mapping
from dataclasses import dataclass

from icarus_ros.cognition.attempts import Outcome
from icarus_ros.cognition.cycle import Snapshot
from icarus_ros.cognition.debounce import Debouncer
from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.memory import AgentMemory
from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.selection.search import Allowance


@dataclass(slots=True)
class Situation:
    """One cycle's view of the world, for reading only."""

    snapshot: Snapshot
    beliefs: Beliefs
    debouncer: Debouncer
    """Knows which beliefs are about to flip."""
    memory: AgentMemory
    outcomes: list[Outcome]
    """What servers have said since the last cycle."""
    unavailable: Mapping[str, str]
    """Why each of these actions cannot be sent just now."""
    stale: str
    """Why the percepts are too old, if they are."""
    unready: str
    """Why no decision may rest on this cycle: its percepts are missing or stale, or the clock stands."""
    allowance: Allowance
    """How far a search may go in this cycle."""
    attempt_id: str
    """The name of an attempt that starts in this cycle. So only one can."""
    origin: str
    """Whether that attempt is real."""

    @property
    def now(self) -> float:
        return self.snapshot.time

    @property
    def scene(self) -> Scene:
        return self.beliefs.scene
