"""Converts between a `Sighting`, which lists detections one by one, and their columns."""

import math

import numpy as np

from icarus_ros.perception.detection_columns import (
    Catalogue,
    Description,
    DetectionColumns,
    Poses,
    padded,
    split_numbers,
)
from icarus_ros.perception.detections import Detection, Sighting

_UNKNOWN = (math.nan,) * 3


def columns_of_sighting(sighting: Sighting, catalogue: Catalogue) -> DetectionColumns:
    detections = sighting.detections
    described = [_describe(detection) for detection in detections]
    poses = None
    if detections and detections[0].position:
        poses = Poses(
            centres=np.array([each.position for each in detections]),
            yaws=np.array([each.yaw for each in detections]),
            sizes=np.array([each.size or _UNKNOWN for each in detections]),
            sensors=np.array([each.sensor or _UNKNOWN for each in detections]),
        )
    return DetectionColumns(
        catalogue,
        codes=np.array([catalogue.code(each) for each, _ in described], dtype=np.intp),
        numbers=padded([numbers for _, numbers in described]),
        stamp=sighting.stamp,
        stamps=np.array([each.stamp for each in detections]),
        poses=poses,
        implausible=[(_describe(each)[0], cause) for each, cause in sighting.implausible],
        passed_over=sighting.passed_over,
    )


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


def _describe(each: Detection) -> tuple[Description, list[float]]:
    attributes, numbers = split_numbers(each.attributes)
    return Description(each.kind, each.name, attributes, each.label, each.numbered), numbers


def _detection(each: Description, numbers: list[float]) -> Detection:
    attributes = each.values(numbers)
    return Detection(each.kind, each.label, each.name, each.identity, each.numbered, attributes)
