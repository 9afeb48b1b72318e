"""Perception on a node: what the subscriptions have heard, as snapshots."""

from collections.abc import Callable

from ament_index_python import get_package_share_path
from rclpy.clock import Clock, ClockType
from rclpy.node import Node

from icarus_ros.cognition.cycle import Cycle, Snapshot
from icarus_ros.cognition.settings import Settings
from icarus_ros.errors import IcarusError
from icarus_ros.perception.config import PerceptionConfig
from icarus_ros.perception.perceiver import make_perceiver
from icarus_ros.ros.agent.inbox import Inbox
from icarus_ros.ros.agent.recorder import Recorder
from icarus_ros.ros.interfaces import find_type

SURVEY_SECONDS = 0.25


class PerceptSource:
    """A perceiver that is fed from the node's subscriptions. `heard` is told the topic of each message."""

    def __init__(
        self,
        node: Node,
        config: PerceptionConfig,
        settings: Settings,
        recorder: Recorder,
        heard: Callable[[str], None],
    ) -> None:
        self.inbox = Inbox(node, config.topics, settings.rate, recorder, heard)
        self._ready_made = not config.sources
        self._perceiver = make_perceiver(config, settings.stale_after)
        node.create_timer(
            SURVEY_SECONDS, self._survey, clock=Clock(clock_type=ClockType.STEADY_TIME)
        )

    def snapshot(self, now: float) -> Snapshot:
        for topic, message, received in self.inbox.take(serialised=self._ready_made):
            self._perceiver.hear(topic, message, received)
        return self._perceiver.peek(now)

    def notice(self, cycle: Cycle) -> None:
        self._perceiver.notice(cycle)

    def _survey(self) -> None:
        for topic, publishers in self.inbox.survey().items():
            self._perceiver.connect(topic, publishers)


def check_sources(config: PerceptionConfig) -> None:
    """Raise `InputError`, naming the key, for a source that does not fit its message type."""
    if not config.sources:
        return
    from icarus_ros.bags.types import fields_of, installed_types  # rosbags is slow to load.

    for source in config.sources:
        try:
            find_type(source.type)
        except IcarusError as error:
            raise source.entry.error(str(error)) from None
        source.check(fields_of(installed_types(source.type, get_package_share_path)))
