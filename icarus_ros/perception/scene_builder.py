"""Builds scenes from the columns of the tracks, with no work for each object."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from icarus_ros.cognition.scene import Scene, Unseen
from icarus_ros.cognition.table import Table
from icarus_ros.language.expressions import Value
from icarus_ros.language.percepts import Percept
from icarus_ros.language.text import fold
from icarus_ros.perception.boxes import POSE, WIDTH, pose_columns
from icarus_ros.perception.detection_columns import Indices, Numbers
from icarus_ros.perception.profiles import NO_NUMBER, Form
from icarus_ros.perception.tracks import Tracks


class SceneBuilder:
    """Builds a scene of the tracks that are not gone. Each table has its objects in the order of their rows.

    What has not changed since the last scene is the very same object: a table, the states of the unseen,
    or the whole scene.
    """

    def __init__(self, tracks: Tracks) -> None:
        self._tracks = tracks
        self._plans: dict[str, _TablePlan] = {}
        self._arrangement: tuple[Any, ...] = ()
        self._unseen_lists: tuple[list[str], list[Unseen]] = ([], [])
        self._unseen: dict[str, Unseen] = {}
        self._scene = Scene({})
        self._parts: tuple[Any, ...] = ()

    def states(self, rows: Indices) -> dict[str, Unseen]:
        """The states of the tracks in some rows, by folded name. Do not change the result."""
        lists = (self._tracks.keys[rows].tolist(), self._tracks.states[rows].tolist())
        if lists != self._unseen_lists:
            self._unseen_lists = lists
            self._unseen = dict(zip(*lists, strict=True))
        return self._unseen

    def build(
        self,
        unseen: Mapping[str, Unseen],
        given: Sequence[Percept] = (),
        exact: frozenset[str] = frozenset(),
        brief: frozenset[str] = frozenset(),
    ) -> Scene:
        """The next scene. Each `given` percept is added, or takes the place of the track with its name."""
        self._update_plans()
        values = self._tracks.values
        tables = {kind: plan.table(values) for kind, plan in self._plans.items()}
        last = self._scene
        if unseen is last.unseen or unseen == last.unseen:
            unseen = last.unseen
        parts = (tables, given, exact, brief)
        if parts != self._parts or unseen is not last.unseen:
            self._parts = parts
            self._scene = Scene(_with_percepts(tables, given), unseen, exact, brief, before=last)
        return self._scene

    def _update_plans(self) -> None:
        tracks = self._tracks
        arrangement = (
            tracks.rearrangements,
            tracks.gone.tobytes(),
            tracks.placed.tobytes(),
            np.isnan(tracks.values[:, WIDTH]).tobytes(),
        )
        if arrangement == self._arrangement:
            outdated = {
                kind: self._plans[kind].rows
                for kind in tracks.changed_tables
                if kind in self._plans
            }
        else:
            self._arrangement = arrangement
            self._plans = {}
            outdated = self._rows_by_kind()
        for kind, rows in outdated.items():
            self._plans[kind] = _TablePlan(tracks, rows)
        tracks.changed_tables.clear()

    def _rows_by_kind(self) -> dict[str, Indices]:
        (rows,) = (~self._tracks.gone).nonzero()
        by_kind = defaultdict(list)
        for row, profile in zip(rows.tolist(), self._tracks.profiles[rows].tolist(), strict=True):
            by_kind[profile.table].append(row)
        return {kind: np.array(rows) for kind, rows in by_kind.items()}


class _TablePlan:
    """Where the values of one table are in the tracks' array. It holds until a profile or a row changes."""

    def __init__(self, tracks: Tracks, rows: Indices) -> None:
        self.rows = rows
        profiles = tracks.profiles[rows].tolist()
        attributes, columns = _find_columns(tracks, rows, [profile.form for profile in profiles])
        has_number = columns != NO_NUMBER
        counts = np.add.reduce(has_number, axis=1, dtype=int).tolist()

        # A column of nothing but numbers needs no list, but keeps its place among the lists.
        nothing = [None] * len(rows)
        self._lists: dict[str, Sequence[Value | None]] = {
            name: nothing if count == len(rows) else [each.constants.get(name) for each in profiles]
            for name, count in zip(attributes, counts, strict=True)
        }
        gathered = [index for index, count in enumerate(counts) if count]
        self._gathered = tuple(attributes[index] for index in gathered)
        """The attributes for which some object has a number. The arrays have a row for each."""
        self._has_number = has_number[gathered]
        self._places = rows * tracks.values.shape[1] + columns[gathered]
        self._all_numbers = all(count in (0, len(rows)) for count in counts)
        self._table = Table(tracks.names[rows].tolist(), self._lists)
        self._bytes = b""

    def table(self, values: Numbers) -> Table:
        if not self._gathered:
            return self._table
        numbers = values.take(self._places)
        if not self._all_numbers:
            numbers[~self._has_number] = 0.0
        as_bytes = numbers.tobytes()
        if as_bytes != self._bytes:
            self._bytes = as_bytes
            self._table = self._fill(numbers)
        return self._table

    def _fill(self, numbers: Numbers) -> Table:
        finite = np.isfinite(numbers)
        if self._all_numbers and np.count_nonzero(finite) == finite.size:
            return self._table.with_values(self._lists, self._gathered, numbers)
        whole = (finite & self._has_number).all(axis=1)
        lists = dict(self._lists)
        for index in (~whole).nonzero()[0].tolist():
            name = self._gathered[index]
            others = np.array(lists[name], dtype=object)
            lists[name] = np.where(self._has_number[index], numbers[index], others).tolist()
        numeric = tuple(name for name, kept in zip(self._gathered, whole, strict=True) if kept)
        return self._table.with_values(lists, numeric, numbers[whole])


def _find_columns(
    tracks: Tracks, rows: Indices, forms: Iterable[Form]
) -> tuple[list[str], Indices]:
    """The k attributes of n objects, and an array (k, n) of their columns among the values or `NO_NUMBER`."""
    # Objects of one kind mostly have the same attributes, so each set of them is looked at only once.
    variants: dict[tuple[Form, bool, bool], int] = {}
    keys = zip(forms, *tracks.shown_poses(rows), strict=True)
    variant_of_object = [variants.setdefault(key, len(variants)) for key in keys]
    found = []
    for form, has_centre, has_size in variants:
        of_pose = {POSE[column]: column for column in pose_columns(has_centre, has_size)}
        found.append({**form.columns, **of_pose})
    attributes = list(dict.fromkeys(name for columns in found for name in columns))
    by_variant = [[columns.get(name, NO_NUMBER) for columns in found] for name in attributes]
    array = np.array(by_variant, dtype=np.intp).reshape(len(attributes), len(found))
    return attributes, array.take(variant_of_object, axis=1)


def _with_percepts(tables: dict[str, Table], percepts: Sequence[Percept]) -> dict[str, Table]:
    if not percepts:
        return tables
    by_kind: dict[str, dict[str, Percept]] = defaultdict(dict)
    for percept in percepts:
        by_kind[fold(percept.kind)][fold(percept.name)] = percept
    tables = dict(tables)
    for kind, given in by_kind.items():
        others = {}
        if kind in tables:
            table = tables[kind]
            for position, key in enumerate(table.keys):
                others[key] = Percept(kind, table.names[position], table.attributes(position))
        tables[kind] = Table.of(list((others | given).values()))
    return tables
