"""What goes into a cycle and what comes out of it. Times are in seconds."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum
from typing import Any, NamedTuple

from icarus_ros.cognition.attempts import Attempt, Cancel, Command, Report, Start
from icarus_ros.cognition.fact_set import FactSet
from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.memory import UnsureStep
from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.selection.search import Restriction
from icarus_ros.cognition.stranded import Stranded
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.rewards import Rewards
from icarus_ros.cognition.value.trees import Candidate
from icarus_ros.language.model import WAIT, Domain, Fact
from icarus_ros.language.task import Task


@dataclass(slots=True)  # Never changed, but a frozen one takes four times as long to make.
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
    """Take up a task in place of the present one, or else queue it."""

    id: str
    task: Task


@dataclass(frozen=True)
class Withdraw:
    """Give up a task, if it is still the present one or in the queue."""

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
    """Call off the actions in flight and start none, for this reason. With no reason, resume."""

    reason: str


@dataclass(frozen=True)
class Reload:
    """Change to this domain once nothing is in flight, and go on with the task."""

    domain: Domain


@dataclass(frozen=True)
class Tell:
    """State or retract beliefs of remembered concepts, or free stranded resources."""

    facts: Mapping[Fact, bool]


@dataclass(frozen=True)
class Recalled:
    """Memory is stored after each cycle from now on. An earlier run has left steps and resources in doubt."""

    unsure: tuple[UnsureStep, ...]
    stranded: tuple[Stranded, ...] = ()


@dataclass(frozen=True)
class Hold:
    """Memory cannot be stored, for this reason: start nothing, and claim no success. With none, go on."""

    reason: str


OVER_A_LIMIT = "no plan was found within"
NO_PLANNER = "the planner is not installed"
"""The failure of a `Planned` begins with one of these if it says nothing of whether a plan exists."""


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
    withheld: str = ""
    """In a dry run, the step that it would have started."""


class QueuedTask(NamedTuple):
    """A task that waits its turn, by its `rank`. One that is `suspended` has run already."""

    id: str
    task: Task
    rank: int
    suspended: bool = False


class WaitingStep(NamedTuple):
    """A step of a top-level `skill` whose turn has come, and the `reason` why it does not start.

    An urgent task that waits is given as a step with no skill.
    """

    step: str
    skill: str
    reason: str

    def __str__(self) -> str:
        return f"{self.step}: {self.reason}"

    @property
    def in_full(self) -> str:
        return f"{self.step} is next in {self.skill}; {self.reason}" if self.skill else str(self)


class HoldUpKind(str, Enum):
    """Why a resource does no work, in a word."""

    WAIT = "wait"
    """Its step waits for other work, or to see an object."""
    HALT = "halt"
    OUTAGE = "outage"
    KEPT = "kept"
    """It is taken, although no attempt is using it."""
    IDLE = "idle"
    """The agent starts nothing for some other cause."""


class HoldUp(NamedTuple):
    """Why a `resource` does no work, and the `step` that waits for that, if there is one.

    The `cause` is a few words that stay the same while it lasts, so that times can be added up by it.
    """

    resource: str
    kind: HoldUpKind
    cause: str
    step: str = ""


class ActivityReport(NamedTuple):
    """One thing that the agent is doing at the end of a cycle. A tree has one for each step in flight."""

    skill: str
    """The top-level skill. It is empty for a step that has outlasted its tree."""
    done: tuple[str, ...]
    """The steps that have succeeded."""
    resources: frozenset[str]
    step: Start | None = None
    """The step in flight."""
    unjudged: Attempt | None = None
    """That step's attempt, until it has a verdict."""
    uses: frozenset[str] = frozenset()
    """Those of that step's resources that the domain names."""


class AtStake(NamedTuple):
    """What a crash would add to the `unsure` steps, and to the `stranded` resources."""

    unsure: tuple[UnsureStep, ...] = ()
    stranded: tuple[Stranded, ...] = ()


@dataclass(frozen=True)
class Cycle:
    """One cycle: its inputs, what it decided, and the reasons for that."""

    number: int
    snapshot: Snapshot
    reports: tuple[Report, ...]
    requests: tuple[Request, ...]
    beliefs: Beliefs
    rewards: Rewards
    task: str

    attempts: tuple[Attempt, ...]
    """Those that have got their verdicts."""
    cancels: tuple[Cancel, ...]
    started: Start | None
    """The action or wait that it began."""
    withheld: Start | None
    """What it would have begun, but for a dry run."""
    endings: tuple[Ending, ...]
    idle: str
    """The reason for doing nothing."""
    activities: tuple[ActivityReport, ...]
    waiting: tuple[WaitingStep, ...]
    """It has no steps in a domain where none overlap, since `idle` says all there."""
    hold_ups: tuple[HoldUp, ...]
    """If a resource has several, the first counts."""
    present: Task | None
    """The task that goes on after it."""
    queue: tuple[QueuedTask, ...]
    """The tasks that wait, the next one first."""

    running: Candidate | None
    """What remains of the tree being carried out."""
    chosen: Candidate | None
    """The chooser's pick, if it made one."""
    extension: Candidate | None
    """A new plan, which follows the steps of the old one that are in flight."""
    candidates: tuple[Candidate, ...]
    foreseen: Beliefs | None
    """The state after the step in flight, if `running` and `candidates` are what would follow that."""
    restriction: Restriction | None
    """What the candidates had to fit beside."""
    cut: str
    """Why the first candidate is not proven the best."""
    allowed: int | None
    """How many expansions the search had when it was paused, if it was."""
    plan_wanted: PlanWanted | None

    remembered: FactSet
    unsure: tuple[UnsureStep, ...]
    """The steps that may have worked."""
    stranded: tuple[Stranded, ...]
    """The resources in which a robot may have stopped."""
    at_stake: AtStake

    @property
    def goal(self) -> Start | None:
        """What it began, if that must be sent to a server. A wait is the agent's own."""
        return self.started if self.started and self.started.action != WAIT else None

    @property
    def commands(self) -> tuple[Command, ...]:
        """All that the actuator is given."""
        return (*self.cancels, self.goal) if self.goal else self.cancels

    @property
    def step(self) -> str:
        """The oldest action in flight, or else the first wait."""
        return next((each.step.step for each in self.activities if each.step), "")

    @property
    def steps(self) -> list[str]:
        """All that are in flight."""
        return [each.step.step for each in self.activities if each.step]

    @property
    def foremost(self) -> ActivityReport:
        """The activity to show where there is room for only one. It is blank if there is none."""
        return next((each for each in self.activities if each.skill), _NO_ACTIVITY)

    @property
    def left_taken(self) -> tuple[Stranded, ...]:
        """The `stranded` resources, less those that a tree keeps between two steps, and will free."""
        held = frozenset().union(*(each.resources for each in self.activities if each.skill))
        return tuple(each for each in self.stranded if each.attempt or not each.resources <= held)

    @property
    def skill(self) -> str:
        return self.foremost.skill

    def activity_of(self, attempt: str) -> ActivityReport:
        """The one in which an attempt is in flight."""
        return next(each for each in self.activities if each.step and each.step.attempt == attempt)


_NO_ACTIVITY = ActivityReport("", (), frozenset())
