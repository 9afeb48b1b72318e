"""Detections one by one."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from icarus_ros.language.expressions import Value
from icarus_ros.language.text import fold
from icarus_ros.perception.frames import Triple
from support.plain_perception.occlusion import Box

_OVERTAKEN = 1.0

Identity = tuple[bool, str]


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


def detection_of(description, numbers):
    kind, name, _, label, numbered, _ = description
    identity = (bool(name), fold(name or label))
    return Detection(kind, label, name, identity, numbered, description.values(numbers))


def detections_of(columns):
    detections = []
    for row, code in enumerate(columns.codes.tolist()):
        detection = detection_of(
            columns.catalogue.descriptions[code], columns.numbers[row].tolist()
        )
        detection.stamp = columns.stamps.item(row)
        if columns.poses:
            centre, yaw, size, sensor = (column[row].tolist() for column in columns.poses)
            detection.position = tuple(centre)
            detection.yaw = yaw
            detection.size = None if math.isnan(size[0]) else tuple(size)
            detection.sensor = None if math.isnan(sensor[0]) else tuple(sensor)
        detections.append(detection)
    return detections
