"""How often each primitive decomposition works, and how long it takes."""

from collections.abc import Iterable
from dataclasses import dataclass

from icarus_ros.cognition.records import Attempt, Verdict
from icarus_ros.cognition.scene import Scene
from icarus_ros.language.model import Decomposition, Row

COUNTED = (Verdict.SUCCEEDED, Verdict.FAILED)


@dataclass(frozen=True)
class Tally:
    """Sums over attempts. They are whole numbers, so the order of adding makes no difference."""

    attempts: int = 0
    successes: int = 0
    microseconds: int = 0

    def plus(self, attempt: Attempt) -> "Tally":
        return Tally(
            self.attempts + 1,
            self.successes + (attempt.verdict is Verdict.SUCCEEDED),
            self.microseconds + round(1e6 * (attempt.end - attempt.start)),
        )

    def estimate(self, success: float, duration: float, weight: float) -> tuple[float, float]:
        """p = (w * p0 + successes) / (w + attempts), and t = (w * t0 + seconds) / (w + attempts)."""
        total = weight + self.attempts
        seconds = self.microseconds / 1e6
        return (weight * success + self.successes) / total, (weight * duration + seconds) / total


class Estimates:
    """The estimates that follow from attempts, live or offline, in whatever order they come."""

    def __init__(self, weight: float, attempts: Iterable[Attempt] = ()) -> None:
        self.weight = weight
        self.tallies: dict[str, Tally] = {}
        self.version = 0
        for attempt in attempts:
            self.learn(attempt)

    def learn(self, attempt: Attempt) -> None:
        if attempt.verdict in COUNTED:
            self.tallies[attempt.decomposition] = self.tally(attempt.decomposition).plus(attempt)
            self.version += 1

    def tally(self, key: str) -> Tally:
        return self.tallies.get(key, Tally())

    def expect(self, way: Decomposition, objects: Row, scene: Scene) -> tuple[float, float]:
        return self.tally(way.key).estimate(way.success, way.duration, self.weight)
