"""A part of the timeline as the plain data that the page draws, with the totals of that part."""

from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from icarus_ros.cognition.cycle import HoldUpKind
from icarus_ros.view.bars import GAPS, OPEN, RESOURCES, Bars, Columns, Lane, Sort
from icarus_ros.view.timeline import ROBOT

MAX_LANES = 24  # The others are only counted.
MAX_BARS = 300  # In one lane. More are shown as shares of each of the `BINS`.
BINS = 120

_WAITING = {HoldUpKind.WAIT.value, HoldUpKind.HALT.value, HoldUpKind.OUTAGE.value}


def describe_window(bars: Bars, start: float, end: float) -> dict[str, Any]:
    """All between two positions. The `end` is not after the newest cycle."""
    window = _Window(bars, start, end)
    lanes = window.lanes_by_use()
    shown = sorted(lanes[:MAX_LANES], key=lambda lane: (lane.group, lane.name != ROBOT, lane))
    return {
        "from": start,
        "to": end,
        "lanes": [window.describe_lane(lane) for lane in shown if lane.group != GAPS],
        "gaps": [window.describe_lane(lane) for lane in lanes if lane.group == GAPS],
        "other_lanes": len(lanes) - len(shown),
        "skills": window.totals_of_skills(),
        "idle": window.totals_of_idling(),
        "resources": window.totals_of_resources(),
    }


class _Window:
    """The bars between two positions, and the seconds that each sort takes up in each lane there."""

    def __init__(self, bars: Bars, start: float, end: float) -> None:
        self._bars = bars
        self._start = start
        self._end = end
        self._sorts = list(bars.sorts)
        self._columns = bars.between(start, end)
        self._seconds = self._seconds_by_lane()

    def lanes_by_use(self) -> list[Lane]:
        """A lane stays while the window moves, so even those with no bar in it are listed."""

        def rank(lane: Lane) -> tuple[bool, float]:
            is_one_of_many = lane.group == RESOURCES and lane.name != ROBOT
            return is_one_of_many or lane.row > 0, -sum(self._seconds[lane].values())

        return sorted(self._bars.lanes, key=rank)

    def describe_lane(self, lane: Lane) -> dict[str, Any]:
        own = self._columns.where(self._columns.lanes == self._bars.lanes[lane])
        if len(own.ids) > MAX_BARS and self._end > self._start:
            return {"name": lane.name, "shares": self._shares(own)}
        order = np.lexsort((own.ends, own.starts))
        return {"name": lane.name, "bars": [self._describe_bar(own, row) for row in order]}

    def totals_of_skills(self) -> list[dict[str, Any]]:
        """Each attempt counts once, however many resources it uses."""
        once = self._columns.where(~self._columns.is_copy)
        counts = np.bincount(once.sorts, minlength=len(self._sorts))
        seconds = np.bincount(once.sorts, self._clipped(once), len(self._sorts))
        skills: dict[str, dict[str, Any]] = {}
        for number, sort in enumerate(self._sorts):
            if sort.is_attempt and counts[number]:
                total = skills.setdefault(
                    sort.name, {"skill": sort.name, "seconds": 0.0, "verdicts": {}}
                )
                total["seconds"] += float(seconds[number])
                total["verdicts"][sort.kind] = int(counts[number])
        return sorted(skills.values(), key=lambda total: -total["seconds"])

    def totals_of_idling(self) -> list[dict[str, Any]]:
        """The time in which no action ran or nothing is known, by its cause."""
        seconds = self._seconds[Lane(RESOURCES, ROBOT)] | self._seconds[Lane(GAPS, "")]
        return _by_cause({sort: each for sort, each in seconds.items() if not sort.is_attempt})

    def totals_of_resources(self) -> list[dict[str, Any]]:
        """For each resource that the domain names. The one that has waited longest comes first."""
        totals: list[dict[str, Any]] = []
        for lane in self._bars.lanes:
            if lane.group == RESOURCES and lane.name != ROBOT:
                seconds = self._seconds[lane]
                waits = {sort: each for sort, each in seconds.items() if sort.kind in _WAITING}
                working = sum(each for sort, each in seconds.items() if sort.is_attempt)
                totals.append(
                    {
                        "resource": lane.name,
                        "working": working,
                        "waiting": sum(waits.values()),
                        "causes": _by_cause(waits),
                    }
                )
        totals.sort(key=lambda total: (-total["waiting"], -total["working"], total["resource"]))
        return totals[:MAX_LANES]

    def _clipped(self, columns: Columns) -> NDArray[np.float64]:
        """The seconds of each bar that lie in the window."""
        return np.minimum(columns.ends, self._end) - np.maximum(columns.starts, self._start)

    def _seconds_by_lane(self) -> dict[Lane, dict[Sort, float]]:
        columns = self._columns
        pairs, numbers = np.unique(
            columns.lanes * len(self._sorts) + columns.sorts, return_inverse=True
        )
        sums = np.bincount(numbers, self._clipped(columns))
        lanes = list(self._bars.lanes)
        seconds: dict[Lane, dict[Sort, float]] = defaultdict(dict)
        for pair, total in zip(pairs.tolist(), sums.tolist(), strict=True):
            lane, sort = divmod(pair, len(self._sorts))
            seconds[lanes[lane]][self._sorts[sort]] = total
        return seconds

    def _describe_bar(self, columns: Columns, row: int) -> dict[str, Any]:
        sort = self._sorts[columns.sorts[row]]
        end = float(columns.ends[row])
        return {
            "from": float(columns.starts[row]),
            "to": None if end == OPEN else end,
            "kind": sort.kind,
            "label": self._bars.label(int(columns.ids[row])),
            "cause": "" if sort.is_attempt else sort.name,
        }

    def _shares(self, columns: Columns) -> dict[str, list[float]]:
        """For each kind of bar, the share that it has of each bin."""
        edges = np.linspace(self._start, self._end, BINS + 1)
        present = {self._sorts[number].kind for number in np.unique(columns.sorts)}
        shares = {}
        for kind in sorted(present):
            is_of_kind = np.array([sort.kind == kind for sort in self._sorts])
            own = columns.where(is_of_kind[columns.sorts])
            ends = np.minimum(own.ends, self._end)
            covered = _seconds_since(own.starts, edges) - _seconds_since(ends, edges)
            shares[kind] = (np.diff(covered) / (edges[1] - edges[0])).round(5).tolist()
        return shares


def _seconds_since(times: NDArray[np.float64], edges: NDArray[np.float64]) -> NDArray[np.float64]:
    """For each edge, the sum of the seconds by which some times come before it."""
    times = np.sort(times)
    earlier = np.searchsorted(times, edges)
    sums = np.concatenate([[0.0], np.cumsum(times)])
    return np.asarray(earlier * edges - sums[earlier])


def _by_cause(seconds: dict[Sort, float]) -> list[dict[str, Any]]:
    rows = sorted(seconds.items(), key=lambda item: -item[1])
    return [
        {"kind": sort.kind, "cause": sort.name, "seconds": each}
        for sort, each in rows
        if each > 1e-6
    ]
