"""What a set of attempts shows, without their domain at hand."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from scipy.special import betaincinv

from icarus_ros.cognition.attempts import Attempt
from icarus_ros.cognition.settings import Settings
from icarus_ros.learning.estimates import Estimates, estimate
from icarus_ros.learning.experience import ORIGINS, Experience
from icarus_ros.learning.feature_model import Coefficient

Interval = tuple[float, float]
"""Where a quantity lies with 95% probability."""

_Z95 = 1.96  # Standard errors on each side of such an interval.


class Priors(NamedTuple):
    """What is assumed of p and t before any attempt, and how many attempts that is worth."""

    success: float
    duration: float
    weight: float


@dataclass(frozen=True)
class FeatureSummary:
    """What one more unit of a feature adds to the log-odds of success, and to the duration."""

    feature: str
    mean: float
    log_odds: float
    log_odds_interval: Interval
    seconds: float
    seconds_interval: Interval


@dataclass(frozen=True)
class Summary:
    """One primitive decomposition's record. `uncounted` were cancelled, halted, rejected or lost."""

    skill: str
    decomposition: str
    origin: str
    attempts: int
    successes: int
    uncounted: int
    p: float
    p_interval: Interval
    t: float
    t_interval: Interval
    features: list[FeatureSummary]


def summarise(experience: Experience) -> list[Summary]:
    """A summary per origin and decomposition, under the priors of its newest attempt."""
    return [summary for origin in ORIGINS for summary in _summarise(experience.attempts(origin))]


def _summarise(attempts: Iterable[Attempt]) -> list[Summary]:
    newest: dict[str, Attempt] = {}
    totals: Counter[str] = Counter()

    def noted() -> Iterator[Attempt]:
        """The attempts, noted as they pass: there may be too many to keep for a second reading."""
        for attempt in attempts:
            newest[attempt.decomposition] = attempt
            totals[attempt.decomposition] += 1
            yield attempt

    estimates, _ = estimate(noted(), Settings())
    summaries = []
    for key, last in sorted(newest.items()):
        priors = Priors(last.prior_success, last.prior_duration, last.prior_weight)
        summaries.append(summary(last.skill, key, last.origin, priors, estimates, totals[key]))
    return summaries


def summary(
    skill: str, key: str, origin: str, priors: Priors, estimates: Estimates, total: int = 0
) -> Summary:
    """The summary of one decomposition, which has had a `total` of attempts if that is known."""
    tally = estimates.tally(key)
    model = estimates.models.get(key)
    weight = priors.weight
    p, t = tally.estimate(*priors)
    shortest, longest = _around(t, tally.duration_error(priors.duration, weight))
    return Summary(
        skill=skill,
        decomposition=key,
        origin=origin,
        attempts=tally.attempts,
        successes=tally.successes,
        uncounted=max(0, total - tally.attempts),
        p=p,
        p_interval=_beta_interval(p, weight + tally.attempts),
        t=t,
        t_interval=(max(0.0, shortest), longest),
        features=[_feature(effect) for effect in model.effects] if model else [],
    )


def _feature(effect: Coefficient) -> FeatureSummary:
    log_odds = effect.log_odds / effect.spread
    seconds = effect.seconds / effect.spread
    return FeatureSummary(
        effect.feature,
        effect.mean,
        log_odds,
        _around(log_odds, effect.log_odds_error / effect.spread),
        seconds,
        _around(seconds, effect.seconds_error / effect.spread),
    )


def _beta_interval(p: float, attempts: float) -> Interval:
    """Where a chance of success lies, after `attempts` of which a share `p` succeeded."""
    successes = max(1e-9, p * attempts)
    failures = max(1e-9, (1 - p) * attempts)
    low = betaincinv(successes, failures, 0.025)
    high = betaincinv(successes, failures, 0.975)
    return float(low), float(high)


def _around(value: float, error: float) -> Interval:
    return value - _Z95 * error, value + _Z95 * error
