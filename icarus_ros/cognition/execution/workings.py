"""What is worked out when a step starts, and kept until its verdict."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial

from icarus_ros.cognition.execution.moved_quantities import Move
from icarus_ros.cognition.execution.situation import Situation
from icarus_ros.cognition.memory import AgentMemory
from icarus_ros.cognition.value.compiled_domain import CompiledDomain
from icarus_ros.cognition.value.computed_effects import (
    ComputedEffects,
    as_changes,
    compute_effects,
    merged,
    shifted,
)
from icarus_ros.cognition.value.trees import Tree
from icarus_ros.language.model import Fact


@dataclass(frozen=True)
class Workings:
    """A step's `computed` effects, and the values that its perceived quantities had `before` it.

    Its `moves` are what should be perceived of those.
    """

    computed: ComputedEffects = field(default_factory=ComputedEffects)
    before: Mapping[Fact, float] = field(default_factory=dict)
    moves: tuple[Move, ...] = ()

    def in_memory(
        self, step: Tree, compiled: CompiledDomain, memory: AgentMemory
    ) -> dict[Fact, bool]:
        """All that the step's success would change in memory, as that is now."""
        domain = compiled.domain
        own = compiled.remembered_changes(
            step.decomposition, step.objects, memory.relations(domain)
        )
        effects = self.computed.effects.items()
        remembered = {fact: holds for fact, holds in effects if fact[0] in domain.remembered}
        shifts = [
            shift
            for shift in self.computed.shifts
            if shift.quantity[0] in domain.remembered and not shift.expected
        ]
        value_of = partial(memory.value, domain)
        return merged(own, remembered) | as_changes(shifted(shifts, value_of), value_of)


def work_out(step: Tree, compiled: CompiledDomain, situation: Situation) -> Workings:
    if not step.decomposition.computes_effects:
        return Workings()
    beliefs = situation.beliefs
    computed = compute_effects(step.decomposition, step.objects, beliefs)
    perceived = [
        each for each in computed.shifts if each.quantity[0] in compiled.inference.measured
    ]
    believed = partial(compiled.value, beliefs)
    newest = compiled.inference.measure(situation.scene)
    before = {}
    for quantity, target in shifted(perceived, believed).items():
        # What an earlier step did may not be believed yet, and must not be put down to this one.
        further = max if target > believed(quantity) else min
        before[quantity] = further(believed(quantity), newest.get(quantity, believed(quantity)))
    known = {quantity: value for quantity, value in before.items() if not math.isnan(value)}
    targets = shifted(perceived, before.__getitem__)
    judged = dict.fromkeys(each.quantity for each in perceived if each.judged)
    moves = [Move(quantity, known.get(quantity), targets[quantity]) for quantity in judged]
    return Workings(computed, known, tuple(move for move in moves if move.is_needed))
