"""From messages on any number of topics to one snapshot."""

import math
from collections import defaultdict, deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from icarus_ros.cognition.records import Cycle, Snapshot, Start
from icarus_ros.cognition.scene import Scene
from icarus_ros.errors import IcarusError
from icarus_ros.language.percepts import Percept
from icarus_ros.language.text import fold
from icarus_ros.messages import Message, read_time
from icarus_ros.move import Workspace
from icarus_ros.perception.detections import sight
from icarus_ros.perception.frames import Frames, Matrix, NoTransform, NotYet
from icarus_ros.perception.gripper import Gripper
from icarus_ros.perception.sources import Source
from icarus_ros.perception.tracking import Tracker, TrackingSettings

TF, TF_STATIC, TF_TYPE = "/tf", "/tf_static", "tf2_msgs/msg/TFMessage"

TRANSFORM_WAIT = 0.5
WARM_UP = 8
"""Messages that a detector must have sent before its picture of the scene counts as whole."""

_LONGEST_GAP = 1.0


@dataclass(frozen=True)
class PerceptionConfig:
    """The topics to read, the objects that are always there, and the frame to put them all in."""

    frame: str
    sources: Sequence[Source] = ()
    fixed: Sequence[Percept] = ()
    workspace: Workspace | None = None
    tracking: TrackingSettings = field(default_factory=TrackingSettings)

    @property
    def offered(self) -> dict[str, set[str]]:
        """The attributes that each kind of percept can have."""
        offered: dict[str, set[str]] = defaultdict(set)
        for percept in self.fixed:
            offered[fold(percept.kind)].update(percept.attributes)
        for source in self.sources:
            for traits in [traits for _, traits in source.classes] or [source.traits]:
                offered[fold(traits.kind)].update(source.offers(traits))
        return dict(offered)

    @property
    def topics(self) -> dict[str, str]:
        """The type of every topic that is read."""
        posed = any("pose" in s.paths or (s.gripper and s.gripper.hand_frame) for s in self.sources)
        return dict.fromkeys([TF, TF_STATIC] * posed, TF_TYPE) | {
            s.topic: s.type for s in self.sources
        }


@dataclass(eq=False)
class _Feed:
    """A source's messages that wait for transforms, and how it has fared."""

    source: Source
    waiting: deque[tuple[Message, float]] = field(default_factory=lambda: deque(maxlen=200))
    stamp: float | None = None
    frames: int = 0
    trouble: str = ""


