"""Ready-made percepts, from the `percepts` topic, told apart as seen, hidden, missing and gone."""

import math
from collections.abc import Iterable

from icarus_ros.cognition.cycle import Cycle, Snapshot
from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.settings import Settings
from icarus_ros.errors import IcarusError
from icarus_ros.language.percepts import Percept
from icarus_ros.messages.field_paths import Fields
from icarus_ros.perception.absent_objects import AbsentObjects
from icarus_ros.perception.arm import WorkingArm
from icarus_ros.perception.config import PERCEPTS_TOPIC, PerceptionConfig
from icarus_ros.perception.detection_columns import DetectionColumns
from icarus_ros.perception.feed import Publishers
from icarus_ros.perception.percepts_reader import PerceptsReader
from icarus_ros.perception.reported_objects import ReportedObjects

_CLOCK_SET_BACK = 1.0
"""Seconds. Time that goes back by more is a jump of the clock."""


class ReadyMade:
    """The perceiver for a robot that publishes whole scenes on `percepts`.

    `ReportedObjects` records what the messages say, and `AbsentObjects` judges what they leave out.
    """

    def __init__(self, config: PerceptionConfig, stale_after: float = Settings.stale_after) -> None:
        self._config = config
        self._stale_after = stale_after
        self._arm = WorkingArm()
        self._reported = ReportedObjects(config)
        self._absent = AbsentObjects(config, self._reported, self._arm)
        self._reader = PerceptsReader(config.frame)
        self._now = 0.0
        self._trouble = ""
        self._scene: Scene | None = Scene({})
        """None from a decoded message until the next snapshot."""

    def define(self, topic: str, fields: Fields) -> None:
        pass

    def hear(self, topic: str, data: bytes, now: float) -> None:
        try:
            self.take_columns(self._reader.read(data), now)
        except IcarusError as error:
            self._trouble = f"ignoring percepts: {error}"

    def take(self, percepts: Iterable[Percept], stamp: float | None, now: float) -> None:
        """Take in a whole scene. Raises `IcarusError`, and changes nothing, if it is no use."""
        self._keep_time(now)
        self._reported.take(percepts, stamp, now)
        self._scene = None
        self._trouble = ""

    def take_columns(self, columns: DetectionColumns, now: float) -> None:
        """The same as `take`, for a scene in columns."""
        self.take(columns.percepts(), columns.stamp, now)

    def connect(self, topic: str, publishers: Publishers) -> None:
        pass

    def notice(self, cycle: Cycle) -> None:
        self._arm.notice(cycle, self._now)

    def snapshot(self, now: float) -> Snapshot:
        self._keep_time(now)
        if self._scene is None:
            unseen = self._absent.judge(now)
            self._scene = Scene.of([*self._config.fixed, *self._reported.percepts()], unseen)
        observed = self._reported.timing.observed
        stamp = observed if observed > -math.inf else None
        return Snapshot(now, self._scene, stamp, self._trouble or self._why_late(now))

    def peek(self, now: float) -> Snapshot:
        return self.snapshot(now)

    def _why_late(self, now: float) -> str:
        cause = self._reported.timing.why_old(now, self._stale_after)
        return f"{PERCEPTS_TOPIC}: {cause}" if cause else ""

    def _keep_time(self, now: float) -> None:
        jump = now - self._now
        if jump < -_CLOCK_SET_BACK:
            self._reported.set_back(jump, now)
        self._now = now
