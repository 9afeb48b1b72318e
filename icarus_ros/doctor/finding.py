"""What the doctor says of one thing."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Enum

CALM_SECONDS = 1.0
"""For so long a stream must have no fault, before it counts as sound."""

_MOST_LISTED = 8


class Verdict(Enum):
    """How a thing is.

    A `NOTE` is worth knowing, and keeps nothing from working. What is `AWAITED` will be known if the
    doctor listens for longer, and what is `UNCHECKED` will not.
    """

    OK = "ok"
    NOTE = "note"
    UNCHECKED = "not checked"
    AWAITED = "too soon"
    FAULT = "FAULT"


@dataclass(frozen=True)
class Finding:
    """The verdict on a `thing`, such as a topic, with the reason in `words`, and what to do.

    It is `tentative` while listening for longer would make it surer.
    """

    verdict: Verdict
    thing: str
    words: str
    remedy: str = ""
    tentative: bool = False

    @property
    def is_fault(self) -> bool:
        return self.verdict is Verdict.FAULT

    @property
    def fails(self) -> bool:
        """Whether it keeps the set-up from passing."""
        return self.verdict in (Verdict.FAULT, Verdict.AWAITED)

    @property
    def is_sound(self) -> bool:
        return self.verdict is Verdict.OK and not self.tentative


def ok(thing: str, words: str) -> Finding:
    return Finding(Verdict.OK, thing, words)


def note(thing: str, words: str, remedy: str = "") -> Finding:
    return Finding(Verdict.NOTE, thing, words, remedy)


def unchecked(thing: str, words: str, remedy: str = "") -> Finding:
    return Finding(Verdict.UNCHECKED, thing, words, remedy)


def awaited(thing: str, words: str, otherwise: str = "") -> Finding:
    remedy = f"Give a longer --wait. {otherwise}".rstrip()
    return Finding(Verdict.AWAITED, thing, words, remedy, tentative=True)


def fault(thing: str, words: str, remedy: str) -> Finding:
    return Finding(Verdict.FAULT, thing, words, remedy)


def listed(names: Iterable[str]) -> str:
    """The first few of some names, in alphabetical order."""
    ordered = sorted(set(names))
    shown = ", ".join(ordered[:_MOST_LISTED])
    more = len(ordered) - _MOST_LISTED
    return f"{shown} and {more} more" if more > 0 else shown


class Relapses:
    """Remembers a fault that comes and goes, such as a slow topic's, until it has stayed away.

    A fault from before the thing was first sound is not remembered, since discovery takes a moment.
    """

    def __init__(self) -> None:
        self.calm_since: float | None = None
        self._was_calm = False
        self._relapse: Finding | None = None

    def weigh(self, finding: Finding, now: float) -> Finding:
        """What to report, given the finding of this moment."""
        if finding.is_fault:
            self.calm_since = None
            self._relapse = finding if self._was_calm else None
            return finding
        self._was_calm = True
        if self.calm_since is None or now < self.calm_since:
            self.calm_since = now
        if now - self.calm_since >= CALM_SECONDS and not finding.tentative:
            self._relapse = None
            return finding
        return self._relapse or replace(finding, tentative=True)
