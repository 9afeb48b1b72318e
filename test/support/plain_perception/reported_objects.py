"""What the `percepts` topic has said of each object, and when."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from icarus_ros.errors import IcarusError
from icarus_ros.language.percepts import Percept
from icarus_ros.language.text import fold
from icarus_ros.perception.config import PERCEPTS_TOPIC, PerceptionConfig
from icarus_ros.perception.frames import Triple
from icarus_ros.perception.timing import Timing
from support.plain_perception.absence import Absence
from support.plain_perception.plausibility import position_of, why_implausible
from support.plain_perception.rhythm import Rhythm

MARKED = f"marked unseen on {PERCEPTS_TOPIC}"

_SMALLEST_MOVE = 0.03
"""Metres. An object that has gone no further is still in its place."""

_NEVER = -1e18
"""A time before all others. Recordings cannot hold an infinite one."""


@dataclass(slots=True)
class ReportedObject:
    """An object as it was last reported with a plausible pose, if ever it was."""

    percept: Percept
    reported_at: float
    message: int
    """The number of the last message that listed the object."""
    seen_at: float = _NEVER
    """When it was last reported as seen."""
    place: Triple | None = None
    placed_at: float = _NEVER
    """Since when it has been near `place`."""
    cause: str = ""
    """Why its last report was no sighting, or "" if it was one."""
    absence: Absence | None = None
    rhythm: Rhythm | None = None
    """How often it is listed. Only an object that has been left out and come back has a rhythm."""
    gone: bool = False
    """A gone object is kept for a moment, to find out whether it comes back."""
    stacked: bool | None = None
    """Whether it stood on or under another. None until it is found absent."""

    def believe(self, percept: Percept, position: Triple | None, now: float) -> None:
        """Take a report with a plausible pose."""
        self.percept = percept
        self.gone = False
        if not percept.unseen:
            self.seen_at = now
            self.absence = None
        place = self.place
        if position is None or place is None or math.dist(position, place) > _SMALLEST_MOVE:
            self.place = position
            self.placed_at = now


class ReportedObjects:
    """The record of every object that the `percepts` topic has lately listed."""

    def __init__(self, config: PerceptionConfig) -> None:
        self.by_key: dict[str, ReportedObject] = {}
        """By their folded names."""
        self.timing = Timing()
        self._config = config
        self._fixed = {fold(percept.name) for percept in config.fixed}
        self._messages = 0

    def percepts(self) -> list[Percept]:
        """The percepts of the objects that are not gone."""
        return [known.percept for known in self.by_key.values() if not known.gone]

    def absent(self) -> dict[str, ReportedObject]:
        """The objects that are left out, or whose last report was no sighting."""
        return {
            key: known
            for key, known in self.by_key.items()
            if known.cause or not self.is_listed(known)
        }

    def is_listed(self, known: ReportedObject) -> bool:
        """Whether an object is in the last message, or comes only in some and is within its time."""
        if known.message == self._messages:
            return True
        if known.rhythm is None:
            return False
        waited = self.timing.arrived - known.reported_at
        return waited <= known.rhythm.lately(self._config.tracking.unseen_after)

    def take(self, percepts: Iterable[Percept], stamp: float | None, now: float) -> None:
        """Take in one message. Raises `IcarusError`, and changes nothing, if names clash."""
        named: dict[str, Percept] = {}
        for percept in percepts:
            key = fold(percept.name)
            if key in named or key in self._fixed:
                raise IcarusError(f"two percepts are named '{percept.name}'")
            named[key] = percept
        self.timing.hear(stamp, now)
        self._messages += 1
        for key, percept in named.items():
            self._report(key, percept, now)

    def set_back(self, seconds: float, now: float) -> None:
        """The clock has jumped to `now` by so many seconds, less than zero."""
        self.timing = Timing()
        for known in self.by_key.values():
            known.reported_at = now
            known.seen_at += seconds
            known.placed_at += seconds
            if known.absence:
                known.absence.set_back(seconds)

    def _report(self, key: str, percept: Percept, now: float) -> None:
        known = self.by_key.get(key)
        position = position_of(percept)
        fault = why_implausible(percept, position, known.percept if known else None, self._config)
        if known is None:
            known = ReportedObject(percept, now, self._messages)
            self.by_key[key] = known
        was_left_out = known.message < self._messages - 1
        if was_left_out and known.rhythm is None:
            known.rhythm = Rhythm()
        if known.rhythm:
            known.rhythm.add(now - known.reported_at)
        known.reported_at = now
        known.message = self._messages
        known.stacked = None
        if fault:
            known.cause = f"{fault}, on {PERCEPTS_TOPIC}"
        else:
            known.cause = MARKED if percept.unseen else ""
            known.believe(percept, position, now)
