"""The objects of one kind, as a column of values per attribute."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import compress, count, islice
from operator import ne
from typing import Any, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from icarus_ros.language.expressions import Value
from icarus_ros.language.percepts import Percept
from icarus_ros.language.text import as_name, fold

Use = Literal["number", "name", "any"]
Reading = tuple[tuple[str, Use], ...]
"""The attributes that a pattern reads, and what it needs each to be."""

Rows = dict[str, tuple[Any, ...]]
Numbers = NDArray[np.float64]
K = TypeVar("K")


class Table:
    """Attribute names must be in lower case, and None is a missing value. Change nothing that it keeps.

    The attributes that are `numeric` have the rows of `numbers` for their columns, whatever `columns`
    says. All those are finite.
    """

    __slots__ = (
        "_arrays",
        "_lists",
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
        self._lists = columns
        self._numeric = numeric
        self._numbers = numbers
        self._usable: dict[tuple[str, Use], tuple[Sequence[Any], bool]] = {}
        self._arrays: dict[str, Numbers] = {}

    @classmethod
    def of(cls, percepts: Sequence[Percept]) -> "Table":
        columns: dict[str, list[Value | None]] = defaultdict(lambda: [None] * len(percepts))
        for index, percept in enumerate(percepts):
            for name, value in percept.attributes.items():
                columns[fold(name)][index] = value
        return cls([percept.name for percept in percepts], dict(columns))

    @property
    def columns(self) -> Mapping[str, Any]:
        """Each is a list, or an array."""
        return {**self._lists, **dict(zip(self._numeric, self._numbers, strict=True))}

    def attributes(self, position: int) -> dict[str, Value]:
        """Those that one object has."""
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
        if self._numeric and (at := _numeric_rows(self._numeric, reading)):
            lists = [self._numbers[row].tolist() for row in at]
            return dict(zip(self.keys, zip(*lists)))  # noqa: B905  (faster, and they are equally long)
        columns, wholes = zip(*map(self.column, reading), strict=True)
        rows = zip(self.keys, zip(*columns, strict=True), strict=True)
        return dict(rows) if all(wholes) else {key: row for key, row in rows if None not in row}

    def patched(self, rows: Rows, reading: Reading, positions: Collection[int]) -> Rows:
        """Its `rows`, given those of a table from which it differs only at some positions."""
        rows = rows.copy()
        at = _numeric_rows(self._numeric, reading)
        for position in positions:
            if at:
                row: tuple[Any, ...] = tuple(
                    [self._numbers.item(number, position) for number in at]
                )
            else:
                values = self.attributes(position)
                row = tuple([_usable(values.get(name), use) for name, use in reading])
            if None in row:
                rows.pop(self.keys[position], None)
            else:
                rows[self.keys[position]] = row
        return rows

    def column(self, read: tuple[str, Use]) -> tuple[Sequence[Any], bool]:
        """An attribute's values, with None for those unfit for the use, and whether all are fit."""
        found = self._usable.get(read)
        if found is None:
            name, use = read
            numeric = name in self._numeric
            column = (
                self.array(name).tolist()
                if numeric
                else self._lists.get(name) or [None] * len(self.keys)
            )
            whole = use != "name" and (numeric or _all_finite(column))
            if not whole:
                column = [_usable(value, use) for value in column]
            found = self._usable[read] = column, whole or None not in column
        return found

    def all_have(self, read: tuple[str, Use]) -> bool:
        return read[0] in self._numeric or self.column(read)[1]

    def array(self, attribute: str) -> Numbers:
        """NaN for an object that has no number for it."""
        if attribute in self._numeric:
            return self._numbers[self._numeric.index(attribute)]  # type: ignore[no-any-return]
        if attribute not in self._arrays:
            column, fit = self.column((attribute, "number"))
            self._arrays[attribute] = (
                np.fromiter(column, float, len(column)) if fit else np.array(column, dtype=float)
            )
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
        """The positions of the objects that differ from those in `old`, unless over `most` do."""
        if self is old:
            return set()
        if (self.keys, self._numeric, self._lists.keys()) != (
            old.keys,
            old._numeric,
            old._lists.keys(),
        ):
            return None
        changed: set[int] = set()
        if self._numeric:
            (cells,) = (self._numbers != old._numbers).ravel().nonzero()
            if len(cells) > most * len(self._numeric):
                return None
            changed = {cell % len(self.keys) for cell in cells.tolist()}
        for name, column in self._lists.items():
            if column is not (before := old._lists[name]) and column != before:
                changed.update(islice(compress(count(), map(ne, column, before)), most + 1))
                if len(changed) > most:
                    break
        return changed if len(changed) <= most else None


@lru_cache(maxsize=16)
def _fold_all(names: tuple[str, ...]) -> tuple[tuple[str, ...], NDArray[np.object_]]:
    keys = tuple(map(fold, names))
    return keys, np.array(keys, dtype=object)


@lru_cache(maxsize=256)
def _numeric_rows(numeric: tuple[str, ...], reading: Reading) -> list[int]:
    """Where the attributes are among the `numeric` ones. Empty unless all are there, and read as numbers."""
    plain = all(name in numeric and use != "name" for name, use in reading)
    return [numeric.index(name) for name, _ in reading] if plain else []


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
