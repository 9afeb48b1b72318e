"""Scenes straight from the bytes of `Percepts` messages that repeat the last, but for their values.

New numbers take no work per object. That suffices for as long as every object is listed and plausible.
"""

import math
from collections import deque
from collections.abc import Sequence
from copy import copy
from typing import Any

import numpy as np

from icarus_ros.cognition.matching.formulas import Array
from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.table import Table
from icarus_ros.language.text import fold
from icarus_ros.messages.percepts_layout import Layout
from icarus_ros.perception.config import PerceptionConfig
from icarus_ros.perception.timing import RHYTHM_GAPS


class _Number(int):
    """Stands for the number at that index among a message's."""


class _Kind:
    """One table. Columns of nothing but numbers are the rows of one array, gathered from `start` on."""

    def __init__(self, table: Table, start: int) -> None:
        self._table = table
        self._columns = dict(table.columns)
        self.start = start
        whole = {k: c for k, c in table.columns.items() if all(type(v) is _Number for v in c)}
        self._whole = tuple(whole)
        self._mixed = [
            k for k, c in table.columns.items() if k not in whole and _Number in map(type, c)
        ]
        self.order = [index for column in whole.values() for index in column]
        self._span = slice(start, start + len(self.order))
        self._shape = len(whole), len(table.keys)

    def table(self, gathered: Array, numbers: Array) -> Table:
        if not (self._whole or self._mixed):
            return self._table
        columns = dict(self._columns) if self._mixed else self._columns
        for key in self._mixed:
            columns[key] = [numbers.item(v) if type(v) is _Number else v for v in columns[key]]
        return Table(
            self._table.names, columns, self._whole, gathered[self._span].reshape(self._shape)
        )


class Repeats:
    """It follows on from a message in which all was well. It keeps the last `data`, and the last `arrivals`.

    A position is plausible beyond doubt while it stays on its side of the workspace's margin, or within
    `roaming` metres along each axis if there is no workspace, and does not come to the origin.
    """

    def __init__(
        self, layout: Layout, data: bytes, now: float, config: PerceptionConfig, roaming: float
    ) -> None:
        self.data = data
        self.arrivals = deque([now], maxlen=RHYTHM_GAPS + 1)
        self.layout = layout
        self._fixed = config.fixed
        numbers = layout.numbers(data)
        self._stand_ins = list(map(_Number, range(len(numbers))))
        self._percepts = percepts = [entry.percept(self._stand_ins) for entry in layout.entries]
        self._kinds: dict[str, _Kind] = {}
        order: list[int] = []
        for name, table in Scene.of([*config.fixed, *percepts]).tables.items():
            self._kinds[name] = kind = _Kind(table, len(order))
            order += kind.order
        placed = [[p.attributes.get(axis) for axis in "xyz"] for p in percepts]
        placed = [place for place in placed if all(type(v) is _Number for v in place)]
        places = np.array(placed, dtype=np.intp).reshape(-1, 3).T
        listed = {
            v for percept in percepts for v in percept.attributes.values() if type(v) is _Number
        }
        self._order = np.array([*order, *listed.difference(order), *places.ravel()], dtype=np.intp)
        self._places = slice(len(self._order) - places.size, None)
        least, most = np.full((2, len(self._order)), [[-math.inf], [math.inf]])
        least[self._places], most[self._places] = _bounds(numbers[places], config, roaming)
        self._least = least
        self._most = most
        self._zeros = self._zeros_of(numbers[self._order])

    def with_symbols(self, layout: Layout, changed: Sequence[int]) -> "Repeats":
        """The same for a layout that differs only in the symbols of the `changed` entries."""
        new = copy(self)
        new.layout, new._percepts, new._kinds = layout, list(self._percepts), dict(self._kinds)
        for index in changed:
            new._percepts[index] = layout.entries[index].percept(self._stand_ins)
        for kind in {fold(layout.entries[index].kind) for index in changed}:
            percepts = [p for p in (*self._fixed, *new._percepts) if fold(p.kind) == kind]
            new._kinds[kind] = _Kind(Table.of(percepts), self._kinds[kind].start)
        return new

    def scene(self, data: bytes, now: float) -> Scene | None:
        """From a message that fits the layout. None unless all is well in it."""
        numbers = self.layout.numbers(data)
        gathered = numbers[self._order]
        within = (self._least < gathered) & (gathered < self._most)
        if np.count_nonzero(within) < len(within) or self._zeros_of(gathered) != self._zeros:
            return None
        self.data = data
        self.arrivals.append(now)
        return Scene({name: kind.table(gathered, numbers) for name, kind in self._kinds.items()})

    def _zeros_of(self, gathered: Array) -> bytes | None:
        """Which objects are at the origin, unless too few coordinates are 0 for any to be."""
        places = gathered[self._places]
        if len(places) - np.count_nonzero(places) < 3:
            return None
        away = places.reshape(3, -1).any(axis=0)
        return None if away.all() else away.tobytes()


def _bounds(places: Array, config: PerceptionConfig, roaming: float) -> Sequence[Any]:
    """The least and the most of each coordinate, in the order of `places.ravel()`."""
    if config.workspace is None:
        return (places - roaming).ravel(), (places + roaming).ravel()
    margin = config.tracking.margin
    low, high = np.add(config.workspace.spans, [-margin, margin]).T[:, :, None]
    least = np.select([places < low, places > high], [-math.inf, high], low)
    most = np.select([places < low, places > high], [low, math.inf], high)
    return least.ravel(), most.ravel()
