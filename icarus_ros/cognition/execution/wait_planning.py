"""Planning while steps are in flight. A plan is made for the state that those trees will leave."""

from collections.abc import Sequence

from icarus_ros.cognition.execution.running_task import RunningTask
from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.selection.predictions import state_after_all
from icarus_ros.cognition.value.hold_ups import runs_through
from icarus_ros.cognition.value.trees import PLAN, Candidate, Tree, score


def state_after_waits(task: RunningTask, state: Beliefs) -> Beliefs | None:
    """The state once every tree that has steps in flight has ended. None if one no longer applies."""
    return state_after_all(task.predictor, [each.tree for each in task.under_way], state)


def state_to_replan_from(task: RunningTask, beliefs: Beliefs) -> Beliefs | None:
    """The state after a plan's steps in flight, if the rest of it is used up or held up.

    None if that is not so, or if other trees have steps in flight too.
    """
    if (
        not task.overlaps
        or len(task.under_way) != 1
        or task.under_way[0].tree.decomposition is not PLAN
    ):
        return None
    tree = task.under_way[0].tree
    in_flight = tree._replace(children=tuple(step for step in tree.children if step.attempt))
    rest = tree._replace(children=tuple(step for step in tree.children if not step.attempt))
    predicted = task.predict(in_flight, beliefs)
    if predicted is None or (rest.children and runs_through(task.predictor, rest, predicted[1])):
        return None
    return predicted[1]


def early_part(task: RunningTask, plan: Candidate, beliefs: Beliefs) -> Candidate | None:
    """A plan's first steps that can be taken now, and spoil neither the waiting trees nor its rest."""
    steps = plan.tree.children
    longest = None
    for count in range(1, len(steps) + 1):
        early = _taken_early(task, plan.tree, steps[:count], steps[count:], beliefs)
        if early is None:
            break
        longest = early
    return score(longest, task.settings) if longest else None


def _taken_early(
    task: RunningTask, plan: Tree, first: Sequence[Tree], rest: Sequence[Tree], beliefs: Beliefs
) -> Tree | None:
    predictor = task.predictor
    early = predictor.repredict(plan._replace(children=tuple(first)), beliefs)
    if early is None or not runs_through(predictor, early[0], beliefs):
        return None
    tree, state = early
    between = state_after_waits(task, state)
    if between is None:
        return None
    late = predictor.repredict(plan._replace(children=tuple(rest), started=True), between)
    return tree if late and predictor.rewards.goal.holds(late[1]) else None
