"""Gives detections lasting names, however they are spread over messages."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np

from icarus_ros.perception.as_read import AsRead
from icarus_ros.perception.brief_states import BriefStates
from icarus_ros.perception.candidates import (
    CONFIRMATIONS,
    SWERVE,
    Sighted,
    TentativeTrack,
    in_next_frame,
    strides,
)
from icarus_ros.perception.config import TrackingSettings
from icarus_ros.perception.detected_tracks import DetectedTracks
from icarus_ros.perception.detection_columns import Indices, Numbers, Objects
from icarus_ros.perception.detection_rows import Detections
from icarus_ros.perception.feed import WARM_UP, Feed
from icarus_ros.perception.frames import TF_TYPE, Triple
from icarus_ros.perception.identity import Identifier
from icarus_ros.perception.naming import Namer
from icarus_ros.perception.near_pairs import distances, near_pairs
from icarus_ros.perception.pairing import pair, solver
from icarus_ros.perception.profiles import Profile
from icarus_ros.perception.sources import Source

_GATE = 5.0
"""In standard deviations. A detection within the gate of a track is in the same place."""

_LEAST_STEP = 0.5
"""In gates. An object that is on the move has stopped once it goes no further between two detections."""

_NO_REACH = -1.0

_CANDIDATE_SECONDS = 2.5
"""The least time for which a candidate waits to be detected again."""

_CANDIDATE_PERIODS = 50
_OLD_CANDIDATES = 8
"""Of an identity's candidates that have not been detected for so many periods, so many are kept."""


