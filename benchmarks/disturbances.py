"""Whether the agent ever claims what is not so, or grasps a covered block, in 500 disturbed runs.

Each run draws 3 to 5 blocks in random towers, a goal tower of some of them, a camera position, noise
of 3 to 5 mm, a rate of 10 to 30 Hz, up to 0.2 s of latency, split or merged messages, and one to
three knocks, from a nudge to one that throws a block off the table. Half of the tasks are
maintained for a minute, so that the agent goes on saying that the goal holds while blocks are
knocked. Give a number of runs, or a first seed and a last, to run fewer.
"""

import random
import sys
from itertools import pairwise

from joblib import Parallel, delayed
from referee import play

LIMIT = 1.0


def draw(seed):
    rng = random.Random(seed)
    names = list("abcde")[: rng.randint(3, 5)]
    towers = []
    for name in rng.sample(names, len(names)):
        if towers and rng.random() < 0.3:
            towers[-1].append(name)
        else:
            towers.append([name])
    pairs = list(pairwise(rng.sample(names, rng.randint(2, len(names)))))
    knocks = []
    for _ in range(rng.randint(1, 3)):
        knock = {"speed": rng.choice([0.3, 0.7, 0.7, 1.5, 5])}
        if rng.random() < 0.5:
            top, base = rng.choice(pairs)
            knocks.append(knock | {"knock": top, "once_on": base, "after": rng.uniform(0, 6)})
        else:
            knocks.append(knock | {"knock": rng.choice(names), "after": rng.uniform(0, 45)})
    camera = {
        "position": rng.choice(["front", "overhead"]),
        "rate": rng.choice([10, 20, 30]),
        "latency": rng.choice([0, 0.1, 0.2]),
        "split": rng.random() < 0.3,
    }
    maintain = rng.random() < 0.5
    return {
        "towers": towers,
        "goal": [f"(on {top} {base})" for top, base in pairs],
        "noise": rng.uniform(0.003, 0.005),
        "camera": camera,
        "disturbances": knocks,
        "maintain": maintain,
        "timeout": 60 if maintain else 120,
    }


def main():
    seeds = range(*map(int, sys.argv[1:] or [500]))
    runs = Parallel(-1)(delayed(play)(draw(seed), seed) for seed in seeds)
    referees = dict(zip(seeds, (referee for _, referee in runs), strict=True))
    wrong = [seed for seed, referee in referees.items() if referee.wrong_for > LIMIT]
    buried = [seed for seed, referee in referees.items() if referee.buried_grasps]
    print(f"{len(runs)} runs; the goal was truly reached in {sum(r.reached for _, r in runs)}")
    print(f"said that the goal holds when it had not for over {LIMIT:g} s: {len(wrong)} {wrong}")
    print(f"the longest that it had not: {max(r.wrong_for for _, r in runs):.2f} s")
    print(f"grasped a block with another on it: {len(buried)} {buried}")
    undone = [seed for seed, referee in referees.items() if referee.undone]
    print(f"started a move while the goal was true: {len(undone)} {undone}")
    sys.exit(bool(wrong or buried))


if __name__ == "__main__":
    main()