class Perception:
    """Hears messages in the order of their arrival. The times given to it are the agent's."""

    def __init__(self, config: PerceptionConfig) -> None:
        self._config = config
        self._frames = Frames()
        self._feeds = [_Feed(source) for source in config.sources]
        hands = [source for source in config.sources if source.gripper]
        self._tracker = Tracker(
            config.tracking, [*(p.name for p in config.fixed), *(s.traits.name for s in hands)]
        )
        self._gripper = next(
            (
                Gripper(s.gripper, s.traits.kind, s.traits.name, self._tracker)
                for s in hands
                if s.gripper
            ),
            None,
        )
        self._now = 0.0

    @property
    def newest(self) -> float | None:
        """The latest stamp of any source."""
        return max((feed.stamp for feed in self._feeds if feed.stamp is not None), default=None)

    def hear(self, topic: str, message: Message, now: float) -> None:
        """Take in a message on one of the config's topics."""
        self._keep_time(now)
        if topic in (TF, TF_STATIC):
            self._frames.hear(message, static=topic == TF_STATIC)
        for feed in self._feeds:
            if feed.source.topic == topic:
                feed.waiting.append((message, now))
                self._digest(feed, now)

    def notice(self, cycle: Cycle) -> None:
        """What the agent is reaching for is the best clue to what the gripper closes on."""
        if self._gripper:
            if not cycle.step:
                self._gripper.intended = ()
            for command in cycle.commands:
                if isinstance(command, Start):
                    self._gripper.intended = [percept.name for percept in command.objects]

    def snapshot(self, now: float) -> Snapshot:
        self._keep_time(now)
        for feed in self._feeds:
            self._digest(feed, now)
        self._frames.forget()
        percepts = list(self._config.fixed)
        if self._gripper:
            self._gripper.identify(self.newest or now, self._hand_position(self._gripper))
            percepts += self._gripper.percept()
        heard_at = {feed: now if feed.source.silent else feed.stamp or now for feed in self._feeds}
        for track in self._tracker.tracks:
            unseen = heard_at[track.source] - track.seen_at > self._config.tracking.unseen_after  # type: ignore[index]
            percepts.append(track.percept(unseen and track is not self._tracker.held))
        stamp, slowest = self._freshness()
        troubles = [f"{feed.source.topic}: {feed.trouble}" for feed in self._feeds if feed.trouble]
        if slowest and not slowest.trouble and (stamp is None or now - stamp > _LONGEST_GAP):
            troubles.append(f"too little has come on {slowest.source.topic}")
        if self._gripper and self._gripper.puzzled:
            troubles.append("the gripper holds something that was not seen being picked up")
        return Snapshot(now, Scene.of(percepts), stamp, "; ".join(troubles))

    def _freshness(self) -> tuple[float | None, _Feed | None]:
        """The scene is as old as its slowest source.

        Silent ones count, together as one, only if no other source locates objects.
        """

        def stamp(feed: _Feed) -> float:
            warm = feed.frames >= (WARM_UP if "pose" in feed.source.paths else 1)
            return feed.stamp if warm and feed.stamp is not None else -math.inf

        counted = [feed for feed in self._feeds if not feed.source.silent]
        silent = [
            feed
            for feed in self._feeds
            if feed.source.silent and ("pose" in feed.source.paths or not counted)
        ]
        if silent and not any("pose" in feed.source.paths for feed in counted):
            counted.append(max(silent, key=stamp))
        slowest = min(counted, key=stamp, default=None)
        return (stamp(slowest) if slowest and stamp(slowest) > -math.inf else None), slowest

    def _digest(self, feed: _Feed, now: float) -> None:
        while feed.waiting:
            message, received = feed.waiting[0]
            try:
                self._take(feed, message, received)
            except IcarusError as error:
                if isinstance(error, NotYet) and now - received < TRANSFORM_WAIT:
                    return
                feed.trouble = str(error)
            feed.waiting.popleft()

    def _take(self, feed: _Feed, message: Message, received: float) -> None:
        source = feed.source
        if source.gripper and self._gripper:
            stamp = read_time(message.header.stamp) or received
            if self._gripper.hear(message, stamp):
                feed.stamp, feed.frames, feed.trouble = stamp, 1, ""
            elif feed.stamp is None:
                feed.trouble = f"no message has had the joints {', '.join(source.gripper.joints)}"
            return
        sighting = sight(source, message, self._locate)
        if source.silent and not sighting.detections and not sighting.unusable:
            return
        stamp = sighting.stamp or received
        if (
            feed.stamp is not None
            and 0 <= feed.stamp - stamp < _LONGEST_GAP
            and sighting.stamp
            and not source.silent
        ):
            return  # A repeat, or overtaken: no new evidence.
        workspace, margin = self._config.workspace, self._config.tracking.margin
        near = [
            detection
            for detection in sighting.detections
            if not (workspace and detection.position)
            or workspace.contains(detection.position, margin)
        ]
        elapsed = 0.0 if feed.stamp is None else min(max(stamp - feed.stamp, 0.0), _LONGEST_GAP)
        self._tracker.update(feed, near, stamp, elapsed)
        dropped = len(near) < len(sighting.detections) + sighting.unusable
        feed.trouble = (
            "its poses are unusable or far outside the workspace" if dropped and not near else ""
        )
        feed.stamp, feed.frames = stamp, feed.frames + 1

    def _locate(self, frame: str, time: float | None) -> Matrix:
        return self._frames.transform(frame, self._config.frame, time)

    def _hand_position(self, gripper: Gripper) -> list[float] | None:
        if gripper.puzzled and gripper.spec.hand_frame:
            with suppress(NoTransform):
                return list(self._locate(gripper.spec.hand_frame, None)[:3, 3])
        return None

    def _keep_time(self, now: float) -> None:
        """When the clock jumps back, all that was heard lies in the future, and is stale."""
        if now < self._now - _LONGEST_GAP:
            self._frames.forget(keep=-math.inf)
            for feed in self._feeds:
                feed.waiting.clear()
                feed.stamp, feed.frames = None, 0
            for track in self._tracker.tracks:
                track.seen_at = -math.inf
        self._now = now
