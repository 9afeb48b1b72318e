import random
from itertools import count, pairwise

import pytest

from icarus_ros.api import Executive, Outcome, Status
from icarus_ros.planning import library
from support.scripted import play

BLOCKS = """
(on (?a ?b) :remembered true) (low (?a) :remembered true) (clear (?a) :remembered true)
(lower (?a ?b) :conds ((on ?a ?b) (clear ?a)) :action ((*lower)) :adds ((low ?a) (clear ?b)) :deletes ((on ?a ?b)))
(raise (?a ?b) :conds ((low ?a) (clear ?a) (clear ?b)) :tests ((!= ?a ?b)) :action ((*raise))
 :adds ((on ?a ?b)) :deletes ((low ?a) (clear ?b)))
"""


def problem(size):
    rng = random.Random(size)
    first, last = (rng.sample([f"b{i}" for i in range(size)], size) for _ in range(2))
    facts = [
        f"(clear {first[0]})",
        f"(low {first[-1]})",
        *(f"(on {a} {b})" for a, b in pairwise(first)),
    ]
    return " ".join(facts), " ".join(f"(on {a} {b})" for a, b in pairwise(last))


@pytest.mark.parametrize("size", [4, 10])
def test_a_scripted_worlds_plan_does_not_depend_on_how_long_the_planner_may_improve_it(
    tmp_path, monkeypatch, size
):
    facts, goal = problem(size)
    stories = []
    for seconds in (0.3, 1.0):
        library._search_repeatably.cache_clear()
        monkeypatch.setattr(library, "_PROOF_SECONDS", seconds)
        world = f"facts: [{facts}]\ngoal: [{goal}]\nactions: {{}}\nparameters: {{improve_time: {seconds}}}"
        stories.append(play(tmp_path, world, BLOCKS))
    assert "chose (plan)" in stories[0]
    assert stories[0] == stories[1]


class AtOnce:
    def __init__(self):
        self.outcomes = []

    def submit(self, start):
        self.outcomes.append(Outcome(start.attempt, Status.SUCCEEDED))

    def drain(self):
        outcomes = self.outcomes
        self.outcomes = []
        return outcomes


def test_a_programs_own_clock_stands_still_for_the_planner():
    facts, goal = problem(4)
    clock = (tenths / 10 for tenths in count()).__next__
    with Executive(BLOCKS, AtOnce(), facts=facts, clock=clock) as executive:
        executive.assign(goal=goal)
        cycles = [executive.step([]) for _ in range(30)]
    assert [cycle.idle for cycle in cycles].count("planning") == 1
    assert [end.result.value for cycle in cycles for end in cycle.endings] == ["succeeded"]
