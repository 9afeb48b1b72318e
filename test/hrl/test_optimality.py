import random

import pytest

from icarus_ros.hrl.core import Memory, run_episode
from icarus_ros.hrl.machines import GraphMachines, Hamq
from icarus_ros.hrl.maxq import Hsmq, Maxq
from support.problems import TwoRooms

HIERARCHICAL = [-8, -7, -6]
RECURSIVE = [-10, -9, -8]


@pytest.mark.parametrize(
    ("build", "pseudo_rewards", "returns"),
    [
        (lambda graph, memory: Hamq(GraphMachines(graph), memory), None, HIERARCHICAL),
        (Hsmq, None, RECURSIVE),
        (Maxq, None, RECURSIVE),
        (Maxq, {(1, 3): -2, (5, 3): -6}, HIERARCHICAL),
    ],
    ids=["hamq", "hsmq", "maxq-0", "maxq-q"],
)
def test_a_subtask_takes_its_nearest_door_unless_context_or_pseudo_rewards_say_otherwise(
    build, pseudo_rewards, returns
):
    rooms = TwoRooms(pseudo_rewards)
    rng = random.Random(0)
    learner = build(rooms, Memory(rate=0.5, epsilon=0.2))
    for episode in range(1500):
        learner.memory.epsilon = 0.2 if episode < 1000 else 0.0
        run_episode(learner, rooms, rooms.reset((rng.randrange(7), rng.randrange(3))))
    assert [
        run_episode(learner, rooms, rooms.reset((4, column)))[0] for column in range(3)
    ] == returns
    if build is Maxq:  # What it reports upward is free of pseudo-rewards.
        assert [learner.value("Root", (4, column)) for column in range(3)] == pytest.approx(
            returns, abs=0.01
        )


def test_an_episode_that_is_cut_off_is_not_learned_from_as_if_it_had_ended():
    rooms = TwoRooms()
    learner = Hsmq(TwoRooms(), Memory(rate=1, epsilon=0))
    learner.memory.table.update(
        {("Exit", (5, 0), action): -7 for action in ("north", "south", "east")}
    )
    start = rooms.reset((6, 0))
    rooms.steps = 199
    assert run_episode(learner, rooms, start) == (-1, 1)
    assert learner.memory.table["Exit", (6, 0), "north"] == -8
    assert ("Root", (6, 0), "Exit") not in learner.memory.table
