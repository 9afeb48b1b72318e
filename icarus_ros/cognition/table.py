"""The objects of one kind, as a column of values per attribute."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import compress, count, islice
from operator import ne
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from icarus_ros.language.expressions import Value
from icarus_ros.language.percepts import Percept
from icarus_ros.language.text import as_name, fold

Use = Literal["number", "name", "any"]
Reading = tuple[tuple[str, Use], ...]
"""The attributes that a pattern reads, and what it needs each to be."""

Rows = dict[str, tuple[Any, ...]]
"""The values that a pattern reads of each object, by the object's folded name."""

Numbers = NDArray[np.float64]
K = TypeVar("K")


class UsableColumn(NamedTuple):
    """An attribute's `values`, with None for those unfit for a use. It is `whole` if all are fit."""

    values: Sequence[Any]
    whole: bool


class Table:
    """The objects of one kind, with a column of values for each attribute.

    Attribute names must be in lower case, and None is a missing value. Change nothing that a table keeps.
    The attributes that are `numeric` have the rows of `numbers` for their columns, whatever `columns`
    says. All those are finite.
    """

    __slots__ = (
        "_arrays",
        "_lists",
        "_number_lists",
        "_numbers",
        "_numeric",
        "_usable",
        "key_array",
        "keys",
        "names",
    )

    def __init__(
        self,
        names: Sequence[str],
        columns: Mapping[str, Sequence[Any]],
        numeric: tuple[str, ...] = (),
        numbers: Numbers = np.empty((0, 0)),  # noqa: B008  (never written to)
    ) -> None:
        self.names = tuple(names)
        self.keys, self.key_array = _fold_all(self.names)
        self._set_values(columns, numeric, numbers)

    def _set_values(
        self, columns: Mapping[str, Sequence[Any]], numeric: tuple[str, ...], numbers: Numbers
    ) -> None:
        self._lists = columns
        self._numeric = numeric
        self._numbers = numbers
        self._number_lists: list[list[float]] = []
        self._usable: dict[tuple[str, Use], UsableColumn] = {}
        self._arrays: dict[str, Numbers] = {}

    def with_values(
        self, columns: Mapping[str, Sequence[Any]], numeric: tuple[str, ...], numbers: Numbers
    ) -> "Table":
        """A table of the same objects. It takes no work for each of them."""
        table = object.__new__(Table)
        table.names = self.names
        table.keys = self.keys
        table.key_array = self.key_array
        table._set_values(columns, numeric, numbers)
        return table

    @classmethod
    def of(cls, percepts: Sequence[Percept]) -> "Table":
        columns: dict[str, list[Value | None]] = defaultdict(lambda: [None] * len(percepts))
        for index, percept in enumerate(percepts):
            for name, value in percept.attributes.items():
                columns[fold(name)][index] = value
        return cls([percept.name for percept in percepts], dict(columns))

    @property
    def columns(self) -> Mapping[str, Any]:
        """The values of each attribute, as a list or an array."""
        return {**self._lists, **dict(zip(self._numeric, self._numbers, strict=True))}

    def attributes(self, position: int) -> dict[str, Value]:
        """The attributes that one object has, with their values."""
        values = {name: column[position] for name, column in self._lists.items()}
        if self._numeric:
            values.update(zip(self._numeric, self._numbers[:, position].tolist(), strict=True))
        return {name: value for name, value in values.items() if value is not None}

    def unknown_values(self) -> Iterator[tuple[str, str]]:
        """The folded name and the attribute of each NaN or minus infinity, which ROS uses for no reading."""
        for attribute, column in self._lists.items():
            if attribute not in self._numeric and not _all_finite(column):
                for key, value in zip(self.keys, column, strict=True):
                    if isinstance(value, float) and not value > -math.inf:
                        yield key, attribute

    def rows(self, reading: Reading) -> Rows:
        """The values of each object that has all the attributes read, by its folded name."""
        if not reading:
            return dict.fromkeys(self.keys, ())
        at = _numeric_rows(self._numeric, reading) if self._numeric else None
        if at:
            if not self._number_lists:
                self._number_lists = self._numbers.tolist()
            lists = map(self._number_lists.__getitem__, at)
            return dict(zip(self.keys, zip(*lists)))  # noqa: B905  (faster, and they are equally long)
        columns, wholes = zip(*map(self.column, reading), strict=True)
        rows = zip(self.keys, zip(*columns, strict=True), strict=True)
        if all(wholes):
            return dict(rows)
        return {key: row for key, row in rows if None not in row}

    def patched(self, rows: Rows, reading: Reading, positions: Collection[int]) -> Rows:
        """The same as `rows` gives, from the rows of a table that differs only at some positions."""
        rows = rows.copy()
        at = _numeric_rows(self._numeric, reading)
        for position in positions:
            if at:
                rows[self.keys[position]] = tuple(map(self._numbers[:, position].item, at))
                continue
            values = self.attributes(position)
            row = tuple([_usable(values.get(name), use) for name, use in reading])
            if None in row:
                rows.pop(self.keys[position], None)
            else:
                rows[self.keys[position]] = row
        return rows

    def column(self, read: tuple[str, Use]) -> UsableColumn:
        """An attribute's values, as far as they are fit for a use."""
        if read in self._usable:
            return self._usable[read]
        name, use = read
        numeric = name in self._numeric
        values = self.array(name).tolist() if numeric else self._lists.get(name)
        if not values:
            values = [None] * len(self.keys)
        fit_as_they_are = use != "name" and (numeric or _all_finite(values))
        if not fit_as_they_are:
            values = [_usable(value, use) for value in values]
        self._usable[read] = UsableColumn(values, fit_as_they_are or None not in values)
        return self._usable[read]

    def all_have(self, read: tuple[str, Use]) -> bool:
        """Whether every object has a value for an attribute that is fit for a use."""
        name, _ = read
        return name in self._numeric or self.column(read).whole

    def array(self, attribute: str) -> Numbers:
        """An attribute's numbers, with NaN for an object that has none."""
        if attribute in self._numeric:
            return self._numbers[self._numeric.index(attribute)]  # type: ignore[no-any-return]
        if attribute not in self._arrays:
            values, whole = self.column((attribute, "number"))
            if whole:
                self._arrays[attribute] = np.fromiter(values, float, len(values))
            else:  # Slower, but it turns None into NaN.
                self._arrays[attribute] = np.array(values, dtype=float)
        return self._arrays[attribute]

    def arrays(
        self, attributes: Mapping[K, str]
    ) -> tuple[NDArray[np.intp] | None, dict[K, Numbers]]:
        """The positions of the objects that have numbers for all the attributes, and those numbers.

        The positions are None if that is all of them.
        """
        arrays = {key: self.array(attribute) for key, attribute in attributes.items()}
        if all(
            name in self._numeric or self.all_have((name, "number")) for name in attributes.values()
        ):
            return None, arrays
        positions = np.flatnonzero(np.isfinite(list(arrays.values())).all(axis=0))
        return positions, {key: array[positions] for key, array in arrays.items()}

    def changes(self, old: "Table", most: int) -> set[int] | None:
        """The positions of the objects that differ from those in `old`.

        None if over `most` do, or if the two tables have different objects or attributes.
        """
        if self is old:
            return set()
        if self._numeric != old._numeric or (self.keys is not old.keys and self.keys != old.keys):
            return None
        changed: set[int] = set()
        if self._numeric:
            (cells,) = (self._numbers != old._numbers).ravel().nonzero()
            if len(cells) > most * len(self._numeric):
                return None
            for cell in cells.tolist():
                changed.add(cell % len(self.keys))
        if self._lists is not old._lists:
            if self._lists.keys() != old._lists.keys():
                return None
            for name, column in self._lists.items():
                before = old._lists[name]
                if len(changed) <= most and column is not before and column != before:
                    differing_positions = compress(count(), map(ne, column, before))
                    changed.update(islice(differing_positions, most + 1))
        return changed if len(changed) <= most else None


_fold = lru_cache(maxsize=2**14)(fold)


@lru_cache(maxsize=16)
def _fold_all(names: tuple[str, ...]) -> tuple[tuple[str, ...], NDArray[np.object_]]:
    """The folded names, as a tuple and as an array. Successive scenes mostly have the same."""
    keys = tuple(map(_fold, names))
    return keys, np.array(keys, dtype=object)


@lru_cache(maxsize=256)
def _numeric_rows(numeric: tuple[str, ...], reading: Reading) -> list[int]:
    """Where the attributes are among the `numeric` ones. Empty unless all are there, and read as numbers."""
    plain = all(name in numeric and use != "name" for name, use in reading)
    return [numeric.index(name) for name, _ in reading] if plain else []


def _all_finite(column: Sequence[Any]) -> bool:
    """Whether a column has only finite numbers. One sum is quicker than a test of each."""
    try:
        return math.isfinite(sum(column))
    except TypeError:
        return False


def _usable(value: Value | None, use: Use) -> Value | None:
    """A value in the form that a use needs, or None if it is unfit for that."""
    if isinstance(value, str):
        return None if use == "number" else fold(value)
    if value is None or not math.isfinite(value):
        return None
    return as_name(value) if use == "name" else value
