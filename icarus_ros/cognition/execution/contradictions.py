"""Finds goal literals that cannot hold together, as far as definitions and declarations tell."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from icarus_ros.cognition.matching.query_compiler import UNSEEDED, Query
from icarus_ros.cognition.matching.relations import Relation
from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.value.implications import Implied, implied_by, sole_clause
from icarus_ros.cognition.value.prohibitions import Prohibitions
from icarus_ros.language.expressions import Variable, variables
from icarus_ros.language.model import Body, Domain, Fact, Literal, Row, Term
from icarus_ros.language.task import Task
from icarus_ros.language.text import as_name

Values = Mapping[Variable, str]
Relations = Mapping[str, Relation]


def find_clash(task: Task, domain: Domain, scene: Scene) -> list[str]:
    """The texts of some goal literals that clash. Empty if none is known to."""
    implied = implied_by(task.goal, domain)
    rows: dict[str, set[Row]] = defaultdict(set)
    for name, row in implied:
        rows[name].add(row)
    relations = {name: Relation(rows[name]) for name in domain.concepts}

    clashing = next(_clashes_by_definition(implied, domain, relations, scene), None)
    if clashing:
        return list(dict.fromkeys(scene.show(implied[fact]) for fact in clashing))
    forbidden = Prohibitions(task, domain).always_broken_by()
    if forbidden:
        return list(map(scene.show, forbidden))
    for literal in task.open_goal.negatives:
        if task.open_goal.bound.isdisjoint(literal.terms):
            denied = _matches(literal, {}, relations)
            if denied:
                return [scene.show(implied[denied[0]]), f"(not {literal})"]
    return []


def _clashes_by_definition(
    implied: Implied, domain: Domain, relations: Relations, scene: Scene
) -> Iterator[list[Fact]]:
    """An object of the wrong kind or in two roles, an attribute with two values, or a negation."""
    first_to_fix: dict[tuple[str, str], tuple[str, Fact]] = {}
    for fact in implied:
        for body, values in sole_clause(fact, domain):
            if _miscasts_an_object(body, values, scene):
                yield [fact]
            for owner, attribute, value in _fixed_attributes(body, values, scene):
                first_value, first_fact = first_to_fix.setdefault((owner, attribute), (value, fact))
                if first_value != value:
                    yield [first_fact, fact]
            for literal in body.negatives:
                is_ground = values.keys() >= body.bound.intersection(literal.terms)
                if literal.name in relations and is_ground:
                    for negated in _matches(literal, values, relations):
                        yield [negated, fact]


def _miscasts_an_object(body: Body, values: Values, scene: Scene) -> bool:
    """Whether one object would have to match two patterns, or a pattern of another kind."""
    subjects = [_substituted(pattern.subject, values) for pattern in body.percepts]
    return len(set(subjects)) < len(subjects) or any(
        isinstance(subject, str) and scene.kind_of(subject) not in (None, pattern.kind)
        for pattern, subject in zip(body.percepts, subjects, strict=True)
    )


def _fixed_attributes(body: Body, values: Values, scene: Scene) -> Iterator[tuple[str, str, str]]:
    """Each object, attribute and value that a body calls for. A kind's only object needs no name."""
    for pattern in body.percepts:
        subject = _substituted(pattern.subject, values)
        owners = (subject,) if isinstance(subject, str) else scene.objects.get(pattern.kind, ())
        if len(owners) == 1:
            for attribute, term in pattern.attributes:
                value = values.get(term) if isinstance(term, Variable) else as_name(term)
                if value:
                    yield owners[0], attribute, value


def _substituted(term: Term, values: Values) -> Term:
    return values.get(term, term) if isinstance(term, Variable) else term


def _matches(literal: Literal, values: Values, relations: Relations) -> list[Fact]:
    wanted = variables(*literal.terms)
    query = Query(Body(positives=(literal,)), list(values), wanted)
    seeds = [tuple(values.values())] if values else UNSEEDED
    rows = sorted(query.run(Scene({}), relations, seeds))
    return [literal.ground(dict(zip(wanted, row, strict=True))) for row in rows]
