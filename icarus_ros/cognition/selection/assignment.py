"""Picks the twins with which one tree is worth most, when its steps' durations depend on them.

Its A is a `Ratio` of two sums that are linear in those durations:

    A = (a + Σ w(s)·d(s)) / (b + Σ d(s))

where w(s) is the reward that has been gained when step s runs. So A reaches λ just if
a - λ·b + Σ (w(s) - λ)·d(s) ≥ 0, and taking each d(s) at its best gives a bound.
"""

import math
from collections.abc import Sequence
from itertools import combinations
from operator import mod
from typing import NamedTuple

import numpy as np

from icarus_ros.cognition.matching.formulas import Array
from icarus_ros.cognition.value.equations import Ratio

TOLERANCE = 0.01
"""The share of the best value by which a pick among very many assignments may fall short."""

AT_ONCE = 20_000
"""So many assignments are all tried. Of more, one is found that is within `TOLERANCE` of the best."""

MAX_SPLITS = 300
"""How many parts of a larger grid are looked into for a better pick, before giving up."""

COST_OF_CYCLE = 1e-12
"""What a cycle costs, so that of equal values the quicker wins."""


def may_reach(ratio: Ratio, value: float, least: Sequence[float], most: Sequence[float]) -> bool:
    """Whether durations within these bounds could make a tree worth so much."""
    slack = ratio.gain - value * ratio.cycles
    for level, low, high in zip(ratio.levels, least, most):  # noqa: B905  (the keyword is slow)
        slack += (level - value) * (high if level > value else low)
    return slack >= 0


class Choices(NamedTuple):
    """A grid of assignments, with an axis for each group of twins that is to be chosen.

    Each axis has its family, and the numbers of the groups that it may be.
    """

    families: Sequence[int]
    groups: Sequence[Array]

    def clashes(self) -> Array:
        """Over the whole grid, -inf where one group would stand for two, and else 0."""
        grids = np.ix_(*self.groups)
        found = np.zeros([len(groups) for groups in self.groups])
        for first, second in combinations(range(len(grids)), 2):
            if self.families[first] == self.families[second]:
                found += np.where(grids[first] == grids[second], -math.inf, 0.0)
        return found


class Pick(NamedTuple):
    """One assignment: a group for each axis, with the tree's value and its steps' durations."""

    value: float
    groups: tuple[int, ...]
    durations: list[float]


class Assignment:
    """The best ways of assigning twins to one tree: up to `count` of them in `picks`, the best first.

    Each step's durations come as an array with the axes of the `choices`, of length 1 where it does not
    depend on them. The grid's `clashes` are given if it is small enough to be tried all at once.
    The first pick is `proven` unless `MAX_SPLITS` was reached.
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
        values = np.asarray(self._ratio.value(durations, COST_OF_CYCLE) + clashes)
        picks: list[Pick] = []
        while len(picks) < self._count:
            best = values.argmax()
            value = values.item(best)
            if not value > -math.inf:
                break
            at = list(map(int, np.unravel_index(best, values.shape)))
            groups = [along.item(index) for along, index in zip(choices.groups, at, strict=True)]
            # The remainder turns an index into 0 along an axis of length 1.
            cycles = [of_step.item(*map(mod, at, of_step.shape)) for of_step in durations]
            picks.append(Pick(value, tuple(groups), cycles))
            values.flat[best] = -math.inf
        if picks and picks[0].value > self.value:
            self.value = picks[0].value
            self.picks = picks

    def _split(self, choices: Choices, durations: Sequence[Array], axis: int = 0) -> None:
        """Fix one axis to each of its groups in turn, the most promising first."""
        if math.prod(map(len, choices.groups)) <= AT_ONCE:
            self._try_all(choices, durations, choices.clashes())
            return
        tried = np.zeros(len(choices.groups[axis]))  # -inf for each group that has had its turn.
        for _ in range(len(tried)):
            slack = self._slack(durations, axis) + tried
            if self.picks:
                self._splits += 1
                if slack.max() <= 0 or self._splits > MAX_SPLITS:
                    return
            index = int(slack.argmax())
            tried[index] = -math.inf
            self._split(*_fix(choices, durations, axis, index), axis + 1)

    def _slack(self, durations: Sequence[Array], axis: int) -> Array:
        """For each group of an axis: above 0 only if it may beat the best so far by the tolerance."""
        ratio = self._ratio
        if self.picks:
            target = self.value + TOLERANCE * abs(self.value)
        else:
            target = float(ratio.value([of_step.min() for of_step in durations], COST_OF_CYCLE))
        other_axes = tuple(other for other in range(durations[0].ndim) if other != axis)
        slack: Array = np.array(ratio.gain - target * ratio.cycles)
        for level, of_step in zip(ratio.levels, durations, strict=True):
            per_cycle = level - target - 1e3 * COST_OF_CYCLE  # Of equal groups, the quicker leads.
            slack = slack + (per_cycle * of_step).max(axis=other_axes)
        return slack


def _fix(
    choices: Choices, durations: Sequence[Array], axis: int, index: int
) -> tuple[Choices, Sequence[Array]]:
    """Give an axis one group, which the later ones of its family then cannot have."""
    groups = list(choices.groups)
    group = choices.groups[axis][index]
    for other in range(axis, len(groups)):
        if choices.families[other] != choices.families[axis]:
            continue
        allowed = groups[other] == group if other == axis else groups[other] != group
        kept = np.flatnonzero(allowed)
        groups[other] = groups[other][kept]
        durations = [
            of_step.take(kept, other) if of_step.shape[other] > 1 else of_step
            for of_step in durations
        ]
    return Choices(choices.families, groups), durations
