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

_STRENGTHS = {1: 0.06, 0.95: 0.012, 0.9: 0.008, 0.05: 0.02} | {
    tenths / 10: 0.0025 for tenths in range(1, 9)
}
"""The prior of each size of r, for either sign. Most literals are left alone, and most effects are sure."""

_R = np.array([0, *_STRENGTHS, *(-size for size in _STRENGTHS)])
_Q = np.linspace(0, 1, 11)
_NOISES = (0.005, 0.01, 0.02, 0.035, 0.05, 0.075, 0.1, 0.125, 0.15, 0.175, 0.2, 0.25, 0.3)


def likeliest_noise(tables: Sequence[Counts]) -> float:
    """The e that best explains the counts of many literals."""
    if not tables:
        return _NOISES[0]
    return max(_NOISES, key=lambda e: logsumexp(_log_joint(tables, e), axis=(1, 2)).sum())


def chances(counts: Counts, value: bool, noise: float, odds: float = 1) -> tuple[float, float]:
    """The posterior chances that the skill gives the literal a value reliably, and never.

    A reliable effect has `odds` times its usual prior.
    """
    boost = np.log(odds) * (abs(_R) >= RELIABLE)
    posterior = softmax(logsumexp(_log_joint([counts], noise)[0], axis=1) + boost)
    towards = _R if value else -_R
    return float(posterior[towards >= RELIABLE].sum()), float(posterior[towards <= 0].sum())


def _log_joint(tables: Sequence[Counts], noise: float) -> NDArray[np.float64]:
    """By table, r and q."""
    joint: NDArray[np.float64] = np.tensordot(tables, _log_cells(noise), 1) + _log_prior()
    return joint


@cache
def _log_cells(noise: float) -> NDArray[np.float64]:
    """The chance of each of the four counts, by r and q."""
    gain = np.maximum(_R, 0)[:, None]
    loss = np.maximum(-_R, 0)[:, None]
    q = _Q
    true = np.array([(1 - q) * (1 - gain), (1 - q) * gain, q * loss, q * (1 - loss)])
    look = np.array([[1 - noise, noise], [noise, 1 - noise]])
    cells: NDArray[np.float64] = np.log(np.tensordot(np.kron(look, look), true, 1))
    return cells


@cache
def _log_prior() -> NDArray[np.float64]:
    """What a skill adds is mostly false beforehand, and never always true. What it deletes, the reverse."""
    sizes = list(_STRENGTHS.values())
    of_r = np.array([1 - 2 * sum(sizes), *sizes, *sizes])
    untouched = np.array([0.4, *[0.35 / 9] * 9, 0.25])
    added = np.array([0.99, *[0.01 / 9] * 9, 1e-12])
    of_q = np.array([untouched, *[added] * len(sizes), *[added[::-1]] * len(sizes)])
    prior: NDArray[np.float64] = np.log(of_r[:, None] * of_q)
    return prior
