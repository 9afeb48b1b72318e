"""Random start-and-goal problems through `icarus run`, against the fewest possible moves.

Each problem has 3 to 6 blocks, a start and a different goal drawn uniformly from all arrangements
into towers, and 1 mm of perception noise. A move is a pick and a place; a failed attempt counts as
half a move. The fewest moves come from breadth-first search.
"""

import json
import random
import statistics
import subprocess
import sys
import tempfile
from collections import deque
from itertools import pairwise
from pathlib import Path

import click


def neighbours(towers):
    for source in towers:
        rest = towers - {source} | ({source[:-1]} - {()})
        yield rest | {source[-1:]}
        for target in rest:
            yield rest - {target} | {target + source[-1:]}


def distances(start):
    found = {start: 0}
    queue = deque([start])
    while queue:
        state = queue.popleft()
        for following in neighbours(state):
            if following not in found:
                found[following] = found[state] + 1
                queue.append(following)
    return found


def solve(start, goal, seed, folder):
    literals = [f"(on {top} {base})" for tower in goal for base, top in pairwise(tower)]
    literals += [f"(ontable {tower[0]})" for tower in goal]
    world = Path(folder) / "world.yaml"
    world.write_text(
        json.dumps({"towers": sorted(start), "goal": sorted(literals), "noise": 0.001})
    )
    command = [sys.executable, "-m", "icarus_ros", "run", world, "--seed", str(seed), "--json"]
    return json.loads(subprocess.run(command, capture_output=True, text=True).stdout)


@click.command(help=__doc__)
@click.option("--problems", default=50)
@click.option("--seed", default=0)
def main(problems, seed):
    rng = random.Random(seed)
    ratios = []
    for number in range(problems):
        flat = frozenset((name,) for name in "abcdef"[: 3 + number % 4])
        start, goal = rng.sample(sorted(distances(flat), key=sorted), 2)
        with tempfile.TemporaryDirectory() as folder:
            episode = solve(start, goal, seed + number, folder)
        if episode["achieved"] and set(map(tuple, episode["towers"])) == goal:
            ratios.append(episode["attempts"] / 2 / distances(start)[goal])
        else:
            print(f"failed: {sorted(start)} to {sorted(goal)}, seed {seed + number}: {episode}")
    mean = statistics.mean(ratios)
    print(
        f"solved {len(ratios)} of {problems}; moves / fewest: mean {mean:.3f}, worst {max(ratios):.2f}"
    )
    sys.exit(len(ratios) < 0.98 * problems or mean > 1.3)


if __name__ == "__main__":
    main()
