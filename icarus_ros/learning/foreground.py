"""Stores attempts and fits models between cycles, where simulated time stands still for it."""

from collections.abc import Iterable

from icarus_ros.cognition.attempts import Attempt
from icarus_ros.cognition.cycle import Revise
from icarus_ros.learning.experience import Learned
from icarus_ros.learning.experience_writer import ExperienceWriter
from icarus_ros.learning.fitting import Samples


class ForegroundLearner:
    """Stores attempts and fits models in the caller's thread. It writes a `batch` at a time."""

    def __init__(self, file: ExperienceWriter, samples: Samples, batch: int) -> None:
        self._file = file
        self._samples = samples
        self._batch = batch
        self._attempts: list[Attempt] = []
        self._learner = ""
        self._learned: dict[object, Learned] = {}

    def keep(self, attempts: Iterable[Attempt], learner: str, learned: Iterable[Learned]) -> None:
        attempts = list(attempts)
        self._samples.add(attempts)
        self._attempts += attempts
        self._learner = learner
        for key, value, updates in learned:
            self._learned[key] = (key, value, updates)
        if len(self._attempts) >= self._batch:
            self.close()

    def revisions(self) -> list[Revise]:
        """The models of the decompositions that have gained attempts since the last call."""
        models = self._samples.refit()
        return [Revise(models)] if models else []

    def close(self) -> None:
        """Write what is waiting."""
        self._file.save(self._attempts, self._learner, self._learned.values())
        self._attempts = []
        self._learned = {}
