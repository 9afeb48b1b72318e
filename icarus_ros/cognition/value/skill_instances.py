"""Matches a domain's skills against beliefs."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from itertools import compress
from typing import Any

from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.matching.query_compiler import Query
from icarus_ros.cognition.scene import ANY_KIND, Scene
from icarus_ros.language.expressions import Value, Variable, evaluate, variables
from icarus_ros.language.limits import MAX_FEATURE
from icarus_ros.language.model import (
    Decomposition,
    Domain,
    Fact,
    Literal,
    Pattern,
    Row,
    Skill,
    Term,
    terms_of,
)
from icarus_ros.language.strata import recursive_skills

Bindings = dict[Variable, str]


class Skills:
    """A domain's skills, with a query compiled for each way in which they are called."""

    def __init__(self, domain: Domain) -> None:
        self._callers = cache(self._compile_call)
        self._prepared = lru_cache(maxsize=256)(self._prepare)
        self._measurer = cache(_measurer)
        self._guard = cache(_guard)
        self.feature_query = cache(_featurer)
        self._domain = domain
        self._effects = {name: _plain_effects(skill) for name, skill in domain.skills.items()}
        self.skippable = frozenset(name for name, effects in self._effects.items() if effects)
        self._aims = lru_cache(maxsize=256)(self._ground_aims)
        self.primitive = frozenset(
            n for n, s in domain.skills.items() if all(w.action for w in s.decompositions)
        )
        self.recursive = recursive_skills(domain.skills)
        self._late = {
            decomposition: self._bound_late(decomposition)
            for decomposition in domain.decompositions
        }

    def instances(
        self, name: str, terms: tuple[Term, ...], beliefs: Beliefs
    ) -> list[tuple[Decomposition, tuple[Variable, ...], list[Row]]]:
        """Each decomposition that applies to a call, some of its variables, and their values.

        Variables that its subskills will bind are left out, and `admits` must then approve of them.
        """
        decompositions, seeds = self._prepared(name, terms)
        found = []
        for decomposition, query in decompositions:
            if rows := query.run(beliefs.scene, beliefs.relations, seeds):
                found.append((decomposition, query.wanted, rows))
        return found

    def admits(self, decomposition: Decomposition, bindings: Bindings, scene: Scene) -> bool:
        """Whether the objects that subskills have bound fit the patterns that were put off."""
        for pattern, rivals in self._late[decomposition]:
            if name := bindings.get(pattern.subject):  # type: ignore[arg-type]
                for rival in rivals:
                    if bindings.get(rival) == name:
                        return False
                if scene.kind_of(name) != pattern.kind:
                    return False
        return True

    def measure(
        self, decomposition: Decomposition, objects: Row, beliefs: Beliefs
    ) -> Mapping[Variable, Value] | None:
        """The values that an instance's action reads, or None if it does not apply."""
        query = self._measurer(decomposition)
        rows = query.run(beliefs.scene, beliefs.relations, [objects])
        return dict(zip(query.wanted, rows[0], strict=True)) if rows else None

    def features(
        self, decomposition: Decomposition, objects: Row, scene: Scene
    ) -> dict[str, float]:
        """The values of a primitive instance's features, less any that are undefined."""
        if not decomposition.features:
            return {}
        query = self.feature_query(decomposition)
        values = {
            name: float(evaluate(expression, dict(zip(query.wanted, row, strict=True))))
            for row in query.run(scene, {}, [objects])
            for name, expression in decomposition.features
        }
        return {name: value for name, value in values.items() if abs(value) < MAX_FEATURE}

    def requirements_hold(
        self, decomposition: Decomposition, objects: Row, beliefs: Beliefs
    ) -> bool:
        """Whether a step in flight may go on. Its other conditions were only for its start."""
        return bool(self._guard(decomposition).run(beliefs.scene, beliefs.relations, [objects]))

    def achieved(self, name: str, arguments: tuple[Any, ...], beliefs: Beliefs) -> bool:
        """Whether the arguments are all known, the skill declares effects, and all of those hold."""
        if Variable in map(type, arguments):
            return False
        for (concept, row), holds in self._aims(name, arguments):
            if (row in beliefs.relations[concept].rows) != holds:
                return False
        return name in self.skippable

    def aims(self, name: str, arguments: tuple[Any, ...]) -> dict[Fact, bool]:
        """The effects that make a call `achieved`. None, unless the arguments are all known."""
        return {} if Variable in map(type, arguments) else dict(self._aims(name, arguments))

    def queries(self) -> Iterator[Query]:
        """Queries that read all that `instances` can read."""
        for decomposition in self._domain.decompositions:
            yield Query(
                decomposition.start_conditions,
                (),
                [v for v in decomposition.identifying if v in decomposition.body.bound],
            )

    def _prepare(
        self, name: str, terms: tuple[Term, ...]
    ) -> tuple[list[tuple[Decomposition, Query]], Any]:
        known = tuple(isinstance(term, str) for term in terms)
        return self._callers(name, known), (tuple(compress(terms, known)),)

    def _ground_aims(self, name: str, arguments: Row) -> list[tuple[Fact, bool]]:
        return [
            (literal.ground(dict(zip(parameters, arguments, strict=True))), holds)
            for parameters, literal, holds in self._effects[name]
        ]

    def _compile_call(
        self, name: str, known: tuple[bool, ...]
    ) -> list[tuple[Decomposition, Query]]:
        compiled = []
        for decomposition in self._domain.skills[name].decompositions:
            given = list(compress(decomposition.parameters, known))
            late = [
                pattern for pattern, _ in self._late[decomposition] if pattern.subject not in given
            ]
            loose = [Pattern(ANY_KIND, p) for p in _ranging(decomposition) if p not in given]
            conditions = decomposition.start_conditions
            body = replace(
                conditions, percepts=(*(p for p in conditions.percepts if p not in late), *loose)
            )
            compiled.append(
                (
                    decomposition,
                    Query(
                        body,
                        given,
                        [v for v in decomposition.identifying if v in body.bound or v in given],
                    ),
                )
            )
        return compiled

    def _bound_late(self, decomposition: Decomposition) -> list[tuple[Pattern, list[Any]]]:
        """Patterns like `(block ?x)` that can wait for a subskill to find ?x, each with its rivals.

        Three such would otherwise be tried for every three blocks. One can wait if it is all that
        the conditions say of ?x, and the first subskill to use ?x does the same whether it is told
        ?x or finds it.
        """
        body = decomposition.body
        late = []
        if decomposition.name in self.recursive:
            return []
        for pattern in body.percepts:
            subject = pattern.subject
            others = [other for other in body.percepts if other is not pattern]
            said = variables(
                *body.tests,
                *terms_of(*body.positives, *body.negatives),
                *(v for o in others for v in o.variables),
            )
            user = next((call for call in decomposition.subskills if subject in call.terms), None)
            rivals = [other.subject for other in others if other.kind == pattern.kind]
            plain = isinstance(subject, Variable) and not pattern.attributes and subject not in said
            if (
                plain
                and user
                and self._finds(user, subject)
                and all(rival in decomposition.identifying for rival in rivals)
            ):
                late.append((pattern, rivals))
        return late

    def _finds(self, call: Literal, term: Term) -> bool:
        decompositions = self._domain.skills[call.name].decompositions
        found = all(
            p in w.body.bound
            for w in decompositions
            for p, t in zip(w.parameters, call.terms, strict=True)
            if t == term
        )
        return found and call.name not in self.skippable | self.recursive


