"""Where an arm can put its hand, and whether the config's `rest` and `ready` are such poses."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from icarus_ros.arm.draft import tilt_trouble
from icarus_ros.arm.kinematics import Kinematics
from icarus_ros.arm.paths import Array, shortest_turns
from icarus_ros.arm.trajectory import LIMIT_MARGIN
from icarus_ros.messages.move import show_position
from icarus_ros.robot.arm import ArmConfig

_SEEDS = 200
"""From how many random angles a place is solved, before it counts as out of reach."""

_LOWER_BY = 0.05
_MOST_LOWERINGS = 8
"""A lower `rest` is looked for in steps of so many metres, so many times."""


def check_poses(arm: Kinematics, config: ArmConfig) -> None:
    """Raise `InputError` at a `rest` or a `ready` that the arm cannot take. Call `arm.put` first."""
    if config.ready:
        _check_ready(arm, config, np.array(config.ready))
    # A lift may bring `rest` within reach later.
    if config.rest and len(arm.joints) == len(arm.chain):
        _check_rest(arm, config, config.rest)


def reaches_workspace(arm: Kinematics, config: ArmConfig, angles: Array) -> bool:
    """Whether the hand can come to the workspace at its middle, or where it is nearest to the arm."""
    has_lift = len(arm.joints) < len(arm.chain)
    least, most = np.transpose(config.workspace.spans)
    base = arm.mounting(angles)
    nearest = np.clip(base, least, most)
    is_around_arm = np.array_equal(nearest[:2], base[:2])
    if has_lift or is_around_arm:
        return True
    middle = (least + most) / 2
    return _reaches(arm, middle.tolist()) or _reaches(arm, nearest.tolist())


def solutions(arm: Kinematics, position: Sequence[float]) -> Iterator[Array]:
    """Angles within the limits that put the hand at a position, pointing down, at any yaw."""
    rng = np.random.default_rng(0)
    least = np.maximum(arm.lower, -math.pi)
    most = np.minimum(arm.upper, math.pi)
    middle = (least + most) / 2
    for _ in range(_SEEDS):
        pose = np.array([*position, rng.uniform(-math.pi, math.pi)])
        seed = least + rng.random(len(least)) * (most - least)
        angles = arm.solve(pose, np.zeros(3), seed, 0.0)
        if angles is not None:
            angles = middle + shortest_turns(angles - middle)
            if not _near_limits(arm, angles):
                yield angles


def _check_ready(arm: Kinematics, config: ArmConfig, angles: Array) -> None:
    if len(angles) != len(arm.joints):
        raise config.error("ready", f"expected an angle for each of {', '.join(arm.joints)}")
    near = _near_limits(arm, angles)
    if near:
        joint = near[0]
        span = f"{arm.joints[joint]} goes from {arm.lower[joint]:g} to {arm.upper[joint]:g} rad"
        raise config.error("ready", f"{span}, and must keep {LIMIT_MARGIN} rad from both ends")
    trouble = tilt_trouble(arm, angles)
    if trouble:
        raise config.error("ready", f"at these angles {trouble}, or correct the `tool`")


def _check_rest(arm: Kinematics, config: ArmConfig, rest: Sequence[float]) -> None:
    if _reaches(arm, rest):
        return
    x, y, z = rest
    floor, _ = config.workspace.spans[2]
    cause = f"this arm cannot reach {show_position(rest)} with its hand pointing down"
    for lower in z - _LOWER_BY * np.arange(1, _MOST_LOWERINGS + 1):
        if lower > floor + _LOWER_BY and _reaches(arm, (x, y, lower)):
            raise config.error("rest", f"{cause}; it can reach {show_position((x, y, lower))}")
    raise config.error("rest", cause)


def _reaches(arm: Kinematics, position: Sequence[float]) -> bool:
    return next(solutions(arm, position), None) is not None


def _near_limits(arm: Kinematics, angles: Array) -> list[int]:
    """The indices of the joints that are within the margin of a limit, or past it."""
    near = (angles < arm.lower + LIMIT_MARGIN) | (angles > arm.upper - LIMIT_MARGIN)
    return np.flatnonzero(near).tolist()
