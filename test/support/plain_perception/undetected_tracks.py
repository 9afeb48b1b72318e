"""Finds the tracks that are not being detected, and where each sensor could have seen them."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial

from icarus_ros.cognition.scene import Unseen
from icarus_ros.language.text import fold
from icarus_ros.perception.config import PerceptionConfig
from icarus_ros.perception.feed import Feed
from icarus_ros.perception.frames import Frames, Matrix, NoTransform, Triple
from support.plain_perception.absence import Absence, Undetected, find_reasons, judge
from support.plain_perception.arm import WorkingArm
from support.plain_perception.candidates import TentativeTrack
from support.plain_perception.hiding import Seen
from support.plain_perception.occlusion import Box, box_of
from support.plain_perception.track import Track


class UndetectedTracks:
    """Judges the tracks that are not detected, by telling `absence.judge` what is known of each."""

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
        """For each feed with a view, the pose of that view's frame, or why it is unknown."""

    def judge(
        self, tracks: Sequence[Track], candidates: Sequence[TentativeTrack], now: float
    ) -> tuple[dict[str, Unseen], list[Track]]:
        """The state of each unseen track by its folded name, and the tracks that are gone."""
        self._aim()
        unseen: dict[str, Unseen] = {}
        undetected: dict[Undetected, Track] = {}
        for track in tracks:
            fault = _state_fault(track, now)
            if fault:
                unseen[fold(track.name)] = Unseen(False, fault)
            elif self._is_undetected(track, now):
                heard_at = self._worked_until(track, now)
                if track.absence is None:
                    awaited = track.located and not track.feed.holds_state
                    counted_from = track.seen_at if awaited else heard_at
                    track.absence = Absence.since(track.seen_at, counted_from)
                find_suspect = partial(_find_suspect, track, tracks, candidates)
                description = self._describe(track, track.absence, heard_at, find_suspect)
                undetected[description] = track
        if not undetected:
            return unseen, []
        seen = self._seen(tracks, set(undetected.values()))
        states, gone = judge(
            list(undetected), seen, self._arm, now, self._config.tracking.forget_after
        )
        unseen |= {fold(name): state for name, state in states.items()}
        return unseen, [undetected[each] for each in gone]

    def hidden(self, overdue: Sequence[Track], tracks: Sequence[Track]) -> set[Track]:
        """The `overdue` tracks that something hides. No track is changed."""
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

    def _is_undetected(self, track: Track, now: float) -> bool:
        feed = track.feed
        if feed.holds_state and not feed.source.lists_all:
            return False
        if track.absence or not track.located:
            return True
        if feed.holds_state:
            left_out = track.seen_at < feed.timing.arrived
            overdue = now - track.seen_at if left_out else 0.0
        elif feed.source.silent:
            overdue = now - track.seen_at
        else:
            overdue = feed.timing.arrived - track.seen_at
        least = self._config.tracking.unseen_after
        # The first test is implied by the second, but is quicker and nearly always fails.
        return overdue > least and overdue > track.rhythm.lately(least)

    def _worked_until(self, track: Track, now: float) -> float:
        """The time up to which a track's source would have reported the object in plain sight."""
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
        lately = track.rhythm.lately(self._config.tracking.unseen_after) + track.feed.timing.lag
        sensors: list[Triple | None] = [None]
        if box and not track.implausible:
            sensors = list(self._sensors(track, box))
        return Undetected(
            name=track.name,
            box=box,
            absence=absence,
            cause=_why_missing(track, strayed=heard_at - track.strayed_at < lately),
            heard_at=heard_at,
            lately=lately,
            holder=track.holder,
            sensors=sensors,
            find_suspect=find_suspect,
        )

    def _sensors(self, track: Track, box: Box) -> Iterator[Triple | None]:
        """The place of each sensor that should find an object, or None where that is unknown."""
        for feed in self._feeds:
            view = feed.source.view
            pose = self._poses.get(feed)
            reported_sensor = track.latest.sensor if feed is track.feed else None
            if view is None or pose is None or isinstance(pose, NoTransform):
                if feed in track.feeds:
                    yield reported_sensor
                continue
            traits = feed.source.traits_of(track.latest.label)
            could_report = feed in track.feeds or (traits is not None and traits.kind == box.kind)
            if not could_report:
                continue
            origin = pose[:3, 3]
            in_view_frame = (box.centre - origin) @ pose[:3, :3]
            if in_view(view, tuple(in_view_frame.tolist())):
                yield tuple(origin.tolist()) if view.angles else reported_sensor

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
            view = feed.source.view
            if view is None:
                continue
            frame = view.frame or robot
            try:
                self._poses[feed] = self._frames.transform(frame, robot, None)
            except NoTransform as error:
                self._poses[feed] = error
            if not feed.source.silent and feed.timing.stamp:
                with suppress(NoTransform):
                    self._poses[feed] = self._frames.transform(frame, robot, feed.timing.stamp)


def _state_fault(track: Track, now: float) -> str:
    """Why a state's object is missing, if it is. Notes on the track that its publisher has left."""
    feed = track.feed
    if not feed.alive and feed.holds_state:
        track.orphaned = True
    if track.orphaned:
        return f"nothing publishes {feed.source.topic}"
    if track.implausible and feed.holds_state:
        return f"{track.implausible}, on {feed.source.topic}"
    return feed.why_lapsed(now)


def _why_missing(track: Track, strayed: bool) -> str:
    """The cause to give if nothing hides a track. It has `strayed` if lately reported far off."""
    topic = track.feed.source.topic
    if track.implausible:
        return f"{track.implausible}, on {topic}"
    if strayed:
        return f"its pose has jumped, on {topic}"
    if track.located:
        return f"not detected on {topic}"
    return "not detected since it was let go"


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
        may_move = other.box is not None and not (other.absence or other.feed.holds_state)
        no_news_since = other.seen_at - other.feed.timing.lag <= vanished_at
        if other_publisher and may_move and no_news_since:
            return other.name
    return ""


def in_view(view, point: Triple) -> bool:
    """Whether a point, given in the view's own frame, is in view."""
    if view.box and not view.box.contains(point):
        return False
    if view.angles:
        ahead, aside, up = (point[axis] for axis in ((0, 1, 2) if view.ahead == "x" else (2, 0, 1)))
        across, down = view.angles
        # A camera's picture is a rectangle; a scanner's sweep is a band around it.
        depth = ahead if across < math.pi else math.hypot(ahead, aside)
        if math.atan2(abs(aside), ahead) > across / 2 or math.atan2(abs(up), depth) > down / 2:
            return False
    nearest, furthest = view.range
    return nearest <= math.hypot(*point) <= furthest
