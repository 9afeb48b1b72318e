"""`make bench`: icarus_ros beside CLIPS, Soar and clingo in one run. Exits 1 on a regression.

Engines take turns of twelve cycles, for nine rounds, and every belief of every cycle is checked. A time
is the median of the rounds' median CPU times. A ratio is taken round by round, and given with its range.
A peer's time is that of its better form. Only icarus_ros has to decode messages.

The table says whether each target is met. A ratio moves by up to a fifth from host to host, and some lie that
near their targets. So only a miss by more than that counts as a regression.
"""

import math
import random
import time
import tracemalloc
from functools import cache, partial
from itertools import islice
from statistics import mean, median

from ours import HAND, Inferring, Near, Selecting, domain, estimates_for, message, serialise
from peers import Clingo, Clips, Soar
from stopwatch import FRAMES, Ratio, Runner, race, ratio
from tabulate import tabulate
from workload import beliefs, best_two_moves, fleet, scenes, supports

from icarus_ros.cognition.agent import Agent
from icarus_ros.cognition.cycle import Assign, Snapshot
from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.settings import Settings
from icarus_ros.cognition.value.compiled_domain import CompiledDomain
from icarus_ros.language.domain import load_domain
from icarus_ros.language.percepts import Percept
from icarus_ros.language.task import make_task
from icarus_ros.learning.estimates import Estimates
from icarus_ros.shipped import find_domain
from icarus_ros.sim.fixtures import FIXTURES, SPOTS

NOISE = 1.2
SIZES = (10, 100, 1000)
PEERS = (Clips, Soar, Clingo)


@cache
def frames_of(count, jitter, moves=True):
    return list(islice(scenes(count, jitter, moves), FRAMES))


@cache
def answers_of(count, jitter):
    return list(map(beliefs, frames_of(count, jitter)))


@cache
def messages_of(count, jitter):
    return list(map(message, frames_of(count, jitter)))


def inference(count, jitter):
    frames = frames_of(count, jitter)
    answers = answers_of(count, jitter)
    # At a thousand blocks the direct forms take seconds or minutes per cycle.
    forms = (True,) if count > 100 else (False, True)
    runners = {
        (p, grid): Runner(partial(p, grid), frames, answers) for p in PEERS for grid in forms
    }
    rng = random.Random(0)
    shuffled = [rng.sample(frame, count) for frame in frames]
    ours = {
        "ours": Runner(Inferring, messages_of(count, jitter), answers),
        "shuffled": Runner(Inferring, list(map(message, shuffled)), answers),
    }
    times = race(ours | runners)
    return {name: times[name] for name in ours} | {
        p: min((times[p, g] for g in forms), key=median) for p in PEERS
    }


def chooser(name, frames, **settings):
    skills = domain("concepts", name)
    estimates = estimates_for(skills, random.Random(0))
    pickup, unstack, stack = (
        skills.skills[s].decompositions[0] for s in ("pickup", "unstack", "stack")
    )

    def cycles(blocks, moved, to, stacked):
        a = blocks[moved]
        b = blocks[to]
        features = {"reach": a.x, "side": a.y, "distance": math.hypot(a.x - b.x, a.y - b.y)}
        expected = [
            estimates.expect(step, features) for step in (unstack if stacked else pickup, stack)
        ]
        return sum(10 * seconds / success for success, seconds in expected)

    answers = [Near(best_two_moves(frame, partial(cycles, frame))) for frame in frames]
    return (
        partial(Selecting, skills, estimates, **settings),
        [message(frame, HAND) for frame in frames],
        answers,
    )


def selection():
    changing = frames_of(100, True)
    steady = frames_of(100, True, moves=False)
    return race(
        {
            "CLIPS's inference": Runner(partial(Clips, True), changing, answers_of(100, True)),
            "from scratch": Runner(*chooser("skills", changing)),
            "only noise": Runner(*chooser("skills", steady)),
            "with features, from scratch": Runner(*chooser("features", changing)),
            "with features, only noise": Runner(*chooser("features", steady)),
        }
    )


def one_level():
    """Milliseconds per cycle, and the share of the best A that the cheaper scheme gets."""
    make, frames, answers = chooser("skills", frames_of(100, True)[:40], one_level=True)
    engine = make()
    times = []
    shares = []
    for frame, answer in zip(frames, answers, strict=True):
        began = time.process_time()
        engine.cycle(frame)
        times.append(time.process_time() - began)
        shares.append(engine.answer() / answer)
    return 1e3 * median(times), mean(shares)


def peak_memory(engine, frames):
    tracemalloc.start()
    for frame in frames[:5]:
        engine.cycle(frame)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return [peak]


