"""Finds the ready-made objects that are left out, marked unseen or misplaced, and has them judged."""

import math

import numpy as np

from icarus_ros.perception.absence import Undetected, begin_absence, judge
from icarus_ros.perception.arm import WorkingArm
from icarus_ros.perception.config import PERCEPTS_TOPIC, TrackingSettings
from icarus_ros.perception.detection_columns import Flags, Indices
from icarus_ros.perception.hiding import Sights, Surroundings
from icarus_ros.perception.reported_objects import MARKED, ReportedObjects
from icarus_ros.perception.timing import LONGEST_PERIOD
from icarus_ros.perception.tracks import NO_ROWS

_LEFT_OUT = f"left out of {PERCEPTS_TOPIC}"

_KEPT_SECONDS = 2 * LONGEST_PERIOD
"""For how long after its last report a gone object's record is kept, in case it comes back."""


def judge_absent(
    objects: ReportedObjects, arm: WorkingArm, settings: TrackingSettings, now: float
) -> Indices:
    """Judge the objects that the last message did not show. Returns the rows of the hidden and missing.

    Marks the other absent objects as gone, and tells the arm what it holds.
    """
    claims = objects.claims()
    arm.held = claims.keys() & objects.rows.keys()
    if objects.all_seen:
        return NO_ROWS
    objects.hold(claims)
    listed = objects.listed(np.arange(len(objects)))
    absent = objects.faulty | ~listed
    (rows,) = (absent & (listed | objects.held | ~objects.gone)).nonzero()
    if len(rows):
        undetected = _describe(objects, rows, absent, listed[rows], settings)
        objects.gone[rows] = judge(undetected, arm, now, settings.forget_after)
    long_gone = objects.gone & (objects.timing.arrived - objects.reported_at > _KEPT_SECONDS)
    unseen = (absent & ~objects.gone)[~long_gone]
    objects.remove(long_gone.nonzero()[0])
    return unseen.nonzero()[0]


def _describe(
    objects: ReportedObjects,
    rows: Indices,
    absent: Flags,
    listed: Flags,
    settings: TrackingSettings,
) -> Undetected:
    timing = objects.timing
    objects.read_poses()
    begin_absence(objects, rows[~objects.absent[rows]], timing.arrived)
    seen = objects.placed & ~absent
    causes = np.where(listed, objects.faults[rows], _LEFT_OUT)
    return Undetected(
        Surroundings(objects, rows, seen, present=seen),
        Sights(rows, np.full((len(rows), 3), math.nan)),
        causes,
        heard_at=np.full(len(rows), timing.arrived),
        lately=np.full(len(rows), settings.unseen_after + timing.lag),
        left_out=~listed,
        remembers=causes == MARKED,
    )
