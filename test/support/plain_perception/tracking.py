"""Gives detections lasting names, however they are spread over messages."""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from icarus_ros.language.text import fold
from icarus_ros.perception.config import TrackingSettings
from icarus_ros.perception.feed import WARM_UP, Feed
from icarus_ros.perception.frames import Triple
from support.plain_perception.candidates import (
    CONFIRMATIONS,
    SWERVE,
    TentativeTrack,
    in_next_frame,
    stride,
)
from support.plain_perception.detections import Detection, Identity
from support.plain_perception.identity import Identifier
from support.plain_perception.track import Track

_GATE = 5.0
"""In standard deviations. A detection within the gate of a track is in the same place."""

_FAR = 1e6
"""The cost of a pair that is out of reach, in metres."""

_CANDIDATE_SECONDS = 2.5
"""The least time for which a candidate waits to be detected again."""

_CANDIDATE_PERIODS = 50
_OLD_CANDIDATES = 8
"""Of a group's candidates that have not been detected for so many periods, so many are kept."""

_REMEMBERED = 100
"""The most forgotten tracks that may yet be known by their names again."""


@dataclass
class _Course:
    """Where a track on the move is expected, and how far from there it may be."""

    track: Track
    position: Triple
    reach: float


T = TypeVar("T", Track, TentativeTrack, _Course)


@dataclass
class _Group:
    """The objects of one identity: a single one by its name, or the lookalikes of a class."""

    tracks: list[Track] = field(default_factory=list)
    candidates: list[TentativeTrack] = field(default_factory=list)


