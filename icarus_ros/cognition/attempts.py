"""An attempt at a primitive skill: the commands for it, the news of it, and its record."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import Protocol

from icarus_ros.cognition.addresses import Address
from icarus_ros.cognition.scene import Scene
from icarus_ros.language.expressions import Value
from icarus_ros.language.model import Fact, Row
from icarus_ros.language.percepts import Percept

PERFORMED_BY = "by "
"""An attempt has the feature `by r1` if r1 is its performer. No user's feature has a space in its name."""

DECLARED_SECONDS = "declared seconds"
"""The feature that has what a computed `:duration` came to."""


@dataclass(frozen=True)
class Start:
    """Begin an attempt: send `action` with these arguments.

    `objects` are the step's percepts, and `handled` names those that it takes up or puts down. It may
    take `deadline` seconds. `scene` has all that the agent knew of when it began. `decomposition` is
    its skill's key, and `duration` the seconds that the domain declares for that.
    """

    attempt: str
    step: str
    action: str
    arguments: tuple[Value, ...]
    objects: tuple[Percept, ...]
    handled: tuple[str, ...] = ()
    deadline: float = math.inf
    scene: Scene | None = field(default=None, compare=False, repr=False)
    decomposition: str = ""
    duration: float = 0.0


@dataclass(frozen=True)
class Cancel:
    """Call off an attempt at a `step`."""

    attempt: str
    reason: str
    step: str = ""


Command = Start | Cancel


class Status(str, Enum):
    """News of a goal. All but `ACCEPTED` mean that no server works on it. An `UNSENT` one never left."""

    ACCEPTED = "accepted"
    UNSENT = "unsent"
    REJECTED = "rejected"
    SUCCEEDED = "succeeded"
    ABORTED = "aborted"
    CANCELED = "canceled"
    UNKNOWN = "unknown"


class Answer(dict[Fact, bool]):
    """The facts that a server states or retracts, once they have been read and checked."""


@dataclass(frozen=True)
class Outcome:
    """What an actuator has heard about an attempt."""

    attempt: str
    status: Status
    message: str = ""
    unstoppable: bool = False
    """With `ACCEPTED`: the call cannot be cancelled."""
    facts: str | Iterable[str] | Answer = ()
    """With `SUCCEEDED`: the server's answer. The runtime reads texts as `tell` would."""
    feedback: bool = False
    """With `ACCEPTED`, again: the server is still at work."""
    bad_goal: bool = False
    """With `REJECTED`: the goal is at fault, so this is no outage."""

    @property
    def answer(self) -> Mapping[Fact, bool]:
        """The `facts`, once they have been read."""
        return self.facts if isinstance(self.facts, Answer) else {}


@dataclass(frozen=True)
class Unavailable:
    """An action cannot be sent just now. An actuator says so each time it is drained.

    If `arguments` are given, as in an `Address`, that holds only for the server that they name.
    """

    action: str
    reason: str
    arguments: Row = ()
    occupied: bool = False
    """Whether the server may be moving the robot, for a goal that is not the agent's."""

    @property
    def address(self) -> Address:
        return Address(self.action, self.arguments)


Report = Outcome | Unavailable


class Actuator(Protocol):
    """Carries out commands. Neither call blocks."""

    def submit(self, command: Command) -> None: ...

    def drain(self) -> list[Report]:
        """What has happened since the last call."""


class Verdict(str, Enum):
    """How an attempt ended. Only the first two say anything about the skill."""

    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"
    PREEMPTED = "preempted"
    HALTED = "halted"
    REJECTED = "rejected"
    LOST = "lost"


@dataclass(frozen=True, slots=True)
class Attempt:
    """One try at a primitive skill: the record from which everything is learned.

    `objects` are its percepts at the start. `origin` says whether it was real. `end` is when the
    action ended, which may be a little before its verdict was known.
    """

    id: str
    skill: str
    decomposition: str
    arguments: tuple[str, ...]
    objects: tuple[Percept, ...]
    features: Mapping[str, float]
    prior_success: float
    prior_duration: float
    prior_weight: float
    origin: str
    verdict: Verdict
    reason: str
    start: float
    end: float

    @property
    def step(self) -> str:
        return f"({' '.join([self.skill, *self.arguments])})"

    @property
    def performer(self) -> str:
        """The robot or the arm that made it, if its skill tells those apart."""
        marks = (name for name in self.features if name.startswith(PERFORMED_BY))
        return next(marks, "").removeprefix(PERFORMED_BY)


def attempt_id(run: str, cycle: int) -> str:
    """Of the attempt that starts in that cycle."""
    return f"{run}-{cycle:09}"


def run_of(attempt: str) -> str:
    """The run in an attempt's id."""
    return attempt.rpartition("-")[0]
