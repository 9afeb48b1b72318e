"""How often each primitive skill instance works, and how long it takes."""

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from icarus_ros.cognition.attempts import DECLARED_SECONDS, PERFORMED_BY, Attempt
from icarus_ros.cognition.settings import Settings
from icarus_ros.language.model import Decomposition
from icarus_ros.learning.experience import Experience
from icarus_ros.learning.feature_model import Adjustment, FeatureModel
from icarus_ros.learning.fitting import WINDOW, Samples
from icarus_ros.learning.paces import Paces
from icarus_ros.learning.tally import COUNTED, Tally


@dataclass(frozen=True)
class _HopefulCounts:
    """A decomposition's p and t from its tally alone, made better by `hope` standard errors."""

    p: float
    t: float
    hope: float


class Estimates:
    """Estimates each instance's chance of success p, and its seconds t.

    They are plain counts, shifted by the features' models or by the performer's pace, with the
    benefit of the doubt.
    That benefit is `exploration` * sqrt(log(1 + N)) standard errors after N attempts at anything.
    It is nothing at first, and grows without bound for a skill that is never tried again.
    """

    def __init__(self, settings: Settings) -> None:
        self.tallies: dict[str, Tally] = {}
        self.models: dict[str, FeatureModel] = {}
        self.paces = Paces(settings.prior_weight)
        self.version = 0
        self._settings = settings
        self._cached_counts: dict[Decomposition, _HopefulCounts] = {}

    @property
    def performers(self) -> Collection[str]:
        return self.paces.performers

    def copy(self) -> "Estimates":
        """One that learns apart from this one."""
        other = Estimates(self._settings)
        other.tallies = dict(self.tallies)
        other.models = dict(self.models)
        other.paces = self.paces
        other.version = self.version
        return other

    def learn(self, attempt: Attempt) -> None:
        if attempt.verdict in COUNTED:
            self.tallies[attempt.decomposition] = self.tally(attempt.decomposition).plus(attempt)
            self.paces = self.paces.with_attempt(attempt)
            self.version += 1
            self._cached_counts = {}

    def revise(self, models: Mapping[str, Any]) -> None:
        for key, model in models.items():
            self.models[key] = FeatureModel.from_data(model)
        self.version += 1

    def tally(self, key: str) -> Tally:
        return self.tallies.get(key, Tally())

    def expect(
        self, decomposition: Decomposition, features: Mapping[str, float]
    ) -> tuple[float, float]:
        """p and t of an instance with these features."""
        counts = self._counts(decomposition)
        declared = features.get(DECLARED_SECONDS, decomposition.duration)
        feature = next(iter(features), "")
        if feature.startswith(PERFORMED_BY):
            performer = feature.removeprefix(PERFORMED_BY)
            return self._expect_of(performer, decomposition, counts, declared)
        p = counts.p
        t = counts.t
        if features and decomposition.features and decomposition.key in self.models:
            p, t = self.models[decomposition.key].adjust(p, t, features, counts.hope)
        if DECLARED_SECONDS in features:
            _, t = self._expect_of("", decomposition, counts, declared)
        return p, t

    def dependence(self, decomposition: Decomposition) -> Adjustment | None:
        """How p and t depend on features, if a model has been fitted."""
        model = self.models.get(decomposition.key)
        if model is None:
            return None
        counts = self._counts(decomposition)
        return Adjustment(model, counts.p, counts.t, counts.hope)

    def _expect_of(
        self, performer: str, decomposition: Decomposition, counts: _HopefulCounts, declared: float
    ) -> tuple[float, float]:
        """A performer gets the same share of the benefit of the doubt as its skill does."""
        key = decomposition.key
        p, t = self.paces.expect(key, performer, counts.p, declared)
        weight = self._settings.prior_weight
        _, plain_t = self.tally(key).estimate(counts.p, decomposition.duration, weight)
        return p, t * counts.t / plain_t

    def _counts(self, decomposition: Decomposition) -> _HopefulCounts:
        if decomposition not in self._cached_counts:
            self._cached_counts[decomposition] = self._hopeful_counts(decomposition)
        return self._cached_counts[decomposition]

    def _hopeful_counts(self, decomposition: Decomposition) -> _HopefulCounts:
        weight = self._settings.prior_weight
        tally = self.tally(decomposition.key)
        all_attempts = sum(other.attempts for other in self.tallies.values())
        hope = self._settings.exploration * math.sqrt(math.log1p(all_attempts))
        p, t = tally.estimate(decomposition.success, decomposition.duration, weight)
        p_error = math.sqrt(p * (1 - p) / (weight + tally.attempts + 1))
        t_error = tally.duration_error(decomposition.duration, weight)
        hopeful_p = min(1.0, p + hope * p_error)
        hopeful_t = t / (1 + hope * t_error / t)  # About t - hope * t_error, but never below 0.
        return _HopefulCounts(hopeful_p, hopeful_t, hope)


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
    for attempt in sorted(newest, key=lambda each: each.id):
        estimates.paces = estimates.paces.with_attempt(attempt)
    estimates.revise(samples.refit())
    return estimates, samples
