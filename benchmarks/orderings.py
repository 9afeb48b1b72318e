"""Trees that compete for resources, in very many orderings. The tests run a thousand of them.

python benchmarks/orderings.py --orderings 1000000
"""

import argparse
import gc
import sys
import time
from collections import Counter
from pathlib import Path

from joblib import Parallel, delayed

TESTS = str(Path(__file__).parents[1] / "test")
BATCH = 5000


def play_batch(seeds):
    if TESTS not in sys.path:
        sys.path.append(TESTS)
    from support.shared_orderings import play

    gc.freeze()  # Or much of the time goes to collecting garbage.
    gc.set_threshold(50_000)
    seen = Counter(orderings=len(seeds))
    for seed in seeds:
        try:
            play(seed, seen)
        except AssertionError as error:
            seen["breaches"] += 1
            print(f"seed {seed}: {error}", flush=True)
    return seen


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--orderings", type=int, default=1_000_000)
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    began = time.monotonic()
    seeds = range(options.first, options.first + options.orderings)
    work = (delayed(play_batch)(seeds[at : at + BATCH]) for at in range(0, len(seeds), BATCH))
    total = sum(Parallel(options.jobs)(work), Counter())
    print(f"{dict(total)} in {time.monotonic() - began:.0f} s")
    raise SystemExit(1 if total["breaches"] else 0)


if __name__ == "__main__":
    main()
