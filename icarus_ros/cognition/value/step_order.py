"""Which steps of a plan or a `:together` need no order, and when a plan's steps would run."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.value.interference import Footprint, footprint_of
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.resources import NO_RESOURCES, Resources, in_common, resources_of
from icarus_ros.cognition.value.trees import PLAN, Tree


class Slot(NamedTuple):
    """When a step would run, in cycles from now."""

    start: float
    end: float


def next_steps(predictor: Predictor, tree: Tree, state: Beliefs, kept: Resources) -> Iterator[Tree]:
    """The front steps that are not in flight, and that need not follow another such step.

    A plan's step that is delayed lets later ones have its resources, except those that are `kept`.
    """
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
        is_delayed = predictor.barred.delays(step.decomposition, step.objects)
        taken |= (
            in_common(resources, kept) if is_delayed and tree.decomposition is PLAN else resources
        )


def schedule(
    predictor: Predictor, steps: Sequence[Tree], state: Beliefs, fill_gaps: bool = False
) -> list[Slot]:
    """The times of a plan's predicted steps, if each starts as early as it may.

    Steps that share a resource keep their order, unless a later one may `fill_gaps` before an earlier one.
    """
    domain = predictor.compiled.domain
    footprints = [footprint_of(step, domain) for step in steps]
    resources = [resources_of(step, predictor.servers) for step in steps]
    states = [state]
    for step in steps:
        states.append(predictor.after(step.decomposition, step.objects, states[-1]))

    def depends_on(later: int, earlier: int) -> bool:
        own = footprints[later]
        other = footprints[earlier]
        before, after = states[earlier : earlier + 2]
        supplies = any((fact in before) != holds == (fact in after) for fact, holds in own.needs)
        return supplies or own.undoes(other) or other.undoes(own)

    def competes_with(one: int, other: int) -> bool:
        shares = not domain.overlaps or in_common(resources[one], resources[other])
        return bool(shares) or footprints[one].excludes(footprints[other])

    slots: list[Slot] = []
    for index, step in enumerate(steps):
        start = 0.0
        taken = []
        for earlier in reversed(range(index)):
            if slots[earlier].end <= start:
                continue
            competes = competes_with(index, earlier)
            if (competes and not fill_gaps) or depends_on(index, earlier):
                start = slots[earlier].end
            elif competes:
                taken.append(slots[earlier])
        for slot in sorted(taken):
            if slot.start < start + step.cycles:
                start = max(start, slot.end)
        slots.append(Slot(start, start + step.cycles))
    return slots
