"""Whether the agent ever claims what is not so, or grasps a covered block, in 1,000 disturbed runs.

Each run draws 3 to 5 blocks in random towers, a goal tower of some of them, a camera position, noise
of 3 to 5 mm, a rate of 10 to 30 Hz, up to 0.2 s of latency, and split or merged messages. One to
three disturbances follow, each of one of these sorts:

- a knock of a block of the tower, or of any block, from a nudge to one that throws it off the table;
- a knock of a pair that stands apart from the start, which the goal needs and no step touches;
- a swap of a covered block of the goal, for another that looks the same;
- the camera's turning away, for 2 to 25 s, and a knock meanwhile.

No run has both a swap and a turn. Nothing could show a swap that is made while the camera is away;
`--unseen-swaps` runs just that case. Half of the tasks are maintained for a minute, so that the agent
goes on saying that the goal holds while it is disturbed. Give a number of runs, or a first seed and
a last, to run fewer.
"""

import random
import sys
from itertools import pairwise

from joblib import Parallel, delayed
from referee import play

LIMIT = 1.0
SPEEDS = [0.3, 0.7, 0.7, 1.5, 5]


def draw(seed, unseen_swap=False):
    rng = random.Random(seed)
    names = list("abcde")[: rng.randint(3, 5)]
    towers = []
    for name in rng.sample(names, len(names)):
        if towers and rng.random() < 0.3:
            towers[-1].append(name)
        else:
            towers.append([name])
    pairs = list(pairwise(rng.sample(names, rng.randint(2, len(names)))))
    choices = ["tower", "any", "apart", rng.choice(["swap", "turn"])]
    sorts = ["unseen swap"] if unseen_swap else rng.sample(choices, rng.randint(1, 3))
    disturbances = [each for sort in sorts for each in disturb(sort, names, pairs, rng)]
    if "apart" in sorts:
        towers.append(["p", "q"])
        pairs.append(("q", "p"))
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
        "disturbances": disturbances,
        "maintain": maintain,
        "timeout": 60 if maintain else 120,
    }


def disturb(sort, names, pairs, rng):
    top, base = rng.choice(pairs)
    speed = rng.choice(SPEEDS)
    if sort == "tower":
        return [{"knock": top, "once_on": base, "after": rng.uniform(0, 6), "speed": speed}]
    if sort == "any":
        return [{"knock": rng.choice(names), "after": rng.uniform(0, 45), "speed": speed}]
    if sort == "apart":
        return [{"knock": rng.choice("pq"), "after": rng.uniform(1, 15), "speed": speed}]
    if sort == "swap":
        return [{"swap": base, "after": rng.uniform(0, 8), "speed": rng.choice([0.7, 1.5, 5])}]
    if sort == "unseen swap":
        return [{"look_away": 25, "after": 25}, {"swap": pairs[-1][1], "after": 25, "speed": 5}]
    start = rng.uniform(1, 30)
    seconds = rng.uniform(2, 25)
    knock = {"knock": top, "after": start + rng.uniform(0, seconds), "speed": speed}
    return [{"look_away": seconds, "after": start}, knock]


def main():
    unseen_swaps = "--unseen-swaps" in sys.argv
    numbers = [int(word) for word in sys.argv[1:] if word.isdigit()]
    seeds = range(*numbers or [1000])
    runs = Parallel(-1)(delayed(play)(draw(seed, unseen_swaps), seed) for seed in seeds)
    referees = dict(zip(seeds, (referee for _, referee in runs), strict=True))
    false = [seed for seed, referee in referees.items() if referee.succeeded_falsely]
    wrong = [seed for seed, referee in referees.items() if referee.wrong_for > LIMIT]
    buried = [seed for seed, referee in referees.items() if referee.buried_grasps]
    print(f"{len(runs)} runs; the goal was truly reached in {sum(r.reached for _, r in runs)}")
    print(f"succeeded while the goal was false: {len(false)} {false}")
    print(f"said that the goal holds when it had not for over {LIMIT:g} s: {len(wrong)} {wrong}")
    print(f"the longest that it had not: {max(r.wrong_for for _, r in runs):.2f} s")
    print(f"grasped a block with another on it: {len(buried)} {buried}")
    pushed = [seed for seed, referee in referees.items() if referee.pushed_into_gripper]
    print(f"likewise, while a person was moving that block: {len(pushed)} {pushed}")
    undone = [seed for seed, referee in referees.items() if referee.undone]
    print(f"started a move while the goal was true: {len(undone)} {undone}")
    sys.exit(bool(wrong or buried))


if __name__ == "__main__":
    main()
