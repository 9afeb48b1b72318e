"""A machine that works on the block that stands on it, and takes time."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from icarus_ros.errors import IcarusError
from icarus_ros.language.percepts import Percept
from icarus_ros.messages.move import Pose

START = "*start"
STATION = "station"

_WITHIN = 0.03
_HIGHEST = 0.04
"""A block is on the station if its centre is within so many metres to the side, and above the table."""


@dataclass(frozen=True)
class StationSpec:
    """Where a station stands, and how long it works on a block."""

    at: tuple[float, ...]
    seconds: float


class Station:
    """A simulated machine, with room for one block.

    It is `running` once started, and then `done` until its block is taken. Else it is `idle`.
    `starts` counts how often it was started on each block. Nothing shows that on the block.
    """

    def __init__(self, spec: StationSpec) -> None:
        self.starts: Counter[str] = Counter()
        self._spec = spec
        self._now = 0.0
        self._block: str | None = None
        self._due: float | None = None

    def update(self, poses: Iterable[tuple[str, Pose]], now: float) -> None:
        block = self._block_on_it(poses)
        if block != self._block:
            self._block = block
            self._due = None
        self._now = now

    def start(self) -> None:
        if self._block is None or self.state == "running":
            raise IcarusError("the station is " + ("running" if self._block else "empty"))
        self.starts[self._block] += 1
        self._due = self._now + self._spec.seconds

    @property
    def state(self) -> str:
        if self._due is None:
            return "idle"
        return "running" if self._now < self._due else "done"

    def percept(self) -> Percept:
        x, y = self._spec.at
        return Percept(STATION, STATION, {"x": x, "y": y, "state": self.state})

    def _block_on_it(self, poses: Iterable[tuple[str, Pose]]) -> str | None:
        for name, pose in poses:
            if math.dist(pose[:2], self._spec.at) < _WITHIN and pose.z < _HIGHEST:
                return name
        return None


def slots(trays: Mapping[str, Iterable[tuple[float, ...]]]) -> list[Percept]:
    """The places of each tray, numbered from 1."""
    return [
        Percept("slot", f"{tray}-{number}", {"x": x, "y": y, "of": tray})
        for tray, places in trays.items()
        for number, (x, y) in enumerate(places, 1)
    ]