def scaling():
    """Times and peak memories, by what is perceived and how many."""
    runners = {}
    memories = {}
    for count in SIZES[1:]:
        (vehicles, rows) = zip(*islice(fleet(count), FRAMES), strict=True)
        for name, make, frames, right in (
            ("blocks", Inferring, messages_of(count, True), answers_of(count, True)),
            (
                "fleet",
                partial(Inferring, "fleet", ("too-close", "open")),
                list(map(serialise, vehicles)),
                rows,
            ),
            (
                "shuffled fleet",
                partial(Inferring, "fleet", ("too-close", "open")),
                [serialise(random.sample(each, count)) for each in vehicles],
                rows,
            ),
        ):
            runners[name, count] = Runner(make, frames, right)
            memories[name, count] = peak_memory(make(), frames)
    return race(runners), memories


def first_decision(seed):
    """Milliseconds from a new task to its first, proven best step: 30 blocks, the shipped domain."""
    start, goal = (next(scenes(30, False, seed=s)) for s in (seed, seed + 100))
    sites = dict(
        zip(sorted({(round(b.x, 1), round(b.y, 1)) for b in start}), SPOTS.values(), strict=False)
    )
    percepts = [*FIXTURES, Percept("hand", "hand", {"holds": "nothing"})]
    for b in start:
        (x, y) = sites[round(b.x, 1), round(b.y, 1)]
        size = dict.fromkeys(("width", "depth", "height"), b.h)
        percepts.append(
            Percept("block", b.name, {"x": x, "y": y, "z": b.z + b.h / 2, "yaw": 0, **size})
        )
    domain = load_domain(find_domain("blocks"))
    settings = Settings()
    agent = Agent(CompiledDomain(domain), Estimates(settings), settings, "run", "simulated")
    for now in (0.1, 0.2, 0.3):
        agent.step(Snapshot(now, Scene.of(percepts), now))
    began = time.process_time()
    task = make_task(domain, goal=[f"(on b{a} b{b})" for a, b in supports(goal)])
    cycle = agent.step(Snapshot(0.4, Scene.of(percepts), 0.4), (), [Assign("task", task)])
    if not cycle.commands or cycle.cut:
        raise SystemExit(f"no proven first step: {cycle.idle} {cycle.cut}")
    return 1e3 * (time.process_time() - began)


def show(rows, headers):
    print(tabulate(rows, headers, "github", ".3g"), end="\n\n", flush=True)


def main():
    times = {(jitter, n): inference(n, jitter) for jitter in (True, False) for n in SIZES}
    show(
        [
            ["all jitter" if j else "one moves", n, *map(median, t.values())]
            for (j, n), t in times.items()
        ],
        ["inference, ms", "blocks", "icarus_ros", "the same, shuffled", "CLIPS", "Soar", "clingo"],
    )
    choosing = selection()
    (scaled, memories) = scaling()
    cheap, share = one_level()
    rows = [(name, median(each)) for name, each in choosing.items()]
    show(
        [*rows, (f"one level at a time, for {share:.0%} of the best A", cheap)],
        ["100 blocks", "ms"],
    )
    show([(*key, median(each)) for key, each in scaled.items()], ["inference", "objects", "ms"])

    at_least = [
        (
            f"all jitter, {n}: best peer / ours",
            ratio(min((t[p] for p in PEERS), key=median), t["ours"]),
            least,
        )
        for n, least in zip(SIZES, (2, 10, 20), strict=True)
        for t in [times[True, n]]
    ]
    crowd = times[True, 1000]
    best_peer = min((crowd[p] for p in PEERS), key=median)
    at_least.append(("shuffled, 1000: best peer / ours", ratio(best_peer, crowd["shuffled"]), 10))
    at_most = [
        (
            f"one moves, {n}: ours / CLIPS",
            ratio(times[False, n]["ours"], times[False, n][Clips]),
            most,
        )
        for n, most in zip(SIZES, (1.5, 1.25, 1.25), strict=True)
    ]
    at_most += [
        (f"{this} / {that}", ratio(choosing[this], choosing[that]), most)
        for this, that, most in (
            ("from scratch", "CLIPS's inference", 4),
            ("only noise", "CLIPS's inference", 0.5),
            ("with features, from scratch", "from scratch", 10),
            ("with features, only noise", "CLIPS's inference", 1),
        )
    ]
    at_most += [
        (f"{name}, {what}: 1,000 / 100", ratio(figures[name, 1000], figures[name, 100]), 15)
        for name in ("blocks", "fleet")
        for what, figures in (("time", scaled), ("memory", memories))
    ]
    firsts = [first_decision(seed) / 100 for seed in range(10)]
    at_most.append(
        (
            "first decision, 30 blocks, worst / 100 ms",
            Ratio(max(firsts), min(firsts), max(firsts)),
            1,
        )
    )
    checks = [(name, r, f"at least {target}", r.median >= target) for name, r, target in at_least]
    checks += [(name, r, f"at most {target}", r.median <= target) for name, r, target in at_most]
    show(
        [(name, *r, target, "yes" if met else "NO") for name, r, target, met in checks],
        ["ratio", "median", "least", "most", "target", "met"],
    )
    too_low = any(r.median < target / NOISE for _, r, target in at_least)
    too_high = any(r.median > target * NOISE for _, r, target in at_most)
    raise SystemExit(too_low or too_high)


if __name__ == "__main__":
    main()
