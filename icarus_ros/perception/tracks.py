"""The record of every known object, in columns. Configured sources and ready-made percepts both fill it.

An object has one *row* in all the columns. Rows are in the order in which the objects came, and so are
the scene's tables. A row keeps its number until some row is removed.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from icarus_ros.language.expressions import Value
from icarus_ros.language.hands import HOLDS
from icarus_ros.language.percepts import Percept
from icarus_ros.language.text import as_name, fold
from icarus_ros.perception.boxes import CENTRE, POSE, SIZE, YAW, Boxes
from icarus_ros.perception.detection_columns import (
    Description,
    Flags,
    Indices,
    Numbers,
    Objects,
    split_numbers,
)
from icarus_ros.perception.occlusion import box_of
from icarus_ros.perception.profiles import Profile, profile_of, reported_attributes
from icarus_ros.perception.timing import LONGEST_PERIOD, OVERDUE_PERIODS

NO_ROW = -1

NO_ROWS: Indices = np.empty(0, dtype=np.intp)

RHYTHM_GAPS = 5
"""An object's period is the median of so many of the last gaps between its detections."""

_ABSENCE = (
    "absent",
    "resting",
    "known_at",
    "counted_until",
    "looked",
    "missing_since",
    "hidden_by",
    "tops",
)


