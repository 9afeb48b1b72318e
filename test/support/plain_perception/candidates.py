"""Detections that lie where no object is known: outliers, or the first signs of an object there."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from icarus_ros.perception.frames import Triple
from support.plain_perception.detections import Detection

CONFIRMATIONS = 3
"""Detections needed before a new object, or a jump of a known one, is believed."""

SWERVE = 0.25
"""The share of its way by which a moving object may miss the place that it was heading for."""

_TOP_SPEED = 2.0
"""Metres a second."""

_LEAST_STRIDE = 0.1
"""Metres that a moving object may go between two detections, however soon the second comes."""

_NEXT_FRAME = (0.7, 2.5)
"""In periods. Any sooner, a detection is of another object in the same sweep."""

_SLOWEST_SWEEP = 1.1
"""Seconds in which even a slow detector has reported each object once."""


def stride(seconds: float) -> float:
    """The furthest that a moving object goes between two detections so far apart, in metres."""
    return max(_LEAST_STRIDE, _TOP_SPEED * seconds)


def in_next_frame(seconds: float, period: float) -> bool:
    """Whether a detection so much later can be the next of the same object."""
    if not period:
        return seconds > 0
    least, most = _NEXT_FRAME
    return least * period <= seconds <= most * period


@dataclass(eq=False)
class TentativeTrack:
    """A candidate for an object: so many `sightings` of something, the first at `start`.

    Each sighting is within the gate of the last, unless it has come from an `earlier` candidate's.
    """

    latest: Detection
    seen_at: float
    first_at: float
    start: Triple
    sightings: int = 1
    earlier: "TentativeTrack | None" = None
    previous: tuple[Triple, float] | None = None
    """The place and the time of the sighting before the latest."""

    @classmethod
    def first(cls, detection: Detection, now: float) -> "TentativeTrack":
        """The candidate of a single detection."""
        return cls(detection, seen_at=now, first_at=now, start=detection.position or ())

    @property
    def position(self) -> Triple:
        return self.latest.position or self.start

    @property
    def velocity(self) -> Triple:
        """That of its last step, in metres a second. Zero if that took no time."""
        place, time = self.previous or (self.position, self.seen_at)
        seconds = self.seen_at - time if self.seen_at > time else math.inf
        x, y, z = (
            (here - before) / seconds for here, before in zip(self.position, place, strict=True)
        )
        return x, y, z

    def trail(self) -> Iterator["TentativeTrack"]:
        """This candidate, and the single sightings that led up to it."""
        candidate: TentativeTrack | None = self
        while candidate:
            yield candidate
            candidate = candidate.earlier

    def confirmed(self, period: float) -> bool:
        """Whether there have been enough sightings, given the source's period or 0."""
        if self.sightings < CONFIRMATIONS:
            return False
        if self.latest.name or period or not self.earlier:
            return True
        # Until the period is known, a row of still lookalikes passes for one that moves.
        return self.seen_at - self.first_at >= _SLOWEST_SWEEP

    def moves(self, gate: float) -> bool:
        """Whether it has left the place of its first sighting."""
        return self.earlier is not None or math.dist(self.start, self.position) > gate

    def repeat(self, detection: Detection, now: float, gate: float) -> None:
        """Take another detection within the gate."""
        if self.earlier and not detection.name and not self._on_course(detection, now, gate):
            # It stands still, so the sightings that led here may have been of its lookalikes.
            self.first_at = self.seen_at
            self.start = self.position
            self.sightings = 1
        self.previous = (self.position, self.seen_at)
        self.latest = detection
        self.seen_at = now
        self.earlier = None
        self.sightings += 1

    def lead_to(self, detection: Detection, now: float, gate: float) -> "TentativeTrack":
        """The candidate at its next place. Lookalikes must keep their course, as outliers do not."""
        previous = (self.position, self.seen_at)
        if detection.name or self._on_course(detection, now, gate):
            sightings = self.sightings + 1
            return TentativeTrack(
                detection, now, self.first_at, self.start, sightings, self, previous
            )
        return TentativeTrack(detection, now, self.seen_at, self.position, 2, self, previous)

    def _on_course(self, detection: Detection, now: float, gate: float) -> bool:
        """Whether a detection lies where the last two sightings point to, rather than at the last."""
        # An earlier candidate that has been detected again in its place has not moved on to here.
        if self.earlier and self.earlier.seen_at >= self.seen_at:
            return False
        pairs = zip(self.position, self.velocity, strict=True)
        expected = [here + speed * (now - self.seen_at) for here, speed in pairs]
        slack = gate + SWERVE * math.dist(expected, self.position)
        step = math.dist(detection.position or (), self.position)
        return math.dist(detection.position or (), expected) < min(slack, step)
