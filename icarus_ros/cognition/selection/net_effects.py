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
    """The effects of a decomposition's steps on some concepts, in order and in its own terms.

    None if they depend on the state.
    That a step may be skipped makes no difference: its effects then hold already.
    """
    found = []
    for call in decomposition.subskills:
        step, *others = domain.skills[call.name].decompositions
        if others or not _has_fixed_effects(step, domain):
            return None
        given = dict(zip(step.parameters, call.terms, strict=True))
        for literal, holds in step.effects:
            if literal.name in concepts:
                found.append((Literal(literal.name, substitute(literal, given)), holds))
    return found


def _has_fixed_effects(step: Decomposition, domain: Domain) -> bool:
    """Whether all that it does is to set primitive beliefs about its arguments."""
    if step.subskills or step.clears or step.removes or step.expects or step.optional:
        return False
    if step.computes_effects:
        return False
    parameters = set(step.parameters)
    effects = (*step.deletes, *step.adds)
    return (
        len(parameters) == len(step.parameters)
        and parameters.issuperset(variables(*terms_of(*effects)))
        and not any(domain.concepts[literal.name].derived for literal in effects)
    )
