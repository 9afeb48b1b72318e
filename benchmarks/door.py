"""Opens a guard's door at random moments of a job, and compares each run with an undisturbed one.

    python benchmarks/door.py --runs 1000

The job is done by trees in half of the runs, and by a plan in the others. Its guard is on a high-level skill.
"""

import argparse
import logging
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path
from random import Random

from joblib import Parallel, delayed

from icarus_ros.assembly import Assembly, Pace
from icarus_ros.learning.experience import Experience
from icarus_ros.sim.scripted.run import ScriptedRun, setup_of
from icarus_ros.sim.worlds import load_any_world

DOMAIN = """
(shut () :percepts ((door ?door open 0)))
(filled (?kit) :percepts ((kit ?kit have 1)))
(sealed (?kit) :remembered true :reward {reward})
(pick (?kit) :percepts ((kit ?kit)) :action ((*pick ?kit)) :adds ((filled ?kit)) :duration 3)
(seal (?kit) :conds ((filled ?kit)) :action ((*seal ?kit)) :adds ((sealed ?kit)) :duration 2)
(pack (?kit) :percepts ((kit ?kit)) :guard ((shut)) :skills ((pick ?kit) (seal ?kit)))
(:plan-with pick seal)
"""
WORLD = """
domain: domain.icarus
scene: (door guard open 0) (kit k1 have 0) (kit k2 have 0) (kit k3 have 0)
goal: ["(sealed k1) (sealed k2) (sealed k3)"]
actions: {"*pick": {seconds: 4, sets: {$1.have: 1}}, "*seal": {seconds: 2.5}}
"""
JOB_SECONDS = 20
OPEN_SECONDS = [0.1, 0.2, 0.5, 2, 10, 100]


def load(planned, openings):
    """With no reward for each kit, no tree is worth starting, so the agent plans."""
    events = [
        f"{{at: {round(time, 1)}, sets: {{guard.open: {state}}}}}"
        for start, seconds in openings
        for time, state in ((start, 1), (start + seconds, 0))
    ]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "domain.icarus").write_text(DOMAIN.format(reward=0 if planned else 10))
        (folder / "world.yaml").write_text(f"{WORLD}events: [{', '.join(events)}]")
        return load_any_world(folder / "world.yaml")


def play(world):
    """Counts of what the true scene and the servers show, and what was learned."""
    counts = Counter()
    setup = setup_of(world, 0, Pace.REPEATABLE)
    with Experience(None) as experience, closing(Assembly(setup, experience, logging)) as assembly:
        run = ScriptedRun(world, assembly, 0)
        for cycle in run.play():
            if run.scene.objects["guard"].attributes["open"]:
                counts["starts while open"] += cycle.started is not None
                counts["late cancels"] += any(not call.cancelled for call in run.servers.running)
            counts["steps of plans"] += bool(cycle.started and cycle.skill == "(plan)")
            counts.update(attempt.verdict.value for attempt in cycle.attempts)
        counts["tasks that succeeded"] += run.operator.has_succeeded
        return counts, dict(assembly.estimates.tallies)


def try_run(seed):
    random = Random(seed)
    planned = seed % 2 == 1
    openings = []
    time = 0
    for _ in range(random.randint(1, 5)):
        time += random.uniform(0.1, JOB_SECONDS / (len(openings) + 1))
        openings.append((time, random.choice(OPEN_SECONDS)))
        time += openings[-1][1] + 0.1
    counts, learned = play(load(planned, openings))
    _, undisturbed = play(load(planned, []))
    counts["runs with other estimates"] += learned != undisturbed
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    total = Counter()
    for counts in Parallel(-1)(delayed(try_run)(seed) for seed in range(parser.parse_args().runs)):
        total.update(counts)
    for name, count in sorted(total.items()):
        print(f"{name}: {count:,}")


if __name__ == "__main__":
    main()
