"""Finds places on a simulated table for blocks that an arm can pick up."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice, product

import numpy as np

from icarus_ros.arm.draft import find_base
from icarus_ros.arm.kinematics import Kinematics
from icarus_ros.arm.paths import Array, Base
from icarus_ros.arm.planner import plan_move
from icarus_ros.errors import IcarusError
from icarus_ros.language.percepts import Percept
from icarus_ros.language.text import fold
from icarus_ros.messages.move import MoveGoal, Obstacle, Pose
from icarus_ros.perception.occlusion import numbers
from icarus_ros.robot.arm import ArmConfig
from icarus_ros.robot.obstacles import obstacle_of

_SPACING = 0.11
"""Metres between two blocks, and from a block to the middle of a fixed object. Open fingers fit between."""

_GRID = 0.02 * np.arange(-25, 26)
"""The metres along x and y from the easiest place, at which a block may be put."""

_INSET = 0.005
"""Metres by which a block's middle is inside the workspace, so that it still is after a grasp."""

_EASY_REACH = 0.45
"""Metres from the arm's base, at which blocks are put first."""

_SPARE_PLACES = 10
"""So many places may prove out of reach."""


def lay_out(
    arm: Kinematics,
    config: ArmConfig,
    angles: Array,
    names: Sequence[str],
    fixed: Sequence[Percept],
) -> list[Obstacle]:
    """A cube for each name, which the arm can pick up from its `angles` among the `fixed` objects.

    Raises `InputError` if there are too few such places.
    """
    side = min(0.04, 0.6 * config.gripper.width)
    size = (side, side, side)
    base = find_base(arm, config, angles, arm.hand(angles)[0])
    taken = [place for place in (numbers(each, "xy") for each in fixed) if place]
    places = _free_places(config, base, taken, _table_top(config, fixed) + side / 2)
    trouble = f"within the arm's reach, the `workspace` has no room for {len(names)} blocks"
    obstacles = tuple(filter(None, map(obstacle_of, fixed)))
    reachable = []
    for place in islice(places, len(names) + _SPARE_PLACES):
        goal = MoveGoal("a block", place, size, place, release=True, obstacles=obstacles)
        try:
            plan_move(arm, config, angles, goal, None)
            reachable.append(place)
        except IcarusError as error:
            trouble = str(error)
        if len(reachable) == len(names):
            return [Obstacle(name, at, size) for name, at in zip(names, reachable, strict=True)]
    raise config.entry.error(f"no blocks can be laid out for mock hardware: {trouble}")


def _table_top(config: ArmConfig, fixed: Sequence[Percept]) -> float:
    """The height of the config's `table`, or else that of the workspace's floor."""
    floor, ceiling = config.workspace.spans[2]
    top = floor
    for percept in fixed:
        height = numbers(percept, "z")
        if height and fold(percept.kind) == "table":
            (top,) = height
            break
    if not floor <= top < ceiling:
        cause = f"the table under `fixed` has z {top:g}, but the `workspace` begins at {floor:g}"
        raise config.entry.error(f"{cause}; give both the height of the table's top")
    return top


def _free_places(
    config: ArmConfig, base: Base, taken: Sequence[Sequence[float]], height: float
) -> Iterator[Pose]:
    """Places well inside the workspace and clear of each other, with those in front of the arm first."""
    workspace = config.workspace
    easiest_x = base.x + _EASY_REACH * math.cos(base.facing)
    easiest_y = base.y + _EASY_REACH * math.sin(base.facing)
    others = list(taken)
    for x, y in sorted(product(_GRID.tolist(), repeat=2), key=lambda offset: math.hypot(*offset)):
        place = Pose(easiest_x + x, easiest_y + y, height)
        is_clear = all(math.dist(place[:2], other) >= _SPACING for other in others)
        if is_clear and workspace.contains(place.position, margin=-_INSET):
            others.append(place[:2])
            yield place
