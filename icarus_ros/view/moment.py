"""One cycle, with all that a history knows of it."""

from collections.abc import Sequence
from dataclasses import dataclass

from icarus_ros.errors import IcarusError
from icarus_ros.messages.conversion import Message
from icarus_ros.replay.inputs import Inputs
from icarus_ros.view.belief_changes import BeliefChange
from icarus_ros.view.events import Event
from icarus_ros.view.replay import Replay

NO_REPLAY = "No checkpoint comes before this cycle without a gap, so only a part of it is known."


@dataclass(frozen=True)
class Moment:
    """A `recorded` message, and its place in the history. It has no `replay` just after a gap."""

    index: int
    position: float
    episode: int
    is_newest: bool
    recorded: Message
    inputs: Inputs
    replay: Replay | None
    task: Sequence[Event]
    """The story of its task so far."""
    events: Sequence[Event]
    changes: Sequence[BeliefChange]
    """The latest changes of belief up to it, the newest first."""

    @property
    def faithful_replay(self) -> Replay | None:
        """The replay, if all that it says is true of the recorded agent too."""
        return self.replay if self.replay and self.replay.faithful else None

    def why(self, question: str) -> str:
        if self.replay is None:
            raise IcarusError(NO_REPLAY)
        return self.replay.why(question)
