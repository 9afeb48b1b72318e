"""Whether the poses of ready-made percepts can be believed, given the last that were."""

from collections.abc import Callable

import numpy as np

from icarus_ros.perception.config import PerceptionConfig
from icarus_ros.perception.detection_columns import AT_ORIGIN, FAR_OUTSIDE, NOT_FINITE, Numbers
from icarus_ros.perception.frames import FURTHEST
from icarus_ros.perception.near_pairs import squared_lengths
from icarus_ros.perception.views import corners

_LONGEST_LEAP = 10.0
"""Metres. With no workspace to judge by, nothing that an arm handles goes further between messages."""

_SMALLEST_LEAP = 0.05
"""Metres. An object that comes to the origin from no further away may really be there."""

_LEAPT = "its pose has jumped to an impossible place"


def find_implausible(
    positions: Numbers, before: Numbers, had_height: Callable[[int], bool], config: PerceptionConfig
) -> dict[int, str]:
    """What is wrong with some of n `positions`, by their indices.

    `positions` and `before` are (n, 3). The latter has where each object last was, or NaN if there is
    nothing to compare with. A table may stand at the origin or outside the workspace, but nothing leaps
    there.
    """
    squares = squared_lengths(positions)
    leaps = squared_lengths(positions - before)
    # Of several faults of one position, the later counts.
    faults = {}
    if config.workspace is None:
        if config.has_arm:
            for index in (leaps > _LONGEST_LEAP**2).nonzero()[0].tolist():
                if had_height(index):
                    faults[index] = _LEAPT
    else:
        (outside,) = (~config.within_reach(positions)).nonzero()
        if len(outside):
            faults |= dict.fromkeys(
                outside[config.within_reach(before[outside])].tolist(), FAR_OUTSIDE
            )
    if np.count_nonzero(squares) < len(squares) and config.origin_means_lost:
        (lost,) = ((squares == 0) & (leaps > _SMALLEST_LEAP**2)).nonzero()
        faults |= dict.fromkeys(lost.tolist(), AT_ORIGIN)
    usable = squares < FURTHEST**2
    if np.count_nonzero(usable) < len(usable):
        faults |= dict.fromkeys((~usable).nonzero()[0].tolist(), NOT_FINITE)
    return faults


def plausible_bounds(positions: Numbers, config: PerceptionConfig) -> tuple[Numbers, Numbers]:
    """A box for each of some plausible positions, as its least and its most coordinates, both (n, 3).

    No move strictly within its box makes an object implausible, unless it is to the origin.
    """
    # No two points within so much of a third, along each axis, are a leap apart.
    least = positions - _LONGEST_LEAP / 4
    most = positions + _LONGEST_LEAP / 4
    if config.workspace:
        # Each coordinate stays on its side of each of the workspace's faces.
        for face in corners(config.workspace, config.tracking.margin):
            least = np.where(positions >= face, np.maximum(least, face), least)
            most = np.where(positions <= face, np.minimum(most, face), most)
    return np.maximum(least, -FURTHEST / 2), np.minimum(most, FURTHEST / 2)
