import random
from itertools import islice

import numpy as np
import pytest

from icarus_ros.hrl.core import Memory, run_episode
from icarus_ros.hrl.options import IntraOptionQ, SmdpQ
from icarus_ros.hrl.planning import option_model, sweeps, value_iteration
from support.problems import GAMMA, FourRooms

G1 = (7, 9)
G2 = (9, 9)
TABLE = [
    (G1, "A", 0.083798, 0.352170, 25.8611, 14),
    (G1, "H", 0.083468, 0.352167, 25.9283, 2),
    (G1, "AH", 0.083798, 0.352170, 25.8611, 2),
    (G2, "A", 0.056287, 0.510902, 30.0827, 16),
    (G2, "H", 0.020256, 0.208630, 56.9555, 3),
    (G2, "AH", 0.056287, 0.510902, 30.0827, 3),
]


def expected_steps(rooms, values):
    """To the goal from each cell, always taking the best option."""
    worth = [np.where(m.available, m.reward + m.outcome @ values, -1) for m in rooms.models()]
    walks = [
        option_model(rooms.transitions, 1 - rooms.rewards, 1, policy, starts, stops * 1.0)
        for policy, starts, stops in rooms.options
    ]
    taken = [(walks[option], cell) for cell, option in enumerate(np.argmax(worth, axis=0))]
    outcomes = np.array([walk.outcome[cell] for walk, cell in taken])
    lengths = [walk.reward[cell] for walk, cell in taken]
    return np.linalg.solve(np.eye(len(values)) - outcomes, lengths)


@pytest.mark.parametrize(("goal", "kinds", "near", "far", "steps", "count"), TABLE)
def test_planning_gives_the_exact_values_and_options_spread_them_in_few_sweeps(
    goal, kinds, near, far, steps, count
):
    rooms = FourRooms(goal, kinds)
    values = value_iteration(rooms.models())
    assert [values[rooms.index[1, 1]], values[rooms.index[11, 11]]] == pytest.approx(
        [near, far], abs=5e-7
    )
    assert expected_steps(rooms, values)[rooms.index[1, 1]] == pytest.approx(steps, abs=5e-5)
    rounds = islice(sweeps(rooms.models(), np.eye(len(values))[rooms.goal]), 30)
    assert next(number for number, swept in enumerate(rounds, 1) if swept.min() > 1e-15) == count


@pytest.mark.parametrize("algorithm", [SmdpQ, IntraOptionQ])
@pytest.mark.parametrize(("goal", "kinds"), [(G1, "H"), (G2, "AH")])
def test_learning_approaches_the_planned_values(algorithm, goal, kinds):
    rooms = FourRooms(goal, kinds)
    rng = random.Random(0)
    exact = value_iteration(rooms.models())
    learner = algorithm(rooms, Memory())
    errors = []
    for rate, epsilon, episodes in ((0.25, 1.0, 40), (0.25, 0.3, 2000), (0.05, 0.2, 4000)):
        learner.memory.rate = rate
        learner.memory.epsilon = epsilon
        for _ in range(episodes):
            run_episode(learner, rooms, rooms.reset(rng.randrange(len(exact))), GAMMA)
        errors.append(
            np.mean([abs(learner.value(state) - value) for state, value in enumerate(exact)])
        )
    assert errors == sorted(errors, reverse=True)
    assert errors[-1] < 0.1 * exact.mean()
