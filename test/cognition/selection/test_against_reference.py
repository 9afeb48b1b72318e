import random
from dataclasses import replace

import pytest

from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.selection.search import Search, at_most
from icarus_ros.cognition.settings import Settings
from icarus_ros.cognition.value.compiled_domain import CompiledDomain
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.rewards import Rewards
from icarus_ros.language.domain import parse_domain
from icarus_ros.language.model import GOAL
from icarus_ros.language.task import Task, make_task
from icarus_ros.learning.estimates import Estimates
from support.random_domains import (
    random_domain,
    random_fact,
    random_goal,
    random_percepts,
    with_prohibitions,
    with_requirements,
)
from support.reference import Reference

SETTINGS = Settings(horizon=5, max_depth=3, goal_reward=7)


def problem(seed):
    rng = random.Random(seed)
    domain = parse_domain(random_domain(rng))
    percepts = random_percepts(rng)
    goal = tuple({random_fact(rng, domain, percepts) for _ in range(rng.choice([0, 1, 2]))})
    return rng, domain, percepts, goal


def expected_beliefs(reference, state):
    return {fact for fact in reference.beliefs(state) if not fact[0].startswith(GOAL)}


@pytest.mark.parametrize("batch", range(3))
def test_beliefs_equal_the_references_as_the_scene_changes(batch):
    for seed in range(100 * batch, 100 * batch + 100):
        rng, domain, percepts, goal = problem(seed)
        inference = CompiledDomain(domain).inference
        beliefs = None
        for _ in range(6):
            beliefs = inference.infer(Scene.of(percepts), beliefs, goal)
            reference = Reference(domain, percepts, SETTINGS, goal)
            assert set(beliefs) == expected_beliefs(reference, reference.start), seed
            fresh = random_percepts(rng, rng.choice([4, 4, 4, 5]))
            percepts = [
                old if rng.random() < 0.6 else new
                for old, new in zip(percepts, fresh, strict=False)
            ]
            percepts += fresh[len(percepts) :]


@pytest.mark.parametrize("batch", range(3))
def test_chains_of_predictions_equal_inference_from_scratch(batch):
    for seed in range(100 * batch, 100 * batch + 100):
        rng, domain, percepts, goal = problem(seed)
        inference = CompiledDomain(domain).inference
        reference = Reference(domain, percepts, SETTINGS, goal)
        rewards = Rewards(domain, Task((), goal=goal), SETTINGS.goal_reward)
        beliefs = inference.infer(Scene.of(percepts), None, goal)
        state = reference.start
        for _ in range(8):
            adds = [random_fact(rng, domain, percepts) for _ in range(2)]
            deletes = rng.sample(sorted(beliefs), min(2, len(set(beliefs))))
            beliefs = inference.predict(
                beliefs, dict.fromkeys(deletes, False) | dict.fromkeys(adds, True)
            )
            state = reference.predict(state, adds, deletes)
            assert set(beliefs) == expected_beliefs(reference, state), seed
            assert rewards.total(beliefs) == pytest.approx(reference.reward(state)), seed


@pytest.mark.parametrize("batch", range(3))
def test_candidates_and_their_values_equal_the_references(batch):
    compared = 0
    for seed in range(120 * batch, 120 * batch + 120):
        _, domain, percepts, goal = problem(seed)
        compiled = CompiledDomain(domain)
        calls = make_task(domain, skills=["top", "h0"]).skills
        rewards = Rewards(domain, Task(calls, goal=goal), SETTINGS.goal_reward)
        predictor = Predictor(compiled, rewards, Estimates(SETTINGS), SETTINGS)
        search = Search(predictor, calls, compiled.inference.infer(Scene.of(percepts), None, goal))
        search.advance(at_most(1500))
        if not search.finished:
            continue
        expected = Reference(domain, percepts, SETTINGS, goal).values(calls)
        found = {
            (c.tree.instance, tuple(step.instance for step in c.steps)): c.value
            for c in reversed(search.candidates)
        }
        assert found == pytest.approx(expected, abs=1e-6), seed
        if expected:
            compared += 1
    assert compared > 25


