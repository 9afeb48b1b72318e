"""An outage: a server refuses goals or loses them, through no fault of the skill."""

from dataclasses import dataclass, replace

from icarus_ros.cognition.attempts import Attempt
from icarus_ros.cognition.settings import Settings

FIRST_INTERVAL = 0.2
LONGEST_INTERVAL = 3.2
"""Seconds between two tries. Each interval is twice the one before, up to this."""


@dataclass(frozen=True)
class Outage:
    """One server's outage, which has `lasted` so many seconds. It ends once the server does its work.

    Only the tries and the intervals between them count, so a pause does not use the time up.
    """

    step: str = ""
    reason: str = ""
    """Those of the last try."""
    lasted: float = 0.0
    interval: float = 0.0
    """The seconds from the last try to the next."""
    next_try: float = 0.0

    def after_try(self, attempt: Attempt, now: float, settings: Settings) -> "Outage":
        """Another try has come to nothing."""
        # Another step with another trouble may have another server, which a measured argument names.
        if self.step and attempt.step != self.step and attempt.reason != self.reason:
            return Outage().after_try(attempt, now, settings)
        # A long attempt worked well until near its end.
        wasted = min(attempt.end - attempt.start, settings.accept_timeout + settings.cancel_timeout)
        lasted = self.lasted + self.interval + wasted if self.step else 0.0
        doubled = min(max(2 * self.interval, FIRST_INTERVAL), LONGEST_INTERVAL)
        interval = min(doubled, max(settings.outage_time - lasted, 0.0))
        return Outage(attempt.step, attempt.reason, lasted, interval, now + interval)

    @property
    def is_overdue(self) -> bool:
        """Whether it has lasted for `outage_time`, so that it is borne no longer."""
        return self.interval == 0

    def shifted(self, seconds: float) -> "Outage":
        return replace(self, next_try=self.next_try + seconds)
