"""icarus_ros in the benchmark: from a domain file, through the public API, feeding included."""

import math
import random
from itertools import permutations
from pathlib import Path

from workload import supports

from icarus_ros.cognition.agent import Agent
from icarus_ros.cognition.cycle import Assign, Snapshot
from icarus_ros.cognition.inference import Inference
from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.settings import Settings
from icarus_ros.cognition.table import Table
from icarus_ros.cognition.value.compiled_domain import CompiledDomain
from icarus_ros.language.domain import parse_domain
from icarus_ros.language.task import make_task
from icarus_ros.learning.estimates import Estimates


def domain(*names):
    return parse_domain(
        "".join((Path(__file__).parent / f"{name}.icarus").read_text() for name in names)
    )


def table(blocks):
    columns = {
        "x": [b.x for b in blocks],
        "y": [b.y for b in blocks],
        "z": [b.z for b in blocks],
        "h": [b.h for b in blocks],
    }
    return Table([b.name for b in blocks], columns)


class Inferring:
    def __init__(self):
        self.inference, self.beliefs = Inference(domain("concepts")), None

    def cycle(self, blocks):
        beliefs = self.beliefs = self.inference.infer(Scene({"block": table(blocks)}), self.beliefs)
        return (
            len(beliefs["on"]),
            len(beliefs["ontable"]),
            len(beliefs["clear"]),
            len(beliefs["three-tower"]),
        )


class Selecting:
    """A whole agent, in a dry run so that it chooses on every cycle. Its answer is the best A."""

    def __init__(self, confirm_frames=1, **settings):
        settings, blocks = (
            Settings(dry_run=True, confirm_frames=confirm_frames, **settings),
            domain("concepts", "skills"),
        )
        self.agent = Agent(
            CompiledDomain(blocks), Estimates(settings), settings, "run", "simulated"
        )
        self.requests = [Assign("task", make_task(blocks, skills=["build-tower"]))]

    def step(self, blocks):
        now = self.agent.cycles / 10
        scene = Scene({"block": table(blocks), "hand": Table(["hand"], {"holds": ["nothing"]})})
        requests, self.requests = self.requests, []
        return self.agent.step(Snapshot(now, scene, now), (), requests)

    def cycle(self, blocks):
        return round(self.step(blocks).running.value, 6)


def best_two_moves(blocks):
    """The best A, by trying every y onto every z and then every x onto y, on heights alone."""
    below = dict(supports(blocks))
    tops = set(range(len(blocks))) - set(below.values())

    def depth(block, below):
        return 1 + depth(below[block], below) if block in below else 0

    def move(block, to, below):
        gain = 10 * ((depth(to, below) >= 1) - (depth(block, below) >= 2))
        return gain, (18 / 0.95 if block in below else 16 / 0.98) + 21 / 0.93

    best = -math.inf
    for y, z in permutations(tops, 2):
        (first, early), after = move(y, z, below), below | {y: z}
        for x in (tops | {below.get(y)}) - {y, z, None}:
            second, late = move(x, y, after)
            best = max(
                best, ((first + second) * 600 + first * late + second) / (early + late + 600)
            )
    return round(best, 6)


class Fleet:
    def __init__(self):
        self.inference, self.beliefs = Inference(domain("fleet")), None

    def cycle(self, frame):
        robots, people, zones = frame
        tables = {"zone": Table(zones, {})}
        for kind, group in (("robot", robots), ("person", people)):
            names, x, y, zone = map(list, zip(*group, strict=True))
            tables[kind] = Table(names, {"x": x, "y": y, "zone": zone})
        self.beliefs = self.inference.infer(Scene(tables), self.beliefs)
        return len(self.beliefs["too-close"]), len(self.beliefs["open"])


def fleet_workload(count, cycles=41):
    """Robots and people in equal numbers, one to every 16 square metres, all on the move."""
    rng, side = random.Random(0), 4 * math.sqrt(count)
    zones = [f"z{number}" for number in range(count // 10)]
    movers = [
        (f"m{n}", rng.uniform(0, side), rng.uniform(0, side), rng.choice(zones))
        for n in range(count - len(zones))
    ]
    frames, answers = [], []
    for _ in range(cycles):
        movers = [(name, rng.gauss(x, 0.1), rng.gauss(y, 0.1), zone) for name, x, y, zone in movers]
        robots, people = movers[::2], movers[1::2]
        close = [r for r in robots for p in people if math.hypot(r[1] - p[1], r[2] - p[2]) < 1.5]
        frames.append((robots, people, zones))
        answers.append((len(close), len(zones) - len({robot[3] for robot in close})))
    return frames, answers
