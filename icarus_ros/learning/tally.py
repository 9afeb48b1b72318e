"""Plain counts of how a primitive decomposition has fared."""

import math
from dataclasses import dataclass

from icarus_ros.cognition.attempts import Attempt, Verdict
from icarus_ros.cognition.value.equations import mean_seconds, success_rate

COUNTED = (Verdict.SUCCEEDED, Verdict.FAILED)


@dataclass(frozen=True)
class Tally:
    """Sums over attempts. They are whole numbers, so the order of adding makes no difference."""

    attempts: int = 0
    successes: int = 0
    microseconds: int = 0
    squares: int = 0

    def plus(self, attempt: Attempt) -> "Tally":
        microseconds = round(1e6 * (attempt.end - attempt.start))
        return Tally(
            self.attempts + 1,
            self.successes + (attempt.verdict is Verdict.SUCCEEDED),
            self.microseconds + microseconds,
            self.squares + microseconds**2,
        )

    def estimate(self, success: float, duration: float, weight: float) -> tuple[float, float]:
        """p and t, from their priors and the priors' weight."""
        return (
            success_rate(success, weight, self.successes, self.attempts),
            mean_seconds(duration, weight, self.microseconds / 1e6, self.attempts),
        )

    def duration_error(self, duration: float, weight: float) -> float:
        """The standard error of t, in seconds, with the prior as `weight` more attempts.

        The prior's attempts are taken to vary by half their length.
        """
        total, mean = weight + self.attempts, self.estimate(1, duration, weight)[1]
        mean_square = (weight * 1.25 * duration**2 + self.squares / 1e12) / total
        return math.sqrt(max(0.0, mean_square - mean**2) / total)
