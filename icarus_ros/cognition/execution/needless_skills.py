"""Skills that end with no step, because what their remaining steps would achieve holds already."""

from typing import NamedTuple

from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.skill_instances import substitute
from icarus_ros.cognition.value.trees import PLAN, Tree
from icarus_ros.language.model import Fact


class Needless(NamedTuple):
    """A `skill` that has remembered effects and needs no more steps, and the `rest` of its tree."""

    skill: Tree
    rest: Tree | None


def find_needless(tree: Tree, predictor: Predictor, beliefs: Beliefs) -> Needless | None:
    """The first such skill of a tree, provided that no step has to come before it."""
    domain = predictor.compiled.domain
    if not domain.remembered or tree.decomposition.action or tree.decomposition is PLAN:
        return None
    skills = predictor.compiled.skills
    if not tree.begun and skills.measure(tree.decomposition, tree.objects, beliefs) is None:
        return None
    for index, child in enumerate(tree.children):
        due = [call for each in tree.skipped if each.place == index for call in each.grounds]
        if not predictor.all_achieved(due, beliefs):
            return None
        if not child.begun and predictor.passes_over(child, beliefs):
            continue
        found = find_needless(child, predictor, beliefs)
        if found:
            return Needless(found.skill, tree.past_child(index, found.rest))
        if not _needs_no_step(child, predictor, beliefs):
            return None
    remembers = domain.changes_memory(tree.decomposition)
    return Needless(tree, None) if remembers and _needs_no_step(tree, predictor, beliefs) else None


def grounds_of(skill: Tree, predictor: Predictor) -> set[Fact]:
    """The beliefs by which a skill's remaining steps are not needed."""
    calls = [step.instance for step in skill.steps()]
    calls += skill.grounds_for_skips()
    if not skill.started:
        calls += [
            (call.name, substitute(call, skill.bindings)) for call in skill.decomposition.subskills
        ]
    return {fact for call in calls for fact in predictor.compiled.skills.aims(*call)}


def _needs_no_step(tree: Tree, predictor: Predictor, beliefs: Beliefs) -> bool:
    repredicted = predictor.repredict(tree, beliefs)
    return repredicted is not None and not repredicted[0].cycles
