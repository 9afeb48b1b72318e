"""The objects of configured sources, and how a detection changes what is known of one."""

import math
from collections.abc import Sequence

import numpy as np

from icarus_ros.language.percepts import Percept
from icarus_ros.perception.boxes import CENTRE, POSE, SIZE, WIDTH, YAW
from icarus_ros.perception.detection_columns import Indices, Numbers
from icarus_ros.perception.detection_rows import Detections
from icarus_ros.perception.frames import Triple
from icarus_ros.perception.near_pairs import squared_lengths
from icarus_ros.perception.profiles import Profile
from icarus_ros.perception.tracks import (
    Tracks,
    flag_column,
    index_column,
    number_column,
    object_column,
)

_WINDOW = 20
"""The most detections that a position is averaged over. A yaw has half as many."""

_DRIFT = 2.2
"""In standard deviations. Detections that keep lying so far to one side show that it was nudged."""

_DRIFT_WINDOW = 3
"""The detections that the drift is averaged over."""

_TURNING = 0.12
"""Radians. Two successive detections that are turned further, the same way, are no noise."""

_SQUARE = 0.85
"""A box is square if its width and its depth are at least this share of each other."""


class DetectedTracks(Tracks):
    """Each object's estimated pose, and when and where it was last detected.

    Detections are averaged while an object stands still, and it starts afresh when it has moved.
    A feed is given by its index among the config's sources. The fixed objects have the index after those.
    """

    def __init__(self, fixed: Sequence[Percept], feed_count: int) -> None:
        self.labels = object_column(None)
        """Its folded class."""
        self.has_name = flag_column(False)
        self.numbered = flag_column(False)
        self.born_at = number_column(-math.inf)

        # Its latest detection.
        self.feeds = index_column(feed_count)
        self.stamps = number_column(-math.inf)
        self.sensors = number_column([math.nan] * 3)
        self.reported_by = flag_column([False] * feed_count)
        """For each feed, whether it has ever reported the object."""
        self.orphaned = flag_column(False)
        """Whether the publisher of its last report has left."""
        self.strayed_at = number_column(-math.inf)
        """When it was last reported under its name, but too far off to be believed at once."""

        # Its estimate.
        self.estimated = flag_column(False)
        """Whether its latest detection had a pose."""
        self.located = flag_column(True)
        """False from when it is let go until it is found anew."""
        self.moving = flag_column(False)
        self.velocities = number_column([0.0] * 3)
        """While it is moving, that of its last step, in metres a second. Zero if it has no course."""
        self.samples = number_column(1.0)
        self.drifts = number_column([0.0] * 3)
        self.last_turns = number_column(0.0)
        self.grasped = object_column(None)
        """While it is held, the box that it had when it was taken, if it had one."""
        super().__init__(fixed)
        # A fixed object with no size is a mere point.
        self.placed &= ~np.isnan(self.values[:, WIDTH])

    def describe(self, row: int, profile: Profile) -> None:
        super().describe(row, profile)
        self.labels[row] = profile.label
        self.has_name[row] = bool(profile.name)
        self.numbered[row] = profile.description.numbered

    def arrangement(self) -> tuple[object, ...]:
        unsized = np.isnan(self.values[:, WIDTH])
        return self.rearrangements, self.placed.tobytes(), unsized.tobytes()

    def shown_poses(self, rows: Indices) -> tuple[list[bool], list[bool]]:
        estimated = self.estimated[rows]
        has_size = estimated & ~np.isnan(self.values[:, WIDTH][rows])
        return (estimated & self.placed[rows]).tolist(), has_size.tolist()

    def restart(self, rows: Indices, found: Detections, feed: int, now: float) -> None:
        """Take a detection of each of some objects at its word."""
        self._note(rows, found, feed, now)
        self.values[rows, : len(POSE)] = found.values[:, : len(POSE)]
        self.located[rows] = True
        self.placed[rows] = found.posed
        self.moved_at[rows] = now
        self.samples[rows] = 1.0
        if found.posed:
            self.values[rows, YAW] = _remainders(found.values[:, YAW], _symmetries(found))
            self.drifts[rows] = 0.0
            self.last_turns[rows] = 0.0

    def follow(self, rows: Indices, found: Detections, feed: int, now: float) -> None:
        """Take the next detection of each of some objects on the move."""
        seconds = now - self.seen_at[rows]
        steps = found.centres - self.centres[rows]
        self.velocities[rows] = steps / np.where(seconds > 0, seconds, math.inf)[:, None]
        self.add_gaps(rows, seconds)
        self.restart(rows, found, feed, now)

    def average(
        self, rows: Indices, found: Detections, feed: int, now: float, noise: float
    ) -> None:
        """Take a detection that lies where each of some objects is.

        `noise` is the detector's standard deviation, in metres.
        """
        self.add_gaps(rows, now - self.seen_at[rows])
        self._note(rows, found, feed, now)
        self.moving[rows] = False
        self.placed[rows] = True
        old = self.values.take(rows, axis=0)[:, : len(POSE)]
        new = found.values[:, : len(POSE)]
        offsets = new - old
        samples = self._count_samples(rows, offsets[:, CENTRE], noise)
        poses = old + offsets / samples[:, None]
        if math.isnan(np.add.reduce(poses[:, WIDTH])):  # Of two sizes, one may be unknown.
            sizes = poses[:, SIZE]
            np.copyto(sizes, np.fmin(old[:, SIZE], new[:, SIZE]), where=np.isnan(sizes))
        symmetries = _symmetries(found)
        turns = self._weigh_turns(rows, _remainders(offsets[:, YAW], symmetries), samples)
        poses[:, YAW] = _remainders(old[:, YAW] + turns, symmetries)
        self.values[rows, : len(POSE)] = poses

    def let_go(self, row: int, hand: Triple | None) -> None:
        """An object has left the hand, so it must be found anew. It is expected at the hand."""
        self.located[row] = False
        self.placed[row] = False
        if hand:
            self.values[row, CENTRE] = hand
        self.end_absence(np.array([row]))

    def set_back(self, seconds: float) -> None:
        super().set_back(seconds)
        self.born_at[:] = self.seen_at
        self.moved_at[:] = self.seen_at
        self.stamps[:] = -math.inf
        self.strayed_at[:] = -math.inf

    def _count_samples(self, rows: Indices, offsets: Numbers, noise: float) -> Numbers:
        """How many detections each average is now over, given how far off the new ones lie."""
        samples = np.minimum(self.samples[rows] + 1.0, _WINDOW)
        drifts = self.drifts.take(rows, axis=0)
        drifts += (offsets - drifts) / _DRIFT_WINDOW
        nudged = squared_lengths(drifts) > (_DRIFT * noise) ** 2
        if np.count_nonzero(nudged):
            samples[nudged] = 2.0
            drifts[nudged] = 0.0
        self.drifts[rows] = drifts
        self.samples[rows] = samples
        return samples

    def _weigh_turns(self, rows: Indices, turns: Numbers, samples: Numbers) -> Numbers:
        """How far to turn each estimate, given how far its detection is turned from it."""
        last_turns = self.last_turns[rows]
        self.last_turns[rows] = turns
        weights = np.minimum(samples, _WINDOW / 2)
        large = np.abs(turns) > _TURNING
        if not np.count_nonzero(large):
            return turns / weights
        turning = large & (np.abs(last_turns) > _TURNING) & (turns * last_turns > 0)
        return np.where(turning, turns, np.clip(turns, -_TURNING, _TURNING) / weights)

    def _note(self, rows: Indices, found: Detections, feed: int, now: float) -> None:
        """Take all of some detections but their poses."""
        for row, profile in self.redescribed(rows, found.profiles):
            self.describe(row, profile)
        width = found.values.shape[1]
        if width > len(POSE):
            self.widen(width)
            self.values[rows, len(POSE) : width] = found.values[:, len(POSE) :]
        self.estimated[rows] = found.posed
        self.feeds[rows] = feed
        self.reported_by[:, feed][rows] = True
        self.stamps[rows] = found.stamps
        self.sensors[rows] = found.sensors
        self.seen_at[rows] = now
        self.orphaned[rows] = False
        self.faulty[rows] = False
        self.strayed_at[rows] = -math.inf
        self.end_absence(rows)


def _symmetries(found: Detections) -> Numbers:
    """The least turn that leaves each box looking the same. Detectors flip by that much."""
    ratios = found.values[:, WIDTH] / found.values[:, WIDTH + 1]
    symmetries = np.where((ratios >= _SQUARE) & (ratios <= 1 / _SQUARE), math.pi / 2, math.pi)
    symmetries[np.isnan(ratios)] = math.tau
    return symmetries


def _remainders(angles: Numbers, periods: Numbers) -> Numbers:
    """Each angle, less the nearest multiple of its period."""
    remainders: Numbers = angles - periods * np.rint(angles / periods)
    return remainders
