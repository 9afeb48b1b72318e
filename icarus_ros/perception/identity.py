"""Which known object, if any, a newly confirmed candidate is."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from icarus_ros.language.text import fold
from icarus_ros.perception.arm import WorkingArm
from icarus_ros.perception.candidates import TentativeTrack
from icarus_ros.perception.feed import Feed
from icarus_ros.perception.occlusion import lies_beneath, neighbours
from icarus_ros.perception.track import Track

_IN_HAND = 0.08


@dataclass(frozen=True)
class Identifier:
    """`hidden` gives those of some undetected tracks, among all, whose absence is explained."""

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

        One is left out while an object is still detected in its very place, in other messages:
        the detector is then in two minds about what that is.
        """
        now = confirmed[0].seen_at
        overdue = [t for t in tracks if not t.located or now - t.seen_at > t.rhythm.lately(0)]
        lookalikes = overdue and any(not candidate.latest.name for candidate in confirmed)
        hidden = self.hidden(overdue, tracks) if lookalikes else set()
        named = {track.latest.identity: track for track in tracks if track.latest.name}
        placed = [(track, box) for track in tracks if (box := track.box) and not track.holder]
        boxes = [candidate.latest.box for candidate in confirmed]
        near = neighbours(boxes, [box for _, box in placed])
        for candidate, box, indices in zip(confirmed, boxes, near, strict=True):
            track = named.get(candidate.latest.identity) or min(
                (t for t in overdue if self._may_be(candidate, t, t in hidden, rivals)),
                key=lambda t: (t.located and not t.holder, math.dist(t.position, box.centre)),
                default=None,
            )
            occupants = [placed[i][0] for i in indices if box.coincides(placed[i][1])]
            if not any(o is not track and self._contests(o, candidate, feed) for o in occupants):
                overdue = [other for other in overdue if other is not track]
                yield candidate, track

    def _contests(self, track: Track, candidate: TentativeTrack, feed: Feed) -> bool:
        recent = candidate.seen_at - track.seen_at <= track.rhythm.lately(self.unseen_after)
        return recent and track.feed is feed and track.latest.stamp != candidate.latest.stamp

    def _may_be(
        self,
        candidate: TentativeTrack,
        track: Track,
        hidden: bool,
        rivals: Sequence[TentativeTrack],
    ) -> bool:
        detection = candidate.latest
        latest = track.latest
        box = track.box
        if fold(latest.label) != fold(detection.label) or latest.position is None:
            return False
        if detection.name:
            if not (detection.numbered and latest.numbered):
                return False
        elif latest.name:
            return False
        if track.located and track.seen_at >= candidate.first_at:
            return False
        if track.holder:
            return self._in_hand(candidate, track)
        distance = math.dist(track.position, candidate.position)
        if detection.name:  # A tracker has lost it and given it a new id.
            absence = track.absence
            ruled_out = absence and absence.looked > 2 * track.rhythm.lately(self.unseen_after)
            return (
                distance < _IN_HAND
                if box is None
                else not ruled_out and detection.box.coincides(box)
            )
        if any(
            rival.latest.identity == detection.identity
            and rival.sightings > 1
            and rival.earlier is None
            and math.dist(track.position, rival.position) < distance
            for rival in rivals
        ):
            return False
        if box is None:
            return True
        side = min(box.sides)
        if math.dist(candidate.start, candidate.position) < side / 2 and detection.box.rests_on(
            box
        ):
            return False
        return not hidden or math.dist(candidate.start, box.centre) < side or self._handled(track)

    def _handled(self, track: Track) -> bool:
        """With no hand to say what it holds, the step in flight says what is being carried."""
        return self.arm.moving and not self.arm.held and track.name in self.arm.handled

    def _in_hand(self, candidate: TentativeTrack, track: Track) -> bool:
        """Whether it is the held object, and not one that lifting it has brought into view."""
        box = candidate.latest.box
        grasped = track.grasped
        place = self.arm.place
        if self.arm.hand:
            near = math.dist(box.centre, self.arm.hand) < 2 * _IN_HAND
            return near and not (grasped and lies_beneath(box, grasped))
        if grasped is None:
            return True
        return not lies_beneath(box, grasped) and (
            box.centre[2] > grasped.centre[2] + box.sides[2] / 2
            or math.dist(candidate.start, track.position) < 1.5 * min(box.sides)
            or (place is not None and math.dist(box.centre[:2], place[:2]) < min(box.sides))
        )
