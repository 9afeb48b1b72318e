"""Pairs each verdict with its attempt's record. The two come on different topics, in either order."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from icarus_ros.cognition.attempts import Attempt, Verdict

_UNPAIRED = 50
_JUDGED_WITHIN = 600.0


class Sought(NamedTuple):
    """An attempt of a `run` that was over at some `time`. An old bag does not give its `id`."""

    id: str
    step: str
    verdict: Verdict | None
    run: str
    time: float

    def fits(self, attempt: Attempt) -> bool:
        if self.id:
            return attempt.id == self.id
        alike = attempt.step == self.step and attempt.verdict is self.verdict
        is_recent = -1e-3 < self.time - attempt.end < _JUDGED_WITHIN
        return alike and is_recent and attempt.id.startswith(self.run)


class Pairing:
    """Keeps the newest of the records and of the verdicts that still lack the other."""

    def __init__(self) -> None:
        self._sought: deque[tuple[Sought, Callable[[Attempt], None]]] = deque(maxlen=_UNPAIRED)
        self._records: deque[Attempt] = deque(maxlen=_UNPAIRED)

    def seek(self, sought: Sought, take: Callable[[Attempt], None]) -> None:
        """`take` is given the record now, or when that comes."""
        for attempt in reversed(self._records):
            if sought.fits(attempt):
                self._records.remove(attempt)
                take(attempt)
                return
        self._sought.append((sought, take))

    def add_record(self, attempt: Attempt) -> None:
        for sought, take in reversed(self._sought):
            if sought.fits(attempt):
                self._sought.remove((sought, take))
                take(attempt)
                return
        self._records.append(attempt)
