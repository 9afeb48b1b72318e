"""What passes between an action client and whoever serves the action's name."""

from collections.abc import Set
from typing import Any, NamedTuple, Protocol

from icarus_ros.cognition.attempts import Status

GoalId = bytes


class Servers(NamedTuple):
    """News that the action's servers have changed, with their new `number`."""

    number: int


class Acceptance(NamedTuple):
    """A server's answer to a goal. A rejection may come with a `reason`, which may blame a `bad_goal`."""

    goal: GoalId
    accepted: bool
    reason: str = ""
    bad_goal: bool = False


class Feedback(NamedTuple):
    """A server has said that it is at work on a goal."""

    goal: GoalId


class GoalEnd(NamedTuple):
    """How a goal ended, with the server's result message."""

    goal: GoalId
    status: Status
    result: Any


class CancelAnswer(NamedTuple):
    """Whether the server knows a goal that it was asked to cancel."""

    goal: GoalId
    known: bool


class Statuses(NamedTuple):
    """The goals of all clients that a server is working on, and those that it has lately ended."""

    active: Set[GoalId]
    ended: Set[GoalId]


News = Servers | Acceptance | Feedback | GoalEnd | CancelAnswer | Statuses


class Channel(Protocol):
    """A client's connection to one action. No call blocks, and any message may be late or lost."""

    name: str

    def send(self, goal: GoalId, message: Any) -> None: ...

    def cancel(self, goal: GoalId) -> None: ...

    def news(self) -> list[News]:
        """What has come since the last call. A change of `Servers` is followed by their statuses."""
