"""A tower of five through the simulated camera and the robot config alone, over 20 seeds.

From each camera position, at the arm's own speed and with every move taking 15 s. The blocks start
apart, or else with two of them stacked the wrong way and a lookalike on a third. The task is
maintained for 30 s beyond the time it needs, so that a forgotten base would have its tower undone.
"""

from itertools import pairwise, product

from joblib import Parallel, delayed
from referee import play

SEEDS = range(20)
STARTS = {
    "apart": ([["a"], ["b"], ["c"], ["d"], ["e"]], 8),
    "stacked": ([["a", "b"], ["c", "x"], ["d"], ["e"], ["y"]], 12),
}
GOAL = [f"(on {top} {base})" for top, base in pairwise("abcde")]


def main():
    print("camera    start    move_time  built  undone  attempts  shortest move")
    for camera, start, move_time in product(("front", "overhead"), STARTS, (0, 15)):
        towers, moves = STARTS[start]
        fields = {"towers": towers, "goal": GOAL, "camera": camera, "move_time": move_time}
        fields |= {"maintain": True, "timeout": moves * (1.3 * move_time + 4) + 30}
        runs = Parallel(-1)(delayed(play)(fields, seed) for seed in SEEDS)
        built = [r.reached and list("edcba") in episode.towers for episode, r in runs]
        print(
            f"{camera:9} {start:8} {move_time:9}  {sum(built):5}  "
            f"{sum(r.undone for _, r in runs):6}  "
            f"{sum(episode.attempts for episode, _ in runs) / len(runs):8.1f}  "
            f"{min(min(r.durations, default=0) for _, r in runs):13.1f}",
            *(f"\n  seed {seed}: {runs[seed][0].reason}" for seed in SEEDS if not built[seed]),
            flush=True,
        )


if __name__ == "__main__":
    main()
