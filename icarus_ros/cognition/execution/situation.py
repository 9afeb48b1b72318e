"""All that a cycle knows when it supervises and decides."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from icarus_ros.cognition.addresses import Address
from icarus_ros.cognition.attempts import Outcome
from icarus_ros.cognition.cycle import Snapshot
from icarus_ros.cognition.debounce import Debouncer
from icarus_ros.cognition.execution.activity import Activity
from icarus_ros.cognition.execution.guarded_attributes import GuardedAttributes
from icarus_ros.cognition.execution.word_readings import Words, words_for_numbers
from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.memory import AgentMemory
from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.selection.search import Allowance
from icarus_ros.cognition.value.resources import Resources
from icarus_ros.cognition.value.trees import Tree
from icarus_ros.language.model import Domain


class StepInFlight(NamedTuple):
    """What a decision needs to know of a step in flight, which may be another task's."""

    attempt: str
    path: tuple[Tree, ...]
    """The step, and then the skills that it is part of."""
    resources: Resources
    began: float
    seconds: float | None
    """How long it lasts, if it is a wait for so long."""
    called_off: bool
    """Whether it is being cancelled, though nothing is wrong with it."""

    @property
    def step(self) -> Tree:
        return self.path[0]


@dataclass(slots=True)
class Situation:
    """One cycle's view of the world, for reading only."""

    snapshot: Snapshot
    beliefs: Beliefs
    debouncer: Debouncer
    """Knows which beliefs are about to flip."""
    domain: Domain
    guarded_attributes: GuardedAttributes
    memory: AgentMemory
    outcomes: list[Outcome]
    """What servers have said since the last cycle."""
    unavailable: Mapping[Address, str]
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
    in_flight: Sequence[StepInFlight] = ()
    """The steps that this cycle's verdicts have left."""
    giving_way: bool = False
    """Whether a more urgent task is waiting, so that no new tree may begin."""

    @property
    def acting(self) -> bool:
        """Whether an action is in flight."""
        return any(not each.step.decomposition.waits for each in self.in_flight)

    def steps_of(self, activity: Activity) -> list[StepInFlight]:
        return [each for each in self.in_flight if each.attempt in activity.attempts]

    @property
    def now(self) -> float:
        return self.snapshot.time

    @property
    def scene(self) -> Scene:
        return self.beliefs.scene

    @property
    def words(self) -> Words:
        """Those that objects have where a concept needs a number."""
        return words_for_numbers(self.scene, self.domain)

    def is_in_doubt(self, name: str) -> bool:
        """Whether an object is unseen, or has a value that is no reading."""
        return name in self.scene.unseen or name in self.scene.unknown_values or name in self.words

    def state(self, name: str) -> str:
        """`Scene.state`, which also tells of a word in place of a number."""
        if name in self.scene.unseen or name not in self.words:
            return self.scene.state(name)
        attribute, word = next(iter(self.words[name].items()))
        return f"{self.scene.spell(name)}'s {attribute} is the word '{word}', and no number"

    def causes(self, names: Sequence[str]) -> str:
        """`Scene.causes`, or else the first word in place of a number."""
        with_word = next((name for name in names if name in self.words), None)
        return self.scene.causes(names) or (f": {self.state(with_word)}" if with_word else "")
