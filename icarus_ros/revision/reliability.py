"""How reliably a skill changes a literal, from noisy looks before and after it.

The literal is true beforehand with chance q. The skill makes it true with chance r if r > 0, and false
with chance -r if r < 0. Each look at it is wrong with chance e, the noise. q and r are summed over grids.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp, softmax

Counts = tuple[int, int, int, int]
"""How often a literal stayed false, became true, became false, and stayed true."""

RELIABLE = 0.9
"""The least size of r at which a change counts as an effect."""

_MIDDLING = {tenths / 10: 0.0025 for tenths in range(1, 9)}
_STRENGTHS = {1: 0.06, 0.95: 0.012, 0.9: 0.008, 0.05: 0.02, **_MIDDLING}
"""The prior of each size of r, for either sign. Most literals are left alone, and most effects are sure."""

_R = np.array([0, *_STRENGTHS, *(-size for size in _STRENGTHS)])
_Q = np.linspace(0, 1, 11)
_NOISES = (0.005, 0.01, 0.02, 0.035, 0.05, 0.075, 0.1, 0.125, 0.15, 0.175, 0.2, 0.25, 0.3)


def likeliest_noise(tables: Sequence[Counts]) -> float:
    """The e that best explains the counts of many literals."""
    if not tables:
        return _NOISES[0]

    def log_likelihood(noise: float) -> float:
        by_table = logsumexp(_log_joint(tables, noise), axis=(1, 2))
        return float(by_table.sum())

    return max(_NOISES, key=log_likelihood)


def chances(counts: Counts, value: bool, noise: float, odds: float = 1) -> tuple[float, float]:
    """The posterior chances that the skill gives the literal a value reliably, and never.

    A reliable effect has `odds` times its usual prior.
    """
    boost = np.where(abs(_R) >= RELIABLE, np.log(odds), 0.0)
    (by_r_and_q,) = _log_joint([counts], noise)
    posterior = softmax(logsumexp(by_r_and_q, axis=1) + boost)
    towards = _R if value else -_R
    return float(posterior[towards >= RELIABLE].sum()), float(posterior[towards <= 0].sum())


def _log_joint(tables: Sequence[Counts], noise: float) -> NDArray[np.float64]:
    """The logarithm of the joint chance of the counts, r and q, indexed by table, r and q."""
    joint: NDArray[np.float64] = np.tensordot(tables, _log_cells(noise), 1) + _log_prior()
    return joint


@cache
def _log_cells(noise: float) -> NDArray[np.float64]:
    """The logarithm of the chance that a trial adds to each of the four counts, by r and q."""
    gain = np.maximum(_R, 0)[:, None]
    loss = np.maximum(-_R, 0)[:, None]
    q = _Q
    without_noise = np.array([(1 - q) * (1 - gain), (1 - q) * gain, q * loss, q * (1 - loss)])
    one_look = np.array([[1 - noise, noise], [noise, 1 - noise]])
    both_looks = np.kron(one_look, one_look)
    cells: NDArray[np.float64] = np.log(np.tensordot(both_looks, without_noise, 1))
    return cells


@cache
def _log_prior() -> NDArray[np.float64]:
    """The logarithm of the prior, by r and q.

    What a skill adds is mostly false beforehand, and never always true. What it deletes, the reverse.
    """
    sizes = list(_STRENGTHS.values())
    of_r = np.array([1 - 2 * sum(sizes), *sizes, *sizes])
    untouched = _prior_of_q(never=0.4, sometimes=0.35, always=0.25)
    added = _prior_of_q(never=0.99, sometimes=0.01, always=1e-12)
    deleted = added[::-1]
    of_q = np.array([untouched, *(added for _ in sizes), *(deleted for _ in sizes)])
    prior: NDArray[np.float64] = np.log(of_r[:, None] * of_q)
    return prior


def _prior_of_q(never: float, sometimes: float, always: float) -> list[float]:
    """A chance for each q of the grid, with `sometimes` spread evenly over those between 0 and 1."""
    between = _Q[1:-1]
    return [never, *(sometimes / len(between) for _ in between), always]
