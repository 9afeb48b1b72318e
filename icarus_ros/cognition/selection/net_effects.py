"""What a high-level skill comes to in the end, where that follows from its arguments alone."""

from collections.abc import Set
from functools import lru_cache

from icarus_ros.cognition.value.skill_instances import substitute
from icarus_ros.language.expressions import variables
from icarus_ros.language.model import Decomposition, Domain, Literal, terms_of


@lru_cache(maxsize=256)
def net_effects(
    domain: Domain, decomposition: Decomposition, concepts: Set[str]
) -> list[tuple[Literal, bool]] | None:
    """Its steps' effects on some concepts, in order and in its own terms. None if they depend on the state.

    That a step may be skipped makes no difference: its effects then hold already.
    """
    found = []
    for call in decomposition.subskills:
        step, *others = domain.skills[call.name].decompositions
        effects = [*((each, False) for each in step.deletes), *((each, True) for each in step.adds)]
        terms = terms_of(*step.deletes, *step.adds)
        if others or step.subskills or step.clears or step.removes:
            return None
        if not set(variables(*terms)) <= set(step.parameters):
            return None
        if any(domain.concepts[each.name].derived for each, _ in effects):
            return None
        given = dict(zip(step.parameters, call.terms, strict=True))
        if len(given) < len(step.parameters):
            return None
        found += [(Literal(each.name, substitute(each, given)), holds) for each, holds in effects]
    return [(literal, holds) for literal, holds in found if literal.name in concepts]
