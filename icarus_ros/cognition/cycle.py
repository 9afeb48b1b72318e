"""What goes into a cycle and what comes out of it. Times are in seconds."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum
from typing import Any

from icarus_ros.cognition.attempts import Attempt, Command, Report, Start
from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.memory import UnsureStep
from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.rewards import Rewards
from icarus_ros.cognition.value.trees import Candidate
from icarus_ros.language.model import Domain, Fact
from icarus_ros.language.task import Task


@dataclass(frozen=True)
class Snapshot:
    """The `time` of a cycle, the newest scene, and when that was observed (None if nothing was).

    The `stamp` is on the cycle's clock, whatever the sensors' own say. `trouble` is what perception
    knows to be wrong. `carried` has the folded names of the objects that the robot has with it.
    A `hindrance` keeps the robot from working until someone removes it.
    """

    time: float
    scene: Scene
    stamp: float | None
    trouble: str = ""
    carried: frozenset[str] = frozenset()
    hindrance: str = ""


@dataclass(frozen=True)
class Assign:
    """Take up a task, in place of the present one."""

    id: str
    task: Task


@dataclass(frozen=True)
class Withdraw:
    """Give up a task, if it is still the present one."""

    id: str


@dataclass(frozen=True)
class Quit:
    """This is the last cycle: end the task, and the attempt whether or not its server has."""


@dataclass(frozen=True)
class Revise:
    """Hand newly fitted models, as plain data by decomposition, to the estimator."""

    models: Mapping[str, Any]


@dataclass(frozen=True)
class Pause:
    """Call off the attempt in flight and start none, for this reason. With no reason, resume."""

    reason: str


@dataclass(frozen=True)
class Reload:
    """Change to this domain once nothing is in flight, and go on with the task."""

    domain: Domain


@dataclass(frozen=True)
class Tell:
    """State or retract beliefs of remembered concepts."""

    facts: Mapping[Fact, bool]


@dataclass(frozen=True)
class Recalled:
    """Memory is stored after each cycle from now on. An earlier run has left these steps `unsure`."""

    unsure: tuple[UnsureStep, ...]


@dataclass(frozen=True)
class Hold:
    """Memory cannot be stored, for this reason: start nothing, and claim no success. With none, go on."""

    reason: str


@dataclass(frozen=True)
class Planned:
    """The answer to the `PlanWanted` with this id: its steps' identities, or else why there are none."""

    id: float
    steps: tuple[Fact, ...]
    failure: str = ""


@dataclass(frozen=True)
class Invalid:
    """A task could not be read. It changes nothing, and is only for the record."""

    reason: str


Request = (
    Invalid | Assign | Withdraw | Pause | Reload | Revise | Tell | Recalled | Hold | Planned | Quit
)


@dataclass(frozen=True, eq=False)
class PlanWanted:
    """A question for the planner. Cycles carry the same one for as long as they want its answer."""

    id: float
    predictor: Predictor
    task: Task
    beliefs: Beliefs


class Result(str, Enum):
    """How a task ended."""

    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"
    PREEMPTED = "preempted"


@dataclass(frozen=True)
class Ending:
    """The end of a task, after so many attempts and seconds."""

    task: str
    result: Result
    reason: str
    attempts: int
    seconds: float


@dataclass(frozen=True)
class Cycle:
    """One cycle: its inputs, its commands, and the reasons for them.

    `step` is the attempt in flight. `running` is what remains of the tree being carried out, and
    `done` lists the steps before that. While a step is in flight, `running` and `candidates` are
    what would follow its success, in the `foreseen` state. Otherwise `chosen` is the chooser's
    pick, if it made one.
    `cut` says why the first candidate is not proven the best.
    `allowed` is how many expansions the search had when it was paused, if it was.
    `idle` is the reason for doing nothing. `waits` are those that it began, which need no command;
    `step` is a wait only if nothing else is in flight. `in_flight` has every attempt that has no verdict.
    `withheld` is what it would have started, but for a dry run. `unsure` has the steps that may have
    worked, and `at_stake` is the one in flight, if a crash would add it to them.
    """

    number: int
    snapshot: Snapshot
    reports: tuple[Report, ...]
    requests: tuple[Request, ...]
    beliefs: Beliefs
    rewards: Rewards
    task: str
    commands: tuple[Command, ...]
    attempts: tuple[Attempt, ...]
    endings: tuple[Ending, ...]
    step: str
    skill: str = ""
    done: tuple[str, ...] = ()
    running: Candidate | None = None
    chosen: Candidate | None = None
    candidates: tuple[Candidate, ...] = ()
    allowed: int | None = None
    cut: str = ""
    idle: str = ""
    waits: tuple[Start, ...] = ()
    withheld: Start | None = None
    foreseen: Beliefs | None = None
    in_flight: tuple[Attempt, ...] = ()
    remembered: frozenset[Fact] = frozenset()
    unsure: tuple[UnsureStep, ...] = ()
    at_stake: UnsureStep | None = None
    plan_wanted: PlanWanted | None = None
