"""The resources that a tree keeps between its steps."""

from collections.abc import Iterator

from icarus_ros.cognition.execution.zones import zones_of
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.resources import (
    NO_RESOURCES,
    Resources,
    declared_resources,
    in_common,
)
from icarus_ros.cognition.value.trees import Tree


def kept_for(rest: Tree | None, held: Resources, predictor: Predictor) -> Resources:
    """Those of some resources that the next steps of a tree use too, or that are a later step's zones.

    Nothing says that the robot leaves a zone between two steps that name it.
    """
    if rest is None or not held:
        return NO_RESOURCES
    upcoming = [step for step in (*rest.front_steps(), *_after_members(rest)) if not step.attempt]
    kept = NO_RESOURCES.union(*(in_common(held, declared_resources(step)) for step in upcoming))
    for step in _before_letting_go(rest):
        if held <= kept:
            break
        if not step.attempt and not declared_resources(step).isdisjoint(held - kept):
            kept |= held & zones_of(step, predictor)
    return kept


def _after_members(tree: Tree) -> list[Tree]:
    """The steps that follow a `:together` which is part done. They come next for a member that has ended."""
    following: list[Tree] = []
    while tree.children and not tree.decomposition.together:
        tree, *later = tree.children
        if later:
            following = list(later[0].front_steps())
    return following if tree.decomposition.together and tree.started else []


def _before_letting_go(tree: Tree) -> Iterator[Tree]:
    """A tree's steps, up to a wait that uses nothing. That gives the robot to other work."""
    for step, *skills in tree.paths():
        is_alone = not any(skill.decomposition.together for skill in skills)
        if step.decomposition.waits and not step.decomposition.uses and is_alone:
            return
        yield step
