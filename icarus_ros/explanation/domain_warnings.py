"""Warnings about a domain that is well formed, but unlikely to do what its author meant."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Set

import networkx

from icarus_ros.cognition.matching.limits import MAX_BELIEFS, MAX_MATCHES
from icarus_ros.cognition.selection.effect_reach import possible_flips
from icarus_ros.errors import Problem, unknown
from icarus_ros.explanation.traps import find_traps
from icarus_ros.language.expressions import (
    Expression,
    Operation,
    Variable,
    lookups,
    parts,
    variables,
)
from icarus_ros.language.model import Body, Clause, Domain, Pattern

Offered = Mapping[str, Set[str]]
"""The attributes that each kind of percept has."""

# The names of attributes that are surely measured numbers.
_GEOMETRIC = re.compile(r"[xyz]|.*pos.*|yaw|width|depth|height|mass")
# How many unlinked objects it takes to reach a limit in a scene of ordinary size.
_UNLINKED_TO_REACH_MAX_BELIEFS = 3
_UNLINKED_TO_REACH_MAX_MATCHES = 4


def advise(domain: Domain) -> Iterator[Problem]:
    """Every warning about a domain. It may have errors too, so its names need not be defined."""
    yield from _exact_equalities(domain)
    yield from _overruled_effects(domain)
    yield from _fixed_rewards(domain)
    yield from _explosions(domain)
    yield from find_traps(domain)


def unperceived(domain: Domain, offered: Offered, whose: str) -> Iterator[Problem]:
    """Patterns that can never match what a world or a robot perceives."""
    for body in domain.bodies:
        for pattern in body.percepts:
            yield from _check_offered(pattern, offered, whose)


def _check_offered(pattern: Pattern, offered: Offered, whose: str) -> Iterator[Problem]:
    if pattern.kind not in offered:
        cause = unknown("kind of percept", pattern.kind, offered)
        yield Problem(pattern.place, f"for {whose}, {cause}")
        return
    for name, _ in pattern.attributes:
        if name not in offered[pattern.kind]:
            cause = unknown("attribute", name, offered[pattern.kind])
            yield Problem(pattern.place, f"for a {pattern.kind} in {whose}, {cause}")


def _exact_equalities(domain: Domain) -> Iterator[Problem]:
    """Tests that ask a measured or computed number to equal another."""
    numeric_attributes = {
        attribute
        for body in domain.bodies
        for variable, attribute in _attributes(body).items()
        if variable in body.numbers
    }
    for body in domain.bodies:
        measured = {
            variable
            for variable, attribute in _attributes(body).items()
            if attribute in numeric_attributes or _GEOMETRIC.fullmatch(attribute)
        }
        for test in parts(*body.tests):
            if not (isinstance(test, Operation) and test.operator in ("=", "equal")):
                continue
            if lookups(test) and measured.isdisjoint(variables(test)):  # Quantities may be counts.
                continue
            if any(side in measured or isinstance(side, Operation) for side in test.operands):
                yield Problem(
                    test.place,
                    f"{test} asks measured numbers to be exactly equal, which noise will prevent; "
                    "write (< (abs (- A B)) TOLERANCE)",
                )


def _attributes(body: Body) -> dict[Variable, str]:
    """The attribute from which each variable takes its value."""
    pairs = (pair for pattern in body.percepts for pair in pattern.attributes)
    return {value: name for name, value in pairs if isinstance(value, Variable)}


def _overruled_effects(domain: Domain) -> Iterator[Problem]:
    """Effects on derived concepts that do not follow from anything else that the skill does."""
    # A derived concept with :tests keeps the value that an effect gives it.
    inferred = {name for name, each in domain.concepts.items() if each.derived and not each.tested}
    for decomposition in domain.decompositions:
        effects = [effect for effect in decomposition.predicted if effect[0].name in inferred]
        if not effects:
            continue
        flips = possible_flips(domain, domain.within(decomposition), 1)
        for literal, holds in effects:
            if not flips[literal.name, holds]:
                yield Problem(
                    literal.place,
                    f"inference overrules this effect: '{literal.name}' is derived, and nothing that "
                    f"'{decomposition.name}' does can make it {'true' if holds else 'false'}",
                )


def _fixed_rewards(domain: Domain) -> Iterator[Problem]:
    """Rewards for concepts that no skill can change."""
    flips = possible_flips(domain, domain.decompositions, 1)
    for name, concept in domain.concepts.items():
        paying = [clause for clause in concept.clauses if clause.reward != 0]
        read = [name, *(each.name for clause in paying for each in lookups(clause.reward))]
        if (
            paying
            and domain.skills
            and not any(flips[each, True] or flips[each, False] for each in read)
        ):
            cause = f"no skill's effects can change '{name}', so its reward cannot guide ICARUS/4"
            yield Problem(paying[0].place, cause)


def _explosions(domain: Domain) -> Iterator[Problem]:
    """Concepts that a scene of ordinary size would take over the limits."""
    for concept in domain.concepts.values():
        for clause in concept.clauses:
            groups = _unlinked(clause)
            # Groups with a parameter multiply the beliefs. Any group multiplies the matches.
            with_parameters = [group for group in groups if not group.isdisjoint(clause.parameters)]
            alike = _most_of_one_kind(groups, clause.body)
            if len(with_parameters) >= _UNLINKED_TO_REACH_MAX_BELIEFS:
                yield _explosion(clause, len(with_parameters), MAX_BELIEFS)
            elif alike >= _UNLINKED_TO_REACH_MAX_MATCHES:
                yield _explosion(clause, alike, MAX_MATCHES)


def _most_of_one_kind(groups: list[set[Variable]], body: Body) -> int:
    """The largest number of groups that each have an object of one and the same kind."""
    kind_of = {pattern.subject: pattern.kind for pattern in body.percepts}
    groups_by_kind: Counter[str] = Counter()
    for group in groups:
        groups_by_kind.update({kind_of[variable] for variable in group if variable in kind_of})
    return max(groups_by_kind.values(), default=0)


def _explosion(clause: Clause, unlinked: int, limit: int) -> Problem:
    too_many = int(limit ** (1 / unlinked)) + unlinked
    return Problem(
        clause.place,
        f"nothing links {unlinked} of the objects in '{clause.name}', so it is refused once "
        f"there are {too_many} of each; relate them by beliefs or tests",
    )


def _unlinked(clause: Clause) -> list[set[Variable]]:
    """A clause's variables, in groups that share no pattern, belief or test."""
    body = clause.body
    graph = networkx.Graph()
    links = [pattern.variables for pattern in body.percepts]
    links += [variables(*literal.terms) for literal in body.positives]
    links += [variables(test) for test in body.tests if not _is_inequality(test)]
    for linked in links:
        networkx.add_path(graph, linked)
    return list(networkx.connected_components(graph))


def _is_inequality(test: Expression) -> bool:
    """Nearly all pairs of objects pass a `!=`, so it links nothing."""
    return isinstance(test, Operation) and test.operator == "!="
