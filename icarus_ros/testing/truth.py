"""What holds in a scene, worked out as plainly as possible. It shares nothing with the agent's inference."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import Any

from icarus_ros.errors import IcarusError
from icarus_ros.language.expressions import (
    Expression,
    Quantity,
    Value,
    Variable,
    evaluate,
    lookups,
    quantities_in,
)
from icarus_ros.language.model import GOAL, Body, Domain, Fact, Literal, Pattern, Row
from icarus_ros.language.percepts import Percept
from icarus_ros.language.task import Task
from icarus_ros.language.text import as_name, fold
from icarus_ros.language.value_facts import value_in

Assignment = Mapping[Variable, Value]

MAX_TRIES = 1_000_000


class Truth:
    """The beliefs that follow from some objects and some `given` facts, each inferred when it is asked for.

    The given facts are those that no definition yields: remembered ones, goals, and what is being done.
    A test of a quantity with no value fails, unless that quantity is among those `supposed` to pass.
    """

    def __init__(
        self,
        domain: Domain,
        objects: Iterable[Percept],
        given: Iterable[Fact],
        supposed: Collection[str] = (),
    ) -> None:
        self.has_lacked_a_value = False
        """Whether any answer so far has needed a quantity that has no value."""
        self._supposed = supposed
        self._domain = domain
        self._tried = 0
        self._objects: dict[str, list[Percept]] = defaultdict(list)
        for percept in objects:
            self._objects[fold(percept.kind)].append(percept)
        self._rows: dict[str, set[Row]] = {}
        for name, row in given:
            if name not in domain.concepts or name in domain.remembered:
                self._rows.setdefault(name, set()).add(row)

    def __contains__(self, fact: Fact) -> bool:
        name, row = fact
        return row in self.rows_of(name)

    def satisfies(self, body: Body, given: Assignment) -> bool:
        return any(True for _ in self.matches(body, given))

    def matches(self, body: Body, given: Assignment) -> Iterator[Assignment]:
        """Each way to give a body's variables values, beyond those that are `given`, so that it holds."""
        self._tried = 0
        return self._matches(body, given)

    def _matches(self, body: Body, given: Assignment) -> Iterator[Assignment]:
        for perceived in self._match_patterns(body, body.percepts, given, taken=()):
            for values in self._match_literals(body.positives, perceived):
                denied = any(self._believed(literal, values) for literal in body.negatives)
                if not denied and all(self._passes(test, values) for test in body.tests):
                    yield values

    def value(self, quantity: Fact) -> float:
        """It is NaN if there is none."""
        name, objects = quantity
        (clause,) = self._domain.concepts[name].clauses
        assert clause.value is not None
        if clause.remembered:
            rows = [row for row in self._rows.get(name, ()) if row[:-1] == objects]
            return value_in(rows[0]) if rows else float(evaluate(clause.value, {}))
        matches = self._matches(clause.body, dict(zip(clause.parameters, objects, strict=True)))
        found = {float(evaluate(clause.value, values)) for values in matches}
        return found.pop() if len(found) == 1 else math.nan

    def work_out(self, expression: Expression, values: Assignment) -> Any:
        read: dict[Any, Any] = dict(values.items())
        for lookup in lookups(expression):
            literal = Literal(lookup.name, lookup.terms)
            if isinstance(lookup, Quantity):
                read[lookup] = self.value(ground(literal, values))
            else:
                read[lookup] = bool(self._believed(literal, values))
        return evaluate(expression, read)

    def _passes(self, test: Expression, values: Assignment) -> bool:
        lacking = [each for each in quantities_in(test) if math.isnan(self.work_out(each, values))]
        if lacking:
            self.has_lacked_a_value = True
            return all(each.name in self._supposed for each in lacking)
        return bool(self.work_out(test, values))

    def has_reached(self, task: Task) -> bool:
        """Whether a task's goal holds, with objects for its variables that the declarations allow."""
        if not all(fact in self for fact in task.goal):
            return False
        for values in self.matches(task.open_goal, {}):
            asked = [*task.goal, *(ground(literal, values) for literal in task.open_goal.positives)]
            if not _is_forbidden(asked, self._domain):
                return True
        return False

    def rows_of(self, name: str) -> set[Row]:
        if name not in self._rows:
            self._infer(next((each for each in self._domain.strata if name in each), (name,)))
        return self._rows[name]

    def _infer(self, names: Sequence[str]) -> None:
        """Concepts that are defined by one another grow together, until none does."""
        for name in names:
            self._rows[name] = set()
        concepts = [self._domain.concepts[name] for name in names if name in self._domain.concepts]
        clauses = [each for concept in concepts for each in concept.clauses if not each.remembered]
        recursive = any(name in concept.reads for concept in concepts for name in names)
        growing = True
        while growing:
            growing = False
            for clause in clauses:
                head = Literal(clause.name, clause.parameters)
                found = {ground(head, values)[1] for values in self._matches(clause.body, {})}
                if not found <= self._rows[clause.name]:
                    self._rows[clause.name] = self._rows[clause.name] | found
                    growing = recursive

    def _match_patterns(
        self, body: Body, patterns: Sequence[Pattern], values: Assignment, taken: tuple[str, ...]
    ) -> Iterator[Assignment]:
        if not patterns:
            yield values
            return
        self._count(len(self._objects[patterns[0].kind]))
        for percept in self._objects[patterns[0].kind]:
            more = None if percept.name in taken else _fit(body, patterns[0], percept, values)
            if more is not None:
                yield from self._match_patterns(body, patterns[1:], more, (*taken, percept.name))

    def _match_literals(
        self, literals: Sequence[Literal], values: Assignment
    ) -> Iterator[Assignment]:
        if not literals:
            yield values
            return
        for more in self._believed(literals[0], values):
            yield from self._match_literals(literals[1:], more)

    def _count(self, tries: int) -> None:
        self._tried += tries
        if self._tried > MAX_TRIES:
            raise IcarusError(
                f"the referee is over its limit of {MAX_TRIES:,} partial matches for one question; "
                "use fewer objects, or fewer variables that nothing links"
            )

    def _believed(self, literal: Literal, values: Assignment) -> list[Assignment]:
        rows = self.rows_of(literal.name)
        self._count(1 if is_ground(literal, values) else len(rows))
        if is_ground(literal, values):
            return [values] if ground(literal, values)[1] in rows else []
        fits = (
            _unify(literal.terms, row, values) for row in rows if len(row) == len(literal.terms)
        )
        return [fit for fit in fits if fit is not None]


