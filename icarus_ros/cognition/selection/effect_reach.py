"""How far a decomposition's effects can reach, worked out from the domain's text.

A flipped belief can flip only so many beliefs of a concept that reads it: one, if it fixes all of
that concept's arguments, and otherwise one per choice of the rest.
"""

from collections import defaultdict
from collections.abc import Iterable
from itertools import product

from icarus_ros.language.expressions import variables
from icarus_ros.language.model import Concept, Decomposition, Domain, Literal

Flips = dict[tuple[str, bool], float]
"""The most beliefs of each concept that can come to hold (True), or cease to (False)."""


def possible_flips(domain: Domain, decompositions: Iterable[Decomposition], names: int) -> Flips:
    """What the decompositions' own effects can do, among so many `names`, by prediction's rules."""
    concepts = domain.concepts
    flips: Flips = defaultdict(float)
    for decomposition in decompositions:
        _add_declared(domain, decomposition, flips, names)
    for stratum in domain.strata:
        recursive = any(concepts[name].reads.intersection(stratum) for name in stratum)
        rounds = len(stratum) + 1 if recursive else 1
        for _ in range(rounds):
            for name in stratum:
                _spread(concepts[name], flips, names, recursive)
    return flips


def _add_declared(domain: Domain, decomposition: Decomposition, flips: Flips, names: int) -> None:
    """Add what a decomposition's effects flip directly."""
    concepts = domain.concepts
    if decomposition.removes:
        for name in concepts.keys() - domain.remembered:
            flips[name, False] += names ** concepts[name].arity
    for literal in decomposition.clears:
        free = set(variables(*literal.terms)).difference(decomposition.identifying)
        flips[literal.name, False] += names ** len(free)
    for literal, holds in decomposition.predicted:
        if _takes_effect(literal, domain):
            flips[literal.name, holds] += 1
    for literal, holds in (effect for each in decomposition.whenever for effect in each.effects):
        if literal.name in concepts:
            flips[literal.name, holds] += names ** concepts[literal.name].arity
    for change, holds in product(decomposition.all_changes, (True, False)):
        flips[change.quantity.name, holds] += 1


def _takes_effect(effect: Literal, domain: Domain) -> bool:
    """An effect on a derived concept is overruled by its definition, unless that has tests."""
    concept = domain.concepts.get(effect.name)
    return concept is not None and (concept.tested or not concept.derived)


def _spread(concept: Concept, flips: Flips, names: int, recursive: bool) -> None:
    """Add what the flips so far can do to a derived concept. Recursion can do anything."""
    all_beliefs = names**concept.arity
    for clause, holds in product(concept.clauses, (True, False)):
        if any(flips[quantity.name, holds] for quantity in clause.body.lookups):
            flips[concept.name, holds] = all_beliefs
        # A flip goes the same way through a positive literal, and the other through a negative one.
        for literals, result in (
            (clause.body.positives, holds),
            (clause.body.negatives, not holds),
        ):
            for literal in literals:
                free = set(clause.parameters) - set(literal.terms)
                per_flip = all_beliefs if recursive else names ** len(free)
                caused = flips[literal.name, holds] * per_flip
                flips[concept.name, result] = min(flips[concept.name, result] + caused, all_beliefs)
