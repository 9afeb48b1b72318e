"""How an instance's features shift a decomposition's plain estimates."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

REACH = 3.0
"""A feature counts for at most this many standard deviations, so that no guess is wild."""

_LEAST_CHANCE = 1e-3  # Of success and of failure, so that log-odds stay finite.
_SHORTEST = 0.2  # Features cut a duration to no less than this share of its plain estimate.


@dataclass(frozen=True)
class Coefficient:
    """The fitted effect of one feature, which is used as z = (value - mean) / spread.

    A step of 1 in z adds `log_odds` to those of success, and `seconds` to the duration. Each comes
    with its standard error.
    """

    feature: str
    mean: float
    spread: float
    log_odds: float
    log_odds_error: float
    seconds: float
    seconds_error: float


@dataclass(frozen=True)
class FeatureModel:
    """A fitted model of how features change a decomposition's p and t.

    logit p = logit p_counts + offset + sum of log_odds * z
    t = t_counts + sum of seconds * z
    """

    offset: float
    effects: Sequence[Coefficient]

    def as_data(self) -> dict[str, Any]:
        """The model as bags hold it. The keys stay, whatever the fields are called."""
        effects = [
            {
                "feature": each.feature,
                "mean": each.mean,
                "spread": each.spread,
                "log_odds": each.log_odds,
                "log_odds_error": each.log_odds_error,
                "seconds": each.seconds,
                "seconds_error": each.seconds_error,
            }
            for each in self.effects
        ]
        return {"offset": self.offset, "effects": effects}

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> "FeatureModel":
        effects = [
            Coefficient(
                feature=each["feature"],
                mean=each["mean"],
                spread=each["spread"],
                log_odds=each["log_odds"],
                log_odds_error=each["log_odds_error"],
                seconds=each["seconds"],
                seconds_error=each["seconds_error"],
            )
            for each in data["effects"]
        ]
        return cls(data["offset"], effects)

    def adjust(
        self, p: float, t: float, features: Mapping[str, float], hope: float
    ) -> tuple[float, float]:
        """The estimates for an instance, made better by `hope` standard errors of the effects."""
        log_odds = logit(p) + self.offset
        seconds = t
        variance = 0.0
        for effect in self.effects:
            z = (features.get(effect.feature, effect.mean) - effect.mean) / effect.spread
            z = min(REACH, max(-REACH, z))
            log_odds += effect.log_odds * z
            seconds += effect.seconds * z
            variance += (effect.log_odds_error * z) ** 2
        return _probability(log_odds + hope * math.sqrt(variance)), max(_SHORTEST * t, seconds)


@dataclass(frozen=True)
class Adjustment:
    """`FeatureModel.adjust` of one decomposition's p and t, for all its instances at once."""

    model: FeatureModel
    p: float
    t: float
    hope: float

    def best_case(self) -> tuple[float, float]:
        """The highest p and the lowest t that any instance could have."""
        effects = self.model.effects
        log_odds = logit(self.p) + self.model.offset
        log_odds += REACH * sum(abs(effect.log_odds) for effect in effects)
        log_odds += REACH * self.hope * math.hypot(*(effect.log_odds_error for effect in effects))
        seconds = self.t - REACH * sum(abs(effect.seconds) for effect in effects)
        return max(self.p, _probability(log_odds)), max(_SHORTEST * self.t, seconds)

    def expect_each(
        self, features: Mapping[str, NDArray[Any]]
    ) -> tuple[NDArray[Any], NDArray[Any]]:
        """p and t of each instance, given an array per feature, with NaN where one is unknown."""
        featureless = reduce(np.logical_and, map(np.isnan, features.values()))
        log_odds: Any = logit(self.p) + self.model.offset
        seconds: Any = self.t
        variance: Any = 0.0
        for effect in self.model.effects:
            if effect.feature not in features:
                continue
            z = (features[effect.feature] - effect.mean) / effect.spread
            z[np.isnan(z)] = 0.0
            z = np.minimum(REACH, np.maximum(-REACH, z))
            log_odds = log_odds + effect.log_odds * z
            seconds = seconds + effect.seconds * z
            variance = variance + (effect.log_odds_error * z) ** 2
        log_odds = np.maximum(logit(0), log_odds + self.hope * np.sqrt(variance))
        p = 1 / (1 + np.exp(-log_odds))
        t = np.maximum(_SHORTEST * self.t, seconds)
        return np.where(featureless, self.p, p), np.where(featureless, self.t, t)


def logit(p: float) -> float:
    """The log-odds of p, which are finite even for 0 and 1."""
    p = min(1 - _LEAST_CHANCE, max(_LEAST_CHANCE, p))
    return math.log(p / (1 - p))


def _probability(log_odds: float) -> float:
    """The inverse of `logit`. It is never 0."""
    return 1 / (1 + math.exp(-max(logit(0), log_odds)))
