"""The paper's equations, from its sections 3.3 and 3.4. Every other file calls these.

I is a skill instance with its J direct subskills. Reward is what a state pays on each cycle.
Durations are in cycles unless they are called seconds, and `rate` is cycles per second.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

Numeric = TypeVar("Numeric", float, NDArray[Any])
"""A number for one instance, or an array with one for each of many."""

DECIMALS = 9
"""Rewards and values are rounded, so that rounding errors neither start a move nor break a tie."""


class Subskill(Protocol):
    """What the equations need to know of a subskill."""

    @property
    def change(self) -> float:
        """Its C."""

    @property
    def cycles(self) -> float:
        """Its d."""


def completion_change(before: float, after: float) -> float:
    """C(I) = R(state after I) - R(state before I), in reward."""
    if after == before:  # It mostly is, and rounding is slow.
        return 0.0
    return round(after - before, DECIMALS)


def change_during(subskills: Sequence[Subskill]) -> float:
    """B(I) = sum over j < J of C(j) * (d(j+1) + ... + d(J))  +  C(J), in reward times cycles.

    What a subskill gains is enjoyed while the later ones run. The last one's counts for one cycle.
    """
    during = 0.0
    later_cycles = 0.0
    for subskill in reversed(subskills):
        during += subskill.change * (later_cycles or 1.0)
        later_cycles += subskill.cycles
    return during


def change_levels(subskills: Iterable[Subskill]) -> Iterator[float]:
    """w(k) = C(1) + ... + C(k-1), from k = 1 on: the reward that has been gained when subskill k runs.

    Summed by those, B(I) = w(1) * d(1) + ... + w(J) * d(J)  +  C(J).
    """
    return accumulate([subskill.change for subskill in subskills], initial=0.0)


def last_change(subskills: Sequence[Subskill]) -> float:
    """C(J): that of the last subskill that takes any time."""
    for subskill in reversed(subskills):
        if subskill.cycles:
            return subskill.change
    return 0.0


def total_cycles(subskills: Iterable[Subskill], together: bool = False) -> float:
    """d(I) = d(1) + ... + d(J), for a high-level skill. Subskills that run together take the longest d."""
    cycles = [subskill.cycles for subskill in subskills]
    return max(cycles, default=0.0) if together else sum(cycles)


def expected_cycles(success: Numeric, seconds: Numeric, rate: float) -> Numeric:
    """d(I) = max(1, t * rate) / p, for a primitive skill, retries included."""
    larger: Any = np.maximum if isinstance(seconds, np.ndarray) else max
    cycles: Numeric = larger(1.0, seconds * rate) / success
    return cycles


def horizon_cycles(seconds: float, rate: float) -> float:
    """f = horizon * rate: the cycles for which a finished tree's C counts."""
    return seconds * rate


def average_change(change: float, during: float, cycles: float, horizon: float) -> float:
    """A(I) = (C * f + B) / (d + f), in reward. The agent picks the tree with the highest."""
    return (change * horizon + during) / (cycles + horizon)


class Ratio(NamedTuple):
    """A(I) as a function of the durations of some of its steps s, which are left open.

        A(I) = (gain + sum of w(s) * d(s)) / (cycles + sum of d(s))

    `levels` has the w of each open step, which is that of the subskill that it is part of.
    """

    gain: float
    cycles: float
    levels: Sequence[float]

    def value(self, durations: Sequence[Any], cost_of_cycle: float = 0.0) -> Any:
        """A(I), less a cost for each cycle. The durations are numbers, or arrays that broadcast."""
        gain = self.gain
        cycles = self.cycles
        for level, duration in zip(self.levels, durations):  # noqa: B905  (the keyword is slow)
            if level:
                gain = gain + level * duration  # Not `+=`, since an array may grow an axis.
            cycles = cycles + duration
        return gain / cycles - cost_of_cycle * cycles


def average_change_ratio(
    change: float,
    subskills: Sequence[Subskill],
    horizon: float,
    fixed_steps: Iterable[tuple[float, float]],
    open_levels: Sequence[float],
) -> Ratio:
    """A(I) with some durations left open, from the w and the d of each other step."""
    gain = change * horizon + last_change(subskills)
    cycles = horizon
    for level, duration in fixed_steps:
        gain += level * duration
        cycles += duration
    return Ratio(gain, cycles, open_levels)


def success_rate(prior: float, weight: float, successes: int, attempts: int) -> float:
    """p = (w * p0 + successes) / (w + attempts): the chance that one attempt succeeds."""
    return (weight * prior + successes) / (weight + attempts)


def mean_seconds(prior: float, weight: float, seconds: float, attempts: int) -> float:
    """t = (w * t0 + seconds) / (w + attempts): the seconds that one attempt takes."""
    return (weight * prior + seconds) / (weight + attempts)
