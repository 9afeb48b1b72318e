"""`make bench`: icarus_ros beside CLIPS, Soar and clingo in one run. Exits 1 on a missed target.

Each figure is the best of three medians of CPU time per cycle, with every answer checked. A peer's
figure is that of its better form.
"""

import statistics
import time
import tracemalloc
from functools import partial

from ours import Fleet, Inferring, Selecting, best_two_moves, fleet_workload
from peers import Clingo, Clips, Soar
from tabulate import tabulate
from workload import measure, scenes, supports, workload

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

SIZES = (10, 100, 1000)


def best(make, work, **options):
    first = measure(make, *work, **options)
    return first if first > 50 else min(first, *(measure(make, *work, **options) for _ in range(2)))


def inference():
    times = {}
    for jitter in (True, False):
        for count in SIZES:
            work = workload(count, jitter)
            # At a thousand blocks the direct forms take seconds or minutes per cycle.
            forms = (True,) if count > 100 else (False, True)
            row = {
                peer.__name__: min(best(partial(peer, grid), work) for grid in forms)
                for peer in (Clips, Soar, Clingo)
            }
            times[jitter, count] = {"icarus_ros": best(Inferring, work), **row}
    rows = [
        ["all jitter" if jitter else "one moves", count, *row.values()]
        for (jitter, count), row in times.items()
    ]
    print(
        tabulate(
            rows,
            ["inference, ms", "blocks", "icarus_ros", "CLIPS", "Soar", "clingo"],
            "github",
            ".3g",
        ),
        end="\n\n",
    )
    return times


def peak_memory(make, frames):
    engine = make()
    tracemalloc.start()
    for frame in frames[:5]:
        engine.cycle(frame)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def first_decision(seed):
    """Milliseconds from a new task to its first, proven best step: 30 blocks, the shipped domain."""
    start, goal = (next(scenes(30, False, seed=s)) for s in (seed, seed + 100))
    sites = dict(
        zip(sorted({(round(b.x, 1), round(b.y, 1)) for b in start}), SPOTS.values(), strict=False)
    )
    percepts = [*FIXTURES, Percept("hand", "hand", {"holds": "nothing"})]
    for b in start:
        (x, y), size = (
            sites[round(b.x, 1), round(b.y, 1)],
            dict.fromkeys(("width", "depth", "height"), b.h),
        )
        percepts.append(
            Percept("block", b.name, {"x": x, "y": y, "z": b.z + b.h / 2, "yaw": 0, **size})
        )
    domain, settings = load_domain(find_domain("blocks")), Settings()
    agent = Agent(CompiledDomain(domain), Estimates(settings), settings, "run", "simulated")
    for now in (0.1, 0.2, 0.3):
        agent.step(Snapshot(now, Scene.of(percepts), now))
    began = time.process_time()
    task = make_task(domain, goal=[f"(on b{a} b{b})" for a, b in supports(goal)])
    cycle = agent.step(Snapshot(0.4, Scene.of(percepts), 0.4), (), [Assign("task", task)])
    if not cycle.commands or cycle.cut:
        raise SystemExit(f"no proven first step: {cycle.idle} {cycle.cut}")
    return 1e3 * (time.process_time() - began)


def one_level(frames, answers):
    """Milliseconds per cycle, and the share of the best A that the cheaper scheme gets."""
    engine, times, shares = Selecting(one_level=True), [], []
    for frame, answer in zip(frames, answers, strict=True):
        began = time.process_time()
        shares.append(engine.cycle(frame) / answer)
        times.append(time.process_time() - began)
    return 1e3 * statistics.median(times), statistics.mean(shares)


def main():
    times = inference()
    ours = {key: row["icarus_ros"] for key, row in times.items()}
    clips = {key: row["Clips"] for key, row in times.items()}
    changing = workload(100, True, answer=best_two_moves)
    fresh, steady = (
        best(Selecting, changing),
        best(Selecting, workload(100, True, False, best_two_moves)),
    )
    fleets = {count: fleet_workload(count) for count in SIZES[1:]}
    fleet = {count: best(Fleet, work) for count, work in fleets.items()}
    memory = {
        count: peak_memory(Inferring, workload(count, True, cycles=5)[0]) for count in SIZES[1:]
    }
    fleet_memory = {count: peak_memory(Fleet, work[0]) for count, work in fleets.items()}
    print(
        f"selection at 100 blocks: {fresh:.2f} ms from scratch, {steady:.2f} ms with no belief changed"
    )
    print(
        "one level at a time: {:.2f} ms, for {:.0%} of the best value".format(*one_level(*changing))
    )
    print(f"fleet: {fleet[100]:.2f} ms at 100 objects, {fleet[1000]:.2f} ms at 1,000\n")

    at_least = [
        (
            f"all jitter, {n}: best peer / ours",
            min(list(times[True, n].values())[1:]) / ours[True, n],
            target,
        )
        for n, target in zip(SIZES, (2, 10, 20), strict=True)
    ]
    at_most = [
        (f"one moves, {n}: ours / CLIPS", ours[False, n] / clips[False, n], 1.5) for n in SIZES
    ]
    at_most += [
        ("select from scratch / CLIPS's inference", fresh / clips[True, 100], 5),
        ("no belief changed / CLIPS's inference", steady / clips[True, 100], 0.5),
        ("time, 1,000 / 100 blocks", ours[True, 1000] / ours[True, 100], 15),
        ("memory, 1,000 / 100 blocks", memory[1000] / memory[100], 15),
        ("fleet time, 1,000 / 100", fleet[1000] / fleet[100], 15),
        ("fleet memory, 1,000 / 100", fleet_memory[1000] / fleet_memory[100], 15),
        (
            "first decision, 30 blocks, worst of 10 / 100 ms",
            max(map(first_decision, range(10))) / 100,
            1,
        ),
    ]
    rows = [
        (name, ratio, f"at least {target}", ratio >= target) for name, ratio, target in at_least
    ]
    rows += [(name, ratio, f"at most {target}", ratio <= target) for name, ratio, target in at_most]
    print(
        tabulate(
            [(*row[:3], "yes" if row[3] else "NO") for row in rows],
            ["ratio", "measured", "target", "met"],
            "github",
            ".2f",
        )
    )
    raise SystemExit(not all(row[3] for row in rows))


if __name__ == "__main__":
    main()
