"""How much faster than real time a scripted world runs.

Each world is run 20 times in this process, from no experience, and the median counts. Reading its files
is left out, and planning is included. `run` is what `icarus run --quiet` does for an episode. `test` is
what `icarus test` does for a world: the same, with the log, the referee and a replay.
"""

import statistics
import tempfile
import time
from pathlib import Path

from tabulate import tabulate

from icarus_ros.learning.experience import Experience
from icarus_ros.planning import library
from icarus_ros.sim.scripted.episodes import ScriptedEpisodes
from icarus_ros.sim.worlds import load_any_world
from icarus_ros.testing.trial import run_trial

EXAMPLES = Path(__file__).parent.parent / "examples" / "worlds"
KITS = """
(shut () :percepts ((door ?door open 0)))
(filled (?kit) :percepts ((kit ?kit have ?n)) :tests ((>= ?n 1)))
(pick (?kit) :percepts ((kit ?kit)) :conds ((shut)) :action ((*pick ?kit)) :adds ((filled ?kit)))
"""
THREE_KITS = """
domain: kits.icarus
scene: (door guard open 0) (kit k1 have 0) (kit k2 have 0) (kit k3 have 0)
goal: ["(filled k1) (filled k2) (filled k3)"]
actions:
  "*pick": {seconds: SECONDS, sets: {$1.have: (+ $1.have 1)}, fails: [2]}
"""


def run(world):
    with Experience(None) as experience:
        episode = ScriptedEpisodes(world, experience, world.seed).episode(world.seed)
    assert episode.achieved
    return episode.seconds


def test(world):
    trial = run_trial(world, narrate=True)
    assert (trial.breach, trial.unmet) == (None, [])
    return trial.seconds


def times_real_time(play, world):
    ratios = []
    for _ in range(20):
        library._search_repeatably.cache_clear()
        began = time.perf_counter()
        seconds = play(world)
        ratios.append(seconds / (time.perf_counter() - began))
    return statistics.median(ratios)


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "kits.icarus").write_text(KITS)
        for seconds in (4, 0.5):
            text = THREE_KITS.replace("SECONDS", str(seconds))
            (folder / f"three kits, {seconds} s a pick.yaml").write_text(text)
        paths = [*sorted(folder.glob("*.yaml"), reverse=True), *sorted(EXAMPLES.glob("*.yaml"))]
        worlds = {path.stem: load_any_world(path) for path in paths}
    rows = [
        [name, run(world), times_real_time(run, world), times_real_time(test, world)]
        for name, world in worlds.items()
    ]
    print(tabulate(rows, ["world", "simulated s", "run", "test"], "github", floatfmt=",.0f"))


if __name__ == "__main__":
    main()
