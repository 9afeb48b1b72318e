"""Ready-made percepts, from the `percepts` topic, told apart as seen, hidden, missing and gone."""

import math
from collections.abc import Iterable

from icarus_ros.cognition.cycle import Cycle, Snapshot
from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.settings import Settings
from icarus_ros.errors import IcarusError
from icarus_ros.language.percepts import Percept
from icarus_ros.messages.conversion import Message, read_percept, read_time
from icarus_ros.perception.absent_objects import AbsentObjects
from icarus_ros.perception.arm import WorkingArm
from icarus_ros.perception.config import PERCEPTS_TOPIC, PerceptionConfig
from icarus_ros.perception.detection_columns import DetectionColumns
from icarus_ros.perception.feed import Publishers
from icarus_ros.perception.percepts_cache import PerceptsCache, SerialisedPercepts
from icarus_ros.perception.reported_objects import ReportedObjects

_CLOCK_SET_BACK = 1.0
"""Seconds. Time that goes back by more is a jump of the clock."""


class ReadyMade:
    """The perceiver for a robot that publishes whole scenes on `percepts`.

    `ReportedObjects` records what the messages say, and `AbsentObjects` judges what they leave out.
    A serialised message that repeats the last skips both: `PerceptsCache` gives its scene.
    """

    def __init__(self, config: PerceptionConfig, stale_after: float = Settings.stale_after) -> None:
        self._config = config
        self._stale_after = stale_after
        self._arm = WorkingArm()
        self._reported = ReportedObjects(config)
        self._absent = AbsentObjects(config, self._reported, self._arm)
        self._cache = PerceptsCache(config)
        self._now = 0.0
        self._trouble = ""
        self._scene: Scene | None = Scene({})
        """None from a decoded message until the next snapshot."""

    def hear(self, topic: str, message: Message | bytes, now: float) -> None:
        """Take in a message, decoded or serialised. The latter is quicker."""
        try:
            if isinstance(message, bytes):
                self._hear_bytes(message, now)
            else:
                self._check_frame(message.header.frame_id)
                stamp = read_time(message.header.stamp) or None
                self.take(map(read_percept, message.percepts), stamp, now)
        except IcarusError as error:
            self._trouble = f"ignoring percepts: {error}"

    def take(self, percepts: Iterable[Percept], stamp: float | None, now: float) -> None:
        """Take in a whole scene. Raises `IcarusError`, and changes nothing, if it is no use."""
        self._keep_time(now)
        self._end_repeats()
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

    def _hear_bytes(self, data: bytes, now: float) -> None:
        self._keep_time(now)
        message = self._cache.read(data)
        scene = self._cache.repeat(message, now)
        if scene is not None:
            self._take_repeat(message, scene, now)
            return
        self._check_frame(message.layout.frame)
        self.take(message.percepts(), message.stamp, now)
        if message.changed is not None and self._reported.may_be_repeated():
            self._absent.judge(now)  # Nothing is absent, but the arm must know what it holds.
            self._cache.start_repeats(message, now)

    def _take_repeat(self, message: SerialisedPercepts, scene: Scene, now: float) -> None:
        """Take in a message that was not decoded. The records get only its new symbols."""
        self._reported.timing.hear(message.stamp, now)
        self._scene = scene
        self._trouble = ""
        if message.changed:
            for index in message.changed:
                entry = message.layout.entries[index]
                self._reported.change_symbols(entry.name, entry.symbols)
            self._absent.judge(now)  # The symbols may say that something else is held.

    def _end_repeats(self) -> None:
        """Bring the records up to date with the messages that were not decoded."""
        repeats = self._cache.end_repeats()
        if repeats:
            self._reported.catch_up(repeats.layout.percepts(repeats.data), repeats.arrivals)

    def _check_frame(self, frame: str) -> None:
        if frame not in ("", self._config.frame):
            raise IcarusError(f"they are in the frame '{frame}', not '{self._config.frame}'")

    def _keep_time(self, now: float) -> None:
        jump = now - self._now
        if jump < -_CLOCK_SET_BACK:
            self._end_repeats()
            self._reported.set_back(jump, now)
        self._now = now
