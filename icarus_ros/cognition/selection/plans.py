"""Plans as trees: which skills they may use, and whether one does what it is for."""

from collections.abc import Sequence

from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.value.equations import DECIMALS, average_change, horizon_cycles
from icarus_ros.cognition.value.hold_ups import runs_through
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.step_order import schedule
from icarus_ros.cognition.value.trees import PLAN, Candidate, Tree, score
from icarus_ros.language.model import Decomposition, Domain, Fact, Literal, open_call
from icarus_ros.language.task import Task


def plannable(domain: Domain, task: Task) -> dict[Decomposition, list[Literal]]:
    """The primitive decompositions that the task or `:plan-with` offers, each with the calls that do.

    No other will do: the conditions of a skill that calls it may be someone's safety rule. Nor will
    one with a guard that could not be kept.
    """
    own = list(task.skills)
    if task.chosen_by_default:
        own = [call for call in own if call.name not in domain.called]
    offered = [open_call(name, domain.skills[name].arity) for name in domain.plan_with]
    found: dict[Decomposition, list[Literal]] = {}
    for call in dict.fromkeys([*own, *offered]):
        for decomposition in domain.skills[call.name].decompositions:
            if decomposition.action and not decomposition.lost_guard:
                found.setdefault(decomposition, []).append(call)
    return found


def plan_tree(domain: Domain, task: Task, steps: Sequence[Fact]) -> Tree | None:
    """The tree of some steps' identities, not yet predicted. None unless all may be planned with."""
    known = {each.key: each for each in plannable(domain, task)}
    children = []
    for key, objects in steps:
        if key not in known or len(known[key].identifying) != len(objects):
            return None
        children.append(Tree(known[key], objects, children=(), change=0.0, cycles=0.0))
    return Tree(PLAN, objects=(), children=tuple(children), change=0.0, cycles=0.0)


def predict_plan(
    predictor: Predictor, task: Task, steps: Sequence[Fact], state: Beliefs
) -> Candidate | None:
    """A plan with its value, if by our own prediction it runs through and reaches the goal."""
    tree = plan_tree(predictor.compiled.domain, task, steps)
    if tree is None or not steps:
        return None
    predicted = predictor.repredict(tree, state)
    if predicted is None:
        return None
    tree, after = predicted
    if not (predictor.rewards.goal.holds(after) and runs_through(predictor, tree, state)):
        return None
    return score(tree, predictor.settings)


def with_overlaps(predictor: Predictor, plan: Candidate, state: Beliefs) -> Candidate:
    """A plan whose d is the time until its last step ends, though its steps overlap."""
    if not predictor.compiled.domain.overlaps:
        return plan
    end = max(slot.end for slot in schedule(predictor, plan.steps, state))
    share = end / plan.tree.cycles
    horizon = horizon_cycles(predictor.settings.horizon, predictor.settings.rate)
    value = average_change(plan.tree.change, share * plan.during, end, horizon)
    return Candidate(plan.tree._replace(cycles=end), share * plan.during, round(value, DECIMALS))


def may_be_beaten(predictor: Predictor, task: Task, choice: Candidate, state: Beliefs) -> bool:
    """Whether a tree is one step to the goal, and so slow that two others could be quicker."""
    step = choice.tree
    skills = plannable(predictor.compiled.domain, task)
    return (
        step.decomposition in skills
        and any(2 * predictor.plain_cycles(other) < step.cycles for other in skills)
        and predictor.rewards.goal.holds(predictor.after(step.decomposition, step.objects, state))
    )
