"""Draws what a world file leaves open: where its towers stand, and its blocks' exact properties."""

import math
import random
from collections.abc import Mapping, Sequence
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
"""Metres by which a tower may stand off its spot, along each axis."""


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
        mass = rng.uniform(*block.mass)
        size = rng.uniform(*block.size)
        friction = rng.uniform(*block.friction)
        pose = None if floor is None else Pose(x, y, floor + size / 2, yaw)
        return Cube(name, block.colour, mass, size, friction, pose)

    taken = [block.at for block in world.blocks.values() if block.at]
    spots = clear_spots([*taken, *world.furnishings], 0.8 * SPACING)
    if len(world.towers) - len(taken) > len(spots):
        raise IcarusError("the towers that the world places leave too few spots for the others")
    rng.shuffle(spots)
    cubes = [draw(world.holding, 0, 0, None, 0)] if world.holding else []
    for tower in world.towers:
        at = world.blocks[tower[0]].at
        if at:
            x, y = at
        else:
            x, y = spots.pop()
            x += rng.uniform(-_SCATTER, _SCATTER)
            y += rng.uniform(-_SCATTER, _SCATTER)
        floor = 0.0
        yaw = rng.uniform(-math.pi / 4, math.pi / 4)
        for name in tower:
            cubes.append(draw(name, x, y, floor, yaw))
            floor += cubes[-1].size
    return cubes


def clear_spots(taken: Sequence[Sequence[float]], room: float) -> list[tuple[float, float]]:
    """The spots that are more than `room` metres from every place that is `taken`."""
    return [spot for spot in SPOTS.values() if all(math.dist(spot, at) > room for at in taken)]


def block_percept(cube: Cube, pose: Mapping[str, float]) -> Percept:
    sides = dict.fromkeys(("width", "depth", "height"), cube.size)
    return Percept("block", cube.name, {**pose, **sides, "mass": cube.mass, "colour": cube.colour})
