"""Scenes straight from the bytes of `Percepts` messages that repeat the last, but for their numbers.

No work is done per object. That suffices for as long as every object is listed and plausible.
"""

import math
from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np

from icarus_ros.cognition.matching.formulas import Array
from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.table import Table
from icarus_ros.messages.percepts_layout import Layout
from icarus_ros.perception.config import PerceptionConfig
from icarus_ros.perception.timing import RHYTHM_GAPS


class _Word(int):
    """Stands for the number in that word of a message."""


class _Kind:
    """One table. Columns of nothing but numbers are the rows of one array."""

    def __init__(self, table: Table, start: int) -> None:
        self._table, self._columns = table, dict(table.columns)
        whole = {k: c for k, c in table.columns.items() if all(type(v) is _Word for v in c)}
        self._whole = tuple(whole)
        self._mixed = [
            k for k, c in table.columns.items() if k not in whole and _Word in map(type, c)
        ]
        self.words = [word for column in whole.values() for word in column]
        self._span, self._shape = (
            slice(start, start + len(self.words)),
            (len(whole), len(table.keys)),
        )

    def table(self, numbers: Array, words: Array) -> Table:
        if not (self._whole or self._mixed):
            return self._table
        columns = dict(self._columns) if self._mixed else self._columns
        for key in self._mixed:
            columns[key] = [words.item(v) if type(v) is _Word else v for v in columns[key]]
        return Table(
            self._table.names, columns, self._whole, numbers[self._span].reshape(self._shape)
        )


class Repeats:
    """It follows on from a message in which all was well. It keeps the last `data`, and the last `arrivals`.

    A position is plausible beyond doubt while it stays on its side of the workspace's margin, or within
    `roaming` metres along each axis if there is no workspace, and does not come to the origin.
    """

    def __init__(
        self, layout: Layout, data: bytes, now: float, config: PerceptionConfig, roaming: float
    ) -> None:
        self.data, self.arrivals = data, deque([now], maxlen=RHYTHM_GAPS + 1)
        self.layout, words = layout, layout.words(data)
        standing_for = list(map(_Word, range(len(words))))
        percepts = [entry.percept(standing_for) for entry in layout.entries]
        self._kinds: dict[str, _Kind] = {}
        order: list[int] = []
        for name, table in Scene.of([*config.fixed, *percepts]).tables.items():
            self._kinds[name] = kind = _Kind(table, len(order))
            order += kind.words
        placed = [[p.attributes.get(axis) for axis in "xyz"] for p in percepts]
        placed = [place for place in placed if all(type(word) is _Word for word in place)]
        places = np.array(placed, dtype=np.intp).reshape(-1, 3).T
        listed = {
            v for percept in percepts for v in percept.attributes.values() if type(v) is _Word
        }
        self._order = np.array([*order, *listed.difference(order), *places.ravel()], dtype=np.intp)
        self._places = slice(len(self._order) - places.size, None)
        least, most = np.full((2, len(self._order)), [[-math.inf], [math.inf]])
        least[self._places], most[self._places] = _bounds(words[places], config, roaming)
        self._least, self._most = least, most
        self._zeros = self._zeros_of(words[self._order])

    def scene(self, data: bytes, now: float) -> Scene | None:
        """None unless the message is a repeat in which all is well."""
        if not self.layout.fits(data):
            return None
        words = self.layout.words(data)
        numbers = words[self._order].astype(float, copy=False)
        within = (self._least < numbers) & (numbers < self._most)
        if np.count_nonzero(within) < len(within) or self._zeros_of(numbers) != self._zeros:
            return None
        self.data = data
        self.arrivals.append(now)
        return Scene({name: kind.table(numbers, words) for name, kind in self._kinds.items()})

    def _zeros_of(self, numbers: Array) -> bytes | None:
        """Which objects are at the origin, unless too few coordinates are 0 for any to be."""
        places = numbers[self._places]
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
