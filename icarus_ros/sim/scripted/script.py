"""A scripted world as data. Times are in seconds, and objects are given by their folded names."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import Enum

from icarus_ros.cognition.addresses import ServerName, Servers
from icarus_ros.language.answers import AnsweredFact
from icarus_ros.language.model import Domain, Fact
from icarus_ros.language.percepts import Percept
from icarus_ros.language.task import Task
from icarus_ros.robot.mission import Mission
from icarus_ros.sim.scripted.expectations import Expectations
from icarus_ros.sim.scripted.formulas import Formula, Reference
from icarus_ros.sim.scripted.mishaps import Spoil

PERCEPTS = "percepts"
DISK = "disk"
"""With the actions' servers, what an event can stop."""

SERVER = "server "
"""`stops: left/arm` stops `server left/arm`. The space keeps that apart from other names."""

LONGEST_RUN = 86_400.0


@dataclass(frozen=True)
class SceneChange:
    """What an action or an event does to the scene. All values are worked out before any is set."""

    sets: tuple[tuple[Reference, Formula], ...] = ()
    adds: tuple[Percept, ...] = ()
    removes: tuple[Reference, ...] = ()

    @property
    def references(self) -> list[Reference]:
        read = [each for _, formula in self.sets for each in formula.references.values()]
        return [*(target for target, _ in self.sets), *read, *self.removes]


Calls = frozenset[int] | Formula
"""Some calls of an action: those with these numbers, or each with this chance."""


@dataclass(frozen=True)
class ActionScript:
    """What an action does, if its `condition` holds when it starts."""

    condition: Formula | None = None
    seconds: Formula | None = None
    """None for the skill's own `:duration`."""
    change: SceneChange = SceneChange()
    fails: Calls = frozenset()
    refuses: Calls = frozenset()
    stoppable: bool = True
    feedback: bool = False
    topic: bool = False
    """Whether it is only a message, of whose fate the agent hears nothing."""
    reply: tuple[tuple[AnsweredFact, Formula | bool], ...] = ()
    server: ServerName = ()
    """With none, every call has a server of its own."""


@dataclass(frozen=True)
class Hide:
    """An object is not detected for so many seconds. With 0, it is detected again."""

    name: str
    seconds: float = math.inf


@dataclass(frozen=True)
class Stoppage:
    """The percepts, the disk or a server are away for so many seconds. With 0, they are back."""

    what: str
    seconds: float = math.inf


@dataclass(frozen=True)
class TellFacts:
    """The user states or retracts remembered beliefs."""

    facts: Mapping[Fact, bool]


@dataclass(frozen=True)
class GiveTask:
    """The user gives a task, in place of the present one unless it has `queue`."""

    task: Task


class Verb(str, Enum):
    """What may be done to the agent."""

    PAUSE = "pause"
    RESUME = "resume"
    RELOAD = "reload"
    CRASH = "crash"
    CANCEL = "cancel"
    RETRY = "retry"
    """The last task is given again, unless it has succeeded or was cancelled."""
    ANSWER = "answer"
    """The user says, truthfully, whether each unsure step has worked."""


@dataclass(frozen=True)
class Operate:
    """Something is done to the agent. A pause or a crash has `seconds`, and a reload a `domain`."""

    verb: Verb
    seconds: float = math.inf
    domain: Domain | None = None


Happening = SceneChange | Hide | Stoppage | Spoil | TellFacts | GiveTask | Operate


@dataclass(frozen=True, eq=False)
class WorldEvent:
    """Things that happen together: `at` a time, or whenever a test has held for `after` seconds."""

    text: str
    """As a line of YAML."""
    happenings: tuple[Happening, ...]
    at: float = 0.0
    when: Formula | None = None
    after: float = 0.0

    @property
    def gives_task(self) -> bool:
        return any(isinstance(each, GiveTask) for each in self.happenings)

    @property
    def retries(self) -> bool:
        return any(
            isinstance(each, Operate) and each.verb is Verb.RETRY for each in self.happenings
        )


@dataclass(frozen=True)
class ScriptedWorld:
    """All that a scripted world's file says."""

    source: str
    mission: Mission
    scene: tuple[Percept, ...]
    actions: Mapping[str, tuple[ActionScript, ...]]
    action_names: tuple[str, ...]
    """Of all that its domains have, with a script or not."""
    events: tuple[WorldEvent, ...]
    expectations: Expectations
    names: frozenset[str]
    """Every object that is in the scene at some time."""
    offered: Mapping[str, set[str]]
    """For each kind of object, the attributes that one may have."""
    seed: int = 0
    until: float = LONGEST_RUN
    only_facts: bool = False
    """Whether it has no script at all. Only such a world can be run by a node."""

    @property
    def servers(self) -> Servers:
        return servers_of(self.actions)

    @property
    def tasks(self) -> list[Task]:
        return tasks_of(self.mission, self.events)


def tasks_of(mission: Mission, events: Iterable[WorldEvent]) -> list[Task]:
    """A world's own task, and those that its events give."""
    happenings = (each for event in events for each in event.happenings)
    later = [each.task for each in happenings if isinstance(each, GiveTask)]
    return [mission.task, *later] if mission.task else later


def servers_of(actions: Mapping[str, tuple[ActionScript, ...]]) -> Servers:
    return {name: cases[0].server for name, cases in actions.items() if cases and cases[0].server}
