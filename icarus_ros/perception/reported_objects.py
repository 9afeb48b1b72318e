"""What the `percepts` topic has said of each object, and when."""

import math

import numpy as np

from icarus_ros.perception.boxes import CENTRE, POSE, SIZE, YAW
from icarus_ros.perception.config import PERCEPTS_TOPIC, PerceptionConfig
from icarus_ros.perception.detection_columns import DetectionColumns, Flags, Indices, Numbers
from icarus_ros.perception.frames import FURTHEST
from icarus_ros.perception.listings import Lister, Listing
from icarus_ros.perception.near_pairs import squared_lengths
from icarus_ros.perception.plausibility import find_implausible
from icarus_ros.perception.profiles import NO_NUMBER, Profile
from icarus_ros.perception.timing import Timing
from icarus_ros.perception.tracks import Tracks, index_column, number_column

MARKED = f"marked unseen on {PERCEPTS_TOPIC}"

_SMALLEST_MOVE = 0.03
"""Metres. An object that has gone no further is still in its place."""

_NEVER = -1e18
"""A time before all others. Recordings cannot hold an infinite one."""


class ReportedObjects(Tracks):
    """Every object that the `percepts` topic has lately listed, as last reported with a plausible pose.

    An object's pose is among its own numbers. `read_poses` copies it to where geometry looks for it.
    """

    def __init__(self, config: PerceptionConfig) -> None:
        self.pose_columns = index_column([NO_NUMBER] * len(POSE))
        self.positions = number_column([math.nan] * 3)
        """NaN unless it has a usable number for each of x, y and z."""
        self.places = number_column([math.nan] * 3)
        """Where it came to at `moved_at`. It has stayed near there since."""
        self.reported_at = number_column(math.inf)
        self.last_messages = number_column(math.inf)
        """The number of the last message that listed it."""
        super().__init__(config.fixed)
        self.timing = Timing()
        self.all_seen = True
        """Whether the last message had every object, and showed it to be there."""
        self._config = config
        self._messages = 0
        self._lister = Lister(self)
        self._listing: Listing | None = None
        self._intermittent: Indices = np.empty(0, dtype=np.intp)
        """The rows of the objects in `_listing` that have been left out and come back."""

    def describe(self, row: int, profile: Profile) -> None:
        super().describe(row, profile)
        self.pose_columns[row] = profile.form.pose_columns

    def listed(self, rows: Indices) -> Flags:
        """Whether each object is in the last message, or comes only in some and is within its time."""
        listed: Flags = self.last_messages[rows] >= self._messages
        intermittent = ~listed & (self.gap_counts[rows] > 0)
        if np.count_nonzero(intermittent):
            rows = rows[intermittent]
            waited = self.timing.arrived - self.reported_at[rows]
            listed[intermittent] = waited <= self.lately(rows, self._config.tracking.unseen_after)
        return listed

    def take(self, columns: DetectionColumns, now: float) -> None:
        """Take in one message. Raises `IcarusError`, and changes nothing, if names clash."""
        known = len(self)
        listing = self._lister.listing(columns)
        self.timing.hear(columns.stamp, now)
        self._messages += 1
        self.widen(len(POSE) + columns.numbers.shape[1])
        if known < len(self):
            self.seen_at[known:] = _NEVER

        positions = listing.positions(columns.numbers)
        faults = self._find_faults(listing, positions)
        if listing is self._listing and self.all_seen and not faults:
            self._note_times(listing, now)
            self._believe(listing.where, columns.numbers, positions, now)
            self.seen_at[listing.where] = now
        else:
            self._take_changes(listing, columns.numbers, positions, faults, known, now)

    def read_poses(self) -> None:
        """Give each object the pose that its own numbers say. With only a height, it is taken for a cube."""
        rows = slice(len(self._config.fixed), None)
        columns = self.pose_columns[rows]
        poses = np.take_along_axis(self.values[rows], columns, axis=1)
        given = columns != NO_NUMBER
        sizes = poses[:, SIZE]
        has_height = given[:, -1]
        cubes = ~(given[:, -3] & given[:, -2])
        sizes[cubes] = sizes[cubes, -1:]
        usable = (sizes > 0) & (sizes < FURTHEST)
        sizes[~(has_height & usable[:, 0] & usable[:, 1] & usable[:, 2])] = math.nan
        poses[~(given[:, YAW] & np.isfinite(poses[:, YAW])), YAW] = 0.0
        poses[:, CENTRE] = self.positions[rows]
        self.values[rows, : len(POSE)] = poses
        self.placed[rows] = ~np.isnan(poses[:, 0])

    def set_back_to(self, now: float, seconds: float) -> None:
        """The clock has jumped to `now` by so many seconds, less than zero."""
        self.set_back(seconds)
        self.timing = Timing()
        self.reported_at[:] = now
        self.moved_at += seconds

    def _find_faults(self, listing: Listing, positions: Numbers) -> dict[int, str]:
        """What is wrong with the poses of some items, by index. Makes the partial `positions` NaN."""
        before = self.positions[listing.where]
        if len(listing.partial):
            before = before.copy()
            before[listing.partial] = math.nan

        def had_height(item: int) -> bool:
            return "height" in self.attributes(listing.rows.item(item))

        faults = find_implausible(positions, before, had_height, self._config)
        if len(listing.partial):
            positions[listing.partial] = math.nan
        return faults

    def _take_changes(
        self,
        listing: Listing,
        numbers: Numbers,
        positions: Numbers,
        faults: dict[int, str],
        known: int,
        now: float,
    ) -> None:
        """Take a message that differs from the last in more than its numbers, or does not show all.

        The rows from `known` on are new.
        """
        rows = listing.rows
        came_back = self.last_messages[rows] < self._messages - 1
        self._intermittent = rows[came_back | (self.gap_counts[rows] > 0)]
        self._listing = listing
        self._note_times(listing, now)
        self.left_out[rows] = False
        self.faulty[rows] = False
        marked = rows[listing.marked]
        self.faulty[marked] = True
        self.faults[marked] = MARKED
        for item, fault in faults.items():
            self.faulty[rows[item]] = True
            self.faults[rows[item]] = f"{fault}, on {PERCEPTS_TOPIC}"

        profiles = listing.profiles
        believed = rows
        if faults:
            # An object keeps its last plausible report. A new one has none but this.
            positions[list(faults)] = math.nan
            kept = np.ones(len(rows), dtype=bool)
            kept[list(faults)] = False
            kept |= rows >= known
            believed = rows[kept]
            profiles = profiles[kept]
            numbers = numbers[kept]
            positions = positions[kept]
        for row, profile in self.redescribed(believed, profiles):
            self.describe(row, profile)
            if profile.name != self.names[row]:
                self.rename(row, profile.name)
        self._believe(believed, numbers, positions, now)
        self.gone[believed] = False
        seen = rows[~self.faulty[rows]]
        self.seen_at[seen] = now
        self.end_absence(seen)
        self.all_seen = len(seen) == len(self.rows)

    def _note_times(self, listing: Listing, now: float) -> None:
        if len(self._intermittent):
            self.add_gaps(self._intermittent, now - self.reported_at[self._intermittent])
        self.reported_at[listing.where] = now
        self.last_messages[listing.where] = self._messages

    def _believe(
        self, rows: Indices | slice, numbers: Numbers, positions: Numbers, now: float
    ) -> None:
        """Take the numbers of some reports with plausible poses."""
        self.values[rows, len(POSE) : len(POSE) + numbers.shape[1]] = numbers
        self.positions[rows] = positions
        stayed = squared_lengths(positions - self.places[rows]) <= _SMALLEST_MOVE**2
        if np.count_nonzero(stayed) < len(stayed):
            (items,) = (~stayed).nonzero()
            moved = items + rows.start if isinstance(rows, slice) else rows[items]
            self.places[moved] = positions.take(items, axis=0)
            self.moved_at[moved] = now
