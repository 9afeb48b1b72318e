"""One source at work: its messages in waiting, how fresh it is, and what is wrong with it."""

import math
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from icarus_ros.messages.conversion import Message
from icarus_ros.perception.sources import Source
from icarus_ros.perception.timing import Rhythm, Timing

WARM_UP = 8
"""Frames that a detector must have sent before its picture of the scene counts as whole."""

FIRST_WORD = 2.0
"""Seconds for which a topic that may be silent is waited for, so that a latched message is heard."""

_MAX_WAITING = 2000
_WARM_UP_SECONDS = 0.3
_SLOWEST_PUBLISHER = 1.1
_USELESS_SECONDS = 0.5
_SHOWN = 20


class Publishers(NamedTuple):
    """How many publish a topic, and whether they all keep their last message for late joiners."""

    number: int
    latched: bool = False


class Feed:
    """`period` is the seconds between two detections of one object, or 0 while that is unknown."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.publishers: Publishers | None = None
        """None where they cannot be known, as in a bag."""
        self.waiting: deque[tuple[Message, float]] = deque(maxlen=_MAX_WAITING)
        self.timing = Timing()
        self.period = self.waited = 0.0
        self.first_at = math.inf
        self._usable_at = -math.inf
        self.passed_at = -math.inf
        """When a hand's topic last had a message with no reading of it."""
        self._passed_over: set[str] = set()
        self.messages = 0
        self.warm = self._orphaned = False
        self.trouble = ""
        self.dropping = False
        """Whether its last message could not be used, as for want of a transform."""

    @property
    def heard(self) -> bool:
        return self.messages > 0

    @property
    def alive(self) -> bool:
        """Whether the publisher of its last message is still there, as far as can be told."""
        return not self._orphaned

    @property
    def shared(self) -> bool:
        """Whether several publish its topic, each perhaps at a rate of its own."""
        return self.publishers is not None and self.publishers.number > 1

    @property
    def holds_state(self) -> bool:
        """Whether its last value stands until the next. A latched flag need not be declared so."""
        latched = self.publishers and self.publishers.latched and not self.timing.steady
        return self.source.state or bool(latched and not self.source.locates)

    @property
    def whole_at(self) -> float:
        """When it will have reported every object in sight, as far as can be told."""
        least = _SLOWEST_PUBLISHER if self.shared else _WARM_UP_SECONDS
        return self.first_at + max(least, (WARM_UP - 1.5) * self.period)

    def hear(self, stamp: float | None, received: float) -> None:
        """A message has been taken in."""
        self.timing.hear(None if self.holds_state else stamp, received)
        self.first_at, self.messages = min(self.first_at, received), self.messages + 1
        self._orphaned = False

    def found(self, usable: int, implausible: int, now: float) -> None:
        """A message has had so many poses of either sort."""
        self._usable_at = now if usable else self._usable_at
        useless = implausible and now - self._usable_at > max(_USELESS_SECONDS, 1.5 * self.period)
        self.trouble = "its poses are unusable or far outside the workspace" if useless else ""
        self.dropping = False

    def pass_over(self, classes: Sequence[str]) -> None:
        """A message has had only items of these classes, which the source does not want."""
        self._passed_over.update(filter(None, classes[: _SHOWN - len(self._passed_over)]))

    def why_unheard(self) -> str:
        if self._passed_over:
            names = ", ".join(sorted(self._passed_over))
            return f"nothing has come that fits `classes` and `where`; it has {names}"
        return "nothing has come"

    def set_back(self, seconds: float) -> None:
        """The clock has jumped by so many seconds, less than zero. Only a state still holds."""
        arrived = self.timing.arrived
        self.timing = Timing()
        self._usable_at = -math.inf
        if self.holds_state and self.heard:
            self.timing.hear(None, arrived + seconds)
        else:
            self.waiting.clear()
            self.first_at = math.inf
            self.messages = 0
            self.warm = False
            self.waited = 0.0

    def keep_pace(self, rhythm: Rhythm) -> None:
        self.period = rhythm.period

    def connect(self, publishers: Publishers) -> None:
        """A publisher that leaves does not undo its having been latched."""
        if publishers.number and not (self.publishers and self.publishers.number):
            self.waited = 0.0
        latched = publishers.latched if publishers.number else self.holds_state
        self.publishers = Publishers(publishers.number, latched)
        self._orphaned |= not publishers.number

    def observed(self, now: float, unseen_after: float) -> float | None:
        """The time up to which it has told of the world. None if it has no say in a scene's age."""
        if self.holds_state or (self.source.silent and self.timing.quiet(now, unseen_after)):
            return None
        return self.timing.observed
