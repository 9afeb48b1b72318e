"""Ready-made percepts, from the `percepts` topic, told apart as seen, hidden, missing and gone."""

import math
from collections.abc import Iterable

from icarus_ros.cognition.cycle import Cycle, Snapshot
from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.settings import Settings
from icarus_ros.errors import IcarusError
from icarus_ros.language.percepts import Percept
from icarus_ros.messages.field_paths import Fields
from icarus_ros.perception.absent_percepts import judge_absent
from icarus_ros.perception.arm import WorkingArm
from icarus_ros.perception.config import PERCEPTS_TOPIC, PerceptionConfig
from icarus_ros.perception.detection_columns import Catalogue, DetectionColumns, columns_of_percepts
from icarus_ros.perception.feed import Publishers
from icarus_ros.perception.percepts_reader import PerceptsReader
from icarus_ros.perception.reported_objects import ReportedObjects
from icarus_ros.perception.scene_builder import SceneBuilder
from icarus_ros.perception.tracks import NO_ROWS

_CLOCK_SET_BACK = 1.0
"""Seconds. Time that goes back by more is a jump of the clock."""


class ReadyMade:
    """The perceiver for a robot that publishes whole scenes on `percepts`.

    `ReportedObjects` records what the messages say, and `judge_absent` what they leave out. Both take each
    message as it comes, so it makes no difference when snapshots are taken.
    """

    def __init__(self, config: PerceptionConfig, stale_after: float = Settings.stale_after) -> None:
        self._config = config
        self._stale_after = stale_after
        self._arm = WorkingArm()
        self._objects = ReportedObjects(config)
        self._builder = SceneBuilder(self._objects)
        self._reader = PerceptsReader(config.frame)
        self._catalogue = Catalogue()
        """For the percepts that come as objects."""
        self._now = 0.0
        self._trouble = ""
        self._unseen_rows = NO_ROWS
        self._scene: Scene | None = Scene({})
        """None from a message until the next snapshot."""

    def define(self, topic: str, fields: Fields) -> None:
        pass

    def hear(self, topic: str, data: bytes, now: float) -> None:
        try:
            self.take_columns(self._reader.read(data), now)
        except IcarusError as error:
            self._trouble = f"ignoring percepts: {error}"

    def take(self, percepts: Iterable[Percept], stamp: float | None, now: float) -> None:
        """Take in a whole scene. Raises `IcarusError`, and changes nothing, if it is no use."""
        if self._catalogue.is_overgrown(len(self._objects)):
            self._catalogue = Catalogue()
        self.take_columns(columns_of_percepts(percepts, stamp, self._catalogue), now)

    def take_columns(self, columns: DetectionColumns, now: float) -> None:
        """The same as `take`, for a scene in columns."""
        self._keep_time(now)
        objects = self._objects
        steady = objects.take_quickly(columns, now)
        if not steady:
            objects.take(columns, now)
        if not steady or objects.changed_tables:  # A hand may hold something else.
            self._unseen_rows = judge_absent(objects, self._arm, self._config.tracking, now)
        self._scene = None
        self._trouble = ""

    def connect(self, topic: str, publishers: Publishers) -> None:
        pass

    def notice(self, cycle: Cycle) -> None:
        self._arm.notice(cycle, self._now)

    def snapshot(self, now: float) -> Snapshot:
        self._keep_time(now)
        if self._scene is None:
            self._scene = self._builder.build(self._builder.states(self._unseen_rows))
        timing = self._objects.timing
        observed = timing.observed
        trouble = self._trouble
        if not trouble and now - observed > self._stale_after:
            trouble = f"{PERCEPTS_TOPIC}: {timing.why_old(now, self._stale_after)}"
        return Snapshot(now, self._scene, observed if observed > -math.inf else None, trouble)

    def peek(self, now: float) -> Snapshot:
        return self.snapshot(now)

    def _keep_time(self, now: float) -> None:
        jump = now - self._now
        if jump < -_CLOCK_SET_BACK:
            self._objects.set_back_to(now, jump)
        self._now = now
