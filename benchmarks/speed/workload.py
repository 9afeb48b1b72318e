"""The scenes that every engine is given, their right answers, and the stopwatch."""

import math
import random
import statistics
import time
from dataclasses import dataclass
from itertools import islice

import numpy as np

XY, Z, SIDE, PITCH, NOISE = 0.02, 0.01, 0.05, 0.11, 0.001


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
    rng, towers, left = random.Random(seed), [], list(range(count))
    rng.shuffle(left)
    while left:
        height = rng.randint(1, 4)
        towers, left = [*towers, left[:height]], left[height:]
    towers += [[] for _ in range(2 + len(towers) // 10)]
    width, poses, moved = math.ceil(math.sqrt(len(towers))), {}, None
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
    close = (
        (abs(x[:, None] - x) < XY) & (abs(y[:, None] - y) < XY) & (abs(z[:, None] - (z + h)) < Z)
    )
    return [(a, b) for a, b in np.argwhere(close).tolist() if a != b]


def counts(blocks):
    """The numbers of on, ontable, clear and three-tower beliefs."""
    on = supports(blocks)
    uppers, lowers = {a for a, _ in on}, {b for _, b in on}
    return (
        len(on),
        sum(abs(b.z) < Z for b in blocks),
        len(blocks) - len(lowers),
        sum(b in uppers for _, b in on),
    )


def workload(count, jitter, moves=True, answer=counts, cycles=41):
    frames = list(islice(scenes(count, jitter, moves), cycles))
    return frames, [answer(frame) for frame in frames]


def measure(make, frames, answers, skip=1):
    """Median CPU milliseconds per cycle after the first `skip`. Every answer is checked."""
    engine, times = make(), []
    for frame, answer in zip(frames, answers, strict=True):
        began = time.process_time()
        found = engine.cycle(frame)
        times.append(time.process_time() - began)
        if found != answer:
            raise SystemExit(f"{engine} is wrong in cycle {len(times)}: {found}, not {answer}")
        if len(times) > skip + 1 and sum(times[1:]) > 0.5:
            break
    getattr(engine, "close", int)()
    return 1e3 * statistics.median(times[skip:])
