"""The rows of objects that one concept holds of."""

from collections.abc import Set
from operator import itemgetter
from typing import Any

from icarus_ros.language.model import Row
from icarus_ros.language.value_facts import value_in

Index = dict[Any, tuple[Row, ...]]


class Relation:
    """An immutable set of rows. Indexes are built on demand and handed on to changed copies."""

    __slots__ = ("_indexes", "rows")

    def __init__(self, rows: Set[Row] = frozenset()) -> None:
        self.rows = rows
        self._indexes: dict[tuple[int, ...], Index] = {}

    def index(self, positions: tuple[int, ...]) -> Index:
        """The rows by their values at `positions`: a name for one position, else a tuple."""
        index = self._indexes.get(positions)
        if index is None:
            groups: dict[Any, list[Row]] = {}
            key = itemgetter(*positions)
            for row in self.rows:
                groups.setdefault(key(row), []).append(row)
            index = {values: tuple(rows) for values, rows in groups.items()}
            self._indexes[positions] = index
        return index

    def flipped(self, row: Row, alone: Set[Row]) -> "Relation":
        """A copy that has a row if this lacks it, and the reverse. `alone` is a set of just that row.

        It does what `changed` does for one row, but more quickly, since every prediction calls it.
        """
        adding = row not in self.rows
        relation = type(self)(self.rows | alone if adding else self.rows - alone)
        for positions, old in self._indexes.items():
            index = old.copy()
            key = row[positions[0]] if len(positions) == 1 else itemgetter(*positions)(row)
            if adding:
                index[key] = (*index.get(key, ()), row)
            else:
                group = index.pop(key)
                if len(group) > 1:
                    index[key] = tuple([other for other in group if other != row])
            relation._indexes[positions] = index
        return relation

    def changed(self, added: Set[Row], removed: Set[Row]) -> "Relation":
        """A copy with rows that it lacks `added`, and rows that it has `removed`."""
        rows = self.rows - removed if removed else self.rows
        rows = rows | added if added else rows
        relation = type(self)(rows)
        # After a change to over about a quarter of the rows, it is quicker to build indexes anew.
        if not self._indexes or len(added) + len(removed) > 2 + len(rows) // 4:
            return relation
        for positions, old in self._indexes.items():
            index = old.copy()
            key = itemgetter(*positions)
            for row in removed:
                group = index.pop(key(row))
                if len(group) > 1:
                    at = group.index(row)
                    index[key(row)] = group[:at] + group[at + 1 :]
            for row in added:
                index[key(row)] = (*index.get(key(row), ()), row)
            relation._indexes[positions] = index
        return relation


class Values(Relation):
    """The rows of a quantity: its objects, and then its value."""

    __slots__ = ("_by_objects",)

    def __init__(self, rows: Set[Row] = frozenset()) -> None:
        super().__init__(rows)
        self._by_objects: dict[Row, float] | None = None

    def by_objects(self) -> dict[Row, float]:
        if self._by_objects is None:
            self._by_objects = {row[:-1]: value_in(row) for row in self.rows}
        return self._by_objects
