"""The exported PDDL against our own prediction, with the planner's validator as the judge."""

import random
from collections import Counter
from dataclasses import replace

import kairos
import pytest

from icarus_ros.cognition.selection.plans import plan_tree, plannable, predict_plan
from icarus_ros.cognition.value.hold_ups import runs_through
from icarus_ros.language.domain import parse_domain
from icarus_ros.language.model import Literal
from icarus_ros.language.percepts import Percept
from icarus_ros.planning.encoding import encode
from icarus_ros.planning.inlining import inline
from icarus_ros.planning.library import NoPlan
from icarus_ros.planning.pddl import Pddl
from icarus_ros.planning.problem import every, negated
from icarus_ros.planning.solving import find_plan
from support.random_domains import (
    random_domain,
    random_fact,
    random_goal,
    random_percepts,
    with_recovery,
    with_requirements,
)
from support.starts import SETTINGS, start


def draw(seed):
    rng = random.Random(seed)
    text = random_domain(rng, jobs=seed % 2)
    domain = parse_domain(with_requirements(rng, text) if seed % 5 < 2 else text)
    percepts = random_percepts(rng)
    facts = [random_fact(rng, domain, percepts) for _ in range(15)]
    goal = [str(Literal(*facts[0])), *random_goal(rng, domain)][rng.randrange(2) :][:2]
    return rng, facts, start(domain, percepts, facts, skills=["s0", "s1"], goal=goal)


def applicable(predictor, task, state):
    skills = predictor.compiled.skills
    return {
        (each, row)
        for call in task.skills
        for each, _, rows in skills.instances(call.name, call.terms, state)
        for row in rows
    }


def identity(step):
    decomposition, objects = step
    return decomposition.key, objects


def validate(problem, steps):
    pddl = Pddl(problem)
    plan = kairos.parse_plan("\n".join(pddl.call((each.key, row)) for each, row in steps))
    return kairos.validate_plan(pddl.domain, pddl.problem, plan)


@pytest.mark.parametrize("batch", range(4))
def test_steps_apply_and_change_beliefs_in_the_pddl_as_in_prediction(batch):
    walked = 0
    refused = 0
    for seed in range(75 * batch, 75 * batch + 75):
        rng, _, (predictor, task, state) = draw(seed)
        problem = encode(predictor, task, state)
        steps = []
        names = sorted(state.scene.present)
        problem = inline(problem) if seed % 3 == 0 else problem
        for _ in range(5):
            options = sorted(applicable(predictor, task, state), key=identity)
            if options:
                steps.append(rng.choice(options))
                state = predictor.after(*steps[-1], state)
        assert validate(problem, steps).valid == predictor.rewards.goal.holds(state), seed
        domain = predictor.compiled.domain
        kept = {*problem.facts, *(head.name for head, _ in problem.derived)} & {*domain.concepts}
        facts = [random_fact(rng, domain, [Percept("", n, {}) for n in names]) for _ in range(40)]
        literals = [
            Literal(*fact) if fact in state else negated(Literal(*fact))
            for fact in [*facts, *state]
            if fact[0] in kept
        ]
        report = validate(replace(problem, goal=every(literals)), steps)
        assert report.valid, seed
        cycles = sum(predictor.plain_cycles(each) for each, _ in steps)
        assert report.metric == pytest.approx(cycles / SETTINGS.rate, abs=0.01), seed
        each = rng.choice(list(plannable(domain, task)))
        other = each, tuple(rng.choice(names) for _ in each.identifying)
        applies = other in applicable(predictor, task, state)
        assert validate(replace(problem, goal=every([])), [*steps, other]).valid == applies, seed
        if steps:
            walked += 1
        if not applies:
            refused += 1
    assert min(walked, refused) > 30


def reachable(predictor, task, state):
    """Whether the goal is, by breadth-first search of our own prediction. None if that is too long."""
    states = [state]
    seen = {state.key}
    for state in states:
        if predictor.rewards.goal.holds(state):
            return True
        if len(states) > 300:
            return None
        for step in applicable(predictor, task, state):
            after = predictor.after(*step, state)
            if after.key not in seen:
                seen.add(after.key)
                states.append(after)
    return False


@pytest.mark.parametrize("batch", range(2))
def test_a_plan_is_found_just_when_prediction_can_reach_the_goal(batch):
    answers = []
    for seed in range(200 * batch, 200 * batch + 200):
        _, _, (predictor, task, state) = draw(seed)
        if predictor.rewards.goal.holds(state):
            continue
        can = reachable(predictor, task, state)
        if can is None:
            continue
        if can:
            assert predict_plan(predictor, task, find_plan(predictor, task, state), state), seed
        else:
            with pytest.raises(NoPlan, match="no plan exists"):
                find_plan(predictor, task, state)
        answers.append(can)
    assert min(answers.count(True), answers.count(False)) > 8


def test_names_that_pddl_does_not_allow_stay_apart_and_come_back_whole():
    names = ["1", "and", "é:x", "--x", "object"]
    domain = parse_domain(
        "(or (?o) :percepts ((thing ?o seen 1)))"
        "(when (?o) :percepts ((thing ?o)) :action ((*see ?o)) :adds ((or ?o)))"
    )
    goal = [f"(or {name})" for name in names]
    steps = find_plan(*start(domain, [Percept("thing", name, {}) for name in names], goal=goal))
    assert sorted(row[0] for _, row in steps) == sorted(names)


@pytest.mark.parametrize("hopeful", [False, True])
def test_guards_and_expectations_allow_the_same_plans_in_the_pddl_as_in_prediction(hopeful):
    verdicts = Counter()
    for seed in range(120):
        rng = random.Random(seed)
        domain = parse_domain(with_recovery(rng, random_domain(rng, jobs=seed % 2)))
        percepts = random_percepts(rng)
        facts = [random_fact(rng, domain, percepts) for _ in range(15)]
        predictor, task, first = start(
            domain, percepts, facts, skills=["s0", "s1"], goal=[str(Literal(*facts[0]))]
        )
        predictor = predictor.hoping if hopeful else predictor
        problem = replace(encode(predictor, task, first), goal=every([]))
        state = first
        steps = []
        for _ in range(3):
            offered = [
                each
                for each in applicable(predictor, task, state)
                if each[0] in plannable(domain, task)
            ]
            if not offered:
                break
            steps.append(rng.choice(sorted(offered, key=identity)))
            state = predictor.after(*steps[-1], state)
            predicted = predictor.repredict(
                plan_tree(domain, task, list(map(identity, steps))), first
            )
            allowed = predicted is not None and runs_through(predictor, predicted[0], first)
            assert validate(problem, steps).valid == allowed, seed
            verdicts[allowed] += 1
    assert min(verdicts[True], verdicts[False]) > 20
