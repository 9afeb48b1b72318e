"""The scenes that every engine is given, and their right answers."""

import math
import random
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.spatial.distance import cdist

from icarus_ros.language.percepts import Percept

XY = 0.02
Z = 0.01
SIDE = 0.05
PITCH = 0.11
NOISE = 0.001


@dataclass(slots=True)
class Block:
    """`z` is its bottom face."""

    id: int
    name: str
    x: float
    y: float
    z: float
    h: float


def scenes(count, jitter, moves=True, seed=0):
    """Towers of 1 to 4 on a grid. In each scene a top block has moved, and with `jitter` all shake."""
    rng = random.Random(seed)
    towers = []
    left = list(range(count))
    rng.shuffle(left)
    while left:
        height = rng.randint(1, 4)
        towers = [*towers, left[:height]]
        left = left[height:]
    towers += [[] for _ in range(2 + len(towers) // 10)]
    width = math.ceil(math.sqrt(len(towers)))
    poses = {}
    moved = None
    names = [f"b{number}" for number in range(count)]
    while True:
        for site, tower in enumerate(towers):
            for level, block in enumerate(tower):
                if jitter or block == moved or block not in poses:
                    exact = site % width * PITCH, site // width * PITCH, level * SIDE
                    poses[block] = [rng.gauss(value, NOISE) for value in exact]
        yield [Block(block, names[block], *poses[block], SIDE) for block in range(count)]
        if moves:
            source = rng.choice([tower for tower in towers if tower])
            target = rng.choice(
                [tower for tower in towers if tower is not source and len(tower) < 4]
            )
            target.append(moved := source.pop())


def supports(blocks):
    """Every (upper, lower) pair of ids, by trying them all."""
    x, y, z, h = np.array([(b.x, b.y, b.z, b.h) for b in blocks]).T
    upper, lower = (abs(x[:, None] - x) < XY).nonzero()
    close = (abs(y[upper] - y[lower]) < XY) & (abs(z[upper] - (z + h)[lower]) < Z)
    close &= upper != lower
    return list(zip(upper[close].tolist(), lower[close].tolist(), strict=True))


def beliefs(blocks):
    """The rows of on, ontable, clear and three-tower."""
    on = supports(blocks)
    below = dict(on)
    return [
        set(on),
        {(b.id,) for b in blocks if abs(b.z) < Z},
        {(b.id,) for b in blocks} - {(lower,) for _, lower in on},
        {(a, b, below[b]) for a, b in on if b in below},
    ]


def best_two_moves(blocks, cycles):
    """The best A, by trying every y onto every z and then every x onto y, on heights alone.

    `cycles` gives the d of moving one block onto another, from a block or else from the table.
    """
    below = dict(supports(blocks))
    tops = set(range(len(blocks))) - set(below.values())
    cycles = cache(cycles)

    def depth(block, below):
        return 1 + depth(below[block], below) if block in below else 0

    def move(block, to, below):
        gain = 10 * ((depth(to, below) >= 1) - (depth(block, below) >= 2))
        return gain, cycles(block, to, block in below)

    best = -math.inf
    for y in tops:
        # What follows does not depend on z, unless x is z: y is then two or more high, whichever z it is.
        firsts = {z: move(y, z, below) for z in tops - {y}}
        after = below | {y: next(iter(firsts))}
        seconds = {x: move(x, y, after) for x in (tops | {below.get(y)}) - {y, None}}
        (first, early), (second, late) = (np.array(list(d.values())).T for d in (firsts, seconds))
        first = first[:, None]
        early = early[:, None]
        values = ((first + second) * 600 + first * late + second) / (early + late + 600)
        best = max(best, values[np.not_equal.outer(list(firsts), list(seconds))].max())
    return best


def fleet(count):
    """Robots and people in equal numbers, one to every 16 square metres, all on the move.

    Each scene comes with its rows of too-close and open.
    """
    rng = random.Random(0)
    side = 4 * math.sqrt(count)
    zones = range(count // 10)
    movers = [
        (n, rng.uniform(0, side), rng.uniform(0, side), rng.choice(zones))
        for n in range(count - len(zones))
    ]
    while True:
        movers = [(n, rng.gauss(x, 0.1), rng.gauss(y, 0.1), zone) for n, x, y, zone in movers]
        robots = movers[::2]
        people = movers[1::2]
        places = [np.array(group)[:, 1:3] for group in (robots, people)]
        close = [(robots[r], people[p]) for r, p in np.argwhere(cdist(*places) < 1.5)]
        shut = {robot[3] for robot, _ in close}
        percepts = [Percept("zone", f"z{zone}") for zone in zones] + [
            Percept(("robot", "person")[n % 2], f"m{n}", {"x": x, "y": y, "zone": f"z{zone}"})
            for n, x, y, zone in movers
        ]
        yield percepts, [{(r[0], p[0]) for r, p in close}, {(z,) for z in zones if z not in shut}]
