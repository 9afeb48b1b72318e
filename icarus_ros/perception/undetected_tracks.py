"""Finds the tracks that are not being detected, and where each sensor could have seen them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial

from icarus_ros.cognition.scene import Unseen
from icarus_ros.language.text import fold
from icarus_ros.perception.absence import Absence, Undetected, find_reasons, judge
from icarus_ros.perception.arm import WorkingArm
from icarus_ros.perception.candidates import TentativeTrack
from icarus_ros.perception.config import PerceptionConfig
from icarus_ros.perception.feed import Feed
from icarus_ros.perception.frames import Frames, Matrix, NoTransform, Triple
from icarus_ros.perception.hiding import Seen
from icarus_ros.perception.occlusion import Box, box_of
from icarus_ros.perception.track import Track


class UndetectedTracks:
    """Puts the tracks of configured sources to `absence.judge`."""

    def __init__(
        self, config: PerceptionConfig, feeds: Sequence[Feed], frames: Frames, arm: WorkingArm
    ) -> None:
        self._config = config
        self._frames = frames
        self._arm = arm
        self._feeds = feeds
        boxes = map(box_of, config.fixed)
        self._fixed = [Seen(box, loose=False) for box in boxes if box and box.size]
        self._poses: dict[Feed, Matrix | NoTransform] = {}

    def judge(
        self, tracks: Sequence[Track], candidates: Sequence[TentativeTrack], now: float
    ) -> tuple[dict[str, Unseen], list[Track]]:
        """The state of each unseen track by its folded name, and the tracks that are gone."""
        self._aim()
        unseen: dict[str, Unseen] = {}
        undetected: dict[Undetected, Track] = {}
        for track in tracks:
            track.orphaned |= track.feed.holds_state and not track.feed.alive
            if track.orphaned:
                cause = f"nothing publishes {track.feed.source.topic}"
                unseen[fold(track.name)] = Unseen(False, cause)
            elif track.feed.holds_state and track.implausible:
                cause = f"{track.implausible}, on {track.feed.source.topic}"
                unseen[fold(track.name)] = Unseen(False, cause)
            elif self._undetected(track, now):
                heard_at = self._worked_until(track, now)
                awaited = track.located and not track.feed.holds_state
                counted_from = track.seen_at if awaited else heard_at
                track.absence = track.absence or Absence.since(track.seen_at, counted_from)
                find_suspect = partial(_find_suspect, track, tracks, candidates)
                undetected[self._describe(track, track.absence, heard_at, find_suspect)] = track
        if not undetected:
            return unseen, []
        seen = self._seen(tracks, set(undetected.values()))
        states, gone = judge(
            list(undetected), seen, self._arm, now, self._config.tracking.forget_after
        )
        unseen |= {fold(name): state for name, state in states.items()}
        return unseen, [undetected[each] for each in gone]

    def hidden(self, overdue: Sequence[Track], tracks: Sequence[Track]) -> set[Track]:
        """Those of some tracks whose not being detected is explained."""
        self._aim()
        objects = [
            self._describe(track, track.absence or Absence.since(track.seen_at, 0.0), 0.0)
            for track in overdue
        ]
        reasons = find_reasons(objects, self._seen(tracks, set(overdue)), self._arm)
        return {
            track
            for track, each in zip(overdue, objects, strict=True)
            if track.name in reasons and (track.holder or not each.absence.missing)
        }

    def troubles(self) -> Iterator[str]:
        for feed, pose in self._poses.items():
            if isinstance(pose, NoTransform):
                yield f"{feed.source.topic}: its view cannot be placed: {pose}"

    def _undetected(self, track: Track, now: float) -> bool:
        feed = track.feed
        if feed.holds_state and not feed.source.lists_all:
            return False
        if track.absence:
            return True
        if feed.holds_state:
            overdue = now - track.seen_at if track.seen_at < feed.timing.arrived else 0.0
        else:
            overdue = (now if feed.source.silent else feed.timing.arrived) - track.seen_at
        least = self._config.tracking.unseen_after
        return not track.located or (overdue > least and overdue > track.rhythm.lately(least))

    def _worked_until(self, track: Track, now: float) -> float:
        """The time up to which its source would have reported it, had it been in plain sight."""
        feed = track.feed
        if isinstance(self._poses.get(feed), NoTransform):
            return track.absence.counted_until if track.absence else track.seen_at
        looking = (feed.source.silent or feed.holds_state) and feed.alive and not feed.dropping
        return now if looking else max(feed.timing.arrived, track.seen_at)

    def _describe(
        self,
        track: Track,
        absence: Absence,
        heard_at: float,
        find_suspect: Callable[[], str] | None = None,
    ) -> Undetected:
        box = track.box
        topic = track.feed.source.topic
        cause = f"not detected on {topic}" if track.located else "not detected since it was let go"
        lately = track.rhythm.lately(self._config.tracking.unseen_after) + track.feed.timing.lag
        if track.implausible or heard_at - track.strayed_at < lately:
            cause = f"{track.implausible or 'its pose has jumped'}, on {topic}"
        sensors = list(self._sensors(track, box)) if box and not track.implausible else [None]
        return Undetected(
            track.name,
            box,
            absence,
            cause,
            heard_at,
            lately,
            track.holder,
            sensors,
            find_suspect=find_suspect,
        )

    def _sensors(self, track: Track, box: Box) -> Iterator[Triple | None]:
        """The place of each sensor that should find an object, or None where that is unknown."""
        for feed in self._feeds:
            view = feed.source.view
            pose = self._poses.get(feed)
            if view is None or pose is None or isinstance(pose, NoTransform):
                if feed in track.feeds:
                    yield track.latest.sensor if feed is track.feed else None
                continue
            traits = feed.source.traits_of(track.latest.label)
            if feed in track.feeds or (traits and traits.kind == box.kind):
                origin = pose[:3, 3]
                if view.contains(tuple(((box.centre - origin) @ pose[:3, :3]).tolist())):
                    own = track.latest.sensor if feed is track.feed else None
                    yield tuple(origin.tolist()) if view.angles else own

    def _seen(self, tracks: Sequence[Track], left_out: set[Track]) -> list[Seen]:
        seen = list(self._fixed)
        for track in tracks:
            box = track.box
            if box and track not in left_out:
                seen.append(Seen(box, track.moved_at, loose=not track.holder))
        return seen

    def _aim(self) -> None:
        """Place each view as it was for its source's last message, or else as it is now."""
        robot = self._config.frame
        for feed in self._feeds:
            if view := feed.source.view:
                frame = view.frame or robot
                try:
                    self._poses[feed] = self._frames.transform(frame, robot, None)
                except NoTransform as error:
                    self._poses[feed] = error
                if not feed.source.silent and feed.timing.stamp:
                    with suppress(NoTransform):
                        self._poses[feed] = self._frames.transform(frame, robot, feed.timing.stamp)


def _find_suspect(
    track: Track, tracks: Sequence[Track], candidates: Sequence[TentativeTrack]
) -> str:
    """An object whose coming to cover a track may not have been confirmed yet, or even reported."""
    box = track.box
    if box is None:
        return ""
    for candidate in candidates:
        if candidate.latest.box.covers(box):
            return candidate.latest.name or candidate.latest.label
    vanished_at = track.seen_at + track.rhythm.period
    for other in tracks:
        other_publisher = other.feed is not track.feed or other.feed.shared
        may_move = other.box and not (other.absence or other.feed.holds_state)
        if other_publisher and may_move and other.seen_at - other.feed.timing.lag <= vanished_at:
            return other.name
    return ""
