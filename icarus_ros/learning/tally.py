"""Plain counts of how a primitive decomposition has fared."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from operator import mul

from icarus_ros.cognition.attempts import Attempt, Verdict
from icarus_ros.cognition.value.equations import mean_seconds, success_rate

COUNTED = (Verdict.SUCCEEDED, Verdict.FAILED)


@dataclass(frozen=True)
class Tally:
    """Sums over attempts. They are whole numbers, so the order of adding makes no difference."""

    attempts: int = 0
    successes: int = 0
    microseconds: int = 0
    squares: int = 0  # Of each attempt's microseconds.

    def plus(self, attempt: Attempt) -> "Tally":
        succeeded = attempt.verdict is Verdict.SUCCEEDED
        return self.plus_many(succeeded, [1e6 * (attempt.end - attempt.start)])

    def plus_many(self, succeeded: bool, microseconds: Sequence[float]) -> "Tally":
        """This tally with more attempts, which all ended alike and took so long each."""
        rounded = list(map(round, microseconds))
        successes = len(rounded) if succeeded else 0
        return Tally(
            self.attempts + len(rounded),
            self.successes + successes,
            self.microseconds + sum(rounded),
            self.squares + sum(map(mul, rounded, rounded)),
        )

    def estimate(self, success: float, duration: float, weight: float) -> tuple[float, float]:
        """p and t, from their priors and the priors' weight."""
        return (
            success_rate(success, weight, self.successes, self.attempts),
            mean_seconds(duration, weight, self.microseconds / 1e6, self.attempts),
        )

    def duration_error(self, duration: float, weight: float) -> float:
        """The standard error of t, in seconds, with the prior as `weight` more attempts.

        The prior's attempts are taken to vary by half their length, so their mean square is
        (1 + 0.5**2) * duration**2.
        """
        total = weight + self.attempts
        mean = mean_seconds(duration, weight, self.microseconds / 1e6, self.attempts)
        mean_square = (weight * 1.25 * duration**2 + self.squares / 1e12) / total
        return math.sqrt(max(0.0, mean_square - mean**2) / total)
