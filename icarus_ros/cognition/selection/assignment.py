"""Picks the twins with which one tree is worth most, when its steps' durations depend on them.

Its A is a ratio of two sums that are linear in those durations:

    A = (a + Σ w(s)·d(s)) / (b + Σ d(s))

where w(s) is the reward that has been gained when step s runs. So A reaches λ just if
a - λ·b + Σ (w(s) - λ)·d(s) ≥ 0, and taking each d(s) at its best gives a bound.
"""

import math
from collections.abc import Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from icarus_ros.cognition.matching.formulas import Array

TOLERANCE = 0.01
AT_ONCE = 20_000
"""So many assignments are all tried. Of more, one is found that is within `TOLERANCE` of the best."""

MAX_SPLITS = 300
_SOONER = 1e-12
"""What a cycle costs, so that of equal values the quicker wins."""


class Ratio(NamedTuple):
    """A's a, b and each w."""

    gain: float
    cycles: float
    levels: Sequence[float]

    def value(self, durations: Sequence[Any]) -> Any:
        """Of numbers, or of arrays that broadcast."""
        gain = self.gain
        cycles = self.cycles
        for level, duration in zip(self.levels, durations):  # noqa: B905
            gain = gain + level * duration if level else gain
            cycles = cycles + duration
        return gain / cycles - _SOONER * cycles

    def may_reach(self, value: float, least: Sequence[float], most: Sequence[float]) -> bool:
        """Whether durations within these bounds could make it worth so much."""
        slack = self.gain - value * self.cycles
        for level, low, high in zip(self.levels, least, most):  # noqa: B905
            slack += (level - value) * (high if level > value else low)
        return slack >= 0


class Choices(NamedTuple):
    """An axis for each group to be chosen: its family, and the numbers of the groups that it may be."""

    families: Sequence[int]
    groups: Sequence[Array]

    def clashes(self) -> Array:
        """Over the whole grid, -inf where one group would stand for two, and else 0."""
        grids = np.ix_(*self.groups)
        found = np.zeros([len(groups) for groups in self.groups])
        for i, j in combinations(range(len(grids)), 2):
            if self.families[i] == self.families[j]:
                found += np.where(grids[i] == grids[j], -math.inf, 0.0)
        return found


class Pick(NamedTuple):
    """A group for each axis, and the steps' durations with those."""

    value: float
    groups: tuple[int, ...]
    durations: list[float]


class Assignment:
    """`picks` has the best that was found, and up to `count` in all.

    Each step's durations come as an array with the axes of the `choices`, of length 1 where it does not
    depend on them. It is `proven` unless it gave up.
    """

    def __init__(
        self,
        ratio: Ratio,
        choices: Choices,
        durations: Sequence[Array],
        clashes: Array | None,
        count: int,
    ) -> None:
        self.picks: list[Pick] = []
        self.value = -math.inf
        self._ratio = ratio
        self._count = count
        self._splits = 0
        if clashes is None:
            self._split(choices, durations)
        else:
            self._try_all(choices, durations, clashes)
        self.proven = self._splits <= MAX_SPLITS

    def _try_all(self, choices: Choices, durations: Sequence[Array], clashes: Array) -> None:
        values = np.asarray(self._ratio.value(durations) + clashes)
        picks: list[Pick] = []
        while (
            len(picks) < self._count and (value := values.item(best := values.argmax())) > -math.inf
        ):
            at = [int(i) for i in np.unravel_index(best, values.shape)]
            groups = tuple([groups.item(i) for groups, i in zip(choices.groups, at, strict=True)])
            picks.append(
                Pick(value, groups, [d.item(*map(int.__mod__, at, d.shape)) for d in durations])
            )
            values.flat[best] = -math.inf
        if picks and picks[0].value > self.value:
            self.value = picks[0].value
            self.picks = picks

    def _split(self, choices: Choices, durations: Sequence[Array], axis: int = 0) -> None:
        """Fix one axis to each of its groups in turn, the most promising first."""
        if math.prod(map(len, choices.groups)) <= AT_ONCE:
            self._try_all(choices, durations, choices.clashes())
            return
        tried = np.zeros(len(choices.groups[axis]))
        for _ in range(len(tried)):
            found = self.value > -math.inf
            slack = self._slack(durations, axis) + tried
            self._splits += found
            if found and (slack.max() <= 0 or self._splits > MAX_SPLITS):
                return
            tried[index := int(slack.argmax())] = -math.inf
            self._split(*_fix(choices, durations, axis, index), axis + 1)

    def _slack(self, durations: Sequence[Array], axis: int) -> Array:
        """For each group of an axis: above 0 only if it may beat the best so far by the tolerance."""
        ratio = self._ratio
        value = self.value + TOLERANCE * abs(self.value)
        if self.value == -math.inf:
            value = float(ratio.value([each.min() for each in durations]))
        others = tuple(i for i in range(durations[0].ndim) if i != axis)
        slack: Array = np.array(ratio.gain - value * ratio.cycles)
        for level, each in zip(ratio.levels, durations, strict=True):
            slack = slack + ((level - value - 1e3 * _SOONER) * each).max(axis=others)
        return slack


def _fix(
    choices: Choices, durations: Sequence[Array], axis: int, index: int
) -> tuple[Choices, Sequence[Array]]:
    """Give an axis one group, which the later ones of its family then cannot have."""
    groups = list(choices.groups)
    group = choices.groups[axis][index]
    for other in range(axis, len(groups)):
        if choices.families[other] == choices.families[axis]:
            kept = np.flatnonzero((groups[other] == group) == (other == axis))
            groups[other] = groups[other][kept]
            durations = [d.take(kept, other) if d.shape[other] > 1 else d for d in durations]
    return Choices(choices.families, groups), durations
