"""The paper's equations, from its sections 3.3 and 3.4. Every other file calls these.

I is a skill instance with its J direct subskills. Reward is what a state pays on each cycle.
Durations are in cycles unless they are called seconds, and `rate` is cycles per second.
"""

from collections.abc import Iterable, Sequence
from typing import Protocol

DECIMALS = 9
"""Rewards and values are rounded, so that rounding errors neither start a move nor break a tie."""


class Subskill(Protocol):
    @property
    def change(self) -> float:
        """Its C."""

    @property
    def cycles(self) -> float:
        """Its d."""


def completion_change(before: float, after: float) -> float:
    """C(I) = R(state after I) - R(state before I), in reward."""
    return (change := after - before) and round(change, DECIMALS)


def change_during(subskills: Sequence[Subskill]) -> float:
    """B(I) = sum over j < J of C(j) * (d(j+1) + ... + d(J))  +  C(J), in reward times cycles.

    What a subskill gains is enjoyed while the later ones run. The last one's counts for one cycle.
    """
    during = later = 0.0
    for subskill in reversed(subskills):
        during += subskill.change * (later or 1.0)
        later += subskill.cycles
    return during


def last_change(subskills: Sequence[Subskill]) -> float:
    """C(J): that of the last subskill that takes any time."""
    for subskill in reversed(subskills):
        if subskill.cycles:
            return subskill.change
    return 0.0


def total_cycles(subskills: Iterable[Subskill]) -> float:
    """d(I) = d(1) + ... + d(J), for a high-level skill."""
    return sum([subskill.cycles for subskill in subskills])


def expected_cycles(success: float, seconds: float, rate: float) -> float:
    """d(I) = max(1, t * rate) / p, for a primitive skill, retries included."""
    return max(1.0, seconds * rate) / success


def horizon_cycles(seconds: float, rate: float) -> float:
    """f = horizon * rate: the cycles for which a finished tree's C counts."""
    return seconds * rate


def average_change(change: float, during: float, cycles: float, horizon: float) -> float:
    """A(I) = (C * f + B) / (d + f), in reward. The agent picks the tree with the highest."""
    return (change * horizon + during) / (cycles + horizon)


def success_rate(prior: float, weight: float, successes: int, attempts: int) -> float:
    """p = (w * p0 + successes) / (w + attempts): the chance that one attempt succeeds."""
    return (weight * prior + successes) / (weight + attempts)


def mean_seconds(prior: float, weight: float, seconds: float, attempts: int) -> float:
    """t = (w * t0 + seconds) / (w + attempts): the seconds that one attempt takes."""
    return (weight * prior + seconds) / (weight + attempts)
