"""Detections as the tracker works on them: with their profiles, and with all their numbers in one array."""

import math
from dataclasses import dataclass

import numpy as np

from icarus_ros.perception.boxes import CENTRE, POSE
from icarus_ros.perception.detection_columns import (
    DetectionColumns,
    Flags,
    Indices,
    Numbers,
    Objects,
)
from icarus_ros.perception.profiles import ProfilesByCode, reported_attributes
from icarus_ros.perception.sources import Source

_OVERTAKEN = 1.0
"""Seconds. A stamp that is further behind the last is from a clock that was set back."""

_NO_POSE = np.array([0.0, 0.0, 0.0, 0.0, math.nan, math.nan, math.nan])


@dataclass(slots=True)
class Detections:
    """n detections of one source. They are `posed` if that source gives poses.

    Each row of `values` has the numbers of a `POSE`, and then the item's own. `sensors` is (n, 3), with
    NaN for a sensor whose place is unknown. The other arrays are (n,).
    """

    profiles: Objects
    identities: Objects
    values: Numbers
    sensors: Numbers
    stamps: Numbers
    posed: bool

    @classmethod
    def of(cls, columns: DetectionColumns, by_code: ProfilesByCode) -> "Detections":
        by_code.follow(columns.catalogue)
        count, width = columns.numbers.shape
        poses = columns.poses
        if poses:
            parts = [poses.centres, poses.yaws[:, None], poses.sizes, columns.numbers]
            values = np.concatenate(parts, axis=1)
            sensors = poses.sensors
        else:
            values = np.empty((count, len(POSE) + width))
            values[:, : len(POSE)] = _NO_POSE
            values[:, len(POSE) :] = columns.numbers
            sensors = np.empty((count, 3))
            sensors.fill(math.nan)
        return cls(
            by_code.profiles[columns.codes],
            by_code.identities[columns.codes],
            values,
            sensors,
            stamps=np.zeros(count) if columns.stamps is None else columns.stamps,
            posed=poses is not None,
        )

    def __len__(self) -> int:
        return len(self.profiles)

    @property
    def centres(self) -> Numbers:
        return self.values[:, CENTRE]

    def take(self, items: Indices) -> "Detections":
        return Detections(
            self.profiles[items],
            self.identities[items],
            self.values.take(items, axis=0),
            self.sensors.take(items, axis=0),
            self.stamps[items],
            self.posed,
        )

    def one(self, item: int) -> "Detections":
        return self.take(np.array([item]))

    def without(self, items: Indices) -> "Detections":
        if not len(items):
            return self
        left = np.ones(len(self), dtype=bool)
        left[items] = False
        return self.take(left.nonzero()[0])

    def repeat(self, earlier_stamps: Numbers, earlier_sensors: Numbers) -> Flags:
        """Whether each is no news: the same picture again, or one that was overtaken on its way."""
        repeats = earlier_stamps >= self.stamps
        if np.count_nonzero(repeats):
            both_unknown = np.isnan(self.sensors) & np.isnan(earlier_sensors)
            same_sensor = (both_unknown | (self.sensors == earlier_sensors)).all(axis=1)
            repeats &= same_sensor & (earlier_stamps - self.stamps < _OVERTAKEN)
        return repeats


def why_no_reading(source: Source, found: Detections) -> str:
    """Names the fields that are NaN or minus infinity, which ROS uses for no reading. "" if none is."""
    if not source.attributes:
        return ""
    readings = found.values[:, len(POSE) :] > -math.inf
    if np.count_nonzero(readings) == readings.size:
        return ""
    causes = set()
    for item in np.flatnonzero(~readings.all(axis=1)).tolist():
        values = reported_attributes(found.profiles[item], found.values[item])
        for key, attribute in source.attributes.items():
            value = values.get(key)
            if isinstance(value, float) and not value > -math.inf:
                what = "NaN" if math.isnan(value) else "minus infinity"
                causes.add(f"its {attribute.path.entry.text()} is {what}")
    return " and ".join(sorted(causes))
