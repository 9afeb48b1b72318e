"""How close machine tending comes to the best schedule for one arm, in physics.

Each seed runs the `tending` world as shipped, and again with the arm idle during waits: first the parts,
then the scrap. No schedule can beat either of two sums, taken from the run's own motions with no time
to perceive or decide: all of the arm's moves; and each part's moves and time in the station, end to end.
The larger stands for the best schedule. A run lasts until its last move has ended.
"""

from dataclasses import replace
from statistics import mean

from joblib import Parallel, delayed
from tabulate import tabulate

from icarus_ros.cognition.attempts import Verdict
from icarus_ros.language.task import make_task
from icarus_ros.learning.experience import Experience
from icarus_ros.shipped import find_world
from icarus_ros.sim.episodes import Episodes
from icarus_ros.sim.watching import Observers
from icarus_ros.sim.world import load_world

SEEDS = 10


def play(world, seed, skills):
    """The seconds until the last move ended, and the attempts that succeeded."""
    attempts = []
    task = make_task(world.mission.domain, skills=skills)
    watch = Observers([lambda cycle: attempts.extend(cycle.attempts)])
    world = replace(world, mission=replace(world.mission, task=task))
    with Experience(None) as experience:
        assert Episodes(world, experience, seed, True).episode(seed, lambda *_: watch).achieved
    return max(a.end for a in attempts), [a for a in attempts if a.verdict is Verdict.SUCCEEDED]


def compare(seconds, seed):
    world = load_world(find_world("tending"))
    world = replace(world, station=replace(world.station, seconds=seconds))
    taken, attempts = play(world, seed, ["tend", "discard"])
    moves = [a for a in attempts if a.skill in ("pick", "load", "put")]
    parts = [a for a in moves if a.arguments[0].startswith("p")]
    assert (len(parts), len(moves)) == (12, 20)
    arm, chain = (sum(a.end - a.start for a in group) for group in (moves, parts))
    best = max(arm, chain + 3 * seconds)
    idle = sum(play(world, seed, [skill])[0] for skill in ("tend", "discard"))
    return taken, best, taken / best, idle / best


def main():
    rows = []
    for seconds in (15, 5, 2):
        taken, best, ratios, idle = zip(
            *Parallel(-1)(delayed(compare)(seconds, seed) for seed in range(SEEDS)), strict=True
        )
        rows.append([seconds, mean(taken), mean(best), mean(ratios), max(ratios), mean(idle)])
    headers = ["station, s", "taken, s", "best, s", "ratio", "worst", "ratio when idle"]
    print(tabulate(rows, headers, floatfmt=".2f"))


if __name__ == "__main__":
    main()