@pytest.mark.parametrize("batch", range(3))
def test_sweeps_and_rematching_give_the_references_beliefs(batch, monkeypatch):
    monkeypatch.setattr("icarus_ros.cognition.scene.CROWD", 0)
    monkeypatch.setattr("icarus_ros.cognition.scene._WORTH_PATCHING", 0)
    monkeypatch.setattr("icarus_ros.cognition.matching.sweeps.WORTHWHILE", 0)
    for seed in range(60 * batch, 60 * batch + 60):
        rng, domain, _, _ = problem(seed)
        inference = CompiledDomain(domain).inference
        beliefs = None
        percepts = random_percepts(rng, 8)
        for moved in (0, 1, 2, 8, 1, 0):
            fresh = random_percepts(rng, 8)
            for index in rng.sample(range(8), moved):
                percepts[index] = fresh[index]
            beliefs = inference.infer(Scene.of(percepts), beliefs)
            reference = Reference(domain, percepts, SETTINGS)
            assert set(beliefs) == expected_beliefs(reference, reference.start), seed


@pytest.mark.parametrize("batch", range(4))
def test_pruning_keeps_the_very_same_best_tree(batch):
    pruned = 0
    for seed in range(150 * batch, 150 * batch + 150):
        rng, domain, percepts, goal = problem(seed)
        if seed % 2:  # Copies of two objects, so that there are twins.
            percepts = [replace(rng.choice(percepts[1:3]), name=f"o{index}") for index in range(6)]
        compiled = CompiledDomain(domain)
        calls = make_task(domain, skills=["top", "h0"]).skills
        settings = replace(SETTINGS, horizon=rng.choice([0, 1, 5, 60]))
        rewards = Rewards(domain, Task(calls, goal=goal), settings.goal_reward)
        predictor = Predictor(compiled, rewards, Estimates(settings), settings)
        state = compiled.inference.infer(Scene.of(percepts), None, goal)
        whole = Search(predictor, calls, state)
        quick = Search(predictor, calls, state, keep=2)
        whole.advance(at_most(1500))
        if whole.finished:
            quick.advance()
            assert [c.rank[:3] for c in quick.candidates[:1]] == [
                c.rank[:3] for c in whole.candidates[:1]
            ], seed
            if quick.expansions < whole.expansions:
                pruned += 1
    assert pruned > 20


@pytest.mark.parametrize("batch", range(4))
def test_memory_waits_removals_open_goals_and_requirements_give_the_references_best_tree(batch):
    compared = 0
    for seed in range(120 * batch, 120 * batch + 120):
        rng = random.Random(seed)
        text = random_domain(rng, jobs=True)
        domain = parse_domain(with_requirements(rng, text) if batch == 3 else text)
        percepts = random_percepts(rng)
        if seed % 2:
            percepts = [replace(rng.choice(percepts[1:3]), name=f"o{index}") for index in range(5)]
        facts = {random_fact(rng, domain, percepts) for _ in range(15)}
        memory = frozenset(fact for fact in facts if fact[0] in domain.remembered)
        goal = random_goal(rng, domain)
        if batch == 2:
            domain = parse_domain(with_prohibitions(rng, text, goal))
        task = make_task(domain, skills=["top", "h0"], goal=goal)
        compiled = CompiledDomain(domain)
        rewards = Rewards(domain, task, SETTINGS.goal_reward)
        predictor = Predictor(compiled, rewards, Estimates(SETTINGS), SETTINGS)
        state = compiled.inference.infer(Scene.of(percepts), None, task.goal, memory)
        reference = Reference(domain, percepts, SETTINGS, task.goal, task.open_goal, memory)
        assert set(state) == expected_beliefs(reference, reference.start), seed
        assert rewards.goal.holds(state) == reference.reached(reference.start), seed
        whole, quick = (Search(predictor, task.skills, state, keep=keep) for keep in (None, 2))
        whole.advance(at_most(1500))
        if not whole.finished:
            continue
        found = {
            (c.tree.instance, tuple(step.instance for step in c.steps)): c.value
            for c in reversed(whole.candidates)
        }
        assert found == pytest.approx(reference.values(task.skills), abs=1e-6), seed
        quick.advance()
        best = [[c.rank[:3] for c in search.candidates[:1]] for search in (quick, whole)]
        assert best[0] == best[1], seed
        if found:
            compared += 1
    assert compared > 25
