"""Columns of numbers, from their places in a serialised message."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from icarus_ros.messages.cdr_routes import ABSENT, Finder, Route
from icarus_ros.messages.cdr_types import FORMATS, HEADER, SIZES, Positions, Unreadable

Numbers = NDArray[np.float64]
Presence = NDArray[np.bool_]

MAX_CELLS = 5_000_000
"""The most that a message's items, times the numbers in the longest of their lists, may come to."""


class _Group(NamedTuple):
    """The `columns` of one type, and the `indices` of their values among the message's of that type."""

    dtype: "np.dtype[Any]"
    columns: list[int]
    indices: Positions


class NumberPlaces:
    """Where the wanted numbers are in the messages of one layout.

    `present` says which of them the items have. It is None if they have all.
    """

    def __init__(self, routes: Sequence[Route], finder: Finder, items: int, order: str) -> None:
        blocks = [_places(route, finder) for route in routes]
        positions = np.concatenate(blocks, axis=1) if blocks else np.empty((items, 0), np.intp)
        self._shape = positions.shape
        present = positions != ABSENT
        self.present = present if np.count_nonzero(present) < present.size else None

        types = []
        for route, block in zip(routes, blocks, strict=True):
            types += [route.leads_to] * block.shape[1]
        columns_by_type = defaultdict(list)
        for column, type_name in enumerate(types):
            columns_by_type[type_name].append(column)
        self._groups = []
        for type_name, columns in columns_by_type.items():
            own = positions if len(columns_by_type) == 1 else positions[:, columns]
            if self.present is None or self.present[:, columns].any():
                dtype = np.dtype(order + FORMATS[type_name])
                self._groups.append(_Group(dtype, columns, own // SIZES[type_name]))
        self._is_one_group = len(self._groups) == len(columns_by_type) == 1

    def read(self, data: bytes) -> Numbers:
        """A row of numbers for each item, with 0 for those that it lacks."""
        if self._is_one_group:
            dtype, _, indices = self._groups[0]
            numbers = as_array(data, dtype)[indices].astype(float, copy=False)
        else:
            numbers = np.empty(self._shape)
            for dtype, columns, indices in self._groups:
                numbers[:, columns] = as_array(data, dtype)[indices]
        if self.present is not None:
            numbers[~self.present] = 0
        return numbers


def as_array(data: bytes, dtype: "np.dtype[Any]") -> NDArray[Any]:
    """A whole message as numbers of one type. A number's index is its position over its size."""
    skipped = HEADER % dtype.itemsize
    return np.frombuffer(data, dtype, (len(data) - skipped) // dtype.itemsize, skipped)


def _places(route: Route, finder: Finder) -> Positions:
    """The positions of one route's numbers, with a row for each item."""
    if route.end is None:
        return finder.positions(route)[:, None]
    firsts, lengths = finder.extents(route)
    width = int(lengths.max(initial=0))
    if len(lengths) * width > MAX_CELLS:
        raise Unreadable(
            f"a message has {len(lengths):,} items with up to {width:,} numbers each, "
            f"over the limit of {MAX_CELLS:,} in all"
        )
    indices = np.arange(width)[:, None]
    positions = firsts + SIZES[route.leads_to] * indices
    positions[indices >= lengths] = ABSENT
    return positions.T
