"""The rows of objects that one concept holds of."""

from collections.abc import Collection, Mapping, Set
from itertools import chain
from operator import itemgetter
from typing import Any

from icarus_ros.language.model import Row
from icarus_ros.language.value_facts import value_in

Index = dict[Any, tuple[Row, ...]]

Change = tuple[Set[Row], Set[Row]]
"""The rows that a relation has gained, and those it has lost. A plain pair is quickest to make."""

LARGE = 1000
"""A relation with more rows than this is large. No cycle should go through one that has not changed."""


class Relation:
    """An immutable set of rows. Indexes are built on demand and handed on to changed copies."""

    __slots__ = ("_indexes", "_names", "rows")

    def __init__(self, rows: Set[Row] = frozenset()) -> None:
        self.rows = rows
        self._indexes: dict[tuple[int, ...], Index] = {}
        self._names: frozenset[str] | None = None

    @property
    def is_large(self) -> bool:
        return len(self.rows) > LARGE

    @property
    def names(self) -> frozenset[str]:
        """The objects and words in its rows."""
        if self._names is None:
            self._names = frozenset(chain.from_iterable(self._objects_of_rows()))
        return self._names

    def _objects_of_rows(self) -> Collection[Row]:
        return self.rows

    def rows_about(self, objects: Set[str]) -> list[Row]:
        """The rows that have any of some objects."""
        named = self.names.intersection(objects)
        if not named:
            return []
        indexes = self._index_of_each_argument()
        return list({row for index in indexes for name in named for row in index.get(name, ())})

    def count_about(self, name: str) -> int:
        """How many times an object is in its rows."""
        return sum(len(index.get(name, ())) for index in self._index_of_each_argument())

    def _index_of_each_argument(self) -> list[Index]:
        arity = len(next(iter(self._objects_of_rows()), ()))
        return [self.index((position,)) for position in range(arity)]

    def matching(self, names: Mapping[int, str]) -> Collection[Row]:
        """The rows that have some names, each at its position."""
        if not names:
            return self.rows
        positions = tuple(names)
        return self.index(positions).get(itemgetter(*positions)(names), ())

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
            key_of = itemgetter(*positions)
            for row in removed:
                key = key_of(row)
                group = index.pop(key)
                if len(group) > 1:
                    at = group.index(row)
                    index[key] = group[:at] + group[at + 1 :]
            for row in added:
                key = key_of(row)
                index[key] = index.get(key, ()) + (row,)  # noqa: RUF005  (faster)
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

    def changed(self, added: Set[Row], removed: Set[Row]) -> "Relation":
        relation = super().changed(added, removed)
        assert isinstance(relation, Values)
        if self._by_objects is not None and len(self._by_objects) == len(self.rows):
            by_objects = self._by_objects.copy()
            for row in removed:
                del by_objects[row[:-1]]
            for row in added:
                by_objects[row[:-1]] = value_in(row)
            relation._by_objects = by_objects
        return relation

    def _objects_of_rows(self) -> Collection[Row]:
        return self.by_objects()


def difference(old: Set[Row], new: Set[Row]) -> Change | None:
    """The rows gained and those lost, or None if there are neither."""
    if old is new:
        return None
    gained = new - old if old else new
    # The sizes tell whether any row was lost, which mostly saves the second subtraction.
    lost = old - new if len(old) + len(gained) > len(new) else frozenset()
    return (gained, lost) if gained or lost else None
