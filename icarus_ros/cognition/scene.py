"""Everything perceived at one moment, arranged for matching."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import compress, count, islice
from operator import itemgetter, ne
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from icarus_ros.errors import IcarusError
from icarus_ros.language.expressions import Value
from icarus_ros.language.model import Fact
from icarus_ros.language.percepts import Percept
from icarus_ros.language.text import as_name, fold

Use = Literal["number", "name", "any"]
Reading = tuple[tuple[str, Use], ...]
"""The attributes that a pattern reads, and what it needs each to be."""

Rows = dict[str, tuple[Any, ...]]
K = TypeVar("K")

ANY_KIND = "any kind"
CROWD = 24
"""With fewer objects, matching them all anew is quicker than any cleverness."""

_FEW = 3


class Unseen(NamedTuple):
    """The state of an object that is not detected: `hidden` if that is explained, else missing."""

    hidden: bool
    cause: str = ""

    def __str__(self) -> str:
        state = "hidden" if self.hidden else "missing"
        return f"{state} ({self.cause})" if self.cause else state


class Table:
    """The objects of one kind, as a column of values per attribute. None is a missing value.

    Attribute names must be in lower case. The columns are lists, which the table keeps: do not
    change them.
    """

    __slots__ = ("_arrays", "_usable", "columns", "key_array", "keys", "names")

    def __init__(self, names: Sequence[str], columns: Mapping[str, Sequence[Any]]) -> None:
        self.names = tuple(names)
        self.keys, self.key_array = _fold_all(self.names)
        self.columns = columns
        self._usable: dict[tuple[str, Use], tuple[Sequence[Any], bool]] = {}
        self._arrays: dict[str, NDArray[np.float64]] = {}

    def rows(self, reading: Reading) -> Rows:
        """The values of each object that has all the attributes read, by its folded name."""
        if not reading:
            return dict.fromkeys(self.keys, ())
        columns, wholes = zip(*map(self.column, reading), strict=True)
        rows = zip(self.keys, zip(*columns, strict=True), strict=True)
        return dict(rows) if all(wholes) else {key: row for key, row in rows if None not in row}

    def column(self, read: tuple[str, Use]) -> tuple[Sequence[Any], bool]:
        """An attribute's values, with None for those unfit for the use, and whether all are fit."""
        found = self._usable.get(read)
        if found is None:
            column = self.columns.get(read[0]) or [None] * len(self.keys)
            whole = read[1] != "name" and _all_finite(column)
            if not whole:
                column = [_usable(value, read[1]) for value in column]
            found = self._usable[read] = column, whole or None not in column
        return found

    def arrays(
        self, attributes: Mapping[K, str]
    ) -> tuple[NDArray[np.intp], dict[K, NDArray[np.float64]]]:
        """The positions of the objects that have numbers for all the attributes, and those numbers."""
        arrays, whole = {}, True
        for key, attribute in attributes.items():
            column, fit = self.column((attribute, "number"))
            if attribute not in self._arrays:
                self._arrays[attribute] = (
                    np.fromiter(column, float, len(column))
                    if fit
                    else np.array(column, dtype=float)
                )
            arrays[key], whole = self._arrays[attribute], whole and fit
        if whole:
            return np.arange(len(self.keys)), arrays
        positions = np.flatnonzero(np.isfinite(list(arrays.values())).all(axis=0))
        return positions, {key: array[positions] for key, array in arrays.items()}

    def changes(self, old: "Table", most: int) -> set[int] | None:
        """The positions of the objects that differ from those in `old`, unless over `most` do."""
        if self.keys != old.keys or self.columns.keys() != old.columns.keys():
            return None
        changed: set[int] = set()
        for name, column in self.columns.items():
            if column != old.columns[name]:
                changed.update(
                    islice(compress(count(), map(ne, column, old.columns[name])), most + 1)
                )
                if len(changed) > most:
                    return None
        return changed


