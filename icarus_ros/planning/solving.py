"""Finds a plan from one state, however long that takes within `plan_time`."""

import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import product

from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.selection.plans import plan_tree, predict_plan
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.language.model import Fact
from icarus_ros.language.task import Task
from icarus_ros.planning.encoding import encode
from icarus_ros.planning.inlining import inline
from icarus_ros.planning.library import NoPlan, Unsolvable, solve
from icarus_ros.planning.pddl import Pddl
from icarus_ros.planning.pooling import Pools, pool
from icarus_ros.planning.problem import PlanningProblem
from icarus_ros.planning.scope import by_what_effects, what_is_proven
from icarus_ros.planning.vacancies import keep_vacancies

_RIVALS = ("lama", "ff")
"""On towers of blocks, each of these searches is quick where the other stalls."""


def find_plan(predictor: Predictor, task: Task, beliefs: Beliefs) -> list[Fact]:
    """The identities of its steps. Raises `NoPlan`. Only the whole problem can prove that none exists."""
    settings = predictor.settings
    began = time.monotonic()

    def search(problem: PlanningProblem, searches: Sequence[str], share: float) -> list[Fact]:
        pddl = Pddl(problem)
        due = began + share * settings.plan_time
        content_at = began + settings.improve_time
        megabytes = settings.plan_memory
        calls = solve(pddl.domain, pddl.problem, searches, content_at, due, megabytes)
        return [pddl.step(*call) for call in calls]

    # Ruling out bindings slows the planner, and most steps cannot bring a forbidden one about.
    any_binding = bool(predictor.rewards.goal.prohibitions.variables)
    problem = encode(predictor, task, beliefs, any_binding)
    pooled, pools = pool(problem)
    guess = keep_vacancies(pooled)
    if any_binding or guess != problem:
        with suppress(NoPlan):
            steps = _deal_out(
                search(inline(guess), _RIVALS, 2 / 3), pools, predictor, task, beliefs
            )
            if predict_plan(predictor, task, steps, beliefs):
                return steps
    if any_binding:
        problem = encode(predictor, task, beliefs)
    try:
        return search(inline(problem), ["auto"], 1)
    except Unsolvable:
        raise NoPlan(what_is_proven(predictor, task)) from None
    except NoPlan as error:
        raise NoPlan(f"{error}, {by_what_effects(predictor, task)}") from None


def _deal_out(
    guess: Sequence[Fact], pools: Pools, predictor: Predictor, task: Task, state: Beliefs
) -> list[Fact]:
    """Each step gets the objects from its pools with which it applies, and is quickest."""
    steps = []
    domain = predictor.compiled.domain
    for key, row in guess:
        rows = product(*(pools.get(name, [name]) for name in row))
        trees = (plan_tree(domain, task, [(key, objects)]) for objects in rows)
        options = list(filter(None, (tree and predictor.repredict(tree, state) for tree in trees)))
        if not options:
            raise NoPlan("a pool has run out")
        tree, state = min(options, key=lambda option: option[0].cycles)
        steps.append(tree.children[0].identity)
    return steps