def substitute(call: Literal, bindings: Mapping[Any, Any]) -> tuple[Any, ...]:
    """A call's arguments, with variables left only where they have no value."""
    return tuple(map(bindings.get, call.terms, call.terms))


def unify(terms: Sequence[Term], objects: Sequence[str], bindings: Bindings) -> Bindings | None:
    """A caller's bindings, extended by the objects that a subskill found. The same, if it found none."""
    for term, name in zip(terms, objects):  # noqa: B905  (there may be more objects, and it is faster)
        if bindings.get(term) != name and isinstance(term, Variable):  # type: ignore[arg-type]
            if term in bindings:
                return None
            bindings = {**bindings, term: name}
    return bindings


def _ranging(decomposition: Decomposition) -> list[Variable]:
    """The parameters that nothing binds, which range over all objects."""
    tested = variables(*decomposition.body.tests, *terms_of(*decomposition.body.negatives))
    passed_on = set(terms_of(*decomposition.subskills)).difference(tested)
    return [
        p
        for p in decomposition.parameters
        if p not in decomposition.body.bound and p not in passed_on
    ]


def _measurer(decomposition: Decomposition) -> Query:
    return Query(
        decomposition.start_conditions,
        decomposition.identifying,
        variables(*(decomposition.action.arguments if decomposition.action else ())),
    )


def _featurer(decomposition: Decomposition) -> Query:
    needed = variables(*(expression for _, expression in decomposition.features))
    return Query(decomposition.body.supplying(needed), decomposition.identifying, needed)


def _guard(decomposition: Decomposition) -> Query:
    return Query(decomposition.requires, decomposition.identifying, ())


def _plain_effects(skill: Skill) -> list[tuple[tuple[Variable, ...], Literal, bool]]:
    """The effects, of all decompositions, that the skill's arguments alone determine.

    Deleting something about another object, such as where a robot came from, is no reason to act.
    Adding something about one is, so a skill that does so is never taken for achieved. Nor is one
    that removes an object.
    """
    effects = []
    if any(decomposition.removes for decomposition in skill.decompositions):
        return []
    for decomposition in skill.decompositions:
        for literal in (*decomposition.adds, *decomposition.deletes):
            if set(variables(*literal.terms)) <= set(decomposition.parameters):
                effects.append((decomposition.parameters, literal, literal in decomposition.adds))
            elif literal in decomposition.adds:
                return []
    return effects
