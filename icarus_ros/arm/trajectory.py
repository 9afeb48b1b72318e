"""A path of the hand as a trajectory of the joints, within their limits."""

import math
from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline

from icarus_ros.arm.kinematics import Kinematics
from icarus_ros.arm.paths import Array, Base, minimum_jerk, path
from icarus_ros.errors import IcarusError
from icarus_ros.messages.move import Pose, show_position

_METRES_A_POINT = 0.012
_RADIANS_A_POINT = 0.06
"""A path gets a point for every so many metres of its length, or radians of the hand's turn."""

_FEWEST_POINTS = 8
_JUMP = 0.35
"""Radians between two points. A joint moves so far only near a singularity."""

_LIMIT_MARGIN = 0.02
"""Radians that a joint keeps from the ends of its range."""

_SHARE_OF_LIMIT = 0.9
"""The share of its speed limit that a joint may use."""

_RADIANS_A_METRE = 5.0
"""A joint may turn at so many times the hand's speed, if its own limit allows."""

_RAMP_SECONDS = 0.3
"""A joint takes at least so long to come from rest to its top speed."""

_SHORTEST_SECONDS = 0.4
_SHARE_OF_SPEED = 0.99
"""The hand's speed is measured between samples, and may peak a little higher."""

_SHORTEST_LEAD = 0.05
"""The fewest seconds before a trajectory's first row."""

_DRIFT = 0.002
"""Metres that the hand may have drifted by the time that the controller starts."""


class WrongYaw(IcarusError):
    """A path will not do, though it may with the hand turned otherwise."""


class Trajectory(NamedTuple):
    """A motion of the joints from rest to rest, with a row for each time.

    Between rows, each joint follows a cubic. `hand` has the hand's x, y, z and yaw.
    """

    times: Array
    positions: Array
    velocities: Array
    hand: Array


def hand_path(begin: Pose, end: Pose, base: Base, tilt: float = 0.0) -> Array:
    """The hand's poses at even times. They are at most about 2 cm apart."""
    rough = path(begin, end, base, np.linspace(0, 1, _FEWEST_POINTS))
    turn = abs(end.yaw - begin.yaw) + tilt
    count = max(_FEWEST_POINTS, _steps(rough).sum() / _METRES_A_POINT, turn / _RADIANS_A_POINT)
    return path(begin, end, base, minimum_jerk(np.linspace(0, 1, math.ceil(count) + 1)))


def follow(arm: Kinematics, start: Array, hand: Array, speed: float) -> Trajectory:
    """The trajectory from the angles `start` along a `hand_path`, on which the hand comes upright.

    The hand goes no faster than `speed`. Raises `IcarusError` if the arm cannot follow.
    """
    ticks = np.linspace(0, 1, len(hand))
    angles = _solve(arm, start, hand, minimum_jerk(ticks))
    spline = CubicSpline(ticks, angles, bc_type="clamped")
    fine = np.linspace(0, 1, 4 * len(hand) - 3)
    samples = spline(fine)
    _check_limits(arm, samples, hand)
    places = np.array([arm.position(sample) for sample in samples])
    fastest = _joint_speeds(arm, speed)
    # The spline takes one second. Each limit asks for that to be stretched to so many.
    for_hand_speed = _steps(places).max() / fine[1] / (_SHARE_OF_SPEED * speed)
    for_joint_speeds = (np.abs(spline(fine, 1)) / fastest).max()
    for_accelerations = math.sqrt((np.abs(spline(ticks, 2)) * _RAMP_SECONDS / fastest).max())
    seconds = max(_SHORTEST_SECONDS, for_hand_speed, for_joint_speeds, for_accelerations)
    velocities = spline(ticks, 1) / seconds
    velocities[[0, -1]] = 0  # Exactly, or the controller rejects it.
    return Trajectory(ticks * seconds, angles, velocities, hand)


def lead_in(arm: Kinematics, trajectory: Trajectory, commanded: Array, speed: float) -> Trajectory:
    """The same trajectory, late enough for a controller to come to its first row within `speed`.

    A controller crosses any gap to the first row in that row's time. It starts from what it measures,
    which may have drifted a little, or in open loop from what it last `commanded`.
    """
    first = trajectory.positions[0]
    metres = math.dist(arm.position(commanded), arm.position(first)) + _DRIFT
    # A driver may report a continuous joint a whole turn from where it is commanded.
    radians = np.abs([math.remainder(angle, math.tau) for angle in commanded - first])
    turning = (radians / _joint_speeds(arm, speed)).max()
    # A cubic from rest to rest peaks at 1.5 times its mean speed, and the hand's way is not straight.
    seconds = max(_SHORTEST_LEAD, 2 * metres / speed, 2 * turning)
    return trajectory._replace(times=trajectory.times + seconds)


def _joint_speeds(arm: Kinematics, speed: float) -> Array:
    speeds: Array = np.minimum(_SHARE_OF_LIMIT * arm.speeds, _RADIANS_A_METRE * speed)
    return speeds


def _solve(arm: Kinematics, start: Array, hand: Array, shares: Array) -> Array:
    """The angles for each pose of the hand, which loses its first tilt by the `shares` of its path."""
    _, tilt = arm.hand(start)
    rows = [start]
    for pose, share, step in zip(hand[1:], shares[1:], _steps(hand), strict=True):
        angles = arm.solve(pose, (1 - share) * tilt, rows[-1], step)
        if angles is None:
            raise IcarusError(f"the hand cannot reach {show_position(pose[:3])} pointing down")
        jumps = np.abs(angles - rows[-1])
        if jumps.max() > _JUMP:
            joint = arm.joints[jumps.argmax()]
            where = show_position(pose[:3])
            raise IcarusError(f"{joint} would jump at {where}, where the arm is near a singularity")
        rows.append(angles)
    return np.array(rows)


def _check_limits(arm: Kinematics, angles: Array, hand: Array) -> None:
    """Refuse angles within the margin of a limit. A joint that starts there may stay as near."""
    least = np.clip(angles[0] - 1e-3, arm.lower, arm.lower + _LIMIT_MARGIN)
    most = np.clip(angles[0] + 1e-3, arm.upper - _LIMIT_MARGIN, arm.upper)
    breaches = np.argwhere((angles < least) | (angles > most))
    if len(breaches):
        row, joint = breaches[0]
        where = show_position(hand[row * len(hand) // len(angles), :3])
        error = WrongYaw if arm.joints[joint] == arm.chain[-1] else IcarusError
        raise error(f"{arm.joints[joint]} would come to its limit at {where}")


def _steps(rows: Array) -> Array:
    """The metres from each pose to the next."""
    steps: Array = np.linalg.norm(np.diff(rows[:, :3], axis=0), axis=1)
    return steps