class Tracker:
    """Decides which track each detection belongs to.

    A detection within the gate of a track of its identity is averaged in, and a track on the move is
    followed. Any other detection is a candidate. Once that is confirmed, the `identifier` says which
    object has gone there, if it is no new one.
    No message is taken to say anything of objects that it leaves out.
    """

    def __init__(
        self,
        tracks: DetectedTracks,
        feeds: Sequence[Feed],
        settings: TrackingSettings,
        reserved: Collection[str],
        identifier: Identifier,
    ) -> None:
        self.candidates: list[TentativeTrack] = []
        self.brief = BriefStates(tracks)
        self._tracks = tracks
        self._feeds = feeds
        self._settings = settings
        self._gate = _GATE * settings.noise
        self._identifier = identifier
        self._namer = Namer(tracks, reserved)
        self._as_read = AsRead(tracks, self._namer, self.brief)
        if any(_may_list_lookalikes(feed.source) for feed in feeds):
            solver()  # Its import would hold up a later cycle.

    def update(self, feed: Feed, found: Detections, now: float) -> None:
        """Take in one message, which arrived at `now`."""
        if not len(found):
            return
        if feed.source.state or not found.posed:
            self._as_read.take(found, feed, now)
            return
        confirmed = self._observe(found, feed, now)
        if not confirmed:
            return
        # One identity after another, as the message has them.
        ranks = {each: rank for rank, each in enumerate(dict.fromkeys(found.identities.tolist()))}
        confirmed.sort(key=lambda candidate: ranks[candidate.latest.profile.identity])
        admitted: set[TentativeTrack] = set()
        for candidate, row in self._identifier.identify(confirmed, self.candidates, feed):
            self._admit(candidate, row, feed)
            admitted.update(candidate.trail())
        self.candidates = [each for each in self.candidates if each not in admitted]
        latest = [each for each in confirmed if each in admitted]
        self._drop_explained_candidates(*_places_and_identities(latest), now)

    def distrust(self, implausible: Iterable[tuple[Profile, str]]) -> None:
        """Note, for the objects that have a name, what was wrong with their poses."""
        tracks = self._tracks
        for profile, cause in implausible:
            row = tracks.named.get(profile.identity)
            if row is not None:
                tracks.faults[row] = cause
                tracks.faulty[row] = True

    def undecided(self, feed: Feed) -> bool:
        """Whether something detected in a feed's first frames may yet turn out to be an object."""
        overdue = feed.timing.arrived - WARM_UP * feed.period
        return any(
            candidate.first_at < feed.whole_at
            and candidate.sightings < CONFIRMATIONS
            and (candidate.latest.name or feed.shared or candidate.seen_at >= overdue)
            for candidate in self.candidates
        )

    def hold(self, claims: Mapping[str, str], hand: Triple | None) -> bool:
        """Say which hand holds what, by folded name. Returns whether that is news.

        What is let go must be found anew.
        """
        tracks = self._tracks
        changed = tracks.hold(claims)
        for row, last_holder in changed.items():
            placed = tracks.placed[row]
            if not last_holder:
                tracks.grasped[row] = tracks.boxes(np.array([row])) if placed else None
            elif (
                placed and not tracks.held[row] and not self._feeds[tracks.feeds[row]].source.state
            ):
                tracks.let_go(row, hand)
        return bool(changed)

    def forget(self, rows: Indices) -> None:
        """Drop tracks. Those that go before their time may have been taken for another class."""
        if len(rows):
            self._namer.remember(rows[self._tracks.looked[rows] <= self._settings.forget_after])
            self._tracks.remove(rows)

    def expire(self, now: float, longest_gap: float) -> None:
        """Drop the candidates that have not been detected again, and the names that are no longer shared."""
        for feed in self._feeds:
            feed.shared_names.expire(now, feed.period)
        oldest = now - max(_CANDIDATE_SECONDS, self._settings.unseen_after, 2.5 * longest_gap)
        self.candidates = [each for each in self.candidates if oldest < each.seen_at <= now]

    def _observe(self, found: Detections, feed: Feed, now: float) -> list[TentativeTrack]:
        """Take in a detector's detections, and return the candidates that they confirm.

        Each detection goes to the first of these that it fits: a track in its place, a candidate in its
        place, a track that was heading there, a track on the move, a new candidate. A name stands for one
        object, so once a detection with a name has fitted, any others with that name are ignored.
        """
        in_place, strays = self._take_in_place(found, feed, now)
        confirmed = []
        if strays is not None:
            feed.shared_names.note(found, now, feed.period)
            confirmed = self._take_strays(strays, feed, now)
        self._drop_explained_candidates(in_place.centres, in_place.identities, now)
        return confirmed

    def _take_strays(self, strays: Detections, feed: Feed, now: float) -> list[TentativeTrack]:
        """Take in the detections that lie where no track is, and return the candidates that they confirm."""
        tracks = self._tracks
        stray_identities = set(strays.identities.tolist())
        named = tracks.mask(
            [tracks.named[each] for each in stray_identities if each in tracks.named]
        )
        tracks.strayed_at[named & tracks.located] = now

        repeated, strays = self._repeat_candidates(strays, feed, now)
        strays = self._follow_on_course(strays, feed, now)
        strays = self._follow_moving(strays, feed, now)
        strays = _one_for_each_name(strays, {each.latest.profile.identity for each in repeated})
        self._drop_oldest_candidates(stray_identities, feed.period, now)
        proposed = self._propose(strays, feed, now)
        return [candidate for candidate in repeated + proposed if candidate.confirmed(feed.period)]

    def _take_in_place(
        self, found: Detections, feed: Feed, now: float
    ) -> tuple[Detections, Detections | None]:
        """Take in the detections that lie where a track is. Returns those that are news, and any strays."""
        tracks = self._tracks
        gates = np.where(tracks.located, self._gate, _NO_REACH)
        rows, items = pair(tracks.centres, tracks.identities, gates, found)
        in_place = found.take(items)
        repeats = in_place.repeat(tracks.stamps[rows], tracks.sensors.take(rows, axis=0))
        news = rows
        if np.count_nonzero(repeats):
            news = rows[~repeats]
            in_place = found.take(items[~repeats])
        if len(news):
            self._average_or_follow(news, in_place, feed, now)
            feed.period = tracks.period(news[-1])

        all_in_place = len(items) == len(found)
        if all_in_place and not self.candidates:
            return in_place, None
        names_in_place = set(tracks.identities[rows[tracks.has_name[rows]]].tolist())
        self._drop_candidates(names_in_place)
        if all_in_place:
            return in_place, None
        strays = found.without(items)
        in_vain = [identity in names_in_place for identity in strays.identities.tolist()]
        return in_place, strays.without(np.flatnonzero(in_vain))

    def _average_or_follow(self, rows: Indices, found: Detections, feed: Feed, now: float) -> None:
        """Take a detection within the gate of each of some tracks. Only those at rest are averaged."""
        tracks = self._tracks
        goes_on = tracks.moving[rows]
        if np.count_nonzero(goes_on):
            goes_on &= distances(tracks.centres[rows], found.centres) > _LEAST_STEP * self._gate
            (items,) = goes_on.nonzero()
            tracks.follow(rows[items], found.take(items), feed.index, now)
            rows = rows[~goes_on]
            found = found.without(items)
        if len(rows):
            tracks.average(rows, found, feed.index, now, self._settings.noise)

    def _repeat_candidates(
        self, found: Detections, feed: Feed, now: float
    ) -> tuple[list[TentativeTrack], Detections]:
        """The candidates that are detected again in their places, and the detections that are left."""
        gates = np.full(len(self.candidates), self._gate)
        pairs, rest = _pair_candidates(self.candidates, gates, found)
        repeated = []
        for candidate, detection in pairs:
            if detection.repeats(candidate.latest):
                continue
            if not feed.period:
                feed.period = now - candidate.seen_at
            candidate.repeat(detection, now, self._gate)
            repeated.append(candidate)
        return repeated, rest

    def _follow_on_course(self, found: Detections, feed: Feed, now: float) -> Detections:
        """Give each track on the move a detection where it was heading. Returns those that are left."""
        tracks = self._tracks
        (rows,) = (tracks.moving & tracks.located).nonzero()
        if not (len(rows) and len(found)):
            return found
        seconds = now - tracks.seen_at[rows]
        centres = tracks.centres[rows]
        expected = centres + tracks.velocities[rows] * seconds[:, None]
        slack = np.minimum(self._gate + SWERVE * distances(expected, centres), strides(seconds))
        timely = (seconds > 0) & (seconds <= tracks.lately(rows, self._settings.unseen_after))
        return self._follow(rows, expected, np.where(timely, slack, _NO_REACH), found, feed, now)

    def _follow_moving(self, found: Detections, feed: Feed, now: float) -> Detections:
        """Give each track on the move a detection within its stride. Returns those that are left.

        One whose steps are within the gate is too slow to leap off its course.
        """
        tracks = self._tracks
        (rows,) = (tracks.moving & tracks.located).nonzero()
        if not (len(rows) and len(found)):
            return found
        seconds = now - tracks.seen_at[rows]
        periods = tracks.periods(rows)
        steps = np.linalg.norm(tracks.velocities[rows], axis=1) * periods
        had_course = steps > 0
        may_leap = in_next_frame(seconds, periods) & (~had_course | (steps > self._gate))
        reaches = np.where(may_leap, strides(seconds), _NO_REACH)
        rest = self._follow(rows, tracks.centres[rows], reaches, found, feed, now)
        # A step off its course may have been to a lookalike, so it sets no new course.
        tracks.velocities[rows[may_leap & had_course & (tracks.seen_at[rows] == now)]] = 0.0
        return rest

    def _follow(
        self,
        rows: Indices,
        places: Numbers,
        reaches: Numbers,
        found: Detections,
        feed: Feed,
        now: float,
    ) -> Detections:
        """Move some tracks to the detections within reach of their `places`. Returns those that are left."""
        tracks = self._tracks
        known, items = pair(places, tracks.identities[rows], reaches, found)
        if len(known):
            tracks.follow(rows[known], found.take(items), feed.index, now)
            feed.period = tracks.period(rows[known[-1]])
        return found.without(items)

    def _propose(self, found: Detections, feed: Feed, now: float) -> list[TentativeTrack]:
        """Add new candidates and return them. Each continues from an earlier one if it can."""
        if not len(found):
            return []
        seconds = now - np.array([candidate.seen_at for candidate in self.candidates])
        named = np.array([bool(candidate.latest.name) for candidate in self.candidates], dtype=bool)
        reaches = np.where(named | in_next_frame(seconds, feed.period), strides(seconds), _NO_REACH)
        pairs, rest = _pair_candidates(self.candidates, reaches, found)
        new = []
        for earlier, detection in pairs:
            if detection.repeats(earlier.latest):
                new.append(TentativeTrack.first(detection, now))
            else:
                new.append(earlier.lead_to(detection, now, self._gate))
        new += [TentativeTrack.first(Sighted(rest, item), now) for item in range(len(rest))]
        self._drop_candidates({each.latest.profile.identity for each in new if each.latest.name})
        self.candidates = self.candidates + new
        return new

    def _drop_candidates(self, identities: Collection[str]) -> None:
        self.candidates = [
            each for each in self.candidates if each.latest.profile.identity not in identities
        ]

    def _drop_explained_candidates(self, places: Numbers, identities: Objects, now: float) -> None:
        """Objects have just been detected at some places. Drop the older candidates that were those."""
        waiting = [each for each in self.candidates if each.seen_at < now]
        if not (waiting and len(places)):
            return
        their_places, their_identities = _places_and_identities(waiting)
        near = near_pairs(their_places, np.full(len(waiting), self._gate), places)
        alike = their_identities[near.firsts] == identities[near.seconds]
        explained = {waiting[index] for index in near.firsts[alike].tolist()}
        self.candidates = [each for each in self.candidates if each not in explained]

    def _drop_oldest_candidates(
        self, identities: Collection[str], period: float, now: float
    ) -> None:
        """Thin out old candidates. At a high rate, some of so many outliers would agree by chance."""
        if not period:
            return
        since = now - _CANDIDATE_PERIODS * period
        old = defaultdict(list)
        for candidate in self.candidates:
            identity = candidate.latest.profile.identity
            if candidate.seen_at < since and identity in identities:
                old[identity].append(candidate)
        dropped = {candidate for alike in old.values() for candidate in alike[:-_OLD_CANDIDATES]}
        self.candidates = [each for each in self.candidates if each not in dropped]

    def _admit(self, candidate: TentativeTrack, row: int | None, feed: Feed) -> None:
        """Make a confirmed candidate the new place of a known track, or else a new track."""
        tracks = self._tracks
        detection = candidate.latest
        now = candidate.seen_at
        if row is None:
            name = self._namer.recall(detection) or self._namer.new_name(detection.profile)
            row = tracks.add(name, detection.profile)
            tracks.born_at[row] = now
            period = (now - candidate.first_at) / (candidate.sightings - 1)
            tracks.add_gaps(np.array([row]), np.array([period]))
        tracks.restart(np.array([row]), detection.alone, feed.index, now)
        tracks.moving[row] = candidate.moves(self._gate)
        tracks.velocities[row] = candidate.velocity


