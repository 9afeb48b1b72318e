"""Warnings about a domain that is well formed, but unlikely to do what its author meant."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Set

import networkx

from icarus_ros.cognition.matching.limits import MAX_BELIEFS, MAX_MATCHES
from icarus_ros.cognition.selection.effect_reach import possible_flips
from icarus_ros.errors import Problem, unknown
from icarus_ros.language.expressions import Operation, Variable, parts, variables
from icarus_ros.language.model import Body, Clause, Decomposition, Domain

Offered = Mapping[str, Set[str]]
"""The attributes that each kind of percept has."""

_GEOMETRIC = re.compile(r"[xyz]|.*pos.*|yaw|width|depth|height|mass")


def advise(domain: Domain) -> Iterator[Problem]:
    """The domain may have errors too, so nothing here relies on its names being defined."""
    yield from _exact_equalities(domain)
    yield from _overruled_effects(domain)
    yield from _fixed_rewards(domain)
    yield from _explosions(domain)


def unperceived(domain: Domain, offered: Offered, whose: str) -> Iterator[Problem]:
    """Patterns that can never match what a world or a robot perceives."""
    for pattern in (pattern for body in domain.bodies for pattern in body.percepts):
        if pattern.kind not in offered:
            yield Problem(
                pattern.place, f"for {whose}, {unknown('kind of percept', pattern.kind, offered)}"
            )
            continue
        for name, _ in pattern.attributes:
            if name not in offered[pattern.kind]:
                cause = unknown("attribute", name, offered[pattern.kind])
                yield Problem(pattern.place, f"for a {pattern.kind} in {whose}, {cause}")


def _exact_equalities(domain: Domain) -> Iterator[Problem]:
    numeric = {
        name for body in domain.bodies for v, name in _attributes(body).items() if v in body.numbers
    }
    for body in domain.bodies:
        measured = {
            v
            for v, name in _attributes(body).items()
            if name in numeric or _GEOMETRIC.fullmatch(name)
        }
        for call in (part for part in parts(*body.tests) if isinstance(part, Operation)):
            if call.operator in ("=", "equal") and any(
                o in measured or isinstance(o, Operation) for o in call.operands
            ):
                cause = (
                    f"{call} asks measured numbers to be exactly equal, which noise will prevent"
                )
                yield Problem(call.place, f"{cause}; write (< (abs (- A B)) TOLERANCE)")


def _attributes(body: Body) -> dict[Variable, str]:
    pairs = (pair for pattern in body.percepts for pair in pattern.attributes)
    return {value: name for name, value in pairs if isinstance(value, Variable)}


def _overruled_effects(domain: Domain) -> Iterator[Problem]:
    for decomposition in domain.decompositions:
        effects = [
            *((literal, True) for literal in decomposition.adds),
            *((literal, False) for literal in decomposition.deletes),
        ]
        derived = [
            e
            for e in effects
            if (c := domain.concepts.get(e[0].name)) and c.derived and not c.tested
        ]
        flips = possible_flips(domain, _within(decomposition, domain), 1) if derived else {}
        for literal, holds in derived:
            if not flips[literal.name, holds]:
                yield Problem(
                    literal.place,
                    f"inference overrules this effect: '{literal.name}' is derived, and nothing that "
                    f"'{decomposition.name}' does can make it {'true' if holds else 'false'}",
                )


def _within(decomposition: Decomposition, domain: Domain) -> set[Decomposition]:
    """A decomposition, and all that it can come to call."""
    found = {decomposition}
    waiting = [decomposition]
    while waiting:
        for skill in filter(
            None, (domain.skills.get(call.name) for call in waiting.pop().subskills)
        ):
            waiting += [other for other in skill.decompositions if other not in found]
            found.update(skill.decompositions)
    return found


def _fixed_rewards(domain: Domain) -> Iterator[Problem]:
    flips = possible_flips(domain, domain.decompositions, 1)
    for name, concept in domain.concepts.items():
        paying = [clause for clause in concept.clauses if clause.reward != 0]
        if paying and domain.skills and not flips[name, True] and not flips[name, False]:
            cause = f"no skill's effects can change '{name}', so its reward cannot guide ICARUS/4"
            yield Problem(paying[0].place, cause)


def _explosions(domain: Domain) -> Iterator[Problem]:
    """Concepts that a scene of ordinary size would take over the limits."""
    for clause in (clause for concept in domain.concepts.values() for clause in concept.clauses):
        groups = _unlinked(clause)
        free = sum(not group.isdisjoint(clause.parameters) for group in groups)
        kinds = {pattern.subject: pattern.kind for pattern in clause.body.percepts}
        alike = Counter(kind for group in groups for kind in set(map(kinds.get, group)) if kind)
        tried = max(alike.values(), default=0)
        for count, least, limit in ((free, 3, MAX_BELIEFS), (tried, 4, MAX_MATCHES)):
            if count >= least:
                yield Problem(
                    clause.place,
                    f"nothing links {count} of the objects in '{clause.name}', so it is refused once "
                    f"there are {int(limit ** (1 / count)) + count} of each; relate them by beliefs or tests",
                )
                break


def _unlinked(clause: Clause) -> list[set[Variable]]:
    """A clause's variables, in groups that share no pattern, belief or test."""
    body = clause.body
    graph = networkx.Graph()
    links = [pattern.variables for pattern in body.percepts]
    links += [variables(*literal.terms) for literal in body.positives]
    links += [variables(test) for test in body.tests if not _differs(test)]
    for linked in links:
        networkx.add_path(graph, linked)
    return list(networkx.connected_components(graph))


def _differs(test: object) -> bool:
    return isinstance(test, Operation) and test.operator == "!="
