"""Fits models of success and duration to attempts' features."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import reduce
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

from icarus_ros.cognition.attempts import DECLARED_SECONDS, Attempt, Verdict
from icarus_ros.learning.feature_model import REACH, Coefficient, FeatureModel, logit
from icarus_ros.learning.tally import COUNTED, Tally

WINDOW = 2000
"""A model rests on this many of a decomposition's newest attempts."""

_PRIOR_LOG_ODDS = 2.0  # The prior's standard deviation of an effect, in log-odds per unit of z.
_SCARCE = 10  # With about this many attempts or fewer, the priors are much tighter.
_RIDGE = 2.0  # The weight, in attempts, of the prior that a feature adds no seconds.

Array = NDArray[np.float64]


class Samples:
    """The attempts that models are fitted to. The order in which they come makes no difference."""

    def __init__(self) -> None:
        # For each decomposition, a heap by id, from which the oldest attempt drops out first.
        self._newest: dict[str, list[tuple[str, Attempt]]] = defaultdict(list)
        self._changed: set[str] = set()

    def copy(self) -> "Samples":
        other = Samples()
        other._newest.update({key: list(heap) for key, heap in self._newest.items()})
        other._changed = set(self._changed)
        return other

    def add(self, attempts: Iterable[Attempt]) -> None:
        for attempt in attempts:
            has_features = any(name != DECLARED_SECONDS for name in attempt.features)
            if has_features and not attempt.performer and attempt.verdict in COUNTED:
                heap = self._newest[attempt.decomposition]
                push = heapq.heappush if len(heap) < WINDOW else heapq.heappushpop
                push(heap, (attempt.id, attempt))
                self._changed.add(attempt.decomposition)

    def refit(self) -> dict[str, Any]:
        """The model, as plain data, of each decomposition that has gained attempts."""
        changed = sorted(self._changed)
        self._changed = set()
        models = {}
        for key in changed:
            oldest_first = [attempt for _, attempt in sorted(self._newest[key])]
            models[key] = fit(oldest_first).as_data()
        return models


def fit(attempts: Sequence[Attempt]) -> FeatureModel:
    """Bayesian logistic regression for success, and ridge regression for duration.

    The features are those of the last attempt. Both priors are centred on no effect, so with few
    attempts the model says what the plain counts say.
    """
    last = attempts[-1]
    names = sorted(last.features)
    attempts = [attempt for attempt in attempts if attempt.features.keys() >= last.features.keys()]
    values = np.array([[attempt.features[name] for name in names] for attempt in attempts])
    means = values.mean(axis=0)
    spreads = values.std(axis=0)
    is_constant = spreads <= 1e-9 * (1 + np.abs(means))
    spreads[is_constant] = 1.0
    z = np.clip((values - means) / spreads, -REACH, REACH)

    tally = reduce(Tally.plus, attempts, Tally())
    p, _ = tally.estimate(last.prior_success, last.prior_duration, last.prior_weight)
    succeeded = [attempt.verdict is Verdict.SUCCEEDED for attempt in attempts]
    ones_and_z = np.column_stack([np.ones(len(z)), z])  # The weight of the ones is the offset.
    weights, errors = _logistic(ones_and_z, np.array(succeeded, dtype=float), logit(p))

    durations = np.array([attempt.end - attempt.start for attempt in attempts])
    seconds, seconds_errors = _ridge(z, durations)

    rows = np.column_stack([means, spreads, weights[1:], errors[1:], seconds, seconds_errors])
    effects = [Coefficient(name, *row) for name, row in zip(names, rows.tolist(), strict=True)]
    return FeatureModel(offset=float(weights[0]), effects=effects)


def load_solver() -> None:
    """Import now what the first fit would. That would hold up the cycle, even from another thread."""
    import_module("scipy.optimize")


def _logistic(x: Array, y: Array, base: float) -> tuple[Array, Array]:
    """The most probable weights w of P(y) = expit(base + x w), and their Laplace standard errors."""
    # These take a quarter of a second to import, and most domains have no features.
    from scipy.optimize import minimize
    from scipy.special import expit

    precision = np.full(x.shape[1], (1 + _SCARCE / len(y)) / _PRIOR_LOG_ODDS**2)
    # The counts already hold the average rate; the offset only corrects for the curve's bend.
    precision[0] = 1 + _SCARCE**2 / len(y)

    def cost(w: Array) -> tuple[float, Array]:
        """The negative log of the posterior, and its gradient."""
        log_odds = base + x @ w
        value = np.sum(np.logaddexp(0, log_odds) - y * log_odds) + precision @ w**2 / 2
        gradient = x.T @ (expit(log_odds) - y) + precision * w
        return value, gradient

    def curvature(w: Array) -> Array:
        p = expit(base + x @ w)
        return np.asarray((x.T * p * (1 - p)) @ x + np.diag(precision))

    weights = minimize(cost, np.zeros(x.shape[1]), jac=True, hess=curvature, method="trust-exact").x
    return weights, np.sqrt(np.diag(np.linalg.inv(curvature(weights))))


def _ridge(x: Array, y: Array) -> tuple[Array, Array]:
    """The slopes of y on the centred x, and their standard errors."""
    inverse = np.linalg.inv(x.T @ x + _RIDGE * np.eye(x.shape[1]))
    slopes = inverse @ x.T @ (y - y.mean())
    residuals = y - y.mean() - x @ slopes
    # One more residual, of half the mean, keeps a few attempts from looking exact.
    variance = (residuals @ residuals + (y.mean() / 2) ** 2) / len(y)
    return slopes, np.sqrt(variance * np.diag(inverse))
