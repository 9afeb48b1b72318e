"""Keeps two trees from each keeping what the other needs. This is the banker's algorithm."""

from collections.abc import Sequence
from typing import NamedTuple

from icarus_ros.cognition.execution.keeping import kept_for
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.resources import (
    NO_RESOURCES,
    Resources,
    declared_resources,
    in_common,
)
from icarus_ros.cognition.value.trees import PLAN, Tree


class Keeper(NamedTuple):
    """What a tree `keeps` once its steps in flight have succeeded, and `needs` before it keeps nothing."""

    keeps: Resources
    needs: Resources


def keeper_of(tree: Tree, kept: Resources, predictor: Predictor) -> Keeper:
    rest: Tree | None = tree
    for step in tree.front_steps():
        if step.attempt and rest:
            kept |= declared_resources(step)
            _, rest = rest.with_attempt_first(step.attempt).after_first_step()
    keeps = kept_for(rest, kept, predictor)

    needs = NO_RESOURCES
    held = keeps
    while rest and held:
        upcoming = list(rest.front_steps())
        needs = needs.union(*map(declared_resources, upcoming))
        if rest.decomposition is PLAN:  # All its steps are at the front.
            break
        _, rest = rest.with_first(upcoming[0]).after_first_step()
        held = kept_for(rest, held | declared_resources(upcoming[0]), predictor)
    return Keeper(keeps, needs)


def could_be_stuck(own: Keeper, others: Sequence[Keeper]) -> bool:
    """Whether there is no order in which the others can free what a tree needs."""
    keepers = [own, *others]
    stuck = set(range(len(keepers)))

    def is_free_to_finish(one: int) -> bool:
        return not any(in_common(keepers[one].needs, keepers[each].keeps) for each in stuck - {one})

    while 0 in stuck:
        finishing = set(filter(is_free_to_finish, stuck))
        if not finishing:
            return True
        stuck -= finishing
    return False