class Tracker:
    """Keeps a track for each object, and decides which track each detection belongs to.

    A detection within the gate of a track of its identity is averaged in. Any other is a candidate.
    Once that is confirmed, the `identifier` says which object has gone there, if it is no new one.
    No message is taken to say anything of objects that it leaves out.
    """

    def __init__(
        self, settings: TrackingSettings, reserved: Collection[str], identifier: Identifier
    ) -> None:
        self.tracks: dict[str, Track] = {}
        """By their folded names."""
        self._settings = settings
        self._gate = _GATE * settings.noise
        self._reserved = {fold(name) for name in reserved}
        self._identifier = identifier
        self._groups: dict[Identity, _Group] = defaultdict(_Group)
        self._counts: Counter[str] = Counter()
        self._forgotten: deque[Track] = deque(maxlen=_REMEMBERED)

    @property
    def candidates(self) -> list[TentativeTrack]:
        return [candidate for group in self._groups.values() for candidate in group.candidates]

    def update(self, feed: Feed, detections: Iterable[Detection], now: float) -> None:
        """Take in one message, which arrived at `now`."""
        arrivals: dict[Identity, list[Detection]] = defaultdict(list)
        for detection in detections:
            arrivals[detection.identity].append(detection)
        confirmed = []
        for identity, found in arrivals.items():
            group = self._groups[identity]
            if feed.source.state or found[0].position is None:
                self._take_as_read(group, found, feed, now)
            else:
                confirmed += self._observe(group, found, feed, now)
        if confirmed:
            tracks = list(self.tracks.values())
            rivals = self.candidates
            for candidate, track in self._identifier.identify(confirmed, tracks, rivals, feed):
                self._admit(candidate, track, feed)

    def distrust(self, implausible: Iterable[tuple[Detection, str]]) -> None:
        """Note, for the objects that have a name, what was wrong with their poses."""
        for detection, cause in implausible:
            group = self._groups.get(detection.identity)
            if detection.name and group:
                for track in group.tracks:
                    track.implausible = cause

    def undecided(self, feed: Feed) -> bool:
        """Whether something detected in a feed's first frames may yet turn out to be an object."""
        overdue = feed.timing.arrived - WARM_UP * feed.period
        return any(
            candidate.first_at < feed.whole_at
            and candidate.sightings < CONFIRMATIONS
            and (candidate.latest.name or feed.shared or candidate.seen_at >= overdue)
            for candidate in self.candidates
        )

    def hold(self, holders: Mapping[str, str], hand: Triple | None) -> None:
        """Say which hand holds what, by folded name. What is let go must be found anew."""
        for key, track in self.tracks.items():
            holder = holders.get(key, "")
            if holder and not track.holder:
                track.grasped = track.box
            elif track.holder and not holder and track.box and not track.feed.source.state:
                track.let_go(hand)
            track.holder = holder

    def forget(self, tracks: Sequence[Track]) -> None:
        """Drop tracks, but be ready to know some by their names should they turn up where they were.

        Only tracks that go before their time are remembered: they may have been taken for another class.
        """
        for track in tracks:
            del self.tracks[fold(track.name)]
            self._groups[track.latest.identity].tracks.remove(track)
            if track.absence and track.absence.looked <= self._settings.forget_after:
                self._forgotten.append(track)

    def expire(self, now: float, longest_gap: float) -> None:
        """Drop the candidates that have not been detected again."""
        oldest = now - max(_CANDIDATE_SECONDS, self._settings.unseen_after, 2.5 * longest_gap)
        for identity, group in list(self._groups.items()):
            if group.candidates:
                group.candidates = [
                    candidate for candidate in group.candidates if oldest < candidate.seen_at <= now
                ]
            elif not group.tracks:
                del self._groups[identity]

    def _take_as_read(self, group: _Group, found: list[Detection], feed: Feed, now: float) -> None:
        """Believe detections at once, as is right for a state or for objects with no pose."""
        for track, detection in _assign(group.tracks, found, lambda _: math.inf):
            if feed.holds_state:
                track.change_state(detection, feed, now)
            else:
                track.follow(detection, feed, now)
        for detection in found:
            if not (detection.name and group.tracks):
                self._add(Track(self._new_name(detection), detection, feed, now, 0.0))

    def _observe(
        self, group: _Group, found: list[Detection], feed: Feed, now: float
    ) -> list[TentativeTrack]:
        """Take in the detections of one group, and return the candidates that they confirm.

        Each detection goes to the first of these that it fits, and then leaves `found`: a track in its
        place, a candidate in its place, a track on the move, a new candidate.
        """
        named = bool(found[0].name)  # A name stands for one object, so one detection is enough.
        located = [track for track in group.tracks if track.located]
        in_place = _assign(located, found, lambda _: self._gate)
        news = []
        for track, detection in in_place:
            if detection.repeats(track.latest):
                continue
            if track.moving and math.dist(track.position, detection.position) > self._gate / 2:
                track.follow(detection, feed, now)
            else:
                track.average(detection, feed, now)
            feed.period = track.rhythm.period
            news.append(detection.position)
        if named and in_place:
            group.candidates = []
            return []
        confirmed = self._take_strays(group, located, found, feed, now) if found else []
        self._drop_explained(group, news, now)
        return confirmed

    def _drop_explained(self, group: _Group, places: list[Triple], now: float) -> None:
        """Objects have just been detected at some places. Drop the older candidates that were those."""
        group.candidates = [
            each
            for each in group.candidates
            if each.seen_at >= now
            or all(math.dist(each.position, at) > self._gate for at in places)
        ]

    def _take_strays(
        self, group: _Group, located: list[Track], found: list[Detection], feed: Feed, now: float
    ) -> list[TentativeTrack]:
        named = bool(found[0].name)
        if named:
            for track in located:
                track.strayed_at = now
        repeated = self._repeat_candidates(group, found, feed, now)
        self._follow_on_course(located, found, feed, now)
        _follow_moving(located, found, feed, now, self._gate)
        if named:
            found = [] if repeated else found[:1]
        proposed = self._propose(group, found, feed, now)
        return [candidate for candidate in repeated + proposed if candidate.confirmed(feed.period)]

    def _follow_on_course(
        self, tracks: list[Track], found: list[Detection], feed: Feed, now: float
    ) -> None:
        """Give each track that is on the move a detection where it was heading."""
        courses = []
        for track in tracks:
            seconds = now - track.seen_at
            if track.moving and 0 < seconds <= track.rhythm.lately(self._settings.unseen_after):
                pairs = zip(track.position, track.velocity, strict=True)
                expected = tuple(here + speed * seconds for here, speed in pairs)
                slack = self._gate + SWERVE * math.dist(expected, track.position)
                courses.append(_Course(track, expected, min(slack, stride(seconds))))
        for course, detection in _assign(courses, found, lambda each: each.reach):
            course.track.follow(detection, feed, now)
            feed.period = course.track.rhythm.period

    def _repeat_candidates(
        self, group: _Group, found: list[Detection], feed: Feed, now: float
    ) -> list[TentativeTrack]:
        """The candidates that are detected again in their places."""
        repeated = []
        for candidate, detection in _assign(group.candidates, found, lambda _: self._gate):
            if detection.repeats(candidate.latest):
                continue
            if not feed.period:
                feed.period = now - candidate.seen_at
            candidate.repeat(detection, now, self._gate)
            repeated.append(candidate)
        return repeated

    def _propose(
        self, group: _Group, found: list[Detection], feed: Feed, now: float
    ) -> list[TentativeTrack]:
        """Add new candidates and return them. Each continues from an earlier one if it can."""
        timely = [
            candidate
            for candidate in group.candidates
            if candidate.latest.name or in_next_frame(now - candidate.seen_at, feed.period)
        ]
        new = []
        for earlier, detection in _assign(timely, found, lambda each: stride(now - each.seen_at)):
            if detection.repeats(earlier.latest):
                new.append(TentativeTrack.first(detection, now))
            else:
                new.append(earlier.lead_to(detection, now, self._gate))
        new += [TentativeTrack.first(detection, now) for detection in found]
        if new and new[0].latest.name:
            group.candidates = []
        group.candidates = _without_oldest(group.candidates, feed.period, now) + new
        return new

    def _admit(self, candidate: TentativeTrack, track: Track | None, feed: Feed) -> None:
        """Make a confirmed candidate the new place of a known track, or else a new track."""
        detection = candidate.latest
        now = candidate.seen_at
        group = self._groups[detection.identity]
        trail = set(candidate.trail())
        group.candidates = [other for other in group.candidates if other not in trail]
        self._drop_explained(group, [candidate.position], now)
        if track:
            self._groups[track.latest.identity].tracks.remove(track)
            track.restart(detection, feed, now)
        else:
            name = self._recall(candidate) or self._new_name(detection)
            track = Track(name, detection, feed, now, self._settings.noise)
            track.rhythm.add((now - candidate.first_at) / (candidate.sightings - 1))
        track.moving = candidate.moves(self._gate)
        track.velocity = candidate.velocity
        self._add(track)

    def _recall(self, candidate: TentativeTrack) -> str:
        """The name of a forgotten object that is back in its place."""
        box = candidate.latest.box
        for track in reversed(self._forgotten):
            same = track.latest.identity == candidate.latest.identity and self._free(track)
            if same and track.box and box.coincides(track.box):
                self._forgotten.remove(track)
                return track.name
        return ""

    def _free(self, track: Track) -> bool:
        """Whether nothing has taken a forgotten track's name or identity."""
        if track.latest.name and self._groups[track.latest.identity].tracks:
            return False
        return fold(track.name) not in self.tracks

    def _add(self, track: Track) -> None:
        self.tracks[fold(track.name)] = track
        self._groups[track.latest.identity].tracks.append(track)

    def _new_name(self, detection: Detection) -> str:
        """A name that no object has: the detection's own, or else its name or class with a number."""
        name = detection.name
        stem = detection.name or detection.label
        other = self.tracks.get(fold(name))
        if other and other.latest.name not in ("", name):
            # The other was taken for this object under a new id, which was a mistake.
            del self.tracks[fold(name)]
            other.name = self._new_name(other.latest)
            self.tracks[fold(other.name)] = other
        while not name or fold(name) in self.tracks or fold(name) in self._reserved:
            self._counts[stem] += 1
            name = f"{stem}-{self._counts[stem]}"
        return name


