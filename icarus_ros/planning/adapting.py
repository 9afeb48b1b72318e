"""Fits the later steps of a plan to a change in its earlier ones."""

from collections.abc import Iterator, Sequence

from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.trees import Tree
from icarus_ros.language.model import Row, terms_of


def adapted(
    predictor: Predictor, steps: Sequence[Tree], state: Beliefs
) -> tuple[list[Tree], Beliefs]:
    """The steps that can be taken in their turn, and the state after them.

    A step that no longer applies gives way to one that adds the same, as a drive from elsewhere does.
    """
    taken = []
    for step in steps:
        skill = step.decomposition
        objects: Row | None = step.objects
        if predictor.compiled.skills.measure(skill, step.objects, state) is None:
            objects = min(ways_to_take(predictor, step, state, any_performer=False), default=None)
        if objects is not None:
            taken.append(step._replace(objects=objects))
            state = predictor.after(skill, objects, state)
    return taken, state


def ways_to_take(
    predictor: Predictor, step: Tree, state: Beliefs, any_performer: bool
) -> Iterator[Row]:
    """The objects with which a step's decomposition applies, and adds what the step adds."""
    skill = step.decomposition
    fixed = {
        each: step.bindings[each] for each in skill.identifying if each in terms_of(*skill.adds)
    }
    if skill in predictor.performing:
        performer = skill.identifying[predictor.performing[skill]]
        fixed[performer] = step.bindings[performer]
        if any_performer:
            del fixed[performer]
    terms = tuple(fixed.get(parameter, parameter) for parameter in skill.parameters)
    for way, wanted, rows in predictor.compiled.skills.instances(skill.name, terms, state):
        for row in rows if way is skill else ():
            found = dict(zip(wanted, row, strict=True))
            if fixed.items() <= found.items() and found.keys() >= set(skill.identifying):
                yield tuple(found[each] for each in skill.identifying)
