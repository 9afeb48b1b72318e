"""The timeline's bars, kept in columns so that a whole shift can be added up at once."""

from array import array
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

OPEN = np.inf
"""The end of a bar that has not ended."""

# The groups of lanes, from the top.
TASKS = 0
RESOURCES = 1
NO_RESOURCE = 2
GAPS = 3

# The kinds of bar, beside the verdicts, the tasks' results and the kinds of hold-up.
RUNNING = "running"
UNKNOWN = "unknown"
SUSPENDED = "suspended"
CONFIRMING = "confirming"


class Lane(NamedTuple):
    """One line of the timeline. Bars that would overlap have lanes of one name, with different `row`s."""

    group: int
    name: str
    row: int = 0


class Sort(NamedTuple):
    """What a bar is added up under. Its `kind` gives its colour.

    The `name` of an attempt is its skill, and that of any other bar is its cause.
    """

    kind: str
    name: str
    is_attempt: bool = False


class Columns(NamedTuple):
    """Some bars. `lanes` and `sorts` are numbers in the lists of those."""

    starts: NDArray[np.float64]
    ends: NDArray[np.float64]
    lanes: NDArray[np.int64]
    sorts: NDArray[np.int64]
    is_copy: NDArray[np.bool_]
    ids: NDArray[np.int64]

    def where(self, wanted: NDArray[np.bool_]) -> "Columns":
        return Columns._make(column[wanted] for column in self)


class Bars:
    """Bars by their ids. Positions are those of the `TimeAxis`.

    An attempt has a bar on each of its resources. All but the first are copies, and do not count again.
    """

    def __init__(self) -> None:
        self.lanes: dict[Lane, int] = {}
        self.sorts: dict[Sort, int] = {}
        self._forgotten = 0
        self._starts = array("d")
        self._ends = array("d")
        self._lanes = array("q")
        self._sorts = array("q")
        self._is_copy = array("b")
        self._labels: list[str] = []

    def add(
        self,
        lane: Lane,
        sort: Sort,
        label: str,
        start: float,
        end: float = OPEN,
        is_copy: bool = False,
    ) -> int:
        self._starts.append(start)
        self._ends.append(end)
        self._lanes.append(self.lanes.setdefault(lane, len(self.lanes)))
        self._sorts.append(self._number(sort))
        self._is_copy.append(is_copy)
        self._labels.append(label)
        return self._forgotten + len(self._labels) - 1

    def change(
        self,
        bar: int,
        *,
        end: float | None = None,
        sort: Sort | None = None,
        start: float | None = None,
        label: str | None = None,
    ) -> None:
        row = bar - self._forgotten
        if row < 0:
            return
        if start is not None:
            self._starts[row] = start
        if end is not None:
            self._ends[row] = end
        if sort is not None:
            self._sorts[row] = self._number(sort)
        if label is not None:
            self._labels[row] = label

    def label(self, bar: int) -> str:
        return self._labels[bar - self._forgotten]

    def forget_before(self, position: float) -> None:
        """The oldest bars, up to the first that ends after a position."""
        count = next((row for row, end in enumerate(self._ends) if end >= position), 0)
        for column in (
            self._starts,
            self._ends,
            self._lanes,
            self._sorts,
            self._is_copy,
            self._labels,
        ):
            del column[:count]
        self._forgotten += count

    def between(self, start: float, end: float) -> Columns:
        """Those that lie at least partly between two positions."""
        every = Columns(
            np.array(self._starts),
            np.array(self._ends),
            np.array(self._lanes),
            np.array(self._sorts),
            np.array(self._is_copy).astype(bool),
            self._forgotten + np.arange(len(self._labels)),
        )
        return every.where((every.starts <= end) & (every.ends >= start))

    def _number(self, sort: Sort) -> int:
        return self.sorts.setdefault(sort, len(self.sorts))
