"""How far a task has come, and how long it has been idle."""

from dataclasses import dataclass, field, replace
from enum import Enum

from icarus_ros.language.model import Fact


class IdleKind(str, Enum):
    """Why a task starts nothing. The first seven have time limits, each a setting.

    Only the task's own timeout limits the others.
    """

    NO_WORK = "no work"
    """Nothing is worth starting (`patience`), or a success is in doubt (`unseen_timeout`)."""
    UNSEEN = "unseen"
    """The chosen step needs an object that is not seen (`unseen_timeout`)."""
    SERVER = "server"
    """The chosen step's action cannot be sent (`accept_timeout`, and then `outage_time`)."""
    HALTED = "halted"
    """The chosen step awaits a guard, a value or a stranded resource (`unseen_timeout`, for other work)."""
    RIVAL = "rival"
    """Another tree beats the step in flight, and must stay ahead (`confirm_seconds`)."""
    DRY_RUN = "dry run"
    """The chosen step would start, but for a dry run (`patience`)."""
    ROLLOUT = "rollout"
    """It is not yet known whether learned skills can reach the goal (`plan_time`)."""
    BUSY = "busy"
    """Other work has what the chosen step uses, or must end before it."""
    OTHER = "other"
    PENDING = "pending"
    """The planner or the disk is at work. The timer of the kind before it runs on."""
    STANDSTILL = "standstill"
    """No decision is made, as in a pause. The timer of the kind before it stands still."""


@dataclass(frozen=True)
class HeldBack:
    """Why a `step` of a top-level `skill` does not start, though its turn has come."""

    step: str
    skill: str
    reason: str
    kind: IdleKind
    since: float
    wants: frozenset[str] = frozenset()
    """Its resources, if it waits for one of those."""
    cause: str = ""
    """The reason in a few words."""
    robot: str = ""
    """The resource that would carry it out."""


@dataclass
class Progress:
    """A task's counts, flags and timer. Times are on the agent's clock."""

    began: float
    """For the timeout. It moves on during a pause, which does not count."""
    asked_at: float
    """When it was given, or last succeeded. A success needs signs of its objects from then on."""
    attempts: int = 0
    carried_out: bool = False
    """Whether the last step to succeed was the end of its tree."""
    faltered: bool = False
    """Whether the last action ended with any verdict but success."""
    cut_short: str = ""
    """Why a reload dropped a tree half-way, until another step starts."""
    last_mishap: str = ""
    """A failure or an unexpected answer in the latest tree."""
    held_up_by: str = ""
    """Why the task is idle, for the reason of a timeout."""
    idle_kind: IdleKind = IdleKind.OTHER
    idle_since: float = 0.0
    held_back: dict[Fact, HeldBack] = field(default_factory=dict)
    """By the steps' identities. Each has a timer of its own."""
    foreseen: int | None = None
    """A digest of what the last tree was to leave, if that had a rollout."""

    @property
    def is_timed(self) -> bool:
        return self.idle_kind not in (IdleKind.OTHER, IdleKind.BUSY)

    def idle_for(self, kind: IdleKind, now: float) -> float:
        """The seconds for which the task has been idle in this way, without a break."""
        return now - self.idle_since if kind is self.idle_kind else 0.0

    def waited_for(self, step: Fact, kind: IdleKind, now: float) -> float:
        """The same, or the seconds for which a step has been held back in this way if that is longer."""
        held = self.held_back.get(step)
        own = now - held.since if held and held.kind is kind else 0.0
        return max(own, self.idle_for(kind, now))

    def shift_steps(self, seconds: float) -> None:
        """So many seconds do not count for the steps that are held back."""
        self.held_back = {
            step: replace(held, since=held.since + seconds) for step, held in self.held_back.items()
        }

    def note_idle(self, kind: IdleKind, reason: str, now: float, elapsed: float) -> None:
        """Keep the one timer, which restarts when the kind changes."""
        if kind is not IdleKind.PENDING:
            self.held_up_by = reason
        if kind is IdleKind.STANDSTILL:
            self.idle_since += elapsed
            self.shift_steps(elapsed)
        elif kind is not IdleKind.PENDING and kind is not self.idle_kind:
            self.idle_kind = kind
            self.idle_since = now

    def stop_timer(self) -> None:
        self.held_up_by = ""
        self.idle_kind = IdleKind.OTHER
