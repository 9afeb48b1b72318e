"""Perception on a node: what the subscriptions have heard, as snapshots."""

from collections.abc import Callable

from rclpy.clock import Clock, ClockType
from rclpy.node import Node

from icarus_ros.cognition.cycle import Cycle, Snapshot
from icarus_ros.cognition.settings import Settings
from icarus_ros.errors import IcarusError
from icarus_ros.perception.config import PerceptionConfig
from icarus_ros.perception.perceiver import make_perceiver
from icarus_ros.rate_limit import LastTime
from icarus_ros.ros.agent.inbox import Inbox
from icarus_ros.ros.agent.recorder import Recorder
from icarus_ros.ros.interfaces import find_type
from icarus_ros.ros.message_fields import installed_fields

SURVEY_SECONDS = 0.25
"""The time between two questions to the graph, about who publishes the topics."""

_SURVEY_SECONDS_AT_REST = 0.5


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
        self._perceiver = make_perceiver(config, settings.stale_after)
        for topic, type_name in config.topics.items():
            self._perceiver.define(topic, installed_fields(type_name))
        self._surveyed = LastTime()
        self._survey_timer = node.create_timer(
            SURVEY_SECONDS, self._survey, clock=Clock(clock_type=ClockType.STEADY_TIME)
        )

    def snapshot(self, now: float) -> Snapshot:
        for topic, data, received in self.inbox.take():
            self._perceiver.hear(topic, data, received)
        return self._perceiver.peek(now)

    def notice(self, cycle: Cycle, at_rest: bool) -> None:
        """While the agent is `at_rest`, surveys are few. So `refresh` must come before its next task."""
        self._perceiver.notice(cycle)
        # A survey that is nearly due is made now, since waking for it would cost more than it does.
        if self._survey_timer.time_until_next_call() < SURVEY_SECONDS / 2 * 1e9:
            self._survey_timer.reset()
            if not at_rest or self._surveyed.is_older_than(_SURVEY_SECONDS_AT_REST):
                self._survey()

    def refresh(self) -> None:
        """Make up for a survey that was left out."""
        if self._surveyed.is_older_than(SURVEY_SECONDS):
            self._survey_timer.reset()
            self._survey()

    def _survey(self) -> None:
        self._surveyed.renew()
        for topic, publishers in self.inbox.survey().items():
            self._perceiver.connect(topic, publishers)


def check_sources(config: PerceptionConfig) -> None:
    """Raise `InputError`, naming the key, for a source that does not fit its message type."""
    for source in config.sources:
        try:
            find_type(source.type)
        except IcarusError as error:
            raise source.entry.error(str(error)) from None
        source.check(installed_fields(source.type))
