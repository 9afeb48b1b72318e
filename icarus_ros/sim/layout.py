"""Draws what a world file leaves open: where its towers stand, and its blocks' exact properties."""

import math
import random
from collections.abc import Mapping
from dataclasses import dataclass

from icarus_ros.errors import IcarusError
from icarus_ros.language.percepts import Percept
from icarus_ros.messages.move import Pose
from icarus_ros.sim.fixtures import FIXTURES, SPACING, SPOTS
from icarus_ros.sim.world import World

OFFERED = {
    "block": {*Pose._fields, "width", "depth", "height", "mass", "colour"},
    "hand": {"holds"},
    "station": {"x", "y", "state"},
    "slot": {"x", "y", "of"},
    **{fixture.kind: set(fixture.attributes) for fixture in FIXTURES},
}
"""The attributes of each kind of percept."""

_SCATTER = 0.01


@dataclass(frozen=True)
class Cube:
    """A block as it is at the start. One that starts in the hand has no pose."""

    name: str
    colour: str
    mass: float
    size: float
    friction: float
    pose: Pose | None


def lay_out(world: World, rng: random.Random) -> list[Cube]:
    """The world's blocks, each tower on a spot of its own unless the file places it."""

    def draw(name: str, x: float, y: float, floor: float | None, yaw: float) -> Cube:
        block = world.blocks[name]
        mass, size, friction = (
            rng.uniform(*span) for span in (block.mass, block.size, block.friction)
        )
        pose = None if floor is None else Pose(x, y, floor + size / 2, yaw)
        return Cube(name, block.colour, mass, size, friction, pose)

    taken = [block.at for block in world.blocks.values() if block.at]
    blocked = [*taken, *world.furnishings]
    spots = [s for s in SPOTS.values() if all(math.dist(s, at) > 0.8 * SPACING for at in blocked)]
    if len(world.towers) - len(taken) > len(spots):
        raise IcarusError("the towers that the world places leave too few spots for the others")
    rng.shuffle(spots)
    cubes = [draw(world.holding, 0, 0, None, 0)] if world.holding else []
    for tower in world.towers:
        x, y = world.blocks[tower[0]].at or [
            v + rng.uniform(-_SCATTER, _SCATTER) for v in spots.pop()
        ]
        floor = 0.0
        yaw = rng.uniform(-math.pi / 4, math.pi / 4)
        for name in tower:
            cubes.append(draw(name, x, y, floor, yaw))
            floor += cubes[-1].size
    return cubes


def block_percept(cube: Cube, pose: Mapping[str, float]) -> Percept:
    sides = dict.fromkeys(("width", "depth", "height"), cube.size)
    return Percept("block", cube.name, {**pose, **sides, "mass": cube.mass, "colour": cube.colour})
