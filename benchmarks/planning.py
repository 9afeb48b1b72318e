"""Planning with the four primitive blocks skills and no rewards.

`physics`: random problems of 3 to 8 blocks through `icarus run`, with 1 mm of noise, against the fewest
moves. A move is a pick and a place, and a failed attempt is half of one. Then the `knock` world.

`start`: 20 blocks and 24 spots, through the Python interface in real time at 10 Hz. It gives the
seconds from the task to the first action.
"""

import json
import logging
import random
import statistics
import subprocess
import sys
import tempfile
import time
from functools import cache
from itertools import pairwise
from pathlib import Path

import click
from joblib import Parallel, delayed

from icarus_ros.api import Executive
from icarus_ros.errors import Place
from icarus_ros.language.reader import read_forms, show
from icarus_ros.shipped import find_domain, find_world
from icarus_ros.sim.no_physics import NoPhysics
from icarus_ros.sim.world import load_world

KEPT = "holding hand-empty on ontable near clear free pickup unstack stack putdown"


def primitive_domain():
    forms = read_forms(find_domain("blocks").read_text(), Place("blocks"))
    kept = (show(form) for form in forms if form.items[0].text in KEPT.split())
    return "\n".join(kept).replace(":reward -1.5", "")


def arrange(rng, count):
    """Each block joins one of the towers that have under six, or three times in ten begins one."""
    towers = []
    for name in rng.sample([f"b{number}" for number in range(count)], count):
        low = [tower for tower in towers if len(tower) < 6]
        if low and rng.random() < 0.7:
            rng.choice(low).append(name)
        else:
            towers.append([name])
    return frozenset(map(tuple, towers))


def draw(seed, count):
    rng = random.Random(seed)
    start = goal = arrange(rng, count)
    while goal == start:
        goal = arrange(rng, count)
    literals = [f"(on {top} {base})" for tower in goal for base, top in pairwise(tower)]
    literals += [f"(ontable {tower[0]})" for tower in goal]
    return start, goal, {"towers": sorted(start), "goal": sorted(literals)}


def fewest_moves(start, goal):
    """Some shortest solution moves blocks only to their final places or to the table."""
    final = {tower[:height] for tower in goal for height in range(1, len(tower) + 1)}

    @cache
    def search(towers):
        if towers == goal:
            return 0
        after = []
        for source in towers - final:
            rest = towers - {source} | ({source[:-1]} - {()})
            top = source[-1:]
            after += [rest - {base} | {base + top} for base in rest if base + top in final]
            after += [rest | {top}] * (len(source) > 1)
        return 1 + min(map(search, after))

    return search(start)


def write(folder, world):
    (Path(folder) / "d.icarus").write_text(primitive_domain())
    (path := Path(folder) / "w.yaml").write_text("domain: d.icarus\n" + world)
    return path


def as_yaml(world):
    return "\n".join(f"{key}: {json.dumps(value)}" for key, value in world.items())


def run(world, seed):
    with tempfile.TemporaryDirectory() as folder:
        command = ["-m", "icarus_ros", "run", write(folder, world), "--seed", str(seed), "--json"]
        return json.loads(subprocess.run([sys.executable, *command], capture_output=True).stdout)


def ratio(seed):
    start, goal, world = draw(seed, 3 + seed % 6)
    episode = run(as_yaml(world), seed)
    if episode["achieved"] and set(map(tuple, episode["towers"])) == goal:
        return episode["attempts"] / 2 / fewest_moves(start, goal)
    print(f"seed {seed} failed: {world}: {episode}")
    return None


def seconds_to_start(seed):
    with tempfile.TemporaryDirectory() as folder:
        world = draw(seed, 20)[2]
        percepts = NoPhysics(load_world(write(folder, as_yaml(world))), seed).percepts()
    with Executive(primitive_domain(), {"move": lambda *_: None}) as executive:
        for _ in range(5):
            executive.step(percepts)
            time.sleep(0.1)
        executive.assign(goal=world["goal"])
        began = time.monotonic()
        while not ((cycle := executive.step(percepts)).commands or cycle.endings):
            time.sleep(0.1 - (time.monotonic() - began) % 0.1)
        return time.monotonic() - began if cycle.commands else float("inf")


@click.group(help=__doc__)
def main():
    pass


@main.command()
def physics():
    ratios = list(filter(None, Parallel(-1)(delayed(ratio)(seed) for seed in range(50))))
    mean = statistics.mean(ratios)
    print(f"solved {len(ratios)} of 50; moves / fewest: mean {mean:.3f}, worst {max(ratios):.2f}")
    knocks = [run(find_world("knock").read_text(), seed) for seed in range(10)]
    print(
        "knock:", *(episode["attempts"] if episode["achieved"] else "failed" for episode in knocks)
    )


@main.command()
def start():
    logging.disable()
    times = sorted(map(seconds_to_start, range(100)))
    quick = sum(seconds <= 1 for seconds in times)
    print(f"{quick} of 100 within a second; median {times[50]:.2f} s, longest {times[-1]:.2f} s")


if __name__ == "__main__":
    main()
