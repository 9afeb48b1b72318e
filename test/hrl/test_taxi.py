import copy
import random
from functools import cache

import pytest

from icarus_ros.hrl.core import Memory, run_episode
from icarus_ros.hrl.machines import GraphMachines, Hamq
from icarus_ros.hrl.maxq import Hsmq, Maxq
from icarus_ros.hrl.options import flat_q
from support.problems import TaxiGraph

gymnasium = pytest.importorskip("gymnasium")

LEARNERS = {
    "q": lambda memory: flat_q(range(6), memory),
    "hsmq": lambda memory: Hsmq(TaxiGraph(abstraction=False), memory),
    "maxq": lambda memory: Maxq(TaxiGraph(abstraction=True), memory),
    "hamq": lambda memory: Hamq(GraphMachines(TaxiGraph(abstraction=False)), memory),
}


def mean_return(learner):
    """Greedy, and learning nothing, from each of the 300 starts."""
    env = gymnasium.make("Taxi-v4", max_episode_steps=30)
    frozen = copy.copy(learner)
    total = 0
    frozen.memory = Memory(0, 0, table=learner.memory.table)
    starts = env.unwrapped.initial_state_distrib.nonzero()[0].tolist()
    for start in starts:
        env.reset()
        env.unwrapped.s = start
        total += run_episode(frozen, env, start)[0]
    assert len(starts) == 300
    return total / 300


@cache
def train(name):
    """The learner and the steps it took to a mean return of 7.8. Taxi is deterministic: the rate is 1."""
    env = gymnasium.make("Taxi-v4")
    learner = LEARNERS[name](Memory(1.0, 0.1, random.Random(0)))
    steps = 0
    env.reset(seed=0)
    for _ in range(100):
        for _ in range(100):
            steps += run_episode(learner, env, env.reset()[0])[1]
        if mean_return(learner) >= 7.8:
            break
    print(f"{name}: {mean_return(learner):.2f} after {steps} steps")
    return learner, steps


@pytest.mark.parametrize("name", LEARNERS)
def test_each_comes_close_to_the_optimum(name):
    assert 7.8 <= mean_return(train(name)[0]) <= 7.9301


def test_maxq_with_abstraction_needs_fewer_steps_than_flat_q():
    assert train("maxq")[1] < train("q")[1] / 2


@pytest.mark.parametrize(
    ("bonus", "sums"), [(20, "-1 + 0 + -1 + 13 = 11"), (19, "-1 + 0 + -1 + 12 = 10")]
)
def test_the_value_decomposes_as_dietterich_shows(bonus, sums):
    env = gymnasium.wrappers.TransformReward(
        gymnasium.make("Taxi-v4"), lambda r: bonus if r == 20 else r
    )
    learner = LEARNERS["maxq"](Memory(1.0, 0.1))
    env.reset(seed=0)
    for episode in range(1000):
        learner.memory.epsilon = 0.1 if episode < 500 else 0.0
        run_episode(learner, env, env.reset()[0])
    terms = "V(North, s) + C(Navigate(R), s, North) + C(Get, s, Navigate(R)) + C(Root, s, Get)"
    assert learner.explain(103) == f"V(Root, s) = {terms} = {sums}"
