"""How often each primitive skill instance works, and how long it takes."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from icarus_ros.cognition.attempts import Attempt
from icarus_ros.cognition.settings import Settings
from icarus_ros.language.model import Decomposition
from icarus_ros.learning.experience import Experience
from icarus_ros.learning.feature_model import Adjustment, FeatureModel
from icarus_ros.learning.fitting import WINDOW, Samples
from icarus_ros.learning.tally import COUNTED, Tally


class Estimates:
    """Plain counts, shifted by the features' models, with the benefit of the doubt.

    That benefit is `exploration` * sqrt(log(1 + N)) standard errors after N attempts at anything.
    It is nothing at first, and grows without bound for a skill that is never tried again.
    """

    def __init__(self, settings: Settings) -> None:
        self.tallies: dict[str, Tally] = {}
        self.models: dict[str, FeatureModel] = {}
        self.version = 0
        self._settings = settings
        self._plain: dict[Decomposition, tuple[float, float, float]] = {}

    def learn(self, attempt: Attempt) -> None:
        if attempt.verdict in COUNTED:
            self.tallies[attempt.decomposition] = self.tally(attempt.decomposition).plus(attempt)
            self.version = self.version + 1
            self._plain = {}

    def revise(self, models: Mapping[str, Any]) -> None:
        for key, model in models.items():
            self.models[key] = FeatureModel.from_data(model)
        self.version += 1

    def tally(self, key: str) -> Tally:
        return self.tallies.get(key, Tally())

    def expect(
        self, decomposition: Decomposition, features: Mapping[str, float]
    ) -> tuple[float, float]:
        p, t, hope = self._counts(decomposition)
        model = self.models.get(decomposition.key) if features else None
        return model.adjust(p, t, features, hope) if model else (p, t)

    def dependence(self, decomposition: Decomposition) -> Adjustment | None:
        model = self.models.get(decomposition.key)
        return Adjustment(model, *self._counts(decomposition)) if model else None

    def _counts(self, decomposition: Decomposition) -> tuple[float, float, float]:
        if decomposition not in self._plain:
            self._plain[decomposition] = self._hopeful_counts(decomposition)
        return self._plain[decomposition]

    def _hopeful_counts(self, decomposition: Decomposition) -> tuple[float, float, float]:
        weight = self._settings.prior_weight
        tally = self.tally(decomposition.key)
        everything = sum(other.attempts for other in self.tallies.values())
        hope = self._settings.exploration * math.sqrt(math.log1p(everything))
        p, t = tally.estimate(decomposition.success, decomposition.duration, weight)
        p_error = math.sqrt(p * (1 - p) / (weight + tally.attempts + 1))
        t_error = tally.duration_error(decomposition.duration, weight)
        return min(1.0, p + hope * p_error), t / (1 + hope * t_error / t), hope


def estimate(attempts: Iterable[Attempt], settings: Settings) -> tuple[Estimates, Samples]:
    """The estimates that follow from attempts, in whatever order, and the samples to go on from."""
    estimates = Estimates(settings)
    samples = Samples()
    for attempt in attempts:
        estimates.learn(attempt)
        samples.add([attempt])
    estimates.revise(samples.refit())
    return estimates, samples


def estimate_stored(
    experience: Experience, origin: str, settings: Settings
) -> tuple[Estimates, Samples]:
    """What `estimate` gives for a file's attempts of one origin, however many there are."""
    estimates = Estimates(settings)
    samples = Samples()
    estimates.tallies, newest = experience.digest(origin, WINDOW)
    samples.add(newest)
    estimates.revise(samples.refit())
    return estimates, samples
