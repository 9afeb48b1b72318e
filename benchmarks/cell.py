"""The two-arm cell on random orders, against the best possible schedule.

    python benchmarks/cell.py --seeds 20

A seed has four orders of four to eight parts, in random bins. Each pick and each placing has a duration
of its own, up to a quarter above or below the declared one. Only the best schedule knows those.
"""

import argparse
import json
import tempfile
from functools import cache
from pathlib import Path
from random import Random
from statistics import mean
from typing import NamedTuple

from icarus_ros.sim.worlds import load_any_world
from icarus_ros.testing.trial import run_trial

DOMAIN = Path(__file__).parents[1] / "examples" / "cell.icarus"
ARMS_BY_BIN = {"west": [0], "middle": [0, 1], "east": [1]}
ARMS = ("left", "right")
ORDERS = 4


class Part(NamedTuple):
    """A part in a bin, and the tenths of a second that it takes to pick and to place."""

    name: str
    bin: str
    pick: int
    place: int


def random_orders(seed):
    random = Random(seed)
    names = iter(random.sample(range(100, 1000), 8 * ORDERS))

    def part():
        times = random.randint(45, 75), random.randint(30, 50)
        return Part(f"p{next(names)}", random.choice(list(ARMS_BY_BIN)), *times)

    return [[part() for _ in range(random.randint(4, 8))] for _ in range(ORDERS)]


def best_seconds(order):
    """The shortest time for one order, over every choice of arms and every order of placings."""

    @cache
    def rest(parts, free_at):
        """Times are counted from the end of the last placing, when the zone became free."""
        times = []
        for part in parts:
            for arm in ARMS_BY_BIN[part.bin]:
                end = max(free_at[arm] + part.pick, 0) + part.place
                later = [max(each - end, -75) for each in free_at]  # No pick takes longer.
                later[arm] = 0
                times.append(end + rest(parts - {part}, tuple(later)))
        return min(times, default=0)

    return rest(frozenset(order), (0, 0)) / 10


def least_seconds(orders):
    """No schedule is shorter, even one that mixes the orders: the arms' work, shared as evenly as can be."""
    parts = [part for order in orders for part in order]
    work = {name: sum(p.pick + p.place for p in parts if p.bin == name) for name in ARMS_BY_BIN}
    return max(work["west"], work["east"], sum(work.values()) / 2) / 10


def world_of(orders, domain):
    scene = ["(door guard open 0) (arm left load nothing) (arm right load nothing)"]
    scene += [f"(bin {name})" for name in ARMS_BY_BIN]
    tasks = []
    for number, order in enumerate(orders, 1):
        scene.append(f"(kit k{number})")
        scene += [
            f"(part {p.name} at {p.bin} pick {p.pick / 10} place {p.place / 10})" for p in order
        ]
        tasks.append({"goal": [f"(in-kit {p.name} k{number})" for p in order], "queue": True})
    return {
        "domain": str(domain),
        "scene": scene,
        "facts": [
            f"(reaches {ARMS[arm]} {name})" for name, arms in ARMS_BY_BIN.items() for arm in arms
        ],
        "actions": {
            "*pick": {"seconds": "$2.pick", "sets": {"$1.load": "$2", "$2.at": "$1"}},
            "*place": {"seconds": "$2.place", "sets": {"$1.load": "nothing", "$2.at": "$3"}},
        },
        "events": [{"at": 0, "task": task} for task in tasks],
    }


def seconds_taken(orders, domain=DOMAIN):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "world.yaml"
        path.write_text(json.dumps(world_of(orders, domain)))
        trial = run_trial(load_any_world(path))
    assert (trial.breach, trial.unmet) == (None, [])
    return trial.seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--domain", type=Path, default=DOMAIN)
    options = parser.parse_args()
    ratios = {"the best schedule, one order after another": [], "the bound for mixed orders": []}
    for seed in range(options.first, options.first + options.seeds):
        orders = random_orders(seed)
        ours = seconds_taken(orders, options.domain.resolve())
        others = sum(map(best_seconds, orders)), least_seconds(orders)
        print(f"seed {seed}: {ours:.1f} s; the best is {others[0]:.1f} s", flush=True)
        for found, seconds in zip(ratios.values(), others, strict=True):
            found.append(ours / seconds)
    for name, found in ratios.items():
        print(f"against {name}: {mean(found):.3f} on average, {max(found):.3f} at worst")


if __name__ == "__main__":
    main()
