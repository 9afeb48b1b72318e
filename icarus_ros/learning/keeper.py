"""Stores attempts and fits models in the background, so that neither ever delays a cycle."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue

from icarus_ros.cognition.records import Attempt, Revise
from icarus_ros.errors import IcarusError
from icarus_ros.learning.experience import Experience, Learned
from icarus_ros.learning.fitting import Samples


class Keeper:
    """Owns an open experience file. What it cannot store it reports, and tries again later."""

    def __init__(
        self, experience: Experience, samples: Samples, report: Callable[[str], object]
    ) -> None:
        self._experience = experience
        self._samples = samples
        self._report = report
        self._unsaved: list[Attempt] = []
        self._learned: dict[str, list[Learned]] = {}
        self._revisions: SimpleQueue[Revise] = SimpleQueue()
        self._worker = ThreadPoolExecutor(1, "experience")

    def keep(
        self, attempts: Iterable[Attempt], learner: str = "", learned: Iterable[Learned] = ()
    ) -> None:
        self._worker.submit(self._work, list(attempts), learner, list(learned))

    def revisions(self) -> list[Revise]:
        """The models that have been fitted since the last call."""
        return [self._revisions.get() for _ in range(self._revisions.qsize())]

    def close(self) -> None:
        """Wait until all is stored."""
        self.keep([])
        self._worker.shutdown()
        self._experience.close()

    def _work(self, attempts: list[Attempt], learner: str, learned: list[Learned]) -> None:
        self._unsaved += attempts
        self._learned.setdefault(learner, []).extend(learned)
        try:
            if self._unsaved or any(self._learned.values()):
                self._experience.add(self._unsaved, self._learned)
            self._unsaved, self._learned = [], {}
        except IcarusError as error:
            self._report(f"{len(self._unsaved)} attempts are not stored yet: {error}")
        self._samples.add(attempts)
        if models := self._samples.refit():
            self._revisions.put(Revise(models))
