"""Stores attempts in the background, so that a slow disk or a locked file never delays a cycle."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor

from icarus_ros.cognition.records import Attempt
from icarus_ros.errors import IcarusError
from icarus_ros.learning.experience import Experience


class Keeper:
    """Owns an open experience file. What it cannot store it reports, and tries again with the next."""

    def __init__(self, experience: Experience, report: Callable[[str], object]) -> None:
        self._experience = experience
        self._report = report
        self._unsaved: list[Attempt] = []
        self._worker = ThreadPoolExecutor(1, "experience")

    def keep(self, attempts: Iterable[Attempt]) -> None:
        self._worker.submit(self._save, list(attempts))

    def close(self) -> None:
        """Wait until all is stored."""
        self.keep([])
        self._worker.shutdown()
        self._experience.close()

    def _save(self, attempts: list[Attempt]) -> None:
        self._unsaved += attempts
        try:
            if self._unsaved:
                self._experience.add(self._unsaved)
            self._unsaved = []
        except IcarusError as error:
            self._report(f"{len(self._unsaved)} attempts are not stored yet: {error}")
