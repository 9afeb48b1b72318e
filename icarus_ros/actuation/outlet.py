"""Where an action is sent: an action server, a service or a topic."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from icarus_ros.cognition.attempts import Answer, Outcome, Start, Status
from icarus_ros.language.model import Fact


class ServersWord(NamedTuple):
    """What a goal's end means and why, with any facts that it answers. See `Outcome` for the fields."""

    status: Status
    message: str = ""
    facts: Mapping[Fact, bool] | None = None
    bad_goal: bool = False

    def about(self, attempt: str) -> Outcome:
        facts = Answer(self.facts) if self.facts else ()
        return Outcome(attempt, self.status, self.message, facts=facts, bad_goal=self.bad_goal)


Judge = Callable[[Status, Any, bool], ServersWord]
"""From a goal's status, its result, and whether it was called off, to what they mean."""


class Outlet(ABC):
    """A place to which actions are sent.

    No call blocks. By default an outlet is always there, and what it was sent cannot be stopped.
    """

    name: str

    @property
    def absence(self) -> str:
        """Why nothing can be sent here, though other outlets may be used."""
        return ""

    @property
    def occupation(self) -> str:
        """Why the robot may be moving, other than for the attempt in flight."""
        return ""

    @abstractmethod
    def send(self, start: Start, message: Any, judge: Judge) -> None: ...

    @abstractmethod
    def poll(self, now: float, alone: bool) -> list[Outcome]:
        """The outcomes since the last call. We are `alone` if no agent shares our name."""

    def cancel(self, attempt: str | None = None) -> None:
        """Call off an attempt, or else all of ours."""
        return

    def interrupt(self) -> int:
        """Cancel what other clients have running now. Returns how many that is."""
        return 0
