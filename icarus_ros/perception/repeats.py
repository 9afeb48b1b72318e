"""Scenes straight from the bytes of `Percepts` messages that repeat the last, but for their values.

New numbers take no work per object. That suffices for as long as every object is listed and plausible.
"""

import math
from collections import deque
from collections.abc import Sequence
from copy import copy

import numpy as np
from numpy.typing import NDArray

from icarus_ros.cognition.matching.formulas import Array
from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.table import Table
from icarus_ros.language.percepts import Percept
from icarus_ros.language.text import fold
from icarus_ros.messages.percepts_layout import Layout
from icarus_ros.perception.config import PerceptionConfig
from icarus_ros.perception.plausibility import LONGEST_LEAP
from icarus_ros.perception.timing import RHYTHM_GAPS

_ROAMING = LONGEST_LEAP / 4
"""Metres. No two points within so much of a third, along each axis, are `LONGEST_LEAP` apart."""


class _Number(int):
    """A stand-in for the number at that index among a message's."""


class _TableTemplate:
    """Makes the table of one kind of object from a message's numbers, given that of its stand-ins.

    The columns of nothing but numbers become the rows of one array. `order` has the indices of their
    numbers, which are expected among the gathered ones from `start` on.
    """

    def __init__(self, table: Table, start: int) -> None:
        self.start = start
        self.order: list[int] = []
        self._table = table
        self._columns = dict(table.columns)
        self._mixed: list[str] = []
        """The attributes for which only some objects have a number."""
        numeric = []
        for attribute, column in self._columns.items():
            types = set(map(type, column))
            if types == {_Number}:
                numeric.append(attribute)
                self.order += column
            elif _Number in types:
                self._mixed.append(attribute)
        self._numeric = tuple(numeric)
        self._span = slice(start, start + len(self.order))
        self._shape = len(numeric), len(table.keys)

    def fill(self, gathered: Array, numbers: Array) -> Table:
        if not (self._numeric or self._mixed):
            return self._table
        columns = dict(self._columns) if self._mixed else self._columns
        for attribute in self._mixed:
            columns[attribute] = [
                numbers.item(value) if type(value) is _Number else value
                for value in columns[attribute]
            ]
        rows = gathered[self._span].reshape(self._shape)
        return Table(self._table.names, columns, self._numeric, rows)


class Repeats:
    """A run of messages that follow on from one in which every object was listed and plausible.

    It keeps the last message's `data`, and the last few `arrivals`. A message goes on with the run if
    its numbers are finite and its positions plausible beyond doubt. A position is, while it stays on
    its side of the workspace's margin, or within `_ROAMING` if there is no workspace, and does not
    come to the origin.

    A message's numbers are gathered into one array: the tables' numeric columns, then the other
    numbers, then the positions once more, as all x, all y and all z.
    """

    def __init__(self, layout: Layout, data: bytes, now: float, config: PerceptionConfig) -> None:
        self.data = data
        self.arrivals = deque([now], maxlen=RHYTHM_GAPS + 1)
        self.layout = layout
        self._fixed = config.fixed
        numbers = layout.numbers(data)
        self._stand_ins = list(map(_Number, range(len(numbers))))
        self._percepts = [entry.percept(self._stand_ins) for entry in layout.entries]

        self._templates: dict[str, _TableTemplate] = {}
        in_columns: list[int] = []
        for kind, table in Scene.of([*config.fixed, *self._percepts]).tables.items():
            template = _TableTemplate(table, len(in_columns))
            self._templates[kind] = template
            in_columns += template.order
        others = _number_indices(self._percepts).difference(in_columns)
        positions = _position_indices(self._percepts)
        self._order = np.array([*in_columns, *others, *positions.ravel()], dtype=np.intp)
        self._positions = slice(len(self._order) - positions.size, None)

        least, most = _bounds(numbers[positions], config)
        self._least = np.full(len(self._order), -math.inf)
        self._most = np.full(len(self._order), math.inf)
        self._least[self._positions] = least.ravel()
        self._most[self._positions] = most.ravel()
        self._at_origin = self._find_at_origin(numbers[self._order])

    def with_symbols(self, layout: Layout, changed: Sequence[int]) -> "Repeats":
        """The same run, for a layout that differs only in the symbols of the `changed` entries."""
        new = copy(self)
        new.layout = layout
        new._percepts = list(self._percepts)
        new._templates = dict(self._templates)
        for index in changed:
            new._percepts[index] = layout.entries[index].percept(self._stand_ins)
        changed_kinds = {fold(layout.entries[index].kind) for index in changed}
        for kind in changed_kinds:
            percepts = [each for each in (*self._fixed, *new._percepts) if fold(each.kind) == kind]
            new._templates[kind] = _TableTemplate(Table.of(percepts), self._templates[kind].start)
        return new

    def scene(self, data: bytes, now: float) -> Scene | None:
        """The scene of a message that fits the layout. None unless it goes on with the run."""
        numbers = self.layout.numbers(data)
        gathered = numbers[self._order]
        within = (self._least < gathered) & (gathered < self._most)
        if np.count_nonzero(within) < len(within):  # Quicker than `all`.
            return None
        if self._find_at_origin(gathered) != self._at_origin:
            return None
        self.data = data
        self.arrivals.append(now)
        templates = self._templates.items()
        return Scene({kind: template.fill(gathered, numbers) for kind, template in templates})

    def _find_at_origin(self, gathered: Array) -> bytes | None:
        """Which objects are at the origin, in a form that is only for comparing. None if none is."""
        coordinates = gathered[self._positions]
        zeros = len(coordinates) - np.count_nonzero(coordinates)
        if zeros < 3:
            return None
        away = coordinates.reshape(3, -1).any(axis=0)
        return None if away.all() else away.tobytes()


def _number_indices(percepts: Sequence[Percept]) -> set[int]:
    """The indices of all the numbers that some percepts have stand-ins for."""
    return {
        value
        for percept in percepts
        for value in percept.attributes.values()
        if type(value) is _Number
    }


def _position_indices(percepts: Sequence[Percept]) -> NDArray[np.intp]:
    """A row of indices for each of x, y and z, with a column for each object that has all three."""
    positions = []
    for percept in percepts:
        position = [percept.attributes.get(axis) for axis in "xyz"]
        if all(type(value) is _Number for value in position):
            positions.append(position)
    return np.array(positions, dtype=np.intp).reshape(-1, 3).T


def _bounds(positions: Array, config: PerceptionConfig) -> tuple[Array, Array]:
    """The least and the most that each coordinate may become. `positions` has a row for each axis."""
    if config.workspace is None:
        return positions - _ROAMING, positions + _ROAMING
    spans = np.array(config.workspace.spans)
    low = spans[:, :1] - config.tracking.margin
    high = spans[:, 1:] + config.tracking.margin
    below = positions < low
    above = positions > high
    least = np.select([below, above], [-math.inf, high], default=low)
    most = np.select([below, above], [low, math.inf], default=high)
    return least, most
