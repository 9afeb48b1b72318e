"""A path of the hand as a trajectory of the joints, within their limits."""

import math
from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline

from icarus_ros.arm.kinematics import Kinematics
from icarus_ros.arm.paths import Array, Base, minimum_jerk, path, shortest_turns
from icarus_ros.errors import IcarusError
from icarus_ros.messages.move import Pose, show_position

_METRES_A_POINT = 0.012
_RADIANS_A_POINT = 0.06
"""A path gets a point for every so many metres of its length, or radians of the hand's turn."""

_JOINT_RADIANS_A_POINT = 0.02
"""The same for a line between two sets of angles, by the joint that turns furthest."""

_FEWEST_POINTS = 8
_JUMP = 0.35
"""Radians between two points. A joint moves so far only near a singularity."""

LIMIT_MARGIN = 0.02
"""Radians that a joint keeps from the ends of its range."""

_RIPPLE = 1e-4
"""Radians by which a spline may swing back as it starts."""

_SHARE_OF_LIMIT = 0.9
"""The share of its speed limit that a joint may use."""

_RADIANS_A_METRE = 5.0
"""A joint may turn at so many times the hand's speed, if its own limit allows."""

_RAMP_SECONDS = 0.3
"""A joint takes at least so long to come from rest to its top speed."""

_SHORTEST_SECONDS = 0.4
_SHARE_OF_SPEED = 0.99
"""The hand's speed is measured between samples, and may peak a little higher."""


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
    shares = minimum_jerk(np.linspace(0, 1, len(hand)))
    return _timed(arm, _solve(arm, start, hand, shares), hand, speed)


def turn_joints(arm: Kinematics, start: Array, end: Array, speed: float) -> Trajectory:
    """The trajectory on which all joints turn evenly from `start` to `end`, with the hand within `speed`.

    A continuous joint takes the shorter way. Raises `IcarusError` at a joint's limit.
    """
    turns = np.where(np.isinf(arm.upper), shortest_turns(end - start), end - start)
    count = max(_FEWEST_POINTS, math.ceil(np.abs(turns).max() / _JOINT_RADIANS_A_POINT))
    angles = start + np.outer(minimum_jerk(np.linspace(0, 1, count + 1)), turns)
    return _timed(arm, angles, np.array([arm.hand(row)[0] for row in angles]), speed)


def _timed(arm: Kinematics, angles: Array, hand: Array, speed: float) -> Trajectory:
    """The trajectory through rows of angles at even times, as quick as the limits allow."""
    ticks = np.linspace(0, 1, len(hand))
    spline = CubicSpline(ticks, angles, bc_type="clamped")
    fine = np.linspace(0, 1, 4 * len(hand) - 3)
    samples = spline(fine)
    _check_limits(arm, samples, hand)
    places = np.array([arm.position(sample) for sample in samples])
    fastest = joint_speeds(arm, speed)
    # The spline takes one second. Each limit asks for that to be stretched to so many.
    for_hand_speed = _steps(places).max() / fine[1] / (_SHARE_OF_SPEED * speed)
    for_joint_speeds = (np.abs(spline(fine, 1)) / fastest).max()
    for_accelerations = math.sqrt((np.abs(spline(ticks, 2)) * _RAMP_SECONDS / fastest).max())
    seconds = max(_SHORTEST_SECONDS, for_hand_speed, for_joint_speeds, for_accelerations)
    velocities = spline(ticks, 1) / seconds
    velocities[[0, -1]] = 0  # Exactly, or the controller rejects it.
    return Trajectory(ticks * seconds, angles, velocities, hand)


def joint_speeds(arm: Kinematics, speed: float) -> Array:
    """The radians a second that each joint may turn at, if the hand may go at `speed`."""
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
    """Refuse angles within the margin of a limit.

    A joint that starts there, or is read to be past its limit, may stay where it is or move away.
    """
    start = angles[0]
    least = np.clip(start - 1e-3, arm.lower, arm.lower + LIMIT_MARGIN)
    most = np.clip(start + 1e-3, arm.upper - LIMIT_MARGIN, arm.upper)
    least = np.minimum(least, start - _RIPPLE)
    most = np.maximum(most, start + _RIPPLE)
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