def _follow_moving(
    tracks: list[Track], found: list[Detection], feed: Feed, now: float, gate: float
) -> None:
    """Give each track that is on the move its next detection, if one is within its stride."""
    moving = [
        track
        for track in tracks
        if track.moving
        and in_next_frame(now - track.seen_at, track.rhythm.period)
        and not 0 < _step(track) <= gate
    ]
    for track, detection in _assign(moving, found, lambda each: stride(now - each.seen_at)):
        had_course = _step(track) > 0
        track.follow(detection, feed, now)
        if had_course:
            track.velocity = (0.0, 0.0, 0.0)
        feed.period = track.rhythm.period


def _step(track: Track) -> float:
    return math.hypot(*track.velocity) * track.rhythm.period


def _without_oldest(
    candidates: list[TentativeTrack], period: float, now: float
) -> list[TentativeTrack]:
    """Thin out old candidates. At a high rate, some of so many outliers would agree by chance."""
    if not period:
        return candidates
    since = now - _CANDIDATE_PERIODS * period
    old = [candidate for candidate in candidates if candidate.seen_at < since]
    dropped = set(old[:-_OLD_CANDIDATES])
    return [candidate for candidate in candidates if candidate not in dropped]


def _assign(
    known: Sequence[T], detections: list[Detection], reach: Callable[[T], float]
) -> list[tuple[T, Detection]]:
    """Pair by least total distance, each pair within reach. What is paired leaves `detections`."""
    if not known or not detections:
        return []
    places = [detection.position or (0.0, 0.0, 0.0) for detection in detections]
    if len(known) == len(places) == 1:
        near = math.dist(known[0].position, places[0]) <= reach(known[0])
        return [(known[0], detections.pop())] if near else []
    distances = cdist([each.position for each in known], places)
    reaches = np.array([reach(each) for each in known])
    costs = np.where(distances <= reaches[:, None], distances, _FAR)
    rows, columns = linear_sum_assignment(costs)
    paired = costs[rows, columns] < _FAR
    chosen = dict(zip(columns[paired].tolist(), rows[paired].tolist(), strict=True))
    pairs = [(known[row], detections[column]) for column, row in chosen.items()]
    detections[:] = [found for column, found in enumerate(detections) if column not in chosen]
    return pairs