def goal_facts(task: Task | None) -> list[Fact]:
    """What `(goal ...)` matches."""
    return [(GOAL + name, row) for name, row in task.goal] if task else []


def is_ground(literal: Literal, values: Assignment) -> bool:
    return all(isinstance(term, str) or term in values for term in literal.terms)


def ground(literal: Literal, values: Assignment) -> Fact:
    row = [term if isinstance(term, str) else as_name(values[term]) for term in literal.terms]
    return literal.name, tuple(row)


def _fit(body: Body, pattern: Pattern, percept: Percept, values: Assignment) -> Assignment | None:
    terms: list[Variable | Value] = [pattern.subject]
    found: list[Value] = [fold(percept.name)]
    for attribute, term in pattern.attributes:
        value = percept.attributes.get(attribute)
        if value is None:
            return None
        if term in body.numbers and (isinstance(value, str) or not math.isfinite(value)):
            return None
        if isinstance(value, str) or term in body.names:
            value = fold(as_name(value))
        terms.append(term)
        found.append(value)
    return _unify(terms, found, values)


def _unify(
    terms: Sequence[Variable | Value], found: Sequence[Value], values: Assignment
) -> Assignment | None:
    more = dict(values)
    for term, value in zip(terms, found, strict=True):
        wanted = more.setdefault(term, value) if isinstance(term, Variable) else term
        if wanted != value:
            return None
    return more


def _is_forbidden(asked: list[Fact], domain: Domain) -> bool:
    """Whether facts that a goal asks for break a `:never` or an `:acyclic`."""
    for literals in domain.never:
        candidates = [[row for name, row in asked if name == each.name] for each in literals]
        terms = [term for each in literals for term in each.terms]
        for rows in product(*candidates):
            values = _unify(terms, [name for row in rows for name in row], {})
            if values is not None and len(set(values.values())) == len(values):
                return True
    for concept in domain.acyclic:
        links = {row for name, row in asked if name == concept}
        for _ in asked:
            links |= {
                (first, last) for first, middle in links for start, last in links if middle == start
            }
        if any(first == last for first, last in links):
            return True
    return False
