"""Stores attempts and fits models in the background, so that neither ever delays a cycle."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from threading import Thread

from icarus_ros.cognition.attempts import Attempt
from icarus_ros.cognition.cycle import Revise
from icarus_ros.learning.experience import Learned
from icarus_ros.learning.experience_writer import ExperienceWriter
from icarus_ros.learning.fitting import Samples

RETRY_SECONDS = 1.0


@dataclass(frozen=True)
class _ToKeep:
    """Attempts to store, and the entries that have changed in a learner's table."""

    attempts: Sequence[Attempt] = ()
    learner: str = ""
    learned: Sequence[Learned] = ()


class BackgroundLearner:
    """Stores attempts and fits models in a thread of its own.

    What cannot be stored is tried again each second. `report` is told of any other failure.
    """

    def __init__(
        self, file: ExperienceWriter, samples: Samples, report: Callable[[str], object]
    ) -> None:
        self._file = file
        self._samples = samples
        self._report = report
        self._jobs: SimpleQueue[_ToKeep | None] = SimpleQueue()  # None ends the thread.
        self._revisions: SimpleQueue[Revise] = SimpleQueue()
        self._thread = Thread(target=self._work, name="experience", daemon=True)
        self._thread.start()

    def keep(
        self, attempts: Iterable[Attempt], learner: str = "", learned: Iterable[Learned] = ()
    ) -> None:
        self._jobs.put(_ToKeep(list(attempts), learner, list(learned)))

    def revisions(self) -> list[Revise]:
        """The models that have been fitted since the last call."""
        return [self._revisions.get() for _ in range(self._revisions.qsize())]

    def close(self) -> None:
        """Wait until all is in the file, or else in a spare."""
        self._jobs.put(None)
        self._thread.join()
        self._file.save()

    def _work(self) -> None:
        while True:
            try:
                job = self._jobs.get(timeout=RETRY_SECONDS if self._file.waiting else None)
            except Empty:
                job = _ToKeep()  # Saving nothing retries what is waiting.
            if job is None:
                return
            try:
                self._learn(job)
            except Exception as error:  # Nothing else would ever hear of it.
                self._report(f"learning from an attempt failed: {error!r}")

    def _learn(self, job: _ToKeep) -> None:
        self._file.save(job.attempts, job.learner, job.learned)
        if not job.attempts:
            return
        self._samples.add(job.attempts)
        models = self._samples.refit()
        if models:
            self._revisions.put(Revise(models))
