"""Finds a plan from one state, however long that takes within `plan_time`."""

import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import product
from operator import attrgetter
from typing import NamedTuple

from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.selection.plans import plan_tree, plannable, predict_plan
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.trees import Tree
from icarus_ros.language.model import Fact
from icarus_ros.language.task import Task
from icarus_ros.planning.encoding import encode
from icarus_ros.planning.inlining import inline
from icarus_ros.planning.library import (
    NoPlan,
    Unsolvable,
    solve,
    solve_repeatably,
    solve_timed,
    solve_timed_repeatably,
)
from icarus_ros.planning.pddl import Pddl
from icarus_ros.planning.pooling import Pools, pool
from icarus_ros.planning.problem import PlanningProblem
from icarus_ros.planning.scope import by_what_effects, what_is_proven
from icarus_ros.planning.sharing import Sharer
from icarus_ros.planning.timed_pddl import TimedPddl
from icarus_ros.planning.vacancies import keep_vacancies

_RIVALS = ("lama", "ff")
"""On towers of blocks, each of these searches is quick where the other stalls."""

_SHARE_FOR_GUESS = 2 / 3
"""How much of `plan_time` goes to the simpler problem, before the whole one is tried."""

_SHARE_FOR_SEQUENCE = 0.2
"""How much of `improve_time` goes to the plan of one step after another, where steps can overlap."""


_MANY_COSTS = 10_000
"""With so many, the searches with time take seconds to begin. They then need a prospect of gain."""


class _Solved(NamedTuple):
    """A plan's `steps`, and the `problem` in which they were found, with its `pools`."""

    steps: list[Fact]
    problem: PlanningProblem
    pools: Pools


def find_plan(
    predictor: Predictor, task: Task, beliefs: Beliefs, repeatable: bool = False
) -> list[Fact]:
    """The identities of a plan's steps. Raises `NoPlan`.

    Where steps can overlap, a search with time then tries to beat the plan of one step after another.
    So it does where steps change quantities, since the first search then only counts the steps.
    """
    settings = predictor.settings
    began = time.monotonic()
    skills = plannable(predictor.compiled.domain, task)
    needs_time = any(skill.uses is not None or skill.all_changes for skill in skills)
    share = _SHARE_FOR_SEQUENCE if needs_time else 1.0
    found = _find_sequence(predictor, task, beliefs, share * settings.improve_time, repeatable)
    if not needs_time or len(found.steps) < 2:
        return found.steps
    sharer = Sharer(predictor, task, beliefs)
    if _is_large(found.problem) and sharer.is_for_one_robot(found.steps):
        return found.steps

    pddl = TimedPddl(found.problem, predictor.servers)
    if repeatable:
        timed = solve_timed_repeatably(pddl.domain, pddl.problem, settings.plan_memory)
    else:
        spent = time.monotonic() - began  # A problem that was hard gets as long again.
        seconds = min(max(settings.improve_time - spent, spent), (settings.plan_time - spent) / 2)
        timed = solve_timed(pddl.domain, pddl.problem, max(seconds, 0.001), settings.plan_memory)
    plans = [found.steps]
    for calls in timed:
        with suppress(NoPlan):
            steps = [pddl.step(*call) for call in calls]
            plans.append(_deal_out(steps, found.pools, predictor, task, beliefs))
    return sharer.earliest(plans) or found.steps


def _find_sequence(
    predictor: Predictor, task: Task, beliefs: Beliefs, improve_time: float, repeatable: bool
) -> _Solved:
    """A simpler guess at the problem comes first. Only the whole problem can prove that no plan exists."""
    settings = predictor.settings
    began = time.monotonic()

    def search(problem: PlanningProblem, searches: Sequence[str], share: float) -> list[Fact]:
        pddl = Pddl(problem)
        due = began + share * settings.plan_time
        content_at = began + improve_time
        megabytes = settings.plan_memory
        if repeatable:
            seconds = share * settings.plan_time
            calls = solve_repeatably(pddl.domain, pddl.problem, tuple(searches), seconds, megabytes)
        else:
            calls = solve(pddl.domain, pddl.problem, searches, content_at, due, megabytes)
        return [pddl.step(*call) for call in calls]

    # Ruling out bindings slows the planner, and most steps cannot bring a forbidden one about.
    any_binding = bool(predictor.rewards.goal.prohibitions.variables)
    problem = encode(predictor, task, beliefs, any_binding)
    pooled, pools = pool(problem)
    guess = keep_vacancies(pooled)
    if any_binding or guess != problem:
        with suppress(NoPlan):
            guess = inline(guess)
            steps = _deal_out(
                search(guess, _RIVALS, _SHARE_FOR_GUESS), pools, predictor, task, beliefs
            )
            if predict_plan(predictor, task, steps, beliefs):
                return _Solved(steps, guess, pools)
    if any_binding:
        problem = encode(predictor, task, beliefs)
    problem = inline(problem)
    # Among so many steps with numbers, the planner's own choice takes seconds for one state.
    searches = ["lama"] if problem.values and _is_large(problem) else ["auto"]
    try:
        return _Solved(search(problem, searches, 1), problem, {})
    except Unsolvable:
        raise NoPlan(what_is_proven(predictor, task)) from None
    except NoPlan as error:
        raise NoPlan(f"{error}, {by_what_effects(predictor, task)}") from None


def _is_large(problem: PlanningProblem) -> bool:
    return sum(len(operator.costs) for operator in problem.operators) > _MANY_COSTS


def _deal_out(
    guess: Sequence[Fact], pools: Pools, predictor: Predictor, task: Task, state: Beliefs
) -> list[Fact]:
    """Each step gets the objects from its pools with which it applies, and is quickest."""
    steps = []
    domain = predictor.compiled.domain
    for key, row in guess:
        states_after: dict[Tree, Beliefs] = {}
        for objects in product(*(pools.get(name, [name]) for name in row)):
            tree = plan_tree(domain, task, [(key, objects)])
            predicted = None if tree is None else predictor.repredict(tree, state)
            if predicted is not None:
                tree, after = predicted
                states_after[tree] = after
        if not states_after:
            raise NoPlan("a pool has run out")
        quickest = min(states_after, key=attrgetter("cycles"))
        state = states_after[quickest]
        steps.append(quickest.children[0].identity)
    return steps
