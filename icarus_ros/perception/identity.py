"""Which known object, if any, a newly confirmed candidate is."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from icarus_ros.perception.arm import WorkingArm
from icarus_ros.perception.boxes import Boxes, neighbours
from icarus_ros.perception.candidates import TentativeTrack, boxes_of
from icarus_ros.perception.detected_tracks import DetectedTracks
from icarus_ros.perception.detection_columns import Flags, Indices, Numbers
from icarus_ros.perception.feed import Feed
from icarus_ros.perception.near_pairs import distances

_IN_HAND = 0.08
"""Metres within which an object that has just been let go is expected. A held one has twice that."""


@dataclass
class _Overdue:
    """The tracks that were not detected when they should have been. Each array has an entry for each.

    A track is `free` until a candidate has taken it.
    """

    rows: Indices
    free: Flags
    hidden: Flags


@dataclass
class _Rivals:
    """The candidates that have been seen to stand still, and the centres of the overdue tracks."""

    standing: Sequence[TentativeTrack]
    centres: Numbers
    _known: dict[tuple[str, float], Numbers] = field(default_factory=dict)

    def nearest(self, identity: str, since: float) -> Numbers:
        """The distance from each centre to the nearest rival of an identity that was sighted after a time."""
        if (identity, since) not in self._known:
            nearest = np.full(len(self.centres), math.inf)
            for rival in self.standing:
                if rival.seen_at > since and rival.latest.profile.identity == identity:
                    nearest = np.minimum(nearest, distances(self.centres, np.array(rival.position)))
            self._known[identity, since] = nearest
        return self._known[identity, since]


@dataclass(frozen=True)
class Identifier:
    """Matches confirmed candidates with known objects.

    `hidden` is given the rows of some undetected tracks, and says whose absence is explained.
    """

    tracks: DetectedTracks
    arm: WorkingArm
    unseen_after: float
    hidden: Callable[[Indices], Flags]

    def identify(
        self, confirmed: Sequence[TentativeTrack], candidates: Sequence[TentativeTrack], feed: Feed
    ) -> Iterator[tuple[TentativeTrack, int | None]]:
        """Each candidate of one message with the row of its track, or None if it is new.

        A candidate is left out while an object is still detected in its very place, in other messages:
        the detector is then in two minds about what that is. It is also left out while it may be a
        lookalike that is not yet overdue.
        """
        overdue = self._find_overdue(confirmed)
        moved_on = {each for last in confirmed if last.earlier for each in last.trail()}
        standing = [
            each
            for each in candidates
            if each.sightings > 1 and each.earlier is None and each not in moved_on
        ]
        rivals = _Rivals(standing, self.tracks.centres[overdue.rows])
        named = dict(self.tracks.named)
        occupants = self._find_occupants(confirmed)
        for index, candidate in enumerate(confirmed):
            row = named.get(candidate.latest.profile.identity)
            if row is None:
                row = self._likeliest(candidate, overdue, rivals)
            if row is None and self._is_too_soon(candidate, overdue):
                continue
            others = [other for other in occupants.get(index, ()) if other != row]
            if others and self._is_contested(candidate, np.array(others), feed):
                continue
            if row is not None:
                overdue.free &= overdue.rows != row
            yield candidate, row

    def _find_overdue(self, confirmed: Sequence[TentativeTrack]) -> _Overdue:
        tracks = self.tracks
        (rows,) = (~tracks.is_fixed).nonzero()
        late = confirmed[0].seen_at - tracks.seen_at[rows] > tracks.lately(rows, 0.0)
        rows = rows[late | ~tracks.located[rows]]
        hidden = np.zeros(len(rows), dtype=bool)
        if len(rows) and not all(each.latest.name for each in confirmed):
            hidden = self.hidden(rows)
        return _Overdue(rows, free=tracks.estimated[rows], hidden=hidden)

    def _find_occupants(self, candidates: Sequence[TentativeTrack]) -> dict[int, list[int]]:
        """By a candidate's index, the rows of the tracks in its very place that no hand holds."""
        tracks = self.tracks
        (rows,) = (tracks.placed & ~tracks.held & ~tracks.is_fixed).nonzero()
        boxes = boxes_of([candidate.latest for candidate in candidates])
        track_boxes = tracks.boxes(rows)
        indices, near = neighbours(boxes, track_boxes)
        same = boxes.take(indices).coincides(track_boxes.take(near))
        occupants = defaultdict(list)
        for index, row in zip(indices[same].tolist(), rows[near[same]].tolist(), strict=True):
            occupants[index].append(row)
        return occupants

    def _is_contested(self, candidate: TentativeTrack, rows: Indices, feed: Feed) -> bool:
        """Whether the same source has lately detected some track, in another message than the candidate."""
        tracks = self.tracks
        recent = candidate.seen_at - tracks.seen_at[rows] <= tracks.lately(rows, self.unseen_after)
        same_feed = tracks.feeds[rows] == feed.index
        return bool((recent & same_feed & (tracks.stamps[rows] != candidate.latest.stamp)).any())

    def _is_too_soon(self, candidate: TentativeTrack, overdue: _Overdue) -> bool:
        """Whether it set out from a lookalike that has not been detected since, but is not yet overdue."""
        tracks = self.tracks
        if candidate.latest.name:
            return False
        unseen = tracks.placed & (tracks.seen_at < candidate.first_at)
        unseen[overdue.rows] = False
        (rows,) = (unseen & (tracks.identities == candidate.latest.profile.identity)).nonzero()
        if not len(rows):
            return False
        return bool(_came_from(candidate, tracks.boxes(rows)).any())

    def _likeliest(
        self, candidate: TentativeTrack, overdue: _Overdue, rivals: _Rivals
    ) -> int | None:
        """The row of the nearest track that a candidate may be. One that is held or was let go is first."""
        tracks = self.tracks
        rows = overdue.rows
        if not len(rows):
            return None
        seen_at_once = tracks.located[rows] & (tracks.seen_at[rows] >= candidate.first_at)
        alike = overdue.free & ~seen_at_once & self._looks_alike(candidate, rows)
        if not alike.any():
            return None

        box = boxes_of([candidate.latest])
        apart = distances(tracks.centres[rows], np.array(candidate.position))
        if candidate.latest.name:
            possible = self._has_new_id(box, rows, apart)
        else:
            # One on the move is as near as it was when it was first sighted.
            apart = np.minimum(apart, distances(tracks.centres[rows], np.array(candidate.start)))
            possible = self._may_have_moved(candidate, box, overdue)
            # A rival that has not been sighted meanwhile may have been this candidate, on its way.
            possible &= apart <= rivals.nearest(
                candidate.latest.profile.identity, candidate.first_at
            )
        held = tracks.held[rows]
        for index in (alike & held).nonzero()[0].tolist():
            possible[index] = self._in_hand(candidate, box, rows[index])

        (indices,) = (alike & possible).nonzero()
        if not len(indices):
            return None
        at_rest = tracks.located[rows] & ~held
        best = indices[np.lexsort((apart[indices], at_rest[indices]))[0]]
        return int(rows[best])

    def _looks_alike(self, candidate: TentativeTrack, rows: Indices) -> Flags:
        """Whether it and each track are of one class, and both nameless or both named by a tracker's id."""
        tracks = self.tracks
        profile = candidate.latest.profile
        same_class: Flags = tracks.labels[rows] == profile.label
        if profile.name:
            return same_class & tracks.numbered[rows] & profile.description.numbered
        return same_class & ~tracks.has_name[rows]

    def _has_new_id(self, box: Boxes, rows: Indices, apart: Numbers) -> Flags:
        """Whether a tracker has lost each object, and found it again in its place under a new id."""
        tracks = self.tracks
        in_vain = tracks.looked[rows] > 2 * tracks.lately(rows, self.unseen_after)
        in_place = box.coincides(tracks.boxes(rows)) & ~in_vain
        return np.where(tracks.placed[rows], in_place, apart < _IN_HAND)

    def _may_have_moved(self, candidate: TentativeTrack, box: Boxes, overdue: _Overdue) -> Flags:
        """Whether each lookalike may have gone from its track's place to the candidate's."""
        tracks = self.tracks
        boxes = tracks.boxes(overdue.rows)
        sides = boxes.shortest_sides
        stands_still = math.dist(candidate.start, candidate.position) < sides / 2
        is_its_cover = stands_still & box.rests_on(boxes)
        may_leave = ~overdue.hidden | _came_from(candidate, boxes)
        if not self.arm.held:  # No hand says what it holds, so the step in flight must.
            may_leave |= tracks.mask_of_keys(self.arm.worked_on)[overdue.rows]
        possible: Flags = ~tracks.placed[overdue.rows] | (may_leave & ~is_its_cover)
        return possible

    def _in_hand(self, candidate: TentativeTrack, box: Boxes, row: int) -> bool:
        """Whether a candidate is a held object, and not one that lifting has brought into view."""
        centre = candidate.position
        grasped: Boxes | None = self.tracks.grasped[row]
        if grasped and box.lies_beneath(grasped)[0]:
            return False
        if self.arm.hand:
            return math.dist(centre, self.arm.hand) < 2 * _IN_HAND
        if grasped is None:
            return True
        side = box.shortest_sides.item()
        place = self.arm.place
        lifted = centre[2] > grasped.centres.item(0, 2) + box.heights.item() / 2
        came_from_there = math.dist(candidate.start, self.tracks.centres[row]) < 1.5 * side
        under_the_hand = place is not None and math.dist(centre[:2], place[:2]) < side
        return lifted or came_from_there or under_the_hand


def _came_from(candidate: TentativeTrack, boxes: Boxes) -> Flags:
    """Whether a candidate was first sighted less than a side's length from each box."""
    return distances(boxes.centres, np.array(candidate.start)) < boxes.shortest_sides
