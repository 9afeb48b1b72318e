"""Which steps of a plan or a `:together` need no order, and when a plan's steps would run."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.value.interference import Footprint, footprint_of
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.resources import NO_RESOURCES, in_common, resources_of
from icarus_ros.cognition.value.trees import Tree


class Slot(NamedTuple):
    """When a step would run, in cycles from now."""

    start: float
    end: float


def next_steps(predictor: Predictor, tree: Tree, state: Beliefs) -> Iterator[Tree]:
    """The front steps that are not in flight, and that need not follow another such step."""
    domain = predictor.compiled.domain
    earlier = Footprint()
    taken = NO_RESOURCES
    for step in tree.front_steps():
        if step.attempt:
            continue
        own = footprint_of(step, domain)
        resources = resources_of(step, predictor.servers)
        awaits = any((fact in state) != holds for fact, holds in own.needs & earlier.does)
        if not (awaits or in_common(resources, taken) or own.clashes_with(earlier)):
            yield step
        earlier.add(own)
        taken |= resources


def schedule(predictor: Predictor, steps: Sequence[Tree], state: Beliefs) -> list[Slot]:
    """The times of a plan's predicted steps, if each starts as early as it may."""
    domain = predictor.compiled.domain
    footprints = [footprint_of(step, domain) for step in steps]
    resources = [resources_of(step, predictor.servers) for step in steps]
    states = [state]
    for step in steps:
        states.append(predictor.after(step.decomposition, step.objects, states[-1]))

    def must_follow(later: int, earlier: int) -> bool:
        if not domain.overlaps or in_common(resources[later], resources[earlier]):
            return True
        before, after = states[earlier : earlier + 2]
        needs = footprints[later].needs
        supplies = any((fact in before) != holds == (fact in after) for fact, holds in needs)
        return supplies or footprints[later].clashes_with(footprints[earlier])

    slots: list[Slot] = []
    for index, step in enumerate(steps):
        start = 0.0
        for earlier in reversed(range(index)):
            if slots[earlier].end > start and must_follow(index, earlier):
                start = slots[earlier].end
        slots.append(Slot(start, start + step.cycles))
    return slots
