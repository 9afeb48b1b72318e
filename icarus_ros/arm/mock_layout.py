"""Finds places on a simulated table for blocks that an arm can pick up."""

import math
from collections.abc import Sequence
from itertools import product

import numpy as np

from icarus_ros.arm.kinematics import Kinematics
from icarus_ros.arm.paths import Array
from icarus_ros.arm.planner import plan_move
from icarus_ros.errors import IcarusError
from icarus_ros.messages.move import MoveGoal, Obstacle, Pose
from icarus_ros.robot.arm import ArmConfig

_SPACING = 0.13
"""Metres between two blocks, and from a block to the middle of a fixed object. Open fingers fit between."""

_EASY_REACH = 0.45
"""Metres from the arm's base, at which blocks are put first."""

_SPARE_PLACES = 10
"""So many places may prove out of reach."""


def lay_out(
    arm: Kinematics,
    config: ArmConfig,
    angles: Array,
    names: Sequence[str],
    taken: Sequence[Sequence[float]],
) -> list[Obstacle]:
    """A cube for each name, which the arm can pick up from its `angles`.

    `taken` has the x and y of fixed objects. Raises `InputError` if there are too few such places.
    """
    side = min(0.04, 0.6 * config.gripper.width)
    size = (side, side, side)
    places = _free_places(config, arm.mounting(angles), taken, side)
    trouble = f"the workspace has no room for {len(names)} blocks"
    reachable = []
    for place in places[: len(names) + _SPARE_PLACES]:
        try:
            plan_move(arm, config, angles, MoveGoal("a block", place, size, place, True), None)
            reachable.append(place)
        except IcarusError as error:
            trouble = str(error)
        if len(reachable) == len(names):
            return [Obstacle(name, at, size) for name, at in zip(names, reachable, strict=True)]
    raise config.entry.error(f"no blocks can be laid out for mock hardware: {trouble}")


def _free_places(
    config: ArmConfig, base: Array, taken: Sequence[Sequence[float]], side: float
) -> list[Pose]:
    """A grid over the workspace's floor, with the places in front of the arm first."""
    (least_x, most_x), (least_y, most_y), (floor, _) = config.workspace.spans
    middle_x = (least_x + most_x) / 2
    middle_y = (least_y + most_y) / 2
    bearing = math.atan2(middle_y - base[1], middle_x - base[0])
    ahead = base[:2] + _EASY_REACH * np.array([math.cos(bearing), math.sin(bearing)])
    steps = _SPACING * np.arange(-10, 11)
    grid = [Pose(middle_x + x, middle_y + y, floor + side / 2) for x, y in product(steps, steps)]
    free = [
        place
        for place in grid
        if config.workspace.contains(place.position)
        and all(math.dist(place[:2], other) >= _SPACING for other in taken)
    ]
    return sorted(free, key=lambda place: math.dist(place[:2], ahead))
