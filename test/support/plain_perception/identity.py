"""Which known object, if any, a newly confirmed candidate is."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

from icarus_ros.language.text import fold
from icarus_ros.perception.feed import Feed
from support.plain_perception.arm import WorkingArm
from support.plain_perception.candidates import TentativeTrack
from support.plain_perception.detections import Detection
from support.plain_perception.occlusion import lies_beneath, neighbours
from support.plain_perception.track import Track

_IN_HAND = 0.08
"""Metres within which an object that has just been let go is expected. A held one has twice that."""


@dataclass(frozen=True)
class Identifier:
    """Matches confirmed candidates with known objects.

    `hidden` is given some undetected tracks and all tracks, and picks those whose absence is explained.
    """

    arm: WorkingArm
    unseen_after: float
    hidden: Callable[[Sequence[Track], Sequence[Track]], set[Track]]

    def identify(
        self,
        confirmed: Sequence[TentativeTrack],
        tracks: Sequence[Track],
        rivals: Sequence[TentativeTrack],
        feed: Feed,
    ) -> Iterator[tuple[TentativeTrack, Track | None]]:
        """Each candidate of one message with its track, or None if it is new.

        A candidate is left out while an object is still detected in its very place, in other messages:
        the detector is then in two minds about what that is.
        """
        now = confirmed[0].seen_at
        moved_on = {each for last in confirmed if last.earlier for each in last.trail()}
        rivals = [each for each in rivals if each not in moved_on]
        overdue = [track for track in tracks if _is_overdue(track, now)]
        hidden: set[Track] = set()
        if overdue and any(not candidate.latest.name for candidate in confirmed):
            hidden = self.hidden(overdue, tracks)
        named = {track.latest.identity: track for track in tracks if track.latest.name}
        for candidate, occupants in zip(confirmed, _occupants(confirmed, tracks), strict=True):
            track = named.get(candidate.latest.identity)
            if track is None:
                track = self._likeliest(candidate, overdue, hidden, rivals)
            if track is None and any(_is_too_soon(candidate, each) for each in tracks):
                continue
            others = [other for other in occupants if other is not track]
            if any(self._contests(other, candidate, feed) for other in others):
                continue
            overdue = [other for other in overdue if other is not track]
            yield candidate, track

    def _likeliest(
        self,
        candidate: TentativeTrack,
        overdue: Sequence[Track],
        hidden: Collection[Track],
        rivals: Sequence[TentativeTrack],
    ) -> Track | None:
        """The nearest track that a candidate may be. One that is held or was let go comes first."""

        def rank(track: Track) -> tuple[bool, float]:
            at_rest = track.located and not track.holder
            return at_rest, _distance(candidate, track)

        possible = [
            track for track in overdue if self._may_be(candidate, track, track in hidden, rivals)
        ]
        return min(possible, key=rank, default=None)

    def _contests(self, track: Track, candidate: TentativeTrack, feed: Feed) -> bool:
        """Whether the same source has lately detected a track, in another message than the candidate."""
        recent = candidate.seen_at - track.seen_at <= track.rhythm.lately(self.unseen_after)
        return recent and track.feed is feed and track.latest.stamp != candidate.latest.stamp

    def _may_be(
        self,
        candidate: TentativeTrack,
        track: Track,
        hidden: bool,
        rivals: Sequence[TentativeTrack],
    ) -> bool:
        if not _looks_alike(candidate.latest, track.latest):
            return False
        if track.located and track.seen_at >= candidate.first_at:  # Both were seen at once.
            return False
        if track.holder:
            return self._in_hand(candidate, track)
        if candidate.latest.name:
            return self._has_new_id(candidate, track)
        if _has_nearer_rival(candidate, track, rivals):
            return False
        return self._may_have_moved(candidate, track, hidden)

    def _has_new_id(self, candidate: TentativeTrack, track: Track) -> bool:
        """Whether a tracker has lost an object, and found it again in its place under a new id."""
        box = track.box
        if box is None:
            return math.dist(track.position, candidate.position) < _IN_HAND
        if track.absence and track.absence.looked > 2 * track.rhythm.lately(self.unseen_after):
            return False
        return candidate.latest.box.coincides(box)

    def _may_have_moved(self, candidate: TentativeTrack, track: Track, hidden: bool) -> bool:
        """Whether a lookalike may have gone from its track's place to the candidate's."""
        box = track.box
        if box is None:
            return True
        side = min(box.sides)
        stands_still = math.dist(candidate.start, candidate.position) < side / 2
        if stands_still and candidate.latest.box.rests_on(box):  # It is what covers the track.
            return False
        if not hidden:
            return True
        came_from_there = math.dist(candidate.start, box.centre) < side
        return came_from_there or self._handled(track)

    def _handled(self, track: Track) -> bool:
        """Whether the step in flight carries an object, where no hand says what it holds."""
        return self.arm.moving and not self.arm.held and track.name in self.arm.handled

    def _in_hand(self, candidate: TentativeTrack, track: Track) -> bool:
        """Whether a candidate is the held object, and not one that lifting has brought into view."""
        box = candidate.latest.box
        grasped = track.grasped
        if lies_beneath(box, grasped):
            return False
        if self.arm.hand:
            return math.dist(box.centre, self.arm.hand) < 2 * _IN_HAND
        if grasped is None:
            return True
        side = min(box.sides)
        place = self.arm.place
        lifted = box.centre[2] > grasped.centre[2] + box.sides[2] / 2
        came_from_there = math.dist(candidate.start, track.position) < 1.5 * side
        under_the_hand = place is not None and math.dist(box.centre[:2], place[:2]) < side
        return lifted or came_from_there or under_the_hand


def _is_overdue(track: Track, now: float) -> bool:
    return not track.located or now - track.seen_at > track.rhythm.lately(0)


def _is_too_soon(candidate: TentativeTrack, track: Track) -> bool:
    """Whether it set out from a lookalike that has not been detected since, but is not yet overdue."""
    box = track.box
    if candidate.latest.name or track.latest.identity != candidate.latest.identity or box is None:
        return False
    unseen = track.seen_at < candidate.first_at and not _is_overdue(track, candidate.seen_at)
    return unseen and math.dist(candidate.start, box.centre) < min(box.sides)


def _occupants(candidates: Sequence[TentativeTrack], tracks: Sequence[Track]) -> list[list[Track]]:
    """For each candidate, the tracks in its very place that no hand holds."""
    placed = []
    track_boxes = []
    for track in tracks:
        box = track.box
        if box and not track.holder:
            placed.append(track)
            track_boxes.append(box)
    boxes = [candidate.latest.box for candidate in candidates]
    occupants = []
    for box, indices in zip(boxes, neighbours(boxes, track_boxes), strict=True):
        occupants.append([placed[index] for index in indices if box.coincides(track_boxes[index])])
    return occupants


def _looks_alike(new: Detection, old: Detection) -> bool:
    """Whether two detections of one class are both nameless, or both named by a tracker's id."""
    if fold(old.label) != fold(new.label) or old.position is None:
        return False
    if new.name:
        return new.numbered and old.numbered
    return not old.name


def _distance(candidate: TentativeTrack, track: Track) -> float:
    """A lookalike on the move is as near to a track as it was when it was first sighted."""
    places = (
        [candidate.position] if candidate.latest.name else [candidate.position, candidate.start]
    )
    return min(math.dist(track.position, place) for place in places)


def _has_nearer_rival(
    candidate: TentativeTrack, track: Track, rivals: Sequence[TentativeTrack]
) -> bool:
    """Whether a lookalike that has been seen to stand still is nearer to a track than the candidate."""
    distance = _distance(candidate, track)
    identity = candidate.latest.identity
    return any(
        rival.latest.identity == identity
        and rival.sightings > 1
        and rival.earlier is None
        and rival.seen_at > candidate.first_at
        and math.dist(track.position, rival.position) < distance
        for rival in rivals
    )
