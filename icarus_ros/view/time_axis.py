"""Puts the cycles of several runs on one axis of time."""

from array import array
from bisect import bisect_right
from dataclasses import dataclass
from operator import attrgetter

from icarus_ros.cognition.agent import CLOCK_JUMP

_JOINT = 0.1
"""Seconds between two cycles whose clocks cannot be compared."""
_LONGEST_GAP = 24 * 3600.0
"""A longer time between two runs is taken for a change of clock."""


@dataclass(frozen=True, slots=True)
class Stretch:
    """Some cycles of one `run`, with none missing and no jump of the clock. It begins with cycle `number`.

    That cycle has this `index` and `position`. To add the `offset` to a position gives the agent's time.
    """

    index: int
    position: float
    offset: float
    run: str
    number: int
    episode: int


class TimeAxis:
    """A cycle's index counts the cycles before it, and its position the seconds before it.

    It has the indexes from `first` up to `count`.
    """

    def __init__(self) -> None:
        self.first = 0
        self.stretches: list[Stretch] = []
        self.rate = 1.0
        """That of the newest run. Cycles come at least so often."""
        self._positions = array("d")
        self._time = 0.0

    @property
    def count(self) -> int:
        return self.first + len(self._positions)

    @property
    def end(self) -> float:
        return self._positions[-1] if self._positions else 0.0

    def runs_on_to(self, time: float) -> bool:
        """Whether the next cycle can have this time with no jump of the clock."""
        return 0 <= time - self._time <= CLOCK_JUMP + 2 / self.rate

    def add_next(self, time: float) -> None:
        """A cycle that continues the last stretch."""
        self._time = time
        self._positions.append(time - self.stretches[-1].offset)

    def add(self, run: str, number: int, time: float) -> None:
        last = self.stretches[-1] if self.stretches else None
        follows = self.missed_before(run, number) == 0
        if last is None:
            self.stretches.append(Stretch(0, 0.0, time, run, number, 1))
        elif not (follows and self.runs_on_to(time)):
            passed = time - self._time
            if follows or not 0 < passed <= _LONGEST_GAP:
                passed = _JOINT
            position = self.end + passed
            episode = last.episode + (1 if run != last.run else 0)
            self.stretches.append(
                Stretch(self.count, position, time - position, run, number, episode)
            )
        self.add_next(time)

    def missed_before(self, run: str, number: int) -> int | None:
        """How many cycles lie between the last one and this. None if they are of different runs."""
        if not self.stretches or self.stretches[-1].run != run:
            return None
        last = self.stretches[-1]
        return number - (last.number + self.count - last.index)

    def forget_before(self, index: int) -> None:
        del self._positions[: index - self.first]
        self.first = index

    def position_of(self, index: int) -> float:
        return self._positions[index - self.first]

    def index_at(self, position: float) -> int:
        """Of the last cycle up to a position. It is less than `first` if that cycle is forgotten."""
        return self.first + bisect_right(self._positions, max(position, 0.0) + 1e-6) - 1

    def index_of(self, run: str, number: int) -> int | None:
        ends = [*(each.index for each in self.stretches[1:]), self.count]
        for stretch, end in zip(self.stretches, ends, strict=False):
            index = stretch.index + number - stretch.number
            if stretch.run == run and stretch.index <= index < end:
                return index
        return None

    def stretch_of(self, index: int) -> Stretch:
        return self.stretches[bisect_right(self.stretches, index, key=attrgetter("index")) - 1]

    def offset_between(self, start: float, end: float) -> float | None:
        """The one offset that holds between two positions. None if the clock changes there."""
        position = attrgetter("position")
        first = max(bisect_right(self.stretches, start, key=position) - 1, 0)
        offsets = [each.offset for each in self.stretches[first:] if each.position <= end]
        return offsets[0] if offsets and max(offsets) - min(offsets) < 1e-3 else None
