"""An attempt at `(*wait)`, which has no server: it ends by its effects, or by the clock."""

from collections.abc import Iterable
from dataclasses import replace

from icarus_ros.cognition.attempts import Attempt, Cancel, Outcome, Status, Verdict
from icarus_ros.cognition.execution.attempt_tracker import AttemptTracker
from icarus_ros.cognition.execution.evidence import Evidence
from icarus_ros.cognition.settings import Settings


class WaitTracker(AttemptTracker):
    """The tracker of a wait, which stands in for its own server.

    Given `seconds` it lasts just so long, and its deadline counts from then. Otherwise it lasts until
    its effects are perceived.
    """

    def __init__(
        self, attempt: Attempt, deadline: float, settings: Settings, seconds: float | None
    ) -> None:
        super().__init__(attempt, deadline + (seconds or 0.0), settings)
        self._seconds = seconds
        self.state.accepted = True

    def advance(
        self, now: float, outcomes: Iterable[Outcome], evidence: Evidence
    ) -> tuple[Cancel | None, Attempt | None]:
        if self._seconds is None:
            over = evidence.steady and not (evidence.unmet or evidence.missing or evidence.gone)
            if over and not evidence.removal:
                # Its effects are what ended it. They may be over before a slow source has looked again.
                evidence = replace(evidence, stamp=now)
            if not over and evidence.awaited and now - self.attempt.start >= self.deadline:
                self.stop(Verdict.LOST, f"at its deadline it could not see {evidence.awaited}", now)
        else:
            over = now - self.attempt.start >= self._seconds - 1e-6

        own: list[Outcome] = []
        if self.state.stop:  # No motion can cross the cancel, so there is nothing to see.
            evidence = replace(evidence, unmet=None)
            own.append(Outcome(self.attempt.id, Status.CANCELED))
        elif over:
            own.append(Outcome(self.attempt.id, Status.SUCCEEDED))
        _, judged = super().advance(now, own, evidence)
        return None, judged
