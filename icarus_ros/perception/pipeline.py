"""From messages on any number of topics to one snapshot."""

import math
from collections.abc import Iterator
from contextlib import suppress

from icarus_ros.cognition.attempts import Start
from icarus_ros.cognition.cycle import Cycle, Snapshot
from icarus_ros.cognition.scene import Scene, Unseen
from icarus_ros.cognition.settings import Settings
from icarus_ros.errors import IcarusError
from icarus_ros.language.hands import HOLDS
from icarus_ros.language.percepts import Percept
from icarus_ros.language.text import as_name, fold
from icarus_ros.messages.conversion import Message, read_time
from icarus_ros.perception.arm import WorkingArm
from icarus_ros.perception.config import PerceptionConfig
from icarus_ros.perception.detections import FAR_OUTSIDE, Sighting, sight
from icarus_ros.perception.feed import FIRST_WORD, WARM_UP, Feed, Publishers
from icarus_ros.perception.frames import TF, TF_STATIC, Frames, Matrix, NoTransform, NotYet
from icarus_ros.perception.gripper import Gripper
from icarus_ros.perception.identity import Identifier
from icarus_ros.perception.tracking import Tracker
from icarus_ros.perception.undetected_tracks import UndetectedTracks

TRANSFORM_WAIT = 0.5

_LONGEST_GAP = 1.0


