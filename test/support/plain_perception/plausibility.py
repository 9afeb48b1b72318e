"""Whether the pose of a ready-made percept can be believed, given the last that was."""

import math

from icarus_ros.language.percepts import Percept
from icarus_ros.perception.config import PerceptionConfig
from icarus_ros.perception.detection_columns import AT_ORIGIN, FAR_OUTSIDE, NOT_FINITE
from icarus_ros.perception.frames import Triple
from icarus_ros.perception.occlusion import is_usable

LONGEST_LEAP = 10.0
"""Metres. With no workspace to judge by, nothing that an arm handles goes further between messages."""

_SMALLEST_LEAP = 0.05
"""Metres. An object that comes to the origin from no further away may really be there."""

_LEAPT = "its pose has jumped to an impossible place"


def position_of(percept: Percept) -> Triple | None:
    """None unless the percept has a number for each of x, y and z."""
    attributes = percept.attributes
    x = attributes.get("x")
    y = attributes.get("y")
    z = attributes.get("z")
    if isinstance(x, float) and isinstance(y, float) and isinstance(z, float):
        return x, y, z
    return None


def why_implausible(
    percept: Percept, position: Triple | None, before: Percept | None, config: PerceptionConfig
) -> str:
    """What is wrong with the pose of a percept at `position`, or "" if nothing is.

    A table may stand at the origin or outside the workspace, but nothing leaps there.
    """
    if position is None:
        level = [percept.attributes.get("x"), percept.attributes.get("y")]
        given = [value for value in level if isinstance(value, float)]
        return "" if is_usable(given) else NOT_FINITE
    if not is_usable(position):
        return NOT_FINITE
    if before is None:
        return ""
    last_position = position_of(before)
    if last_position is None or not is_usable(last_position):
        return ""

    leap = math.dist(last_position, position)
    at_origin = not any(position)
    if at_origin and leap > _SMALLEST_LEAP and config.origin_means_lost:
        return AT_ORIGIN
    if config.workspace is None:
        if leap > LONGEST_LEAP and "height" in before.attributes and config.has_arm:
            return _LEAPT
    elif not within_reach(config, position) and within_reach(config, last_position):
        return FAR_OUTSIDE
    return ""


def within_reach(config, position):
    return config.workspace is None or config.workspace.contains(position, config.tracking.margin)
