"""From messages on any number of topics to one snapshot."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from icarus_ros.cognition.attempts import Start
from icarus_ros.cognition.cycle import Cycle, Snapshot
from icarus_ros.cognition.scene import Scene, Unseen
from icarus_ros.cognition.settings import Settings
from icarus_ros.errors import IcarusError
from icarus_ros.language.percepts import Percept
from icarus_ros.language.text import fold
from icarus_ros.messages.field_paths import Fields
from icarus_ros.perception.arm import WorkingArm, is_for_arm
from icarus_ros.perception.config import PerceptionConfig
from icarus_ros.perception.detected_tracks import DetectedTracks
from icarus_ros.perception.detection_columns import FAR_OUTSIDE, DetectionColumns
from icarus_ros.perception.detection_rows import Detections, why_no_reading
from icarus_ros.perception.feed import Feed, Publishers
from icarus_ros.perception.followed_frames import FollowedFrame
from icarus_ros.perception.frames import TF, TF_STATIC, Frames, Matrix, NoTransform, NotYet, Triple
from icarus_ros.perception.freshness import Freshness
from icarus_ros.perception.grip_reader import GripMessage, GripReader
from icarus_ros.perception.gripper import Gripper
from icarus_ros.perception.identity import Identifier
from icarus_ros.perception.profiles import profile_of
from icarus_ros.perception.scene_builder import SceneBuilder
from icarus_ros.perception.sensor_views import SensorViews
from icarus_ros.perception.sight import Sight
from icarus_ros.perception.sources import Source
from icarus_ros.perception.tracking import Tracker
from icarus_ros.perception.transform_reader import TransformReader
from icarus_ros.perception.undetected_tracks import UndetectedTracks

TRANSFORM_WAIT = 0.5
"""Seconds for which a message waits for its transforms."""

_LONGEST_GAP = 1.0
"""Seconds. The clock has jumped if it goes further between two calls, either way."""

_AMBIGUOUS = Unseen(False, "objects far apart share its name")


class Perception:
    """The perceiver for a robot whose config names sources. It tracks the objects that they report."""

    def __init__(self, config: PerceptionConfig, stale_after: float = Settings.stale_after) -> None:
        self._config = config
        self._frames = Frames()
        self._arm = WorkingArm()
        self._feeds = [Feed(source, index) for index, source in enumerate(config.sources)]
        self._gripper = _make_gripper(config)
        self._tracks = DetectedTracks(config.fixed, len(self._feeds))
        self._views = SensorViews(self._tracks, self._feeds, self._frames, config.frame)
        self._undetected = UndetectedTracks(
            self._tracks, self._feeds, self._views, self._arm, config.tracking
        )
        reserved_names = [percept.name for percept in config.fixed]
        if self._gripper:
            reserved_names.append(self._gripper.name)
        unseen_after = config.tracking.unseen_after
        identifier = Identifier(self._tracks, self._arm, unseen_after, self._undetected.hidden)
        self._tracker = Tracker(
            self._tracks, self._feeds, config.tracking, reserved_names, identifier
        )
        self._freshness = Freshness(self._feeds, self._tracker, unseen_after, stale_after)
        self._builder = SceneBuilder(self._tracks)
        self._now: float | None = None
        self._transform_readers: dict[str, TransformReader] = {}
        self._grip_readers: dict[Feed, GripReader] = {}
        self._sights: dict[Feed, Sight] = {}
        self._followed = {
            feed: FollowedFrame(feed.source, self._frames, config.frame)
            for feed in self._feeds
            if feed.source.tf_frame
        }
        self._unreadable_transforms: dict[str, str] = {}
        """By topic, what is wrong with its last message."""
        self._news = False
        """Whether anything but the time has changed since the last snapshot."""

    @property
    def feeds(self) -> Sequence[Feed]:
        return self._feeds

    def trouble_of(self, feed: Feed, now: float) -> str:
        """What is wrong with one source's messages, as of the last snapshot."""
        return (
            feed.trouble
            or self._freshness.why_late(feed, now)
            or feed.no_reading
            or feed.shared_names.trouble
        )

    def define(self, topic: str, fields: Fields) -> None:
        if topic in (TF, TF_STATIC):
            self._transform_readers[topic] = TransformReader(fields)
        for feed in self._feeds_on(topic):
            source = feed.source
            if source.gripper:
                self._grip_readers[feed] = GripReader(source.gripper, source.type, fields)
            else:
                lost = self._config.origin_means_lost
                self._sights[feed] = Sight(source, fields, self._locate, lost)

    def hear(self, topic: str, data: bytes, now: float) -> None:
        if topic in (TF, TF_STATIC):
            self._hear_transforms(topic, data, now)
        self._keep_time(now)
        self._news = True
        for feed in self._feeds_on(topic):
            feed.waiting.append((data, now))
            self._digest(feed, now)

    def connect(self, topic: str, publishers: Publishers) -> None:
        self._news = True
        for feed in self._feeds:
            if feed.source.topic == topic:
                feed.connect(publishers)

    def notice(self, cycle: Cycle) -> None:
        """Learn what the arm is set to do, which is also the best clue to what the gripper closes on."""
        self._tracker.brief.mark_shown()
        self._arm.notice(cycle, self._now or 0.0)
        if cycle.commands or cycle.reports:
            self._news = True
        if self._gripper is None:
            return
        if not cycle.step:
            self._gripper.intended = ()
        for command in cycle.commands:
            if isinstance(command, Start) and is_for_arm(command, cycle):
                names = [percept.name for percept in command.objects]
                self._gripper.intended = [*command.handled, *names]

    def snapshot(self, now: float) -> Snapshot:
        snapshot = self.peek(now)
        self._tracker.brief.mark_shown()
        return snapshot

    def peek(self, now: float) -> Snapshot:
        self._keep_time(now)
        for feed in self._feeds:
            if feed.source.tf_frame:
                self._follow_frame(feed, now)
            else:
                self._digest(feed, now)
        self._frames.forget(now)
        self._tracker.expire(now, max(feed.timing.longest_gap for feed in self._feeds))
        self._find_what_is_held(now)
        unseen_rows, gone = self._undetected.judge(self._tracker.candidates, now, self._news)
        self._news = False
        unseen = self._builder.states(unseen_rows)
        self._tracker.forget(gone)
        scene = self._scene(unseen, now)
        stamp = self._freshness.stamp(now)
        return Snapshot(now, scene, stamp, "; ".join(self._troubles(now)))

    def _scene(self, unseen_tracks: dict[str, Unseen], now: float) -> Scene:
        """The fixed objects, the tracks, the hand, and the objects of states that have said nothing."""
        given = self._tracker.brief.show()
        brief = frozenset(fold(percept.name) for percept in given)
        unseen = dict.fromkeys(self._ambiguous_names(), _AMBIGUOUS)
        gripper = self._gripper
        hand = gripper.percept(self._is_belied(gripper)) if gripper else None
        if gripper and hand:
            given.append(hand)
            fault = self._gripper_fault(gripper, now)
            if fault:
                unseen[fold(hand.name)] = Unseen(False, fault)
        for feed, percept in self._unheard_states(given):
            given.append(percept)
            unseen[fold(percept.name)] = Unseen(False, f"nothing has come on {feed.source.topic}")
        unseen = unseen_tracks | unseen if unseen else unseen_tracks
        exact = self._exact()
        return self._builder.build(unseen, given, exact, brief & exact)

    def _ambiguous_names(self) -> Iterator[str]:
        """The folded names that stand for several objects, so that nothing may rest on where one is."""
        tracks = self._tracks
        for feed in self._feeds:
            for identity in feed.shared_names.ambiguous:
                if identity in tracks.named:
                    yield tracks.keys[tracks.named[identity]]

    def _unheard_states(self, given: Sequence[Percept]) -> Iterator[tuple[Feed, Percept]]:
        """The objects that a state's source names and has not reported. Silence is no all-clear."""
        for feed in self._feeds:
            source = feed.source
            if feed.heard or not feed.holds_state or source.gripper or "each" in source.paths:
                continue
            for name, kind in source.named_kinds.items():
                others = {fold(percept.name) for percept in (*self._config.fixed, *given)}
                if fold(name) not in others and fold(name) not in self._tracks.rows:
                    yield feed, Percept(kind, name)

    def _exact(self) -> frozenset[str]:
        """The objects of states, and with them the fixed objects."""
        of_states = [feed.holds_state for feed in self._feeds]
        if not any(of_states):
            return frozenset()
        tracks = self._tracks
        keys = tracks.keys[np.array([*of_states, True])[tracks.feeds]].tolist()
        return frozenset(keys if len(keys) > len(self._config.fixed) else ())

    def _find_what_is_held(self, now: float) -> None:
        claims = self._tracks.claims()
        gripper = self._gripper
        if gripper:
            self._arm.hand = self._hand_position(gripper)
            if self._gripper_feed().holds_state:
                gripper.settle(now, now)
            gripper.identify(self._tracks, now, self._arm.hand)
            claims[fold(gripper.held)] = gripper.name
        self._arm.held = claims.keys() & self._tracks.rows.keys()
        if self._tracker.hold(claims, self._arm.place):
            self._news = True

    def _hand_position(self, gripper: Gripper) -> Triple | None:
        if not gripper.spec.hand_frame:
            return None
        try:
            pose = self._frames.transform(gripper.spec.hand_frame, self._config.frame, None)
        except NoTransform:
            return None
        return tuple(pose[:3, 3].tolist())

    def _gripper_feed(self) -> Feed:
        return next(feed for feed in self._feeds if feed.source.gripper)

    def _is_belied(self, gripper: Gripper) -> bool:
        """Whether the object that a hand is taken to hold has been seen where the hand did not take it."""
        tracks = self._tracks
        row = tracks.rows.get(fold(gripper.held))
        if row is None or not tracks.placed[row] or tracks.moving[row]:
            return False
        time = tracks.seen_at[row] - self._feeds[tracks.feeds[row]].timing.lag
        position = tuple(tracks.centres[row].tolist())
        return self._arm.left_behind(position, time, still_seen=not tracks.absent[row])

    def _gripper_fault(self, gripper: Gripper, now: float) -> str:
        """Why the hand is missing, if it is."""
        feed = self._gripper_feed()
        topic = feed.source.topic
        if gripper.disputed(now):
            what = gripper.spec.what_is_read
            return f"{topic} keeps giving different positions for {what}; do two nodes publish it?"
        if feed.holds_state and not feed.alive:
            return f"nothing publishes {topic}"
        return feed.why_lapsed(now)

    def _troubles(self, now: float) -> Iterator[str]:
        for feed in self._feeds:
            trouble = self.trouble_of(feed, now)
            if trouble:
                yield f"{feed.source.topic}: {trouble}"
        for topic, cause in self._unreadable_transforms.items():
            yield f"{topic}: {cause}"
        yield from self._views.troubles()
        gripper = self._gripper
        if gripper is None:
            return
        fault = self._gripper_fault(gripper, now)
        if fault:
            yield fault
        elif self._is_belied(gripper):
            yield f"the gripper holds something, but {gripper.held} is seen elsewhere"
        elif gripper.puzzled:
            yield "the gripper holds something that was not seen being picked up"

    def _feeds_on(self, topic: str) -> list[Feed]:
        """The feeds that read a topic's messages themselves."""
        return [
            feed for feed in self._feeds if feed.source.topic == topic and not feed.source.tf_frame
        ]

    def _hear_transforms(self, topic: str, data: bytes, now: float) -> None:
        try:
            self._frames.take(self._transform_readers[topic].read(data), topic == TF_STATIC, now)
        except IcarusError as error:
            self._unreadable_transforms[topic] = str(error)
        else:
            self._unreadable_transforms.pop(topic, None)

    def _digest(self, feed: Feed, now: float) -> None:
        """Take in a feed's waiting messages, up to the first whose transforms may yet come."""
        while feed.waiting:
            data, received = feed.waiting[0]
            try:
                if feed.source.gripper and self._gripper:
                    _take_grip(self._gripper, feed, self._grip_readers[feed].read(data), received)
                else:
                    self.take_columns(feed, self._sights[feed].read(data, received), received)
            except NotYet as error:
                if now - received < TRANSFORM_WAIT:
                    return
                feed.cannot_use(str(error))
                # A state will not be sent again, so its last message waits for as long as it takes.
                if feed.holds_state and len(feed.waiting) == 1:
                    return
            except IcarusError as error:
                feed.cannot_use(str(error))
            feed.waiting.popleft()

    def _follow_frame(self, feed: Feed, now: float) -> None:
        """Take in the pose of a feed's frame. That is as old as the slowest of its transforms."""
        source = feed.source
        try:
            columns = self._followed[feed].sight(now)
        except NoTransform as error:
            feed.cannot_use(str(error))
            return
        ends = (source.tf_frame, self._config.frame)
        updated_at = self._frames.updated_at(*ends, now)
        feed.transform_fault = self._frames.why_useless(*ends, now, source.holds_for or 0.0)
        # Transforms whose publishers have all left are no news.
        may_be_new = feed.alive and (self._news or feed.trouble)
        if may_be_new or updated_at > feed.timing.arrived:
            self.take_columns(feed, columns, updated_at)

    def take_columns(self, feed: Feed, columns: DetectionColumns, received: float) -> None:
        """Take in the detections of one message."""
        if not (len(columns) or columns.implausible):
            feed.pass_over(columns.passed_over)
            if not _says_nothing_is_there(feed.source, columns):
                return
        self._news = True
        found = Detections.of(columns, feed.profiles)
        implausible = [(profile_of(each), cause) for each, cause in columns.implausible]
        if found.posed and self._config.workspace:
            (far,) = (~self._config.within_reach(found.centres)).nonzero()
            implausible += [(found.profiles[item], FAR_OUTSIDE) for item in far.tolist()]
            found = found.without(far)
        feed.hear(columns.stamp, received)
        feed.no_reading = why_no_reading(feed.source, found)
        self._tracker.distrust(implausible)
        self._tracker.update(feed, found, received)
        feed.found(len(found), len(implausible), received)

    def _locate(self, frame: str, time: float | None) -> tuple[Matrix, bool]:
        robot = self._config.frame
        return self._frames.transform(frame, robot, time), self._frames.may_be_sensor(frame, robot)

    def _keep_time(self, now: float) -> None:
        elapsed = 0.0 if self._now is None else now - self._now
        self._now = now
        if elapsed > 0:
            for feed in self._feeds:
                feed.waited += min(elapsed, _LONGEST_GAP)
        elif elapsed < -_LONGEST_GAP:
            self._set_back(elapsed, now)

    def _set_back(self, seconds: float, now: float) -> None:
        """The clock has jumped back, so all that was heard lies in the future, and is stale."""
        self._frames.forget(math.inf)
        self._freshness.start_again()
        self._arm.since = min(self._arm.since, now)
        for feed in self._feeds:
            feed.set_back(seconds)
        self._tracks.set_back(seconds)
        self._news = True


def _make_gripper(config: PerceptionConfig) -> Gripper | None:
    for source in config.sources:
        if source.gripper:
            return Gripper(source.gripper, source.traits.kind, source.traits.name)
    return None


def _take_grip(gripper: Gripper, feed: Feed, message: GripMessage, received: float) -> None:
    """Take in a message on the hand's topic."""
    goes_by_arrival = feed.holds_state and not (feed.source.stamps or feed.source.stamped_by_header)
    stamp = 0.0 if goes_by_arrival else message.stamp
    measured_at = stamp if stamp and not feed.holds_state else received
    if gripper.hear(message, measured_at, received):
        feed.hear(stamp or None, received)
        feed.trouble = ""
    elif not feed.heard and gripper.spec.joints:
        feed.trouble = f"no message has had the joints {', '.join(gripper.spec.joints)}"
    else:
        feed.passed_at = received


def _says_nothing_is_there(source: Source, columns: DetectionColumns) -> bool:
    """Whether a message with no wanted item is the source's own, and not another on a shared topic."""
    if source.state:
        return not columns.passed_over and source.lists_all
    return not source.silent
