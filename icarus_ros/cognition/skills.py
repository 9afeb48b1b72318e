"""Matches a domain's skills against beliefs."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache

from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.queries import Query
from icarus_ros.cognition.scene import ANY_KIND, Scene
from icarus_ros.language.expressions import Value, Variable, evaluate, variables
from icarus_ros.language.grammar import MAX_FEATURE
from icarus_ros.language.model import Decomposition, Domain, Literal, Pattern, Row, Skill, terms_of

Bindings = dict[Variable, str]


class Skills:
    """A domain's skills, with a query compiled for each way in which they are called."""

    def __init__(self, domain: Domain) -> None:
        self._matcher = cache(_matcher)
        self._measurer = cache(_measurer)
        self._guard = cache(_guard)
        self._featurer = cache(_featurer)
        self._domain = domain
        self._effects = {name: _plain_effects(skill) for name, skill in domain.skills.items()}

    def match(self, way: Decomposition, given: Bindings, beliefs: Beliefs) -> list[Bindings]:
        """Every way to extend `given` so that the decomposition applies, in a fixed order.

        Variables that only its subskills can bind are left out.
        """
        query = self._matcher(way, tuple(given))
        rows = query.run(beliefs.scene, beliefs.relations, [tuple(given.values())])
        return [dict(zip(query.wanted, row, strict=True)) for row in sorted(set(rows))]

    def measure(
        self, way: Decomposition, objects: Row, beliefs: Beliefs
    ) -> Mapping[Variable, Value] | None:
        """The values that a primitive instance's action reads, or None if it does not apply."""
        query = self._measurer(way)
        rows = query.run(beliefs.scene, beliefs.relations, [objects])
        return dict(zip(query.wanted, rows[0], strict=True)) if rows else None

    def features(self, way: Decomposition, objects: Row, scene: Scene) -> dict[str, float]:
        """The values of a primitive instance's features, less any that are undefined."""
        if not way.features:
            return {}
        query = self._featurer(way)
        values = {
            name: float(evaluate(expression, dict(zip(query.wanted, row, strict=True))))
            for row in query.run(scene, {}, [objects])
            for name, expression in way.features
        }
        return {name: value for name, value in values.items() if abs(value) < MAX_FEATURE}

    def requirements_hold(self, way: Decomposition, objects: Row, beliefs: Beliefs) -> bool:
        return bool(self._guard(way).run(beliefs.scene, beliefs.relations, [objects]))

    def achieved(self, name: str, arguments: Row, beliefs: Beliefs) -> bool:
        """Whether the skill declares effects, and for these arguments all of them hold."""
        effects = self._effects[name]
        for parameters, literal, holds in effects:
            if (literal.ground(dict(zip(parameters, arguments, strict=True))) in beliefs) != holds:
                return False
        return bool(effects)

    def queries(self) -> Iterator[Query]:
        """Queries that read all that `match` and `features` can read."""
        for way in self._domain.decompositions:
            yield self._matcher(way, ())
            if way.features:
                yield self._featurer(way)


def _matcher(way: Decomposition, given: tuple[Variable, ...]) -> Query:
    body = way.body
    left_to_subskills = set(terms_of(*way.subskills)) - set(terms_of(*body.negatives))
    left_to_subskills -= set(variables(*body.tests))
    known = body.bound | set(given)
    any_object = [p for p in way.parameters if p not in known and p not in left_to_subskills]
    body = replace(body, percepts=(*body.percepts, *(Pattern(ANY_KIND, p) for p in any_object)))
    return Query(body, given, [v for v in way.identifying if v in body.bound or v in given])


def _measurer(way: Decomposition) -> Query:
    return Query(
        way.body, way.identifying, variables(*(way.action.arguments if way.action else ()))
    )


def _featurer(way: Decomposition) -> Query:
    needed = variables(*(expression for _, expression in way.features))
    return Query(way.body.supplying(needed), way.identifying, needed)


def _guard(way: Decomposition) -> Query:
    return Query(way.requires, way.identifying, ())


def _plain_effects(skill: Skill) -> list[tuple[tuple[Variable, ...], Literal, bool]]:
    """The effects, of all decompositions, that the skill's arguments alone determine.

    Deleting something about another object, such as where a robot came from, is no reason to act.
    Adding something about one is, so a skill that does so is never taken for achieved.
    """
    effects = []
    for way in skill.decompositions:
        for literal in (*way.adds, *way.deletes):
            if set(variables(*literal.terms)) <= set(way.parameters):
                effects.append((way.parameters, literal, literal in way.adds))
            elif literal in way.adds:
                return []
    return effects
