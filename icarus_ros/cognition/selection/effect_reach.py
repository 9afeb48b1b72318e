"""How far a decomposition's effects can reach, worked out from the domain's text.

A flipped belief can flip only so many beliefs of a concept that reads it: one, if it fixes all of
that concept's arguments, and otherwise one per choice of the rest.
"""

from collections import defaultdict
from collections.abc import Iterable
from itertools import product

from icarus_ros.language.expressions import variables
from icarus_ros.language.model import Concept, Decomposition, Domain

Flips = dict[tuple[str, bool], float]
"""The most beliefs of each concept that can come to hold (True), or cease to (False)."""


def possible_flips(domain: Domain, decompositions: Iterable[Decomposition], names: int) -> Flips:
    """What the decompositions' own effects can do, among so many `names`, by prediction's rules."""
    concepts = domain.concepts
    flips: Flips = defaultdict(float)
    for decomposition in decompositions:
        for name in concepts.keys() - domain.remembered if decomposition.removes else ():
            flips[name, False] += names ** concepts[name].arity
        for literal in decomposition.clears:
            free = set(variables(*literal.terms)).difference(decomposition.identifying)
            flips[literal.name, False] += names ** len(free)
        for literals, holds in ((decomposition.adds, True), (decomposition.deletes, False)):
            for concept in filter(None, (concepts.get(literal.name) for literal in literals)):
                flips[concept.name, holds] += concept.tested or not concept.derived
    for stratum in domain.strata:
        recursive = any(concepts[name].reads.intersection(stratum) for name in stratum)
        for name in stratum * (len(stratum) + 1 if recursive else 1):
            _spread(concepts[name], flips, names, recursive)
    return flips


def _spread(concept: Concept, flips: Flips, names: int, recursive: bool) -> None:
    """Add what the flips so far can do to a derived concept. Recursion can do anything."""
    for clause, holds in product(concept.clauses, (True, False)):
        for literals, positive in ((clause.body.positives, True), (clause.body.negatives, False)):
            for literal in literals:
                free = (
                    concept.arity if recursive else len(set(clause.parameters) - set(literal.terms))
                )
                caused = flips[literal.name, holds] * names**free
                key = concept.name, holds == positive
                flips[key] = min(flips[key] + caused, names**concept.arity)