class Tracks:
    """Every known object. Each array attribute is a column, and is created with its blank value.

    Adding or removing a row replaces the arrays, so keep none of them. The `fixed` objects come first.
    A subclass creates its own columns before it calls `__init__`.
    """

    def __init__(self, fixed: Sequence[Percept]) -> None:
        # What it is. All but its name come from the profile of its latest report.
        self.names = object_column("")
        self.keys = object_column("")
        self.profiles = object_column(None)
        self.identities = object_column(None)
        self.kinds = object_column("")
        self.is_fixed = flag_column(False)

        # Where it is.
        self.values = number_column([math.nan] * len(POSE))
        """The numbers of its `POSE`, and then those of its latest report."""
        self.placed = flag_column(False)
        """Whether its pose is known. Otherwise its centre is at best where to expect it."""
        self.moved_at = number_column(-math.inf)
        """Since when it has been in its place."""
        self.holders = object_column("")
        """The name of the hand that holds it."""
        self.held = flag_column(False)

        # When it was seen.
        self.seen_at = number_column(-math.inf)
        self.gaps = number_column([math.inf] * RHYTHM_GAPS)
        """The last few gaps between its reports, in no order."""
        self.gap_counts = index_column(0)
        self.faults = object_column("")
        """Why its last report was no sighting, if it is `faulty`."""
        self.faulty = flag_column(False)

        # What has been found out since it was last seen.
        self.absent = flag_column(False)
        self.resting = flag_column(False)
        """Whether it was last found hidden where no sensor looks, with nothing to vouch for it."""
        self.known_at = number_column(0.0)
        """The last time that something showed it to be there."""
        self.counted_until = number_column(0.0)
        self.looked = number_column(0.0)
        """The seconds in which it should have been detected, counted up to `counted_until`."""
        self.missing_since = number_column(math.inf)
        self.hidden_by = object_column("")
        """The last reason why it was not detected."""
        self.tops = index_column(NO_ROW)
        """The row of the object that was last known to rest on it."""
        self.left_out = flag_column(False)
        """Whether it has been judged as left out of a whole scene, since a scene last listed it."""
        self.stacked = flag_column(False)
        """Whether it stood on or under another when it was first left out."""
        self.states = object_column(None)
        """Its `Unseen` state, as last judged."""
        self.gone = flag_column(False)
        """Whether it is left out of the scene, and is only kept in case it comes back."""

        self._blanks: dict[str, NDArray[Any]] = dict(vars(self))
        self._storage = {name: blank[:0] for name, blank in self._blanks.items()}
        self._resize(0)
        self.rows: dict[str, int] = {}
        """The row of each object but the fixed ones, by its folded name."""
        self.named: dict[str, int] = {}
        """The row of each object whose reports have a name, by its identity."""
        self.changed_tables: set[str] = set()
        """The folded kinds in which a name or a profile has changed. Its reader clears it."""
        self.rearrangements = 0
        """How often values have moved in their array, or an object to another table."""
        self._hands: set[int] = set()
        for percept in fixed:
            self._add_fixed(percept)

    def __len__(self) -> int:
        return len(self.names)

    @property
    def centres(self) -> Numbers:
        return self.values[:, CENTRE]

    @property
    def missing(self) -> Flags:
        return self.missing_since < math.inf

    def boxes(self, rows: Indices) -> Boxes:
        return Boxes.of(self.kinds[rows], self.values.take(rows, axis=0))

    def attributes(self, row: int) -> dict[str, Value]:
        """The attributes in an object's latest report."""
        return reported_attributes(self.profiles[row], self.values[row])

    def arrangement(self) -> tuple[object, ...]:
        """Something that changes with the objects in the scene, and with where their values are."""
        return self.rearrangements, self.gone.tobytes()

    def shown_poses(self, rows: Indices) -> tuple[list[bool], list[bool]]:
        """Whether each of some objects shows a centre besides its reported attributes, and whether a size."""
        none = [False] * len(rows)
        return none, none

    def mask(self, rows: Indices | list[int]) -> Flags:
        """For each object, whether it is in one of some rows."""
        mask = np.zeros(len(self), dtype=bool)
        mask[rows] = True
        return mask

    def mask_of_keys(self, keys: Iterable[str]) -> Flags:
        """For each object, whether it has one of some folded names."""
        return self.mask([self.rows[key] for key in keys if key in self.rows])

    def add(self, name: str, profile: Profile) -> int:
        """Add an object whose other columns are blank, and return its row."""
        row = len(self)
        if row == len(self._storage["names"]):
            for column, blank in self._blanks.items():
                spare = blank.repeat(row + 8, axis=0)
                self._storage[column] = np.concatenate([self._storage[column], spare])
        self._resize(row + 1)
        self.describe(row, profile)
        self.rename(row, name)
        return row

    def remove(self, rows: Indices) -> None:
        if not len(rows):
            return
        kept = ~self.mask(rows)
        new_rows = np.where(kept, kept.cumsum() - 1, NO_ROW)
        self.tops[:] = np.where(self.tops == NO_ROW, NO_ROW, new_rows[self.tops])
        self._storage = {column: getattr(self, column)[kept] for column in self._blanks}
        self._resize(int(np.count_nonzero(kept)))
        moved = new_rows.tolist()
        self.rows = {key: moved[row] for key, row in self.rows.items() if moved[row] != NO_ROW}
        self.named = {key: moved[row] for key, row in self.named.items() if moved[row] != NO_ROW}
        self._hands = {moved[row] for row in self._hands} - {NO_ROW}
        self.rearrangements += 1

    def rename(self, row: int, name: str) -> None:
        if self.rows.get(self.keys[row]) == row:
            del self.rows[self.keys[row]]
        self.names[row] = name
        self.keys[row] = fold(name)
        self.rows[self.keys[row]] = row
        self.changed_tables.add(self.profiles[row].table)

    def describe(self, row: int, profile: Profile) -> None:
        """Give an object the profile of a new report."""
        old = self.profiles[row]
        if old:
            self.named.pop(old.identity, None)
            if old.table != profile.table:
                self.rearrangements += 1
        self.changed_tables.add(profile.table)
        self.profiles[row] = profile
        self.identities[row] = profile.identity
        self.kinds[row] = profile.description.kind
        if profile.name:
            self.named[profile.identity] = row
        if profile.is_hand:
            self._hands.add(row)
        else:
            self._hands.discard(row)

    def redescribed(self, rows: Indices, profiles: Objects) -> list[tuple[int, Profile]]:
        """Those of some rows that are to have another profile, each with that profile."""
        (changed,) = (self.profiles[rows] != profiles).nonzero()
        if not len(changed):
            return []
        return list(zip(rows[changed].tolist(), profiles[changed].tolist(), strict=True))

    def widen(self, width: int) -> None:
        """Make room for at least so many values in each row."""
        more = width - self.values.shape[1]
        if more > 0:
            for arrays in (self._blanks, self._storage):
                arrays["values"] = np.pad(arrays["values"], ((0, 0), (0, more)))
            self._resize(len(self))
            self.rearrangements += 1

    def end_absence(self, rows: Indices) -> None:
        """Forget what was found out about some objects while they were not seen."""
        absent = rows[self.absent[rows]]
        if len(absent):
            for column in _ABSENCE:
                getattr(self, column)[absent] = self._blanks[column]

    def add_gaps(self, rows: Indices, gaps: Numbers | float) -> None:
        """Note the seconds that have passed between two reports of some objects."""
        counts = self.gap_counts[rows]
        self.gaps[rows, counts % RHYTHM_GAPS] = gaps
        self.gap_counts[rows] = counts + 1

    def periods(self, rows: Indices) -> Numbers:
        """The usual seconds between the reports of some objects, or 0 while they are unknown."""
        counts = np.minimum(self.gap_counts[rows], RHYTHM_GAPS)
        gaps = self.gaps.take(rows, axis=0)
        gaps.sort()
        medians = gaps[np.arange(len(rows)), counts // 2]
        return np.where(counts > 0, np.minimum(medians, LONGEST_PERIOD), 0.0)

    def period(self, row: int) -> float:
        """The same as `periods`, and quicker, for one object."""
        count = min(self.gap_counts.item(row), RHYTHM_GAPS)
        median: float = sorted(self.gaps[row].tolist())[count // 2]
        return min(median, LONGEST_PERIOD) if count else 0.0

    def lately(self, rows: Indices, least: float) -> Numbers:
        """For how many seconds a report of each of some objects counts as recent."""
        return np.maximum(least, OVERDUE_PERIODS * self.periods(rows))

    def claims(self) -> dict[str, str]:
        """The name of each object that `holds` something, by the folded name of what it holds.

        A key need not name a known object: it may be `nothing`, for example.
        """
        hands = [row for row in sorted(self._hands) if not self.gone[row]]
        return {fold(as_name(self.attributes(row)[HOLDS])): self.names[row] for row in hands}

    def holds_by_number(self) -> bool:
        """Whether some object says what it `holds` with a number."""
        return any(HOLDS not in self.profiles[row].constants for row in self._hands)

    def hold(self, claims: Mapping[str, str]) -> dict[int, str]:
        """Note which hand holds what. Returns the last holder of each row whose holder has changed."""
        holders = {self.rows[key]: hand for key, hand in claims.items() if key in self.rows}
        changed = {}
        for row in {*holders, *self.held.nonzero()[0].tolist()}:
            holder = holders.get(row, "")
            if holder != self.holders[row]:
                changed[row] = self.holders[row]
                self.holders[row] = holder
                self.held[row] = bool(holder)
        return changed

    def set_back(self, seconds: float) -> None:
        """The clock has jumped by so many seconds, less than zero."""
        for times in (self.seen_at, self.known_at, self.counted_until, self.missing_since):
            times += seconds

    def _add_fixed(self, percept: Percept) -> None:
        attributes, numbers = split_numbers(percept.attributes)
        profile = profile_of(Description(percept.kind, percept.name, attributes))
        row = self.add(percept.name, profile)
        del self.rows[profile.key]
        del self.named[profile.identity]
        self._hands.discard(row)
        self.identities[row] = None
        self.is_fixed[row] = True
        self.widen(len(POSE) + len(numbers))
        self.values[row, len(POSE) : len(POSE) + len(numbers)] = numbers
        box = box_of(percept)
        if box:
            self.placed[row] = True
            self.values[row, CENTRE] = box.centre
            self.values[row, YAW] = box.yaw
            self.values[row, SIZE] = box.size or math.nan

    def _resize(self, count: int) -> None:
        for column, storage in self._storage.items():
            setattr(self, column, storage[:count])


def number_column(blank: float | list[float]) -> Numbers:
    return np.array([blank], dtype=float)


def index_column(blank: int | list[int]) -> Indices:
    return np.array([blank], dtype=np.intp)


def flag_column(blank: bool | list[bool]) -> Flags:
    return np.array([blank])


def object_column(blank: str | None) -> Objects:
    return np.array([blank], dtype=object)