def _may_list_lookalikes(source: Source) -> bool:
    """Whether one message of a source may have several objects with a pose and no name."""
    are_frames = source.type == TF_TYPE and "id" in source.paths
    all_named = are_frames or all(traits.name for traits in source.all_traits)
    return source.locates and "each" in source.paths and not all_named


def _places_and_identities(candidates: Sequence[TentativeTrack]) -> tuple[Numbers, Objects]:
    places = np.array([each.position for each in candidates])
    identities = np.array([each.latest.profile.identity for each in candidates], dtype=object)
    return places, identities


def _pair_candidates(
    candidates: Sequence[TentativeTrack], reaches: Numbers, found: Detections
) -> tuple[list[tuple[TentativeTrack, Sighted]], Detections]:
    """Each candidate that gets a detection with that detection, and the detections that are left."""
    if not candidates:
        return [], found
    places, identities = _places_and_identities(candidates)
    known, items = pair(places, identities, reaches, found)
    indices = zip(known.tolist(), items.tolist(), strict=True)
    pairs = [(candidates[index], Sighted(found, item)) for index, item in indices]
    return pairs, found.without(items)


def _one_for_each_name(found: Detections, taken: set[str]) -> Detections:
    """All detections with no name, and the first with each name whose identity is not `taken`."""
    surplus = []
    for item, profile in enumerate(found.profiles.tolist()):
        if profile.name and profile.identity in taken:
            surplus.append(item)
        taken.add(profile.identity)
    return found.without(np.array(surplus, dtype=np.intp))
