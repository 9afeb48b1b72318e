"""What the `percepts` topic has said of each object, and when."""

import math
from itertools import pairwise

import numpy as np

from icarus_ros.perception.boxes import CENTRE, POSE, SIZE, YAW
from icarus_ros.perception.config import PERCEPTS_TOPIC, PerceptionConfig
from icarus_ros.perception.detection_columns import (
    DetectionColumns,
    Flags,
    Indices,
    Numbers,
    Objects,
)
from icarus_ros.perception.frames import FURTHEST
from icarus_ros.perception.listings import Lister, Listing
from icarus_ros.perception.near_pairs import squared_lengths
from icarus_ros.perception.plausibility import find_implausible
from icarus_ros.perception.profiles import NO_NUMBER, Profile
from icarus_ros.perception.steady_run import SteadyRun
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
        self._last_rows = b""
        self._run: SteadyRun | None = None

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

    def take_quickly(self, columns: DetectionColumns, now: float) -> bool:
        """Take in a message if it goes on with a steady run, and say whether it does.

        Only the objects' values are stored. The rest of their records waits for the run's end.
        """
        run = self._run
        reworded = run.take(columns, now) if run else None
        if run is None or reworded is None:
            return False
        self.timing.hear(columns.stamp, now)
        for row, profile in reworded:
            self.describe(row, profile)
        self._store_numbers(run.rows, columns.numbers)
        return True

    def take(self, columns: DetectionColumns, now: float) -> None:
        """Take in any message. Raises `IcarusError`, and changes nothing, if names clash."""
        self._end_run()
        known = len(self)
        listing = self._lister.listing(columns)
        self.timing.hear(columns.stamp, now)
        self.widen(len(POSE) + columns.numbers.shape[1])
        self.seen_at[known:] = _NEVER
        self._note_listed(listing.rows, now)

        positions = listing.positions(columns.numbers)
        faults = self._find_faults(listing, positions)
        self._note_faults(listing, faults)
        positions[listing.partial] = math.nan
        believed: Flags | slice = slice(None)
        if faults:
            # An object keeps its last plausible report. A new one has none but this.
            positions[list(faults)] = math.nan
            believed = np.ones(len(columns), dtype=bool)
            believed[list(faults)] = listing.rows[list(faults)] >= known
        self._believe(
            listing.rows[believed],
            listing.profiles[believed],
            columns.numbers[believed],
            positions[believed],
            now,
        )

        seen = listing.rows[~self.faulty[listing.rows]]
        self.seen_at[seen] = now
        self.end_absence(seen)
        self.all_seen = len(seen) == len(self.rows)
        rows = listing.rows.tobytes()
        if self.all_seen and rows == self._last_rows and not self.holds_by_number():
            self._run = SteadyRun(listing, columns, now, self._config)
        self._last_rows = rows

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
        self._end_run()
        self.set_back(seconds)
        self.timing = Timing()
        self.reported_at[:] = now
        self.moved_at += seconds

    def _end_run(self) -> None:
        """Bring the records up to date with the messages that were taken quickly."""
        run = self._run
        self._run = None
        if run is None or len(run.arrivals) == 1:
            return
        listing = run.listing
        rows = listing.rows
        for numbers, time in run.samples:
            positions = listing.positions(numbers)
            positions[listing.partial] = math.nan
            self._note_moves(rows, positions, time)
        self.positions[rows] = positions
        self.reported_at[rows] = run.arrivals[-1]
        self.seen_at[rows] = run.arrivals[-1]
        intermittent = rows[self.gap_counts[rows] > 0]
        if len(intermittent):
            for earlier, later in pairwise(run.arrivals):
                self.add_gaps(intermittent, later - earlier)

    def _note_listed(self, rows: Indices, now: float) -> None:
        """Only an object that has been left out and come back has its gaps counted."""
        came_back = self.last_messages[rows] < self._messages
        intermittent = rows[came_back | (self.gap_counts[rows] > 0)]
        if len(intermittent):
            self.add_gaps(intermittent, now - self.reported_at[intermittent])
        self._messages += 1
        self.last_messages[rows] = self._messages
        self.reported_at[rows] = now
        self.left_out[rows] = False

    def _find_faults(self, listing: Listing, positions: Numbers) -> dict[int, str]:
        """What is wrong with the poses of some items, by their indices."""
        before = self.positions.take(listing.rows, axis=0)
        before[listing.partial] = math.nan

        def had_height(item: int) -> bool:
            return "height" in self.attributes(listing.rows.item(item))

        return find_implausible(positions, before, had_height, self._config)

    def _note_faults(self, listing: Listing, faults: dict[int, str]) -> None:
        """Note which of a message's reports are no sighting, and why."""
        rows = listing.rows
        self.faulty[rows] = False
        if len(listing.marked):
            self.faulty[rows[listing.marked]] = True
            self.faults[rows[listing.marked]] = MARKED
        for item, fault in faults.items():
            self.faulty[rows[item]] = True
            self.faults[rows[item]] = f"{fault}, on {PERCEPTS_TOPIC}"

    def _believe(
        self, rows: Indices, profiles: Objects, numbers: Numbers, positions: Numbers, now: float
    ) -> None:
        """Take some reports with plausible poses."""
        for row, profile in self.redescribed(rows, profiles):
            self.describe(row, profile)
            if profile.name != self.names[row]:
                self.rename(row, profile.name)
        self._store_numbers(rows, numbers)
        self.positions[rows] = positions
        self._note_moves(rows, positions, now)
        self.gone[rows] = False

    def _store_numbers(self, rows: Indices | slice, numbers: Numbers) -> None:
        self.values[rows, len(POSE) : len(POSE) + numbers.shape[1]] = numbers

    def _note_moves(self, rows: Indices, positions: Numbers, now: float) -> None:
        stayed = squared_lengths(positions - self.places.take(rows, axis=0)) <= _SMALLEST_MOVE**2
        (items,) = (~stayed).nonzero()
        if len(items):
            self.places[rows[items]] = positions.take(items, axis=0)
            self.moved_at[rows[items]] = now
