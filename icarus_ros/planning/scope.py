"""Says what the planner was given and what it was not, so that its failure claims no more than is true."""

from icarus_ros.cognition.selection.plans import plannable
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.language.expressions import variables
from icarus_ros.language.model import Literal
from icarus_ros.language.task import Task


def what_is_proven(predictor: Predictor, task: Task) -> str:
    """The reason to give when the planner's problem is proven to have no plan."""
    domain = predictor.compiled.domain
    offered = plannable(domain, task)
    keys = {each.key for each in offered}
    actions = {each.action.name for each in offered if each.action}
    unserved = (
        []
        if predictor.hopeful
        else [each for each in predictor.barred.unserved if each.action in actions]
    )
    barred = [f"{name}, which cannot be sent" for name in sorted(unserved)]
    if any(key in keys for key, _ in predictor.barred.aside):
        barred.append("the steps that were set aside")
    if any(key in keys for key, _ in predictor.barred.waiting):
        barred.append("the steps that other trees are waiting in")
    if barred:
        return f"no plan was found without {', and without '.join(barred)}"
    with_effects = [each for each in domain.decompositions if each.has_effects and not each.learned]
    left_out = [each for each in with_effects if each not in offered]
    if left_out:
        names = ", ".join(dict.fromkeys(each.name for each in left_out))
        return f"no plan exists, {by_what_effects(predictor, task)}; a plan may not use {names}"
    return f"no plan exists, {by_what_effects(predictor, task)}"


def by_what_effects(predictor: Predictor, task: Task) -> str:
    """Names the skills that a plan may use, with any arguments that the task has fixed."""
    texts: list[str] = []
    for each, calls in plannable(predictor.compiled.domain, task).items():
        if any(map(_is_open, calls)):
            texts.append(each.name)
        else:
            texts += map(str, calls)
    return f"by the effects of {', '.join(dict.fromkeys(texts)) or 'no skill'}"


def _is_open(call: Literal) -> bool:
    """Whether each argument of a call is a variable of its own."""
    return len(variables(*call.terms)) == len(call.terms)
