"""Planning with the four primitive blocks skills and no rewards.

`physics`: random problems of 3 to 8 blocks through `icarus run`, with 1 mm of noise, against the fewest
moves. A move is a pick and a place, and a failed attempt is half of one. Then the `knock` world.

`start`: 20 blocks and 24 spots, through the Python interface in real time at 10 Hz. It gives the
seconds from the task to the first action.

`learned`: records the arm as it plans for ten other problems of 3 to 6 blocks, and gives those bags to
`icarus learn-skills`. It then runs `physics` with the result and no planner. Last it runs `start` among
30 blocks, with the learned domain and with the primitive one in turns, both at their defaults.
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


def write(folder, domain, world):
    (Path(folder) / "d.icarus").write_text(domain)
    (path := Path(folder) / "w.yaml").write_text("domain: d.icarus\n" + world)
    return path


def as_yaml(world):
    return "\n".join(f"{key}: {json.dumps(value)}" for key, value in world.items())


def icarus(*arguments):
    command = [sys.executable, "-m", "icarus_ros", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True).stdout


def run(domain, world, seed, *options):
    with tempfile.TemporaryDirectory() as folder:
        path = write(folder, domain, world)
        return json.loads(icarus("run", path, "--seed", seed, "--json", *options))


def ratio(domain, seed, *options):
    start, goal, world = draw(seed, 3 + seed % 6)
    episode = run(domain, as_yaml(world), seed, *options)
    if episode["achieved"] and set(map(tuple, episode["towers"])) == goal:
        return episode["attempts"] / 2 / fewest_moves(start, goal)
    print(f"seed {seed} failed: {world}: {episode}")
    return None


def seconds_to_start(domain, seed, count):
    with tempfile.TemporaryDirectory() as folder:
        world = draw(seed, count)[2]
        percepts = NoPhysics(load_world(write(folder, domain, as_yaml(world))), seed).percepts()
    with Executive(domain, {"move": lambda *_: None}) as executive:
        for _ in range(5):
            executive.step(percepts)
            time.sleep(0.1)
        executive.assign(goal=world["goal"])
        began = time.monotonic()
        while not ((cycle := executive.step(percepts)).commands or cycle.endings):
            time.sleep(0.1 - (time.monotonic() - began) % 0.1)
        return time.monotonic() - began if cycle.commands else float("inf")


def report_physics(domain, *options):
    jobs = (delayed(ratio)(domain, seed, *options) for seed in range(50))
    ratios = list(filter(None, Parallel(-1)(jobs)))
    mean = statistics.mean(ratios)
    print(f"solved {len(ratios)} of 50; moves / fewest: mean {mean:.3f}, worst {max(ratios):.2f}")
    print(f"{sum(each > 1.25 for each in ratios)} took over 1.25 times the fewest")
    knocks = [run(domain, find_world("knock").read_text(), seed, *options) for seed in range(10)]
    print(
        "knock:", *(episode["attempts"] if episode["achieved"] else "failed" for episode in knocks)
    )


def learn_from_bags(folder):
    bags = []
    for seed in range(1000, 1010):
        bags.append(folder / f"bag-{seed}")
        world = as_yaml(draw(seed, 3 + seed % 4)[2])
        run(primitive_domain(), world, seed, "--record", bags[-1])
    (folder / "d.icarus").write_text(primitive_domain())
    print(icarus("learn-skills", folder / "d.icarus", *bags, "-o", folder / "learned.icarus"))
    return (folder / "learned.icarus").read_text()


@click.group(help=__doc__)
def main():
    logging.disable()


@main.command()
def physics():
    report_physics(primitive_domain())


@main.command()
def start():
    times = sorted(seconds_to_start(primitive_domain(), seed, 20) for seed in range(100))
    quick = sum(seconds <= 1 for seconds in times)
    print(f"{quick} of 100 within a second; median {times[50]:.2f} s, longest {times[-1]:.2f} s")


@main.command()
def learned():
    with tempfile.TemporaryDirectory() as folder:
        domain = learn_from_bags(Path(folder))
    report_physics(domain, "--set", "plan_time=0")
    pairs = [
        (seconds_to_start(domain, seed, 30), seconds_to_start(primitive_domain(), seed, 30))
        for seed in range(20)
    ]
    for name, times in zip(("learned skills", "planner"), zip(*pairs, strict=True), strict=True):
        print(f"{name}: median {statistics.median(times):.3f} s, longest {max(times):.3f} s")
    gains = sorted(planner / skills for skills, planner in pairs)
    print(f"planner / skills: median {statistics.median(gains):.1f}, least {gains[0]:.1f}")


if __name__ == "__main__":
    main()
