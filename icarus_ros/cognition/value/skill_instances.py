"""Matches a domain's skills against beliefs."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from itertools import compress
from typing import Any, NamedTuple

from icarus_ros.cognition.attempts import DECLARED_SECONDS
from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.matching.query_compiler import Query
from icarus_ros.cognition.scene import ANY_KIND, Scene
from icarus_ros.language.expressions import Input, Value, Variable, evaluate, inputs, variables
from icarus_ros.language.limits import LEAST_SECONDS, MAX_FEATURE, MAX_SECONDS
from icarus_ros.language.model import (
    ANY_NAME,
    Body,
    Decomposition,
    Domain,
    Fact,
    Guard,
    Literal,
    Pattern,
    Row,
    Skill,
    Term,
    terms_of,
)
from icarus_ros.language.strata import recursive_skills

Bindings = dict[Variable, str]


class _LatePattern(NamedTuple):
    """A pattern whose subject a subskill will find. That object must differ from its `rivals`."""

    pattern: Pattern
    rivals: list[Any]


class _Aim(NamedTuple):
    """An effect that a skill's arguments alone determine, in terms of one decomposition's parameters."""

    parameters: tuple[Variable, ...]
    literal: Literal
    holds: bool


class Skills:
    """A domain's skills, with a query compiled for each way in which they are called.

    A skill is `primitive` if every decomposition of it is an action, and `skippable` if a call of it
    can be `achieved` already.
    """

    def __init__(self, domain: Domain) -> None:
        self._domain = domain
        self._call_queries = cache(self._compile_call)
        self._prepared = lru_cache(maxsize=256)(self._prepare)
        self._action_query = cache(_action_query)
        self._requirement_query = cache(_requirement_query)
        self._guard_query = cache(_guard_query)
        self.feature_query = cache(_feature_query)
        self._aims = {name: _aims_of(skill) for name, skill in domain.skills.items()}
        self._grounded_aims = lru_cache(maxsize=16384)(self._ground_aims)
        self.skippable = frozenset(name for name, aims in self._aims.items() if aims)
        self.primitive = frozenset(
            name
            for name, skill in domain.skills.items()
            if all(decomposition.action for decomposition in skill.decompositions)
        )
        self.optional = frozenset(each.name for each in domain.decompositions if each.optional)
        self.recursive = recursive_skills(domain.skills)
        self._late = {
            decomposition: self._late_patterns(decomposition)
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
            rows = query.run(beliefs.scene, beliefs.relations, seeds)
            if rows:
                found.append((decomposition, query.wanted, rows))
        return found

    def admits(self, decomposition: Decomposition, bindings: Bindings, scene: Scene) -> bool:
        """Whether the objects that subskills have bound fit the patterns that were put off."""
        for pattern, rivals in self._late[decomposition]:
            name = bindings.get(pattern.subject)  # type: ignore[arg-type]
            if name:
                for rival in rivals:
                    if bindings.get(rival) == name:
                        return False
                if scene.kind_of(name) != pattern.kind:
                    return False
        return True

    def measure(
        self, decomposition: Decomposition, objects: Row, beliefs: Beliefs
    ) -> Mapping[Input, Value] | None:
        """The values that an instance's action reads, or None if it does not apply."""
        query = self._action_query(decomposition)
        rows = query.run(beliefs.scene, beliefs.relations, [objects])
        return dict(zip(query.wanted, rows[0], strict=True)) if rows else None

    def features(
        self, decomposition: Decomposition, objects: Row, beliefs: Beliefs
    ) -> dict[str, float]:
        """The values of a primitive instance's features, less any that are undefined.

        A computed `:duration` is one of them.
        """
        if not decomposition.timing:
            return {}
        query = self.feature_query(decomposition)
        for row in query.run(beliefs.scene, beliefs.relations, [objects]):
            return features_from(decomposition, dict(zip(query.wanted, row, strict=True)))
        return {}

    def requirements_hold(
        self, decomposition: Decomposition, objects: Row, beliefs: Beliefs
    ) -> bool:
        """Whether a step in flight may go on. Its other conditions were only for its start."""
        query = self._requirement_query(decomposition)
        return bool(query.run(beliefs.scene, beliefs.relations, [objects]))

    def guard_holds(self, guard: Guard, objects: Row, beliefs: Beliefs) -> bool:
        """`objects` are the values of the guard's given variables."""
        return bool(self._guard_query(guard).run(beliefs.scene, beliefs.relations, [objects]))

    def achieved(self, name: str, arguments: tuple[Any, ...], beliefs: Beliefs) -> bool:
        """Whether the arguments are all known, the skill declares effects, and all of those hold."""
        if Variable in map(type, arguments):
            return False
        for (concept, row), holds in self._grounded_aims(name, arguments):
            if (row in beliefs.relations[concept].rows) != holds:
                return False
        return name in self.skippable

    def achieved_calls(self, name: str, terms: tuple[Term, ...], beliefs: Beliefs) -> list[Row]:
        """The arguments with which a call that has variables is `achieved`, by a belief about them all."""
        given = {place: term for place, term in enumerate(terms) if isinstance(term, str)}
        for parameters, literal, holds in self._aims[name]:
            if holds and literal.terms == parameters:
                rows = beliefs.relations[literal.name].matching(given)
                return sorted(row for row in rows if self.achieved(name, row, beliefs))
        return []

    def aims(self, name: str, arguments: tuple[Any, ...]) -> dict[Fact, bool]:
        """The effects that make a call `achieved`. Empty unless the arguments are all known."""
        if Variable in map(type, arguments):
            return {}
        return dict(self._grounded_aims(name, arguments))

    def queries(self) -> Iterator[Query]:
        """Queries that read all that `instances` can read."""
        for decomposition in self._domain.decompositions:
            bound = decomposition.body.bound
            wanted = [variable for variable in decomposition.identifying if variable in bound]
            given = [parameter for parameter in decomposition.parameters if parameter not in bound]
            yield Query(decomposition.start_conditions, given, wanted)
            if decomposition.is_timed_by_beliefs:
                yield self.feature_query(decomposition)

    def _prepare(
        self, name: str, terms: tuple[Term, ...]
    ) -> tuple[list[tuple[Decomposition, Query]], Any]:
        """The query of each decomposition for a call, and the seeds to run those with."""
        known = tuple(isinstance(term, str) for term in terms)
        seed = tuple(compress(terms, known))
        return self._call_queries(name, known), (seed,)

    def _ground_aims(self, name: str, arguments: Row) -> list[tuple[Fact, bool]]:
        return [
            (literal.ground(dict(zip(parameters, arguments, strict=True))), holds)
            for parameters, literal, holds in self._aims[name]
        ]

    def _compile_call(
        self, name: str, known: tuple[bool, ...]
    ) -> list[tuple[Decomposition, Query]]:
        """A query for each of a skill's decompositions, for calls with these arguments `known`."""
        return [
            (decomposition, self._start_query(decomposition, known))
            for decomposition in self._domain.skills[name].decompositions
        ]

    def _start_query(self, decomposition: Decomposition, known: tuple[bool, ...]) -> Query:
        given = list(compress(decomposition.parameters, known))
        conditions = decomposition.start_conditions
        put_off = [
            pattern for pattern, _ in self._late[decomposition] if pattern.subject not in given
        ]
        patterns = [pattern for pattern in conditions.percepts if pattern not in put_off]
        ranging = any_objects(decomposition, set(_ranging(decomposition)).difference(given))
        body = replace(
            conditions,
            percepts=(*patterns, *ranging.percepts),
            positives=conditions.positives + ranging.positives,
        )
        bound = body.bound.union(given)
        wanted = [variable for variable in decomposition.identifying if variable in bound]
        return Query(body, given, wanted)

    def _late_patterns(self, decomposition: Decomposition) -> list[_LatePattern]:
        """Patterns like `(block ?x)` that can wait for a subskill to find ?x.

        Three such would otherwise be tried for every three blocks. One can wait if it is all that
        the conditions say of ?x, and the first subskill to use ?x does the same whether it is told
        ?x or finds it.
        """
        if decomposition.name in self.recursive:
            return []
        body = decomposition.body
        late = []
        for pattern in body.percepts:
            users = [call for call in decomposition.subskills if pattern.subject in call.terms]
            rivals = [
                other.subject
                for other in body.percepts
                if other is not pattern and other.kind == pattern.kind
            ]
            if (
                users
                and _is_all_that_is_said(pattern, body)
                and pattern.subject not in _guarded(decomposition)
                and self._finds(users[0], pattern.subject)
                and all(rival in decomposition.identifying for rival in rivals)
            ):
                late.append(_LatePattern(pattern, rivals))
        return late

    def _finds(self, call: Literal, term: Term) -> bool:
        """Whether a call does the same whether it is told a term's object, or has to find it."""
        if call.name in self.skippable or call.name in self.recursive:
            return False
        return all(
            parameter in decomposition.body.bound
            for decomposition in self._domain.skills[call.name].decompositions
            for parameter, argument in zip(decomposition.parameters, call.terms, strict=True)
            if argument == term
        )


