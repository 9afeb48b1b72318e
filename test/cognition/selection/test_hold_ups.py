"""Guards, expectations and `:together` in the search, against the plain reference."""

import random

import pytest

from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.selection.search import Search, at_most
from icarus_ros.cognition.settings import Settings
from icarus_ros.cognition.value.compiled_domain import CompiledDomain
from icarus_ros.cognition.value.hold_ups import runs_through
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.rewards import Rewards
from icarus_ros.language.domain import parse_domain
from icarus_ros.language.task import make_task
from icarus_ros.learning.estimates import Estimates
from support.random_domains import random_domain, random_percepts, with_recovery, with_together
from support.reference import Reference

SETTINGS = Settings(horizon=5, max_depth=3)


@pytest.mark.parametrize("together", [False, True])
def test_all_candidates_equal_the_references_and_pruning_keeps_the_best(together):
    free = 0
    hopeful = 0
    for seed in range(300):
        rng = random.Random(seed)
        text = with_recovery(rng, random_domain(rng))
        domain = parse_domain(with_together(rng, text) if together else text)
        percepts = random_percepts(rng)
        compiled = CompiledDomain(domain)
        task = make_task(domain, skills=["top", "h0", "s0"])
        predictor = Predictor(compiled, Rewards(domain, task, 0), Estimates(SETTINGS), SETTINGS)
        state = compiled.inference.infer(Scene.of(percepts))
        whole = Search(predictor, task.skills, state)
        whole.advance(at_most(1000))
        if not whole.finished:
            continue
        found = {
            (each.tree.instance, tuple(step.instance for step in each.steps)): each.value
            for each in reversed(whole.candidates)
        }
        expected = Reference(domain, percepts, SETTINGS).values(task.skills)
        assert found == pytest.approx(expected, abs=1e-6), seed
        pruned = Search(predictor, task.skills, state, keep=1)
        pruned.advance()
        assert [each.value for each in pruned.candidates] == [
            each.value for each in whole.candidates[:1]
        ], seed
        if found and runs_through(predictor, whole.candidates[0].tree, state):
            free += 1
        elif found:
            hopeful += 1
    assert min(free, hopeful) > 15
