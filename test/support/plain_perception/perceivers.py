"""The two perceivers, from a message's columns on."""

import math

from icarus_ros.cognition.scene import Scene
from icarus_ros.language.text import fold
from icarus_ros.perception.detection_columns import FAR_OUTSIDE
from icarus_ros.perception.feed import Feed
from icarus_ros.perception.frames import Frames
from support.plain_perception.absent_objects import AbsentObjects
from support.plain_perception.arm import Gripper, WorkingArm
from support.plain_perception.detections import detection_of, detections_of
from support.plain_perception.holders import find_holders
from support.plain_perception.identity import Identifier
from support.plain_perception.plausibility import within_reach
from support.plain_perception.reported_objects import ReportedObjects
from support.plain_perception.tracking import Tracker
from support.plain_perception.undetected_tracks import UndetectedTracks


class PlainPerception:
    """It has the objects of the sources. The hand's own percept, stamps and troubles are left out."""

    def __init__(self, config):
        self.config = config
        self.frames = Frames()
        self.arm = WorkingArm()
        self.feeds = [Feed(source, index) for index, source in enumerate(config.sources)]
        specs = [source.gripper for source in config.sources if source.gripper]
        self.gripper = Gripper(specs[0], "hand", "hand") if specs else None
        self._undetected = UndetectedTracks(config, self.feeds, self.frames, self.arm)
        identifier = Identifier(self.arm, config.tracking.unseen_after, self._undetected.hidden)
        reserved = [percept.name for percept in config.fixed]
        self._tracker = Tracker(config.tracking, reserved, identifier)

    def take(self, index, columns, now):
        feed = self.feeds[index]
        near = []
        implausible = [
            (detection_of(each, [0.0] * 9), cause) for each, cause in columns.implausible
        ]
        for detection in detections_of(columns):
            if detection.position is None or within_reach(self.config, detection.position):
                near.append(detection)
            else:
                implausible.append((detection, FAR_OUTSIDE))
        feed.hear(columns.stamp, now)
        self._tracker.distrust(implausible)
        self._tracker.update(feed, near, now)

    def set_back(self, seconds, now):
        self.frames.forget(math.inf)
        self.arm.since = min(self.arm.since, now)
        for feed in self.feeds:
            feed.set_back(seconds)
        for track in self._tracker.tracks.values():
            track.set_back(seconds)

    def scene(self, now):
        tracker = self._tracker
        tracks = tracker.tracks
        self.frames.forget(now)
        tracker.expire(now, max(feed.timing.longest_gap for feed in self.feeds))
        holders = find_holders(tracks.values())
        if self.gripper:
            self.gripper.settle(now, now)
            self.gripper.identify(tracks, now, None)
            holders[fold(self.gripper.held)] = self.gripper.name
        self.arm.held = holders.keys() & tracks.keys()
        tracker.hold(holders, self.arm.place)
        unseen, gone = self._undetected.judge(list(tracks.values()), tracker.candidates, now)
        tracker.forget(gone)
        percepts = [*self.config.fixed, *(track.show() for track in tracks.values())]
        brief = frozenset(key for key, track in tracks.items() if track.brief)
        for track in tracks.values():
            track.mark_shown()
        return Scene.of(percepts, unseen, brief=brief)


class PlainReadyMade:
    def __init__(self, config):
        self.arm = WorkingArm()
        self._config = config
        self._reported = ReportedObjects(config)
        self._absent = AbsentObjects(config, self._reported, self.arm)
        self._now = 0.0

    def take(self, percepts, stamp, now):
        """Returns the scene."""
        if now - self._now < -1:
            self._reported.set_back(now - self._now, now)
        self._now = now
        self._reported.take(percepts, stamp, now)
        unseen = self._absent.judge(now)
        return Scene.of([*self._config.fixed, *self._reported.percepts()], unseen)
