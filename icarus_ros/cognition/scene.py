"""Everything perceived at one moment, arranged for matching."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import repeat
from typing import Any, Literal

from icarus_ros.errors import IcarusError
from icarus_ros.language.expressions import Value
from icarus_ros.language.model import Fact
from icarus_ros.language.percepts import Percept
from icarus_ros.language.text import as_name, fold

Use = Literal["number", "name", "any"]
Reading = tuple[tuple[str, Use], ...]
"""The attributes that a pattern reads, and what it needs each to be."""

ANY_KIND = "any kind"


class Table:
    """The objects of one kind, as a column of values per attribute. None is a missing value.

    Attribute names must be in lower case. The table keeps the columns: do not change them.
    """

    __slots__ = ("columns", "keys", "names")

    def __init__(self, names: Sequence[str], columns: Mapping[str, Sequence[Any]]) -> None:
        self.names = tuple(names)
        self.keys = _fold_all(self.names)
        self.columns = columns

    def rows(self, reading: Reading) -> dict[str, tuple[Any, ...]]:
        """The values of each object that has all the attributes read, by its folded name."""
        columns, whole = [], True
        for attribute, use in reading:
            column = self.columns.get(attribute)
            if column is None:
                return {}
            if use == "name" or not _all_finite(column):
                column = [_usable(value, use) for value in column]
                whole = whole and None not in column
            columns.append(column)
        rows = zip(self.keys, zip(*columns, strict=True) if columns else repeat(()), strict=False)
        return dict(rows) if whole else {key: row for key, row in rows if None not in row}


class Scene:
    """Tables of objects by their lower-case kind, and the folded names of those `unseen`.

    No two objects may share a name. `Scene.of` builds a scene from percepts, and checks that.
    """

    def __init__(self, tables: Mapping[str, Table], unseen: frozenset[str] = frozenset()) -> None:
        self.tables = tables
        self.unseen = unseen
        self._rows: dict[tuple[str, Reading], dict[str, tuple[Any, ...]]] = {}

    @classmethod
    def of(cls, percepts: Iterable[Percept]) -> "Scene":
        kinds: dict[str, list[Percept]] = defaultdict(list)
        named: dict[str, Percept] = {}
        for percept in percepts:
            if (key := fold(percept.name)) in named:
                raise IcarusError(f"two percepts are named '{percept.name}'")
            named[key] = percept
            kinds[fold(percept.kind)].append(percept)
        unseen = frozenset(key for key, percept in named.items() if percept.unseen)
        return cls({kind: _tabulate(group) for kind, group in kinds.items()}, unseen)

    def rows(self, kind: str, reading: Reading) -> dict[str, tuple[Any, ...]]:
        """`Table.rows` of one kind of object."""
        rows = self._rows.get((kind, reading))
        if rows is None:
            if kind == ANY_KIND:
                rows = dict.fromkeys(self._positions, ())
            else:
                rows = self.tables[kind].rows(reading) if kind in self.tables else {}
            self._rows[kind, reading] = rows
        return rows

    @property
    def objects(self) -> dict[str, tuple[str, ...]]:
        """The folded names of each kind of object."""
        return {kind: table.keys for kind, table in self.tables.items()}

    @cached_property
    def _positions(self) -> dict[str, tuple[str, int]]:
        tables = self.tables.items()
        return {key: (kind, i) for kind, table in tables for i, key in enumerate(table.keys)}

    def __contains__(self, key: str) -> bool:
        return key in self._positions

    def percept(self, key: str) -> Percept:
        """The object with this folded name."""
        kind, index = self._positions[key]
        table = self.tables[kind]
        values = {name: column[index] for name, column in table.columns.items()}
        attributes = {name: value for name, value in values.items() if value is not None}
        return Percept(kind, table.names[index], attributes, key in self.unseen)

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
def _fold_all(names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(map(fold, names))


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