class Perception:
    """Whatever a robot's config names, through tracking."""

    def __init__(self, config: PerceptionConfig, stale_after: float = Settings.stale_after) -> None:
        self._config = config
        self._stale_after = stale_after
        self._frames = Frames()
        self._arm = WorkingArm()
        self._feeds = [Feed(source) for source in config.sources]
        self._gripper = next(
            (Gripper(s.gripper, s.traits.kind, s.traits.name) for s in config.sources if s.gripper),
            None,
        )
        self._undetected = UndetectedTracks(config, self._feeds, self._frames, self._arm)
        self._tracker = Tracker(
            config.tracking,
            [*(p.name for p in config.fixed), *([self._gripper.name] if self._gripper else [])],
            Identifier(self._arm, config.tracking.unseen_after, self._undetected.hidden),
        )
        self._now: float | None = None
        self._begun = False

    def hear(self, topic: str, message: Message, now: float) -> None:
        if topic in (TF, TF_STATIC):
            self._frames.hear(message, topic == TF_STATIC, now)
        self._keep_time(now)
        for feed in self._feeds:
            if feed.source.topic == topic:
                feed.waiting.append((message, now))
                self._digest(feed, now)

    def connect(self, topic: str, publishers: Publishers) -> None:
        for feed in self._feeds:
            if feed.source.topic == topic:
                feed.connect(publishers)

    def notice(self, cycle: Cycle) -> None:
        """What the agent is reaching for is also the best clue to what the gripper closes on."""
        self._arm.notice(cycle, self._now or 0.0)
        if self._gripper:
            if not cycle.step:
                self._gripper.intended = ()
            for command in cycle.commands:
                if isinstance(command, Start):
                    self._gripper.intended = [*command.handled, *(p.name for p in command.objects)]

    def snapshot(self, now: float) -> Snapshot:
        self._keep_time(now)
        for feed in self._feeds:
            self._digest(feed, now)
        self._frames.forget(now)
        self._tracker.expire(now, max(feed.timing.longest_gap for feed in self._feeds))
        self._find_what_is_held(now)
        tracks = list(self._tracker.tracks.values())
        unseen, gone = self._undetected.judge(tracks, self._tracker.candidates, now)
        if gone:
            self._tracker.forget(gone)
        percepts = list(self._config.fixed)
        if self._gripper and (hand := self._gripper.percept(self._is_belied(self._gripper))):
            percepts += hand
            if cause := self._gripper_fault(self._gripper, now):
                unseen[fold(self._gripper.name)] = Unseen(False, cause)
        percepts += [track.show() for track in self._tracker.tracks.values()]
        for feed, percept in self._unheard_states({fold(each.name) for each in percepts}):
            percepts.append(percept)
            unseen[fold(percept.name)] = Unseen(False, f"nothing has come on {feed.source.topic}")
        scene = Scene.of(percepts, unseen, *self._states())
        stamp = self._stamp(now)
        return Snapshot(now, scene, stamp, "; ".join(self._troubles(now)))

    def _unheard_states(self, taken: set[str]) -> Iterator[tuple[Feed, Percept]]:
        """The objects that a state's source names and has not reported. Silence is no all-clear."""
        for feed in self._feeds:
            source = feed.source
            if feed.holds_state and not (source.gripper or "each" in source.paths or feed.heard):
                for name, kind in source.named_kinds.items():
                    if fold(name) not in taken:
                        taken.add(fold(name))
                        yield feed, Percept(kind, name)

    def _states(self) -> tuple[frozenset[str], frozenset[str]]:
        """The scene's `exact` objects, and its `brief` ones."""
        feeds = {feed for feed in self._feeds if feed.holds_state}
        states = {key: track for key, track in self._tracker.tracks.items() if track.feed in feeds}
        fixed = [fold(percept.name) for percept in self._config.fixed] if states else []
        brief = [key for key, track in states.items() if track.brief]
        return frozenset([*states, *fixed]), frozenset(brief)

    def _find_what_is_held(self, now: float) -> None:
        tracks = self._tracker.tracks
        gripper = self._gripper
        holders = {
            fold(as_name(track.latest.attributes[HOLDS])): track.name
            for track in tracks.values()
            if HOLDS in track.latest.attributes
        }
        if gripper:
            self._arm.hand = None
            with suppress(NoTransform):
                if gripper.spec.hand_frame:
                    pose = self._frames.transform(gripper.spec.hand_frame, self._config.frame, None)
                    self._arm.hand = tuple(pose[:3, 3].tolist())
            if any(feed.source.gripper and feed.holds_state for feed in self._feeds):
                gripper.settle(now, now)
            gripper.identify(tracks, now, self._arm.hand)
            holders[fold(gripper.held)] = gripper.name
        self._arm.held = holders.keys() & tracks.keys()
        self._tracker.hold(holders, self._arm.place)

    def _is_belied(self, gripper: Gripper) -> bool:
        """Whether the object that a hand is taken to hold has been seen where the hand did not take it."""
        track = self._tracker.tracks.get(fold(gripper.held))
        if track is None or track.box is None or track.moving:
            return False
        time = track.seen_at - track.feed.timing.lag
        return self._arm.left_behind(track.position, time, still_seen=track.absence is None)

    def _gripper_fault(self, gripper: Gripper, now: float) -> str:
        feed = next(feed for feed in self._feeds if feed.source.gripper)
        if gripper.disputed(now):
            what = " and ".join(gripper.spec.joints) or "the grip"
            return f"{feed.source.topic} keeps changing its mind about {what}; do two nodes publish it?"
        return (
            f"nothing publishes {feed.source.topic}" if feed.holds_state and not feed.alive else ""
        )

    def _stamp(self, now: float) -> float | None:
        """The scene is as old as its slowest source. None until all have had their say."""
        for feed in self._feeds:
            feed.warm = feed.warm or self._is_warm(feed, now)
        # A silent detector may have nothing to see; but without a view, that is not to be expected.
        detectors = [f for f in self._feeds if f.source.locates and not f.holds_state]
        self._begun = self._begun or (
            any(feed.heard or feed.source.view for feed in detectors or self._feeds)
            and all(feed.warm or self._excused(feed) for feed in detectors)
        )
        waiting = [
            f
            for f in self._feeds
            if not (f.warm or self._excused(f) or (self._begun and f in detectors))
        ]
        if waiting or not self._begun:
            return None
        times = [feed.observed(now, self._config.tracking.unseen_after) for feed in self._feeds]
        return min((time for time in times if time is not None), default=now)

    def _is_warm(self, feed: Feed, now: float) -> bool:
        if feed.holds_state or not feed.source.locates:
            return feed.heard
        enough = feed.messages >= WARM_UP and feed.timing.arrived >= feed.whole_at
        ended = feed.source.silent and now - feed.timing.arrived > FIRST_WORD
        return feed.heard and (enough or ended) and not self._tracker.undecided(feed)

    def _excused(self, feed: Feed) -> bool:
        """Whether a source that has said nothing may well have nothing to say."""
        may_be_silent = feed.source.silent or feed.holds_state
        return may_be_silent and not feed.heard and not feed.dropping and feed.waited >= FIRST_WORD

    def _troubles(self, now: float) -> Iterator[str]:
        for feed in self._feeds:
            if trouble := feed.trouble or self._why_late(feed, now):
                yield f"{feed.source.topic}: {trouble}"
        yield from self._undetected.troubles()
        if self._gripper and (fault := self._gripper_fault(self._gripper, now)):
            yield fault
        elif self._gripper and self._is_belied(self._gripper):
            yield f"the gripper holds something, but {self._gripper.held} is seen elsewhere"
        elif self._gripper and self._gripper.puzzled:
            yield "the gripper holds something that was not seen being picked up"

    def _why_late(self, feed: Feed, now: float) -> str:
        if not feed.heard:
            expected = self._begun and feed.source.silent and feed.source.locates
            return "" if expected else feed.why_unheard()
        if feed.observed(now, self._config.tracking.unseen_after) is None:
            return ""
        cause = feed.timing.why_old(now, self._stale_after)
        if cause and (gripper := feed.source.gripper) and feed.passed_at > feed.timing.arrived:
            what = " and ".join(gripper.joints) or "the grip"
            return f"its messages no longer have a usable value for {what}"
        if cause and feed.messages < WARM_UP:
            cause += "; if it is published only on change, give its source `on_change: true`"
        return cause or ("" if feed.warm or self._begun else "its first messages are still coming")

    def _digest(self, feed: Feed, now: float) -> None:
        while feed.waiting:
            message, received = feed.waiting[0]
            try:
                self._take(feed, message, received)
            except IcarusError as error:
                late = now - received >= TRANSFORM_WAIT
                if late or not isinstance(error, NotYet):
                    feed.trouble = str(error)
                    feed.dropping = True
                # A state will not be sent again, so its last message waits for as long as it takes.
                last_word = feed.holds_state and len(feed.waiting) == 1
                if isinstance(error, NotYet) and (last_word or not late):
                    return
            feed.waiting.popleft()

    def _take(self, feed: Feed, message: Message, received: float) -> None:
        source = feed.source
        if source.gripper and self._gripper:
            header = None if feed.holds_state else getattr(message, "header", None)
            stamp = read_time(header.stamp) if header else 0.0
            if self._gripper.hear(message, stamp or received, received):
                feed.hear(stamp or None, received)
                feed.trouble = ""
            elif not feed.heard and source.gripper.joints:
                feed.trouble = f"no message has had the joints {', '.join(source.gripper.joints)}"
            else:
                feed.passed_at = received
            return
        sighting = sight(source, message, received, self._locate, self._config.origin_means_lost)
        if not self._concerns(feed, sighting):
            return
        near = []
        implausible = sighting.implausible
        for detection in sighting.detections:
            if detection.position is None or self._config.within_reach(detection.position):
                near.append(detection)
            else:
                implausible.append((detection, FAR_OUTSIDE))
        feed.hear(sighting.stamp, received)
        self._tracker.distrust(implausible)
        self._tracker.update(feed, near, received)
        feed.found(len(near), len(implausible), received)

    def _concerns(self, feed: Feed, sighting: Sighting) -> bool:
        """Whether a message is the source's business, and not just another on a shared topic."""
        if sighting.detections or sighting.implausible:
            return True
        feed.pass_over(sighting.passed_over)
        if feed.source.state:
            return not sighting.passed_over and feed.source.lists_all
        return not feed.source.silent

    def _locate(self, frame: str, time: float | None) -> tuple[Matrix, bool]:
        robot = self._config.frame
        return self._frames.transform(frame, robot, time), self._frames.may_be_sensor(frame, robot)

    def _keep_time(self, now: float) -> None:
        """When the clock jumps back, all that was heard lies in the future, and is stale."""
        elapsed = 0.0 if self._now is None else now - self._now
        self._now = now
        for feed in self._feeds if elapsed else ():
            feed.waited += min(max(elapsed, 0.0), _LONGEST_GAP)
        if elapsed < -_LONGEST_GAP:
            self._frames.forget(math.inf)
            self._begun, self._arm.since = False, min(self._arm.since, now)
            for feed in self._feeds:
                feed.set_back(elapsed)
            for track in self._tracker.tracks.values():
                track.set_back(elapsed)
