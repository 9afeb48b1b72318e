"""One source at work: its messages in waiting, how fresh it is, and what is wrong with it."""

import math
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from icarus_ros.perception.profiles import ProfilesByCode
from icarus_ros.perception.shared_names import SharedNames
from icarus_ros.perception.sources import Source
from icarus_ros.perception.timing import Timing, come_late, lag_of

WARM_UP = 8
"""Frames that a detector must have sent before its picture of the scene counts as whole."""

FIRST_WORD = 2.0
"""Seconds for which a topic that may be silent is waited for, so that a latched message is heard."""

_MAX_WAITING = 2000
"""Messages that may wait for their transforms. Beyond that, the oldest are dropped."""

_WARM_UP_SECONDS = 0.3
"""The least time in which a lone publisher is taken to have reported every object."""

_SLOWEST_PUBLISHER = 1.1
"""Seconds in which each of a topic's several publishers is taken to have sent a message."""

_USELESS_SECONDS = 0.5
"""The least time for which all poses must be implausible before that is named as trouble."""

_SHOWN = 20
"""The most unwanted classes that are remembered, to be named as trouble."""


class Publishers(NamedTuple):
    """How many publish a topic, and whether they all keep their last message for late joiners."""

    number: int
    latched: bool = False


class Feed:
    """What has been heard on one source's topic, and what is known of its publishers."""

    def __init__(self, source: Source, index: int) -> None:
        self.source = source
        self.index = index
        """Where its source is among the config's."""
        self.publishers: Publishers | None = None
        """None where they cannot be known, as in a bag."""
        self.waiting: deque[tuple[bytes, float]] = deque(maxlen=_MAX_WAITING)
        """The messages that are yet to be taken in, each with the time of its arrival."""
        self.profiles = ProfilesByCode()
        self.timing = Timing()
        self.period = 0.0
        """The seconds between two detections of one object, or 0 while that is unknown."""
        self.waited = 0.0
        """The seconds since the agent or the topic's publisher started."""
        self.first_at = math.inf
        self.passed_at = -math.inf
        """When a hand's topic last had a message with no reading of it."""
        self.messages = 0
        self.warm = False
        """Whether it has said enough for the agent to act on."""
        self.trouble = ""
        self.dropping = False
        """Whether its last message could not be used, as for want of a transform."""
        self.lag = 0.0
        """The seconds from its last message's stamp to its arrival."""
        self.no_reading = ""
        """Which fields of its last message had no number, in words."""
        self.shared_names = SharedNames()
        self.transform_fault = ""
        """For a followed frame, what is wrong with the transforms that still come."""
        self._usable_at = -math.inf
        self._passed_over: set[str] = set()
        self._orphaned = False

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
        if self.source.state:
            return True
        latched = self.publishers is not None and self.publishers.latched
        return latched and not self.timing.steady and not self.source.locates

    @property
    def lags(self) -> bool:
        """Whether its last message had used up most of `holds_for` when it came."""
        holds_for = self.source.holds_for
        return holds_for is not None and self.lag > holds_for / 2

    @property
    def whole_at(self) -> float:
        """When it will have reported every object in sight, as far as can be told."""
        least = _SLOWEST_PUBLISHER if self.shared else _WARM_UP_SECONDS
        return self.first_at + max(least, (WARM_UP - 1.5) * self.period)

    def hear(self, stamp: float | None, received: float) -> None:
        """Note that a message has been taken in."""
        self.timing.hear(None if self.holds_state else stamp, received)
        self.lag = lag_of(stamp, received)
        self.first_at = min(self.first_at, received)
        self.messages += 1
        self._orphaned = False

    def found(self, usable: int, implausible: int, now: float) -> None:
        """Note that a message has had so many poses of either sort."""
        if usable:
            self._usable_at = now
        patience = max(_USELESS_SECONDS, 1.5 * self.period)
        useless = implausible > 0 and now - self._usable_at > patience
        self.trouble = "its poses are unusable or far outside the workspace" if useless else ""
        self.dropping = False

    def cannot_use(self, cause: str) -> None:
        """Note why a message could not be taken in."""
        self.trouble = cause
        self.dropping = True

    def pass_over(self, classes: Sequence[str]) -> None:
        """Note that a message has had only items of these classes, which the source does not want."""
        room = _SHOWN - len(self._passed_over)
        self._passed_over.update(label for label in classes[:room] if label)

    def why_unheard(self) -> str:
        if self._passed_over:
            names = ", ".join(sorted(self._passed_over))
            return f"nothing has come that fits `classes` and `where`; it has {names}"
        return "nothing has come"

    def why_lapsed(self, now: float) -> str:
        """Why a state's last message is too old to hold, or "" if it is not."""
        source = self.source
        age = now - self.timing.arrived + self.lag
        if source.holds_for is None or age <= source.holds_for:
            return ""
        if source.tf_frame:
            silence = f"a transform to '{source.tf_frame}' has not come for {source.holds_for:g} s"
            return self.transform_fault or silence
        if self.lags:
            return f"the messages on {source.topic} {come_late(self.lag)}"
        return f"nothing usable has come on {source.topic} for {source.holds_for:g} s"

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

    def connect(self, publishers: Publishers) -> None:
        """Note who publishes the topic now. A publisher that leaves does not undo its being latched."""
        if not publishers.number:
            self.publishers = Publishers(0, latched=self.holds_state)
            self._orphaned = True
            return
        if self.publishers is None or not self.publishers.number:
            self.waited = 0.0
        self.publishers = publishers

    def observed(self, now: float, unseen_after: float) -> float | None:
        """The time up to which it has told of the world. None if it has no say in a scene's age."""
        if self.holds_state or (self.source.silent and self.timing.quiet(now, unseen_after)):
            return None
        return self.timing.observed
