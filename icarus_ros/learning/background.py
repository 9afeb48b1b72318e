"""Stores attempts and fits models in the background, so that neither ever delays a cycle."""

from collections.abc import Callable, Iterable
from queue import Empty, SimpleQueue
from threading import Thread

from icarus_ros.cognition.attempts import Attempt
from icarus_ros.cognition.cycle import Revise
from icarus_ros.learning.experience import Learned
from icarus_ros.learning.experience_writer import ExperienceWriter
from icarus_ros.learning.fitting import Samples

RETRY_SECONDS = 1.0


class BackgroundLearner:
    """What it cannot store it tries again each second. What else goes wrong it tells `report`."""

    def __init__(
        self, file: ExperienceWriter, samples: Samples, report: Callable[[str], object]
    ) -> None:
        self._file = file
        self._samples = samples
        self._report = report
        self._jobs: SimpleQueue[tuple[list[Attempt], str, list[Learned]] | None] = SimpleQueue()
        self._revisions: SimpleQueue[Revise] = SimpleQueue()
        self._thread = Thread(target=self._work, name="experience", daemon=True)
        self._thread.start()

    def keep(
        self, attempts: Iterable[Attempt], learner: str = "", learned: Iterable[Learned] = ()
    ) -> None:
        self._jobs.put((list(attempts), learner, list(learned)))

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
                job = [], "", []
            if job is None:
                return
            try:
                self._file.save(*job)
                self._samples.add(job[0])
                if job[0] and (models := self._samples.refit()):
                    self._revisions.put(Revise(models))
            except Exception as error:  # Nothing else would ever hear of it.
                self._report(f"learning from an attempt failed: {error!r}")
