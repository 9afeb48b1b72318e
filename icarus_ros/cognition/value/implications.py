"""What else must hold for some facts to, as far as their concepts' definitions tell."""

from collections.abc import Iterator, Mapping, Sequence

from icarus_ros.language.expressions import Variable, variables
from icarus_ros.language.model import Body, Domain, Fact

Implied = Mapping[Fact, Fact]
"""Each fact that a goal needs, with the goal literal that needs it."""


def implied_by(goal: Sequence[Fact], domain: Domain) -> Implied:
    """The goal's own facts, and those that their definitions state of the same objects."""
    implied = {fact: fact for fact in goal}
    waiting = list(goal)
    while waiting:
        fact = waiting.pop()
        for body, values in sole_clause(fact, domain):
            for literal in body.positives:
                ground = values.keys() >= set(variables(*literal.terms))
                if not ground or literal.name not in domain.concepts:
                    continue
                needed = literal.ground(values)
                if needed not in implied:
                    implied[needed] = implied[fact]
                    waiting.append(needed)
    return implied


def sole_clause(fact: Fact, domain: Domain) -> Iterator[tuple[Body, dict[Variable, str]]]:
    """The body that must match for a fact to hold, with its parameters' values.

    It yields nothing if the concept has several clauses, since none of them then must match.
    """
    name, row = fact
    clause, *others = domain.concepts[name].clauses
    if not others:
        yield clause.body, dict(zip(clause.parameters, row, strict=True))
