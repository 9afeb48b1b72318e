"""Builds scenes from the columns of the tracks, with no work for each object."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from icarus_ros.cognition.scene import Scene, Unseen
from icarus_ros.cognition.table import Table
from icarus_ros.language.percepts import Percept
from icarus_ros.language.text import fold
from icarus_ros.perception.detection_columns import Indices
from icarus_ros.perception.table_plan import TablePlan
from icarus_ros.perception.tracks import Tracks


class SceneBuilder:
    """Builds a scene of the tracks that are not gone. Each table has its objects in the order of their rows.

    What has not changed since the last scene is the very same object: a table, the states of the unseen,
    or the whole scene.
    """

    def __init__(self, tracks: Tracks) -> None:
        self._tracks = tracks
        self._plans: dict[str, TablePlan] = {}
        self._arrangement: tuple[Any, ...] = ()
        self._unseen_lists: tuple[list[str], list[Unseen]] = ([], [])
        self._unseen: dict[str, Unseen] = {}
        self._scene = Scene({})
        self._parts: tuple[Any, ...] = ()

    def states(self, rows: Indices) -> dict[str, Unseen]:
        """The states of the tracks in some rows, by folded name. Do not change the result."""
        if not (len(rows) or self._unseen):
            return self._unseen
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
        arrangement = tracks.arrangement()
        if arrangement != self._arrangement:
            self._arrangement = arrangement
            by_kind = self._rows_by_kind()
            self._plans = {kind: TablePlan(tracks, rows) for kind, rows in by_kind.items()}
        elif tracks.changed_tables:
            for kind in tracks.changed_tables & self._plans.keys():
                self._plans[kind] = TablePlan(tracks, self._plans[kind].rows)
        tracks.changed_tables.clear()

    def _rows_by_kind(self) -> dict[str, Indices]:
        (rows,) = (~self._tracks.gone).nonzero()
        by_kind = defaultdict(list)
        for row, profile in zip(rows.tolist(), self._tracks.profiles[rows].tolist(), strict=True):
            by_kind[profile.table].append(row)
        return {kind: np.array(rows) for kind, rows in by_kind.items()}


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
