"""Where the arm is at work, from the steps that the agent starts. It needs no model of the arm."""

import math
from collections.abc import Collection
from itertools import pairwise

import numpy as np

from icarus_ros.cognition.attempts import Outcome, Start, Status
from icarus_ros.cognition.cycle import Cycle
from icarus_ros.language.hands import MOVE
from icarus_ros.language.percepts import Percept
from icarus_ros.language.text import fold
from icarus_ros.perception.detection_columns import Flags, Numbers
from icarus_ros.perception.frames import Matrix, Triple
from icarus_ros.perception.occlusion import distances_from_segments, is_usable, numbers

_THICKNESS = 0.13
"""Metres from the arm's line within which it may hide something."""

_WRIST_HEIGHT = 0.45
"""Metres for which the arm's line goes straight up from the hand."""

_REACH = 1.5
"""Metres. Points further apart are not joined by one arm."""

_LONGEST_HELD = 0.3
"""Metres from the hand beyond which an object is not in it."""

_SAG = 0.035
"""Metres by which a held object may hang below the target of its move."""

_SHOULDER = (0.0, 0.0, 0.55)
"""Where the arm's line ends, in the robot's frame."""

_OVERHEAD = np.array([0.0, 0.0, 1.0])
"""From a place to a sensor that is taken to be above it."""


class WorkingArm:
    """A rough picture of the arm, for telling what it may hide.

    The arm is at work from the start of a step that handles an object until its hand is empty again.
    It is pictured as a thick line up from the hand, and from there to above the origin of the robot's
    frame. Unless the `hand` is known, that may be anywhere on the way between the step's objects.
    """

    def __init__(self) -> None:
        self.since = math.inf
        """When its work began."""
        self.hand: Triple | None = None
        self.held: Collection[str] = ()
        """The folded names of the objects in a hand."""
        self.handled: Collection[str] = ()
        """The names of the objects that the last step handles."""
        self._attempt = ""
        self._path: list[Triple] = []
        self._stopped_short = False
        self._target_height = math.inf
        """Infinite unless the last step is a move."""
        self._succeeded_at = math.inf
        """Infinite unless the last step has succeeded."""

    @property
    def moving(self) -> bool:
        return bool(self._attempt)

    @property
    def place(self) -> Triple | None:
        """Where the hand is, or else where it was last sent."""
        return self.hand or (self._path[-1] if self._path else None)

    @property
    def worked_on(self) -> set[str]:
        """The folded names of the objects that it holds, or handles in the step in flight."""
        handled = self.handled if self.moving else ()
        return {*self.held, *map(fold, handled)}

    def notice(self, cycle: Cycle, now: float) -> None:
        """Learn of the steps that a cycle has ended and started."""
        if self.moving:
            for report in cycle.reports:
                if isinstance(report, Outcome) and report.attempt == self._attempt:
                    self._hear_status(report.status, now)
        for command in cycle.commands:
            if isinstance(command, Start) and is_for_arm(command, cycle):
                self._begin(command, now)

    def left_behind(self, position: Triple, time: float, still_seen: bool) -> bool:
        """Whether an object that was seen there and then cannot be in the hand."""
        if self.moving or time < self._succeeded_at:
            return False
        if still_seen and self.hand and math.dist(position, self.hand) > _LONGEST_HELD:
            return True
        return self._target_height < math.inf and position[2] < self._target_height - _SAG

    def covers(self, places: Numbers, sensors: Numbers) -> Flags:
        """For each of n places and its sensor, both (n, 3), whether the arm may be in between.

        The sensor is taken to be overhead if it is NaN, or if the arm is not at work.
        """
        at_work = self.moving or self._stopped_short or bool(self.held and self._path)
        points = self._points(at_work)
        if not points.size:
            return np.zeros(len(places), dtype=bool)
        ends = places + _OVERHEAD
        if at_work:
            ends = np.where(np.isnan(sensors), ends, sensors)
        near = distances_from_segments(places, ends, points) < _THICKNESS
        return np.asarray(near.any(axis=1))

    def _hear_status(self, status: Status, now: float) -> None:
        if status is Status.ACCEPTED:
            return
        self._attempt = ""
        self._succeeded_at = now if status is Status.SUCCEEDED else math.inf
        self._stopped_short = status in (Status.CANCELED, Status.UNKNOWN)

    def _begin(self, start: Start, now: float) -> None:
        self._attempt = start.attempt if start.handled else ""
        self._stopped_short = False
        self.handled = start.handled
        self._target_height = math.inf
        self._succeeded_at = math.inf
        if not start.handled:  # It may be a drive, which takes the arm elsewhere.
            self._path = []
            return

        if self.held:  # The work goes on from where the last step left the hand.
            self.since = min(self.since, now)
            self._path = self._path[-1:]
        else:
            self.since = now
            self._path = []
        places = [_place_of(each) for each in start.objects if fold(each.name) not in self.held]
        if start.action == MOVE:
            target = tuple(value for value in start.arguments[1:4] if isinstance(value, float))
            if len(target) == 3:
                places.append(target)
                self._target_height = target[2]
        self._path += [place for place in places if place and is_usable(place)]

    def _points(self, at_work: bool) -> Matrix:
        """Points within the arm, no further apart than it is thick."""
        if not at_work:
            return np.array([self.hand] if self.hand else [])
        points: list[Triple] = []
        for hand in self._possible_hands():
            x, y, z = hand
            wrist = (x, y, z + _WRIST_HEIGHT)
            points += [hand, *_between(hand, wrist), wrist, *_between(wrist, _SHOULDER)]
        return np.array(points)

    def _possible_hands(self) -> list[Triple]:
        """The places where the hand may be."""
        under_way = self.moving or self._stopped_short
        if self.hand or not under_way:
            return [self.place] if self.place else []
        places = list(self._path)
        for start, end in pairwise(self._path):
            places += _between(start, end)
        return places


def _place_of(percept: Percept) -> Triple | None:
    """An object's position. With no z, it is on the floor."""
    position = numbers(percept, "xyz")
    if position:
        return position
    level = numbers(percept, "xy")
    return (*level, 0.0) if level else None


def _between(start: Triple, end: Triple) -> list[Triple]:
    """Points on the way, at most `_THICKNESS` apart. Empty if the ends are too far apart for one arm."""
    length = math.dist(start, end)
    parts = math.ceil(length / _THICKNESS) if length <= _REACH else 0
    points = []
    for part in range(1, parts):
        point = tuple(a + (b - a) * part / parts for a, b in zip(start, end, strict=True))
        points.append(point)
    return points


def is_for_arm(start: Start, cycle: Cycle) -> bool:
    """False for a step that handles nothing, and starts beside one that does."""
    in_flight = [each.step for each in cycle.activities if each.step and each.resources]
    return bool(start.handled) or not any(step.handled for step in in_flight)
