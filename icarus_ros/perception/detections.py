"""The objects that one message reports, one by one."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from icarus_ros.language.expressions import Value
from icarus_ros.perception.detection_columns import Identity
from icarus_ros.perception.frames import Triple
from icarus_ros.perception.occlusion import Box
from icarus_ros.perception.sources import Source

_OVERTAKEN = 1.0
"""Seconds. A stamp that is further behind the last is from a clock that was set back."""


@dataclass(slots=True)
class Detection:
    """An object in one message. It has a `name` if its identity is known, else only a `label`.

    A `numbered` object owes its name to a tracker's id, which may change. `size` is its width along
    `yaw`, its depth and its height. `sensor` is where it was seen from, if that is known.
    """

    kind: str
    label: str
    name: str
    identity: Identity
    numbered: bool
    attributes: Mapping[str, Value]
    stamp: float = 0.0
    position: Triple | None = None
    yaw: float = 0.0
    size: Triple | None = None
    sensor: Triple | None = None

    @property
    def box(self) -> Box:
        return Box(self.name, self.kind, self.position or (0.0, 0.0, 0.0), self.size, self.yaw)

    def repeats(self, earlier: "Detection") -> bool:
        """Whether it is no news: the same picture again, or one that was overtaken on its way."""
        return 0 <= earlier.stamp - self.stamp < _OVERTAKEN and self.sensor == earlier.sensor


@dataclass
class Sighting:
    """The detections of one message, and its stamp if it has one.

    `implausible` has the detections whose poses are no use, with the reason, and `passed_over` the classes
    of the items that the source does not want.
    """

    detections: list[Detection] = field(default_factory=list)
    implausible: list[tuple[Detection, str]] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)
    stamp: float | None = None


def why_no_reading(source: Source, detections: Sequence[Detection]) -> str:
    """Names the fields that are NaN or minus infinity, which ROS uses for no reading. "" if none is."""
    causes = set()
    for key, attribute in source.attributes.items():
        for detection in detections:
            value = detection.attributes.get(key)
            if isinstance(value, float) and not value > -math.inf:
                what = "NaN" if math.isnan(value) else "minus infinity"
                causes.add(f"its {attribute.path.entry.text()} is {what}")
    return " and ".join(sorted(causes))
