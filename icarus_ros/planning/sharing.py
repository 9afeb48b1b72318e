"""Picks the plan that finishes first, where steps can overlap."""

from collections.abc import Iterable, Sequence

from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.selection.plans import plan_tree, predict_plan
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.step_order import schedule
from icarus_ros.language.model import Fact
from icarus_ros.language.task import Task

_LONGEST_TIDIED = 100
"""To tidy a plan takes time that grows with the square of its steps."""


def earliest(
    plans: Iterable[Sequence[Fact]], predictor: Predictor, task: Task, beliefs: Beliefs
) -> list[Fact] | None:
    """Of the plans that prediction accepts, the one that ends first, and else has the least work."""

    def cost(steps: Sequence[Fact]) -> tuple[float, float]:
        plan = predict_plan(predictor, task, steps, beliefs)
        assert plan
        end = max(slot.end for slot in schedule(predictor, plan.steps, beliefs))
        return round(end, 3), round(plan.tree.cycles, 3)

    accepted = [steps for steps in plans if predict_plan(predictor, task, steps, beliefs)]
    tidied = [_without_needless_steps(steps, predictor, task, beliefs) for steps in accepted]
    return min(tidied, key=cost, default=None)


def _without_needless_steps(
    plan: Sequence[Fact], predictor: Predictor, task: Task, beliefs: Beliefs
) -> list[Fact]:
    """To a planner that aims at the earliest finish, an idle robot's wandering costs nothing."""
    steps = list(plan)
    state = beliefs
    position = 0
    while position < len(steps) <= _LONGEST_TIDIED:
        later, _ = _those_that_apply(steps[position + 1 :], predictor, task, state)
        shorter = steps[:position] + later
        if predict_plan(predictor, task, shorter, beliefs):
            steps = shorter
        else:
            _, state = _those_that_apply([steps[position]], predictor, task, state)
            position += 1
    return steps


def _those_that_apply(
    steps: Sequence[Fact], predictor: Predictor, task: Task, state: Beliefs
) -> tuple[list[Fact], Beliefs]:
    """The steps that apply in their turn, and the state after them."""
    applying = []
    tree = plan_tree(predictor.compiled.domain, task, steps)
    for step in tree.children if tree else ():
        predicted = predictor.repredict(step, state)
        if predicted:
            applying.append(step.identity)
            _, state = predicted
    return applying, state
