"""The outlet of a world with no arm, where every action just succeeds."""

from collections.abc import Callable
from typing import Any

from icarus_ros.actuation.outlet import Judge, Outlet
from icarus_ros.cognition.attempts import Outcome, Start, Status


class Instant(Outlet):
    """An outlet at which every attempt is accepted, and succeeds, as soon as it is sent.

    `ended` is called then.
    """

    name = "nowhere"

    def __init__(self, ended: Callable[[], None] = lambda: None) -> None:
        self._ended = ended
        self._outcomes: list[Outcome] = []

    def send(self, start: Start, message: Any, judge: Judge) -> None:
        self._outcomes.append(Outcome(start.attempt, Status.ACCEPTED))
        self._outcomes.append(Outcome(start.attempt, Status.SUCCEEDED))
        self._ended()

    def poll(self, now: float, alone: bool) -> list[Outcome]:
        outcomes = self._outcomes
        self._outcomes = []
        return outcomes
