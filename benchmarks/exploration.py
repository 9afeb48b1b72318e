"""Chooses the default of `exploration`.

Each trial has three ways to one effect, all with the default priors. Their true success is uniform
on 0.4 to 1, and their duration on 2 to 8 s. The agent's own estimates and rule pick a way for each
attempt. Waste is the time spent per success beyond that of the best way. A trial is locked out if
a way more than 10% worse than the best gets most of the last fifth of its attempts.
"""

import random
import statistics

from tabulate import tabulate

from icarus_ros.cognition.attempts import Attempt, Verdict
from icarus_ros.cognition.settings import Settings
from icarus_ros.cognition.value.equations import expected_cycles
from icarus_ros.language.domain import parse_domain
from icarus_ros.learning.estimates import Estimates

WAYS = parse_domain(
    "(a () :action ((*a))) (b () :action ((*b))) (c () :action ((*c)))"
).decompositions
TRIALS = 1000


def trial(seed, exploration, attempts):
    rng = random.Random(seed)
    truth = {decomposition: (rng.uniform(0.4, 1), rng.uniform(2, 8)) for decomposition in WAYS}
    best = min(t / p for p, t in truth.values())
    estimates = Estimates(Settings(exploration=exploration))
    chosen = []
    for _ in range(attempts):
        decomposition = min(
            WAYS,
            key=lambda decomposition: expected_cycles(
                *estimates.expect(decomposition, {}), rate=10
            ),
        )
        p, t = truth[decomposition]
        verdict = Verdict.SUCCEEDED if rng.random() < p else Verdict.FAILED
        end = t * rng.lognormvariate(0, 0.1)
        estimates.learn(
            Attempt("", "", decomposition.key, (), (), {}, 0.9, 5, 2, "", verdict, "", 0, end)
        )
        chosen.append((p, t))
    waste = sum(t for _, t in chosen) / sum(p for p, _ in chosen) / best - 1
    return waste, statistics.mean(t / p > 1.1 * best for p, t in chosen[-attempts // 5 :]) > 0.5


def main():
    rows = []
    for exploration in (0, 0.25, 0.5, 0.75, 1, 2):
        rows.append([exploration])
        for attempts in (30, 300):
            results = [trial(seed, exploration, attempts) for seed in range(TRIALS)]
            rows[-1] += [f"{statistics.mean(column):.1%}" for column in zip(*results, strict=True)]
    print(
        tabulate(
            rows,
            ["exploration", "waste, 30 attempts", "locked out", "waste, 300", "locked out"],
            "github",
        )
    )


if __name__ == "__main__":
    main()
