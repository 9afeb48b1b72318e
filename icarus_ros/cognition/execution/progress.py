"""How far a task has come, and how long it has waited for what."""

from dataclasses import dataclass, field
from enum import Enum


class Wait(Enum):
    """What a task may be held up by, each for a time of its own."""

    IDLE = "nothing to do"
    UNSEEN = "a step's objects"
    SERVER = "a step's server"
    RIVAL = "a rival's lead over an interruptible step"


@dataclass
class Progress:
    """`waits` has the time at which each began.

    `began` leaves out pauses, for the timeout. `asked_at` is when the task was given, or when a
    maintained one last succeeded: a success needs signs of its objects from then on.

    An intention is `carried_out` when a whole tree has succeeded, and a task has `faltered` if its
    last attempt went wrong. It is `cut_short` while no tree has followed one that a reload dropped.
    `unserved_step` is the last that waited in vain for a server.
    """

    began: float
    asked_at: float
    attempts: int = 0
    carried_out: bool = False
    faltered: bool = False
    waits: dict[Wait, float] = field(default_factory=dict)
    unserved_step: str = ""
    cut_short: str = ""

    def waited(self, wait: Wait, now: float) -> float:
        """The seconds since a wait began, which is now unless it is under way."""
        return now - self.waits.setdefault(wait, now)

    def end_wait(self, wait: Wait) -> None:
        self.waits.pop(wait, None)

    def hold_waits(self, seconds: float) -> None:
        """Time in which nothing could start does not count."""
        self.waits = {wait: since + seconds for wait, since in self.waits.items()}
