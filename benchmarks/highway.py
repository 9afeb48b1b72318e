"""ICARUS/3 on a small highway, with its hierarchy and without.

The flat learner is the same algorithm with the same sensors, choosing among the four primitive
skills. Each is tuned over one grid on seeds of its own. A learner has learned once its mean reward
over the seeds, in a window of 100 steps, is within 2 of the best that either ends with.
"""

import random
from itertools import product
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

from icarus_ros.cognition.agent import Agent
from icarus_ros.cognition.attempts import Outcome, Status
from icarus_ros.cognition.cycle import Assign, Snapshot
from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.settings import Settings
from icarus_ros.cognition.value.compiled_domain import CompiledDomain
from icarus_ros.language.domain import load_domain
from icarus_ros.language.percepts import Percept
from icarus_ros.language.task import make_task
from icarus_ros.learning.choosers.catalogue import StoredChooser
from icarus_ros.learning.estimates import Estimates
from icarus_ros.learning.experience import Experience

DOMAIN = load_domain(Path(__file__).parents[1] / "examples" / "highway.icarus")
SKILLS = {"hierarchical": ["drive"], "flat": ["cruise", "speed-up", "brake", "change-lane"]}
LOOP = 1500.0
LENGTH = 5.0
WINDOW = 100


class Highway:
    """A ring road of two lanes. The others keep to 20 m/s on the right and 24 on the left."""

    def __init__(self, seed):
        rng = random.Random(seed)
        self.others = [
            [lane, LOOP * (n + rng.uniform(0.2, 0.8)) / 5] for lane in (0, 1) for n in range(5)
        ]
        self.lane = 0
        self.position = 0.0
        self.speed = 20.0
        self.crashed = False

    def distances(self, lane):
        return [(x - self.position) % LOOP for other_lane, x in self.others if other_lane == lane]

    def step(self, action, arguments):
        if action == "*change-lane":
            self.lane = 1 - self.lane
        else:
            self.speed = min(40.0, max(0.0, self.speed + arguments[0]))
        pace = 20 + 4 * self.lane
        ahead = self.distances(self.lane)
        self.crashed = (
            min(ahead) - (self.speed - pace) < LENGTH
            or LOOP - max(ahead) + self.speed - pace < LENGTH
        )
        if self.crashed:  # It ends up behind the car that it met, at that car's speed.
            met = min(ahead, key=lambda distance: min(distance, LOOP - distance))
            self.position = self.position + met - 3 * LENGTH
            self.speed = pace
        self.position += self.speed
        for other in self.others:
            other[1] += 20 + 4 * other[0]

    def scene(self):
        gap = min(self.distances(self.lane))
        beside = self.distances(1 - self.lane)
        attributes = {
            "speed": self.speed,
            "gap": min(gap, 100.0),
            "closing": self.speed - 20 - 4 * self.lane,
            "side": min(*beside, LOOP - max(beside), 100.0),
            "crashed": "yes" if self.crashed else "no",
        }
        return Scene.of([Percept("car", "me", attributes)])


def drive(skills, seed, steps, learning_rate, epsilon):
    """The reward at each step of one drive, learning from nothing."""
    settings = Settings(
        rate=1,
        horizon=8,
        confirm_frames=1,
        learner="icarus3",
        learning_rate=learning_rate,
        epsilon=epsilon,
    )
    with Experience(None) as experience:
        chooser = StoredChooser(DOMAIN, settings, experience, seed, "simulated").chooser
    agent = Agent(
        CompiledDomain(DOMAIN), Estimates(settings), settings, "run", "simulated", chooser
    )
    road = Highway(seed)
    requests = [Assign("task", make_task(DOMAIN, skills=skills, maintain=True))]
    reports = []
    rewards = []
    for now in range(steps):
        cycle = agent.step(Snapshot(now, road.scene(), now), reports, requests)
        (start,) = cycle.commands
        road.step(start.action, start.arguments)
        requests = []
        reports = [Outcome(start.attempt, Status.SUCCEEDED)]
        rewards.append(cycle.rewards.total(cycle.beliefs))
    return rewards


def main():
    parallel = Parallel(n_jobs=-1)
    curves = {}
    for name, skills in SKILLS.items():
        grid = list(product((0.1, 0.3, 0.9), (0.01, 0.05)))
        scores = [
            np.mean(parallel(delayed(drive)(skills, 100 + s, 3000, *tuning) for s in range(4)))
            for tuning in grid
        ]
        tuning = grid[np.argmax(scores)]
        rewards = np.mean(
            parallel(delayed(drive)(skills, seed, 10_000, *tuning) for seed in range(20)), axis=0
        )
        curves[name] = np.convolve(rewards, np.ones(WINDOW) / WINDOW, "valid")
        print(
            f"{name}: learning_rate, epsilon = {tuning}; "
            f"mean reward {rewards[:WINDOW].mean():.1f} at first, {rewards[-2000:].mean():.1f} at last"
        )
    bar = max(curve[-2000:].mean() for curve in curves.values()) - 2
    for name, curve in curves.items():
        steps = np.argmax(curve >= bar) + WINDOW if curve.max() >= bar else "over 10,000"
        print(f"{name} reaches {bar:.1f} in {steps} steps")


if __name__ == "__main__":
    main()
