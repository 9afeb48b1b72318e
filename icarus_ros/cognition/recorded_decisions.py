"""All that a cycle decided, as data. Bags hold it, and a replay must come to the same.

Two are equal if they decide the same thing. Ids, reasons and figures are only for the record, and a bag of
an old format may lack them.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

from icarus_ros.cognition.attempts import Verdict
from icarus_ros.cognition.cycle import Cycle, Result
from icarus_ros.language.expressions import Value


@dataclass(frozen=True)
class Judged:
    """An attempt has got its verdict."""

    attempt: str = field(compare=False)
    step: str
    verdict: Verdict


@dataclass(frozen=True)
class Cancelled:
    """An attempt's goal has been cancelled."""

    attempt: str = field(compare=False)
    step: str


@dataclass(frozen=True)
class Started:
    """A step of a top-level `skill` has begun. `action` is as in `(*move a 0.3 0.1)`."""

    attempt: str = field(compare=False)
    step: str
    skill: str
    action: str


@dataclass(frozen=True)
class Ended:
    """A task has ended, after so many attempts and seconds."""

    task: str = field(compare=False)
    result: Result
    reason: str = field(compare=False, default="")
    attempts: int | None = field(compare=False, default=None)
    seconds: float = field(compare=False, default=0.0)


Decided = Judged | Cancelled | Started | Ended


def decisions_of(cycle: Cycle) -> list[Decided]:
    """In the order in which they were made."""
    decided: list[Decided] = [Judged(each.id, each.step, each.verdict) for each in cycle.attempts]
    decided += [Cancelled(cancel.attempt, cancel.step) for cancel in cycle.cancels]
    start = cycle.started
    if start:
        skill = cycle.activity_of(start.attempt).skill
        action = action_text(start.action, start.arguments)
        decided.append(Started(start.attempt, start.step, skill, action))
    for end in cycle.endings:
        decided.append(Ended(end.task, end.result, end.reason, end.attempts, end.seconds))
    return decided


def action_text(action: str, arguments: Iterable[Value]) -> str:
    """Numbers have six digits, so that the text is the same on any machine."""
    words = (each if isinstance(each, str) else f"{each:.6g}" for each in arguments)
    return f"({' '.join([action, *words])})"