class Scene:
    """Tables of objects by their lower-case kind, and the state of those `unseen` by folded name.

    No two objects may share a name. `Scene.of` builds a scene from percepts, and checks that.
    """

    def __init__(
        self, tables: Mapping[str, Table], unseen: Mapping[str, Unseen] | None = None
    ) -> None:
        self.tables = tables
        self.unseen = unseen or {}
        self.objects = {kind: table.keys for kind, table in tables.items()}
        """The folded names of each kind of object."""
        self.crowded = sum(map(len, self.objects.values())) >= CROWD
        self._rows: dict[tuple[str, Reading], Rows] = {}
        self._indexes: dict[tuple[str, Reading, tuple[int, ...]], dict[Any, list[str]]] = {}

    @classmethod
    def of(cls, percepts: Iterable[Percept], unseen: Mapping[str, Unseen] | None = None) -> "Scene":
        """A percept that is marked unseen is missing, unless `unseen` says otherwise."""
        kinds: dict[str, list[Percept]] = defaultdict(list)
        named: dict[str, Percept] = {}
        for percept in percepts:
            if (key := fold(percept.name)) in named:
                raise IcarusError(f"two percepts are named '{percept.name}'")
            named[key] = percept
            kinds[fold(percept.kind)].append(percept)
        marked = {key: Unseen(hidden=False) for key, percept in named.items() if percept.unseen}
        tables = {kind: _tabulate(group) for kind, group in kinds.items()}
        return cls(tables, {**marked, **(unseen or {})})

    @cached_property
    def missing(self) -> frozenset[str]:
        return frozenset(key for key, state in self.unseen.items() if not state.hidden)

    @property
    def present(self) -> list[str]:
        """The folded names of the objects that are seen or hidden."""
        return [key for key in self._positions if key not in self.missing]

    def state(self, key: str) -> str:
        """An object's state in words, as in `b is hidden (under a)`."""
        return f"{self.spell(key)} is {self.unseen.get(key, 'seen' if key in self else 'not perceived')}"

    def causes(self, keys: Iterable[str]) -> str:
        """What is known of why some objects are unseen, to follow a sentence that names them."""
        known = [self.state(key) for key in keys if self.unseen[key].cause]
        return f": {'; '.join(known[:_FEW])}" + "; and more" * (len(known) > _FEW) if known else ""

    def rows(self, kind: str, reading: Reading) -> Rows:
        """`Table.rows` of one kind of object."""
        rows = self._rows.get((kind, reading))
        if rows is None:
            if kind == ANY_KIND:
                rows = dict.fromkeys(self._positions, ())
            else:
                rows = self.tables[kind].rows(reading) if kind in self.tables else {}
            self._rows[kind, reading] = rows
        return rows

    def having(self, kind: str, reading: Reading) -> tuple[str, ...]:
        """The names in `rows`, without building those if every object has the attributes."""
        table = self.tables.get(kind)
        if table is not None and all(table.column(read)[1] for read in reading):
            return table.keys
        return tuple(self.rows(kind, reading))

    def index(
        self, kind: str, reading: Reading, positions: tuple[int, ...]
    ) -> dict[Any, list[str]]:
        """The names in `rows`, by their values at some positions: one value, or a tuple of them."""
        index = self._indexes.get((kind, reading, positions))
        if index is None:
            index = self._indexes[kind, reading, positions] = {}
            key = itemgetter(*positions)
            for name, row in self.rows(kind, reading).items():
                index.setdefault(key(row), []).append(name)
        return index

    def succeed(self, old: "Scene") -> dict[str, set[str]] | None:
        """The objects of each kind that differ from those in `old`, or None unless they are few.

        The rows that were built for `old` are patched and taken over.
        """
        if not self.crowded or self.tables.keys() != old.tables.keys():
            return None
        patches = {}
        for kind, table in self.tables.items():
            if (positions := table.changes(old.tables[kind], _FEW)) is None:
                return None
            if positions:
                columns = {
                    name: [column[i] for i in positions] for name, column in table.columns.items()
                }
                patches[kind] = Table([table.keys[i] for i in positions], columns)
        for (kind, reading), rows in old._rows.items():
            if reading and kind in patches:
                fresh = patches[kind].rows(reading)
                rows = rows | fresh
                for unfit in set(patches[kind].keys) - fresh.keys():
                    rows.pop(unfit, None)
            self._rows[kind, reading] = rows
        return {kind: set(patch.keys) for kind, patch in patches.items()}

    @cached_property
    def _positions(self) -> dict[str, tuple[str, int]]:
        tables = self.tables.items()
        return {key: (kind, i) for kind, table in tables for i, key in enumerate(table.keys)}

    def __contains__(self, key: str) -> bool:
        return key in self._positions

    def kind_of(self, key: str) -> str | None:
        return self._positions[key][0] if key in self._positions else None

    def percept(self, key: str) -> Percept:
        """The object with this folded name. It is marked unseen if it is missing."""
        kind, index = self._positions[key]
        table = self.tables[kind]
        values = {name: column[index] for name, column in table.columns.items()}
        attributes = {name: value for name, value in values.items() if value is not None}
        return Percept(kind, table.names[index], attributes, key in self.missing)

    def percepts(self) -> list[Percept]:
        return [self.percept(key) for key in self._positions]

    def spell(self, key: str) -> str:
        """A name as perception spelled it."""
        if position := self._positions.get(key):
            return self.tables[position[0]].names[position[1]]
        return key

    def show(self, fact: Fact) -> str:
        """A belief or a skill instance as text."""
        return f"({' '.join([fact[0], *map(self.spell, fact[1])])})"


def _tabulate(percepts: list[Percept]) -> Table:
    columns: dict[str, list[Value | None]] = defaultdict(lambda: [None] * len(percepts))
    for index, percept in enumerate(percepts):
        for name, value in percept.attributes.items():
            columns[fold(name)][index] = value
    return Table([percept.name for percept in percepts], dict(columns))


@lru_cache(maxsize=16)
def _fold_all(names: tuple[str, ...]) -> tuple[tuple[str, ...], NDArray[np.object_]]:
    keys = tuple(map(fold, names))
    return keys, np.array(keys, dtype=object)


def _all_finite(column: Sequence[Any]) -> bool:
    try:
        return math.isfinite(sum(column))
    except TypeError:
        return False


def _usable(value: Value | None, use: Use) -> Value | None:
    if isinstance(value, str):
        return None if use == "number" else fold(value)
    if value is None or not math.isfinite(value):
        return None
    return as_name(value) if use == "name" else value
