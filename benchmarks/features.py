"""Learning from features in the `heavy` world, against plain counts and against the true rates.

For each seed an agent starts with no experience and meets a new scene in every episode. It is
scored on the last five, by the blocks really on the pallet per simulated second. The agent with
plain counts meets the same scenes. The true rates are kernel averages over separate attempts at
blocks chosen at random.
"""

import random
from contextlib import closing
from pathlib import Path

import click
import matplotlib.pyplot as plt
import numpy as np
from joblib import Parallel, delayed

from icarus_ros.cognition.agent import Agent
from icarus_ros.cognition.attempts import Verdict
from icarus_ros.cognition.cycle import Revise
from icarus_ros.cognition.value.compiled_domain import CompiledDomain
from icarus_ros.learning.estimates import Estimates, estimate
from icarus_ros.learning.experience import new_run_id
from icarus_ros.learning.tally import COUNTED
from icarus_ros.shipped import find_world
from icarus_ros.sim.episode import simulate
from icarus_ros.sim.simulator import Simulator
from icarus_ros.sim.world import load_world

WORLD = load_world(find_world("heavy"))
SETTINGS = WORLD.mission.settings
EPISODES = 12
SCORED = 5


class AtRandom:
    candidates_needed = None

    def __init__(self, seed):
        self.rng = random.Random(seed)

    def choose(self, options):
        return self.rng.choice(options.candidates) if options.candidates else None

    def observe(self, attempt):
        pass

    def goal_reached(self, options):
        pass


class TrueRates(Estimates):
    def __init__(self, attempts):
        super().__init__(SETTINGS)
        self.mass, self.distance = np.array(
            [[a.features["mass"], a.features["distance"]] for a in attempts]
        ).T
        self.succeeded = np.array([a.verdict is Verdict.SUCCEEDED for a in attempts])
        self.seconds = np.array([a.end - a.start for a in attempts])

    def expect(self, decomposition, features):
        by_mass = -(((self.mass - features["mass"]) / 0.15) ** 2) / 2
        by_distance = -(((self.distance - features["distance"]) / 0.06) ** 2) / 2
        p = np.average(self.succeeded, weights=np.exp(by_mass + by_distance / 25))
        return max(p, 0.01), np.average(self.seconds, weights=np.exp(by_distance + by_mass / 9))

    def dependence(self, decomposition):
        return self

    def best_case(self):
        return 1.0, self.seconds.min()

    def expect_each(self, features):
        rows = [
            dict(zip(features, row, strict=True)) for row in zip(*features.values(), strict=True)
        ]
        return np.array([self.expect(None, row) for row in rows]).T


def episode(seed, estimates, observers=(), workers=(), chooser=None):
    """The blocks loaded, and the seconds taken."""
    agent = Agent(
        CompiledDomain(WORLD.mission.domain),
        estimates,
        SETTINGS,
        new_run_id(),
        "simulated",
        chooser,
    )
    with closing(Simulator(WORLD, seed)) as simulator:
        result = simulate(agent, WORLD.mission.task, simulator, observers, workers)
    return max((len(t) - 1 for t in result.towers if t[0] == "pallet"), default=0), result.seconds


def sample(seed):
    attempts = []
    episode(
        seed,
        Estimates(SETTINGS),
        observers=[lambda cycle: attempts.extend(cycle.attempts)],
        chooser=AtRandom(seed),
    )
    return [attempt for attempt in attempts if attempt.verdict in COUNTED]


class Fitting:
    """A worker that fits the models anew before each cycle that follows an attempt."""

    def __init__(self, samples):
        self._samples = samples

    def attend(self, cycle):
        self._samples.add(cycle.attempts)

    def requests(self):
        models = self._samples.refit()
        return [Revise(models)] if models else []


def series(seed, truth):
    scenes = range(1000 * seed, 1000 * seed + EPISODES)
    (learner, samples) = estimate([], SETTINGS)
    counter = Estimates(SETTINGS)
    (decomposition,) = WORLD.mission.domain.decompositions
    fitting = Fitting(samples)
    scores = {
        "features": [episode(scene, learner, workers=[fitting]) for scene in scenes],
        "plain counts": [episode(scene, counter) for scene in scenes],
        "true rates": [episode(scene, TrueRates(truth)) for scene in scenes[-SCORED:]],
    }
    plain = learner.tally(decomposition.key).estimate(
        decomposition.success, decomposition.duration, SETTINGS.prior_weight
    )
    return scores, [
        learner.models[decomposition.key].adjust(*plain, a.features, 0)[0] for a in truth
    ]


def plot(curves, predicted, observed, path):
    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3.8), layout="constrained")
    for name, scores in curves.items():
        rates = scores[..., 0] / scores[..., 1]
        x = np.arange(EPISODES)[-rates.shape[1] :] + 1
        mean = rates.mean(axis=0)
        error = 2.09 * rates.std(axis=0, ddof=1) / np.sqrt(len(rates))
        left.plot(x, mean, label=name)
        left.fill_between(x, mean - error, mean + error, alpha=0.2)
    left.set(
        xlabel="episode",
        ylabel="blocks loaded per second",
        ylim=0,
        title="Learning curve, with 95% bands",
    )
    left.legend(loc="lower center", ncols=3, frameon=False)
    bins = np.minimum((predicted * 10).astype(int), 9)
    points = [(predicted[bins == b].mean(), observed[bins == b].mean()) for b in np.unique(bins)]
    right.plot([0, 1], [0, 1], color="grey", linewidth=1)
    right.plot(*zip(*points, strict=True), "o-")
    right.set(
        xlabel="predicted success", ylabel="observed success", title="On attempts it never saw"
    )
    figure.savefig(path, dpi=100)


@click.command(help=__doc__)
@click.option("--seeds", default=20)
@click.option("--picture", type=Path, default="docs/images/features.png")
def main(seeds, picture):
    parallel = Parallel(n_jobs=-1)
    truth = [a for found in parallel(delayed(sample)(10**6 + n) for n in range(150)) for a in found]
    careers = parallel(delayed(series)(seed, truth) for seed in range(seeds))
    curves = {name: np.array([scores[name] for scores, _ in careers]) for name in careers[0][0]}
    rates = {name: s[:, -SCORED:, 0].sum() / s[:, -SCORED:, 1].sum() for name, s in curves.items()}
    print(f"true rates from {len(truth)} attempts")
    for name, rate in rates.items():
        print(f"{name:>12}: {rate:.3f} blocks/s; features / this = {rates['features'] / rate:.2f}")
    predicted = np.array([predictions for _, predictions in careers])
    observed = np.broadcast_to([a.verdict is Verdict.SUCCEEDED for a in truth], predicted.shape)
    plot(curves, predicted, observed, picture)
    raise SystemExit(
        int(rates["features"] < max(1.3 * rates["plain counts"], 0.9 * rates["true rates"]))
    )


if __name__ == "__main__":
    main()
