"""What a task may do in a cycle. `next_step.py` or `preempting.py` decides, and `executor.py` acts."""

from dataclasses import dataclass

from icarus_ros.cognition.attempts import Start
from icarus_ros.cognition.cycle import Result
from icarus_ros.cognition.execution.circles import Runs
from icarus_ros.cognition.execution.needless_skills import Needless
from icarus_ros.cognition.execution.progress import IdleKind
from icarus_ros.cognition.execution.retries import Setback
from icarus_ros.cognition.execution.running_step import RunningStep
from icarus_ros.cognition.value.trees import Tree


@dataclass(frozen=True)
class Go:
    """Start `step`, which is the first of `tree`. If the tree begins anew, `runs` is its new record."""

    tree: Tree
    step: RunningStep
    runs: Runs | None = None


@dataclass(frozen=True)
class Idle:
    """Start nothing, for a `reason` that the user is shown. The task times how long each `kind` lasts.

    A `setback` counts against the step that could not start. `withheld` would start, but for a dry run.
    A step that waits for one of its resources `wants` them all. A `cause` is as in a `HoldUp`. It is
    given only if the reason is long, or may change while the cause lasts.
    """

    reason: str
    kind: IdleKind = IdleKind.OTHER
    setback: Setback | None = None
    withheld: Start | None = None
    wants: frozenset[str] = frozenset()
    cause: str = ""

    @property
    def summary(self) -> str:
        """The cause, or else the reason without the troubles that were added to it."""
        return self.cause or self.reason.partition("; ")[0]


@dataclass(frozen=True)
class Skip:
    """End a skill that needs no more steps: remember its effects, and keep the rest of its tree."""

    reason: str
    needless: Needless


@dataclass(frozen=True)
class Preempt:
    """Cancel the steps in flight with these `attempts`, for a better tree."""

    reason: str
    attempts: tuple[str, ...]


@dataclass(frozen=True)
class Suspend:
    """Put the task back into the queue, for a more urgent one. Steps that hold something are cancelled."""

    reason: str


@dataclass(frozen=True)
class End:
    """End the task. A maintained task outlasts a success, and only idles until there is work again."""

    reason: str
    result: Result


Decision = Go | Idle | Skip | Preempt | Suspend | End
