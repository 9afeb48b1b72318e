"""Where the arm is at work, from the steps that the agent starts. It needs no model of the arm."""

import math
from collections.abc import Collection, Sequence
from itertools import pairwise

import numpy as np

from icarus_ros.cognition.attempts import Outcome, Start, Status
from icarus_ros.cognition.cycle import Cycle
from icarus_ros.language.hands import MOVE
from icarus_ros.language.text import fold
from icarus_ros.perception.frames import Matrix, Triple
from icarus_ros.perception.occlusion import distances_from_segments, is_usable, numbers

_THICKNESS = 0.13
_WRIST_HEIGHT = 0.45
_REACH = 1.5
_LONGEST_HELD = 0.3
_SAG = 0.035
_SHOULDER = (0.0, 0.0, 0.55)
_OVERHEAD = np.array([0.0, 0.0, 1.0])


class WorkingArm:
    """It is at work from the start of a step that handles an object until its hand is empty again.

    It is pictured as a thick line up from the hand, and from there to above the origin of the robot's
    frame. Unless the `hand` is known, that may be anywhere on the way between the step's objects.
    """

    def __init__(self) -> None:
        self.since = math.inf
        """When its work began."""
        self.hand: Triple | None = None
        self.held: Collection[str] = ()
        self.handled: Collection[str] = ()
        self._attempt = ""
        self._path: list[Triple] = []
        self._stopped_short = False
        self._height = self._ended_at = math.inf

    @property
    def moving(self) -> bool:
        return bool(self._attempt)

    @property
    def place(self) -> Triple | None:
        """Where the hand is, or else where it was last sent."""
        return self.hand or (self._path[-1] if self._path else None)

    def works_on(self, name: str) -> bool:
        """Whether it holds an object, or is in a step that handles it."""
        return fold(name) in self.held or (self.moving and name in self.handled)

    def notice(self, cycle: Cycle, now: float) -> None:
        for report in cycle.reports if self._attempt else ():
            if (
                isinstance(report, Outcome)
                and report.attempt == self._attempt
                and report.status is not Status.ACCEPTED
            ):
                self._attempt = ""
                self._ended_at = now if report.status is Status.SUCCEEDED else math.inf
                self._stopped_short = report.status in (Status.CANCELED, Status.UNKNOWN)
        for command in cycle.commands:
            if isinstance(command, Start):
                self._begin(command, now)

    def left_behind(self, position: Triple, time: float, still_seen: bool) -> bool:
        """Whether an object that was seen there and then cannot be in the hand."""
        if self.moving or time < self._ended_at:
            return False
        far = still_seen and math.dist(position, self.hand or position) > _LONGEST_HELD
        return far or position[2] < self._height - _SAG < math.inf

    def covers(self, sights: Sequence[tuple[Triple, Triple | None]]) -> list[bool]:
        """For each place, whether the arm may hide it from a sensor, by default one above it."""
        at_work = self.moving or self._stopped_short or bool(self.held and self._path)
        if not sights or not (points := self._points(at_work)).size:
            return [False] * len(sights)
        starts = np.array([place for place, _ in sights])
        ends = np.array([s if s and at_work else place + _OVERHEAD for place, s in sights])
        near = distances_from_segments(starts, ends, points) < _THICKNESS
        return [bool(row.any()) for row in near]

    def _begin(self, start: Start, now: float) -> None:
        self._attempt = start.attempt if start.handled else ""
        self._stopped_short = False
        self.handled = start.handled
        self._height = math.inf
        self._ended_at = math.inf
        if not start.handled:  # It may be a drive, which takes the arm elsewhere.
            self._path = []
            return
        self.since = min(self.since, now) if self.held else now
        places = [
            numbers(percept, "xyz") or (*(numbers(percept, "xy") or ()), 0.0)
            for percept in start.objects
            if fold(percept.name) not in self.held
        ]
        if start.action == MOVE:
            places.append(tuple(a for a in start.arguments[1:4] if isinstance(a, float)))
            self._height = places[-1][2] if len(places[-1]) == 3 else math.inf
        whole = [place for place in places if len(place) == 3 and is_usable(place)]
        self._path = self._path[-1:] * bool(self.held) + whole

    def _points(self, at_work: bool) -> Matrix:
        """Points within the arm, no further apart than it is thick."""
        if not at_work:
            return np.array([self.hand] if self.hand else [])
        under_way = self.hand is None and (self.moving or self._stopped_short)
        hands = self._path if under_way else [self.place] if self.place else []
        points: list[Triple] = []
        for hand in [*hands, *(p for a, b in pairwise(hands) for p in _between(a, b))]:
            wrist = (hand[0], hand[1], hand[2] + _WRIST_HEIGHT)
            points += [hand, *_between(hand, wrist), wrist, *_between(wrist, _SHOULDER)]
        return np.array(points)


def _between(start: Triple, end: Triple) -> list[Triple]:
    """Nothing, if they are too far apart for one arm."""
    length = math.dist(start, end)
    parts = math.ceil(length / _THICKNESS) if length <= _REACH else 0
    return [
        tuple(a + (b - a) * part / parts for a, b in zip(start, end, strict=True))
        for part in range(1, parts)
    ]
