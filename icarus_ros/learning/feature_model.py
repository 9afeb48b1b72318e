"""How an instance's features shift a decomposition's plain estimates."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

REACH = 3.0
"""A feature counts for at most this many standard deviations, so that no guess is wild."""

_SURE = 1e-3
_SHORTEST = 0.2


@dataclass(frozen=True)
class Coefficient:
    """One feature. It is used as z = (value - mean) / spread.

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
    """logit p = logit p_counts + offset + sum of log_odds * z;  t = t_counts + sum of seconds * z."""

    offset: float
    effects: Sequence[Coefficient]

    def as_data(self) -> dict[str, Any]:
        """As bags hold it. The keys stay, whatever the fields are called."""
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
        log_odds, seconds, doubt = logit(p) + self.offset, t, 0.0
        for effect in self.effects:
            z = (features.get(effect.feature, effect.mean) - effect.mean) / effect.spread
            z = min(REACH, max(-REACH, z))
            log_odds += effect.log_odds * z
            seconds += effect.seconds * z
            doubt += (effect.log_odds_error * z) ** 2
        log_odds = max(logit(0), log_odds + hope * math.sqrt(doubt))
        return 1 / (1 + math.exp(-log_odds)), max(_SHORTEST * t, seconds)


def logit(p: float) -> float:
    p = min(1 - _SURE, max(_SURE, p))
    return math.log(p / (1 - p))