def any_objects(skill: Decomposition, unbound: Collection[Variable]) -> Body:
    """Each parameter is any perceived object. One that a quantity has may be any of that one's names too."""
    of_quantities = variables(*skill.quantities)
    ranging = [parameter for parameter in skill.parameters if parameter in unbound]
    return Body(
        tuple(Pattern(ANY_KIND, each) for each in ranging if each not in of_quantities),
        tuple(Literal(ANY_NAME, (each,)) for each in ranging if each in of_quantities),
    )


def features_from(step: Decomposition, measured: Mapping[Input, Value]) -> dict[str, float]:
    """`measured` has the inputs of a step's `timing`."""
    values = {name: float(evaluate(expression, measured)) for name, expression in step.features}
    features = {name: value for name, value in values.items() if abs(value) < MAX_FEATURE}
    if step.computed_duration is not None:
        seconds = float(evaluate(step.computed_duration, measured))
        if math.isfinite(seconds):
            features[DECLARED_SECONDS] = min(max(seconds, LEAST_SECONDS), MAX_SECONDS)
    return features


def substitute(call: Literal, bindings: Mapping[Any, Any]) -> tuple[Any, ...]:
    """A call's arguments, with variables left only where they have no value."""
    return tuple(map(bindings.get, call.terms, call.terms))  # Each term is its own default.


