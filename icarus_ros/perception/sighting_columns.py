"""Converts the columns of a message to a `Sighting`, which lists its detections one by one."""

import math

from icarus_ros.perception.detection_columns import (
    Description,
    DetectionColumns,
)
from icarus_ros.perception.detections import Detection, Sighting


def sighting_of_columns(columns: DetectionColumns) -> Sighting:
    sighting = Sighting(passed_over=list(columns.passed_over), stamp=columns.stamp)
    for row, code in enumerate(columns.codes.tolist()):
        detection = _detection(columns.catalogue.descriptions[code], columns.numbers[row].tolist())
        if columns.stamps is not None:
            detection.stamp = columns.stamps.item(row)
        if columns.poses:
            centre, yaw, size, sensor = (column[row].tolist() for column in columns.poses)
            detection.position = tuple(centre)
            detection.yaw = yaw
            detection.size = None if math.isnan(size[0]) else tuple(size)
            detection.sensor = None if math.isnan(sensor[0]) else tuple(sensor)
        sighting.detections.append(detection)
    for description, cause in columns.implausible:
        numbers = [math.nan] * len(description.attributes)
        sighting.implausible.append((_detection(description, numbers), cause))
    return sighting


def _detection(each: Description, numbers: list[float]) -> Detection:
    attributes = each.values(numbers)
    return Detection(each.kind, each.label, each.name, each.identity, each.numbered, attributes)
