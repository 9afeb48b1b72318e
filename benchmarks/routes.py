"""Whether plans move to the truly quicker of two routes, against the same planner with fixed costs.

Each route has two legs. A leg of the lift's is declared at 10 s and takes 25; one of the ramp's is
declared at 18 s and takes 12. True times vary by 15%. In the `mild` case the lift's take 15 s, which is
less than the ramp's are declared at. Each trip is a new `Executive` on one experience file, so every
trip follows a restart. Fixed costs are `prior_weight` at its most and no `exploration`. The clock is
simulated, and the planner real.
"""

import random
import sys
import tempfile
import time
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from joblib import Parallel, delayed

from icarus_ros.api import Executive, Outcome, Status

DOMAIN = """
(at (?place) :remembered true)
(lift (?from ?to) :remembered true)
(ramp (?from ?to) :remembered true)
(ride (?from ?to) :conds ((at ?from) (lift ?from ?to)) :action ((*ride ?to))
 :adds ((at ?to)) :deletes ((at ?from)) :duration 10)
(climb (?from ?to) :conds ((at ?from) (ramp ?from ?to)) :action ((*climb ?to))
 :adds ((at ?to)) :deletes ((at ?from)) :duration 18)
"""
FACTS = "(at store) (lift store cabin) (lift cabin ward) (ramp store landing) (ramp landing ward)"
CASES = {"lift 25 s": 25, "mild: lift 15 s": 15}
FIXED = {"prior_weight": 1e6, "exploration": 0.0}
TRIPS = 30
SEEDS = 10


class Robot:
    def __init__(self, seconds, rng):
        self.now = 0.0
        self.travelled = 0.0
        self._seconds = seconds
        self._rng = rng
        self._news = []

    def submit(self, start):
        self.travelled += (taken := self._seconds[start.action] * self._rng.gauss(1, 0.15))
        for delay, status in ((0, Status.ACCEPTED), (taken, Status.SUCCEEDED)):
            self._news.append((self.now + delay, Outcome(start.attempt, status)))

    def drain(self):
        return [self._news.pop(0)[1]] if self._news and self._news[0][0] <= self.now else []


def trip(robot, file, parameters):
    options = {"experience": file, "facts": FACTS, "forget": True, "clock": lambda: robot.now}
    with Executive(DOMAIN, robot, rate=2, **options, **parameters) as executive:
        executive.assign(goal="(at ward)")
        while not (cycle := executive.step([])).endings:
            robot.now += 0.5
            time.sleep(0.005 * (cycle.idle == "planning"))
    return robot.travelled


def curve(lift, parameters, seed, trips=TRIPS):
    rng = random.Random(seed)
    seconds = {"*ride": lift, "*climb": 12}
    with tempfile.TemporaryDirectory() as folder:
        return [
            trip(Robot(seconds, rng), Path(folder) / "e.sqlite", parameters) for _ in range(trips)
        ]


def main():
    figure, axes = plt.subplots(1, 2, figsize=(9, 3.2), sharey=True, layout="constrained")
    for axis, (case, lift) in zip(axes, CASES.items(), strict=True):
        for name, parameters in (("learned costs", {}), ("fixed costs", FIXED)):
            trips = np.array(
                Parallel(-1)(delayed(curve)(lift, parameters, s) for s in range(SEEDS))
            )
            axis.plot(np.arange(TRIPS) + 1, trips.mean(axis=0), label=name)
            print(case, name, trips[:, :5].mean(axis=0).round(1), trips[:, -20:].mean().round(1))
        axis.axhline(24, color="grey", linewidth=1, linestyle=":", label="the ramp")
        axis.set(title=case, xlabel="trip", ylim=(0, 60))
    axes[0].set(ylabel="seconds")
    axes[1].legend(frameon=False)
    figure.savefig(sys.argv[1] if sys.argv[1:] else "routes.png", dpi=100)


if __name__ == "__main__":
    main()
