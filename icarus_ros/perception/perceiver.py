"""What turns a robot's messages into snapshots, on a node or from a bag."""

from typing import Protocol

from icarus_ros.cognition.cycle import Cycle, Snapshot
from icarus_ros.messages.field_paths import Fields
from icarus_ros.perception.config import PerceptionConfig
from icarus_ros.perception.feed import Publishers
from icarus_ros.perception.ready_made import ReadyMade


class Perceiver(Protocol):
    """Hears messages in the order of their arrival. The times given to it are the agent's."""

    def define(self, topic: str, fields: Fields) -> None:
        """Give the definition of a topic's type, before its first message. The config's paths must fit it."""

    def hear(self, topic: str, data: bytes, now: float) -> None:
        """Take in a serialised message on one of the config's topics."""

    def connect(self, topic: str, publishers: Publishers) -> None:
        """Say who publishes a topic now."""

    def notice(self, cycle: Cycle) -> None:
        """Learn what the agent has set the arm to do."""

    def snapshot(self, now: float) -> Snapshot: ...

    def peek(self, now: float) -> Snapshot:
        """A snapshot that may be thrown away. Its states count as shown only once `notice` follows."""


def make_perceiver(config: PerceptionConfig, stale_after: float) -> Perceiver:
    """A topic whose news is over `stale_after` seconds old is named as trouble, with the cause."""
    if not config.sources:
        return ReadyMade(config, stale_after)
    from icarus_ros.perception.pipeline import Perception  # Only sources need all that it loads.

    return Perception(config, stale_after)
