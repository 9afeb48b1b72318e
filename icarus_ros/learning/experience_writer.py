"""Gets every attempt into the experience file, by way of a spare file while that cannot be written."""

import glob
import tempfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from icarus_ros.cognition.attempts import Attempt
from icarus_ros.cognition.settings import LEARNERS
from icarus_ros.errors import IcarusError
from icarus_ros.learning.experience import Experience, Learned, new_run_id

LOCK_SECONDS = 1.0
_SPARE = ".unsaved-"
_ANY_RUN_ID = "[0-9a-f]" * 24  # As a glob.


class ExperienceWriter:
    """Writes to an open experience file, and first takes in the spares that earlier runs left beside it.

    A spare is an experience file too. `report` is told once of each new trouble, and of its end.
    """

    def __init__(self, experience: Experience, report: Callable[[str], object]) -> None:
        self._experience = experience
        self._report = report
        self._attempts: list[Attempt] = []
        self._learned: dict[str, list[Learned]] = {}
        self._spares: set[Path] = set()
        self._suffix = _SPARE + new_run_id()
        self._trouble = ""
        experience.wait_for_locks(LOCK_SECONDS)
        path = experience.path
        if path:
            for spare in path.parent.glob(glob.escape(path.name + _SPARE) + _ANY_RUN_ID):
                self._take_in(spare)
            self.save()

    @property
    def waiting(self) -> bool:
        """Whether something is not in the file yet."""
        return bool(self._attempts or any(self._learned.values()))

    def save(
        self, attempts: Iterable[Attempt] = (), learner: str = "", learned: Iterable[Learned] = ()
    ) -> None:
        """Store these, and whatever could not be stored before."""
        self._attempts += attempts
        self._learned.setdefault(learner, []).extend(learned)
        try:
            if self.waiting:
                self._experience.add(self._attempts, self._learned)
        except IcarusError as error:
            self._tell(f"{error}; {self._keep_elsewhere()}")
            return
        self._attempts = []
        self._learned = {}
        while self._spares:
            with suppress(OSError):
                self._spares.pop().unlink()
        self._tell("")

    def _take_in(self, spare: Path) -> None:
        try:
            with Experience(spare, create=False) as file:
                self._attempts += file.attempts()
                for learner in LEARNERS:
                    self._learned.setdefault(learner, []).extend(file.values(learner))
            self._spares.add(spare)
        except IcarusError as error:
            self._report(str(error))

    def _keep_elsewhere(self) -> str:
        """Write what is waiting to a spare. Returns where it is, and how it will be recovered."""
        path = self._experience.path or Path("experience")
        for folder in (path.parent, Path(tempfile.gettempdir())):
            spare = folder / (path.name + self._suffix)
            with suppress(IcarusError), Experience(spare) as file:
                self._spares.add(spare)
                file.add(self._attempts, self._learned)
                if folder == path.parent:
                    recovery = "the next run takes them in"
                else:
                    recovery = f"run: icarus learn {spare} --experience {path}"
                where = f"new attempts are kept in {spare} meanwhile"
                return f"{where}; if this run ends first, {recovery}"
        return "new attempts are only in memory, and in the bag if one is being recorded"

    def _tell(self, trouble: str) -> None:
        if trouble != self._trouble:
            self._report(trouble or f"all attempts are in {self._experience.path} now")
        self._trouble = trouble