def unify(terms: Sequence[Term], objects: Sequence[str], bindings: Bindings) -> Bindings | None:
    """A caller's bindings, extended by the objects that a subskill found, or None if they conflict.

    If the subskill found nothing new, they are the very same dictionary.
    """
    for term, name in zip(terms, objects):  # noqa: B905  (there may be more objects, and it is faster)
        if bindings.get(term) != name and isinstance(term, Variable):  # type: ignore[arg-type]
            if term in bindings:
                return None
            bindings = {**bindings, term: name}
    return bindings


def _is_all_that_is_said(pattern: Pattern, body: Body) -> bool:
    """Whether a pattern gives only a variable's kind, and nothing else in the body uses that variable."""
    if not isinstance(pattern.subject, Variable) or pattern.attributes:
        return False
    used = set(variables(*body.tests, *terms_of(*body.positives, *body.negatives)))
    for other in body.percepts:
        if other is not pattern:
            used.update(other.variables)
    return pattern.subject not in used


def _ranging(decomposition: Decomposition) -> list[Variable]:
    """The parameters that nothing binds, which range over all objects."""
    tested = variables(*decomposition.body.tests, *terms_of(*decomposition.body.negatives))
    passed_on = set(terms_of(*decomposition.subskills)).difference(tested, _guarded(decomposition))
    return [
        parameter
        for parameter in decomposition.parameters
        if parameter not in decomposition.body.bound and parameter not in passed_on
    ]


def _guarded(decomposition: Decomposition) -> set[Variable]:
    """The variables that its guards need before any of its steps starts."""
    return {variable for guard in decomposition.guards for variable in guard.given}


def _action_query(decomposition: Decomposition) -> Query:
    """A query for the values that an instance's action reads, if the instance may start."""
    arguments = decomposition.action.arguments if decomposition.action else ()
    return Query(decomposition.start_conditions, decomposition.identifying, inputs(*arguments))


def _feature_query(decomposition: Decomposition) -> Query:
    """A query for the values that an instance's features read."""
    measured = decomposition.body.supplying(variables(*decomposition.timing))
    return Query(measured, decomposition.identifying, inputs(*decomposition.timing))


def _requirement_query(decomposition: Decomposition) -> Query:
    return Query(decomposition.requires, decomposition.identifying, ())


def _guard_query(guard: Guard) -> Query:
    return Query(guard.conditions, guard.given, ())


def _aims_of(skill: Skill) -> list[_Aim]:
    """The effects, of all decompositions, that the skill's arguments alone determine.

    Deleting something about another object, such as where a robot came from, is no reason to act.
    Adding something about one is, so a skill that does so is never taken for achieved. Nor is one
    that removes an object, or has effects that are computed. What a skill expects counts only if it has
    no effects.
    """
    for each in skill.decompositions:
        if each.removes or each.whenever or not all(change.expected for change in each.changes):
            return []
    aims = []
    for decomposition in skill.decompositions:
        changes = decomposition.effects or decomposition.expects
        for literal, _ in changes:
            added = (literal, True) in changes
            if set(variables(*literal.terms)) <= set(decomposition.parameters):
                aims.append(_Aim(decomposition.parameters, literal, added))
            elif added:
                return []
    return aims
