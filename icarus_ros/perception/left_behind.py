"""Finds the objects out of view that need not be judged again, so that those left behind cost no time."""

import numpy as np

from icarus_ros.perception.arm import WorkingArm
from icarus_ros.perception.boxes import neighbours
from icarus_ros.perception.detection_columns import Flags
from icarus_ros.perception.hiding import Sights
from icarus_ros.perception.tracks import NO_ROW, Tracks


def find_undisturbed(tracks: Tracks, undetected: Flags, sights: Sights, arm: WorkingArm) -> Flags:
    """Those of some `undetected` objects whose state must be the same as when they were last judged.

    Such an object was `resting`, and still no sensor has it in view. The arm does not work on it, no object
    that may have changed is near it, and whatever rests on it is undisturbed too.
    """
    undisturbed = undetected & tracks.resting
    if not np.count_nonzero(undisturbed):
        return undisturbed
    undisturbed[sights.rows] = False
    undisturbed &= ~tracks.mask_of_keys(arm.worked_on)

    (rows,) = undisturbed.nonzero()
    (others,) = (tracks.placed & ~undisturbed & ~tracks.is_fixed).nonzero()
    near, _ = neighbours(tracks.boxes(rows), tracks.boxes(others))
    undisturbed[rows[near]] = False

    under = rows[tracks.tops[rows] != NO_ROW]
    while True:
        disturbed = undisturbed[under] & ~undisturbed[tracks.tops[under]]
        if not np.count_nonzero(disturbed):
            return undisturbed
        undisturbed[under[disturbed]] = False
