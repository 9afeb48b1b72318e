"""Bodies as formulas. Whatever is asked of numbers that no step changes becomes a fixed fact."""

import math
from collections.abc import Sequence, Set
from dataclasses import replace
from itertools import pairwise

from icarus_ros.cognition.scene import ANY_KIND
from icarus_ros.cognition.value.pattern_groups import linked_groups
from icarus_ros.language.expressions import (
    DEFINED,
    Expression,
    Holds,
    Lookup,
    Operation,
    Variable,
    lookups,
    quantities_in,
    variables,
)
from icarus_ros.language.model import Body, Literal, Pattern, Row, Term, terms_of
from icarus_ros.language.text import as_name
from icarus_ros.planning.numbers import Numbers, pairs
from icarus_ros.planning.problem import Compound, Formula, equal, every, negated, quantified, some
from icarus_ros.planning.tables import Tables

PRESENT = "is present"
"""The predicate that holds of a perceived object until a step removes it."""

_CONNECTIVES = ("and", "or", "not")


class Conditions:
    """Writes bodies as formulas, and gathers in `facts` the fixed predicates that those need.

    Objects can be `removed` if some skill does that.
    """

    def __init__(self, tables: Tables, numbers: Numbers, removed: bool) -> None:
        self._tables = tables
        self._numbers = numbers
        self._scene = tables.beliefs.scene
        self._removed = removed
        self._names: dict[object, str] = {}
        self.facts: dict[str, Set[Row]] = {}

    def of(self, body: Body, given: Sequence[Variable], owner: str) -> Formula:
        """That a body matches, for some values of the variables that are not `given`."""
        plain = [test for test in body.tests if _compares_names(test, body)]
        varying = [test for test in body.tests if self._varies(test)]
        measured = [test for test in body.tests if test not in plain + varying]
        subjects = [pattern.subject for pattern in body.percepts]
        shared = variables(*given, *subjects, *terms_of(*body.positives, *body.negatives), *plain)
        parts: list[Formula] = [
            self._fixed(replace(body, percepts=patterns, tests=tests), shared, owner)
            for patterns, tests in linked_groups(body.percepts, measured)
        ]
        parts += _all_different(body.percepts)
        if self._removed:
            parts += [Literal(PRESENT, (subject,)) for subject in subjects]
        parts += [*body.positives, *map(_comparison, plain)]
        parts += [self._whole_test(test, body, shared, owner) for test in varying]
        bound = body.bound.union(given)
        for literal in body.negatives:
            free = [variable for variable in variables(*literal.terms) if variable not in bound]
            parts.append(negated(quantified("exists", free, literal)))
        matched = body.bound.difference(given)
        others = [variable for variable in shared if variable in matched]
        return quantified("exists", others, every(parts))

    def _varies(self, test: Expression) -> bool:
        return self._numbers.changes(test) or any(isinstance(each, Holds) for each in lookups(test))

    def _whole_test(
        self, test: Expression, body: Body, shared: Sequence[Variable], owner: str
    ) -> Formula:
        """It fails if any of its quantities has no value, even one that an `or` could do without."""
        is_compound = isinstance(test, Operation) and test.operator in _CONNECTIVES
        lacking = [each for each in quantities_in(test) if is_compound and math.isnan(each.default)]
        tests = [*(Operation(DEFINED, (quantity,)) for quantity in lacking), test]
        return every(self._test(each, body, shared, owner) for each in tests)

    def _test(
        self, test: Expression, body: Body, shared: Sequence[Variable], owner: str
    ) -> Formula:
        if isinstance(test, Holds):
            free = [variable for variable in variables(test) if variable not in body.bound]
            return quantified("exists", free, Literal(test.name, test.terms))
        assert isinstance(test, Operation)
        if not self._varies(test):
            return self._fixed(
                replace(body.supplying(variables(test)), tests=(test,)), shared, owner
            )
        if test.operator in _CONNECTIVES:
            parts = tuple(self._test(each, body, shared, owner) for each in test.operands)
            return Compound(test.operator, parts)
        sides = [self._numbers.cases(operand, body) for operand in test.operands]
        if test.operator == DEFINED:
            return some(
                every([*case.conditions, _compared(">=", case.value, case.value)])
                for case in sides[0]
            )
        return every(
            some(
                every([*conditions, _compared(test.operator, one, other)])
                for conditions, one, other in pairs(left, right)
            )
            for left, right in pairwise(sides)
        )

    def _fixed(self, body: Body, shared: Sequence[Variable], owner: str) -> Literal:
        """Patterns and tests as one predicate, of the variables that the rest of the body uses."""
        perceived = [variable for pattern in body.percepts for variable in pattern.variables]
        used = variables(*perceived, *body.tests)
        terms = tuple(variable for variable in used if variable in shared)
        rows = frozenset(self._tables.matches(body, terms))
        # Predicates that hold of the same rows are one, under the name of the first.
        name = self._names.setdefault((len(terms), rows), self._new_name(body, rows, owner))
        self.facts[name] = rows
        return Literal(name, terms)

    def _new_name(self, body: Body, rows: Set[Row], owner: str) -> str:
        """A predicate that holds of all the objects of one kind is named after that kind."""
        if rows and len(body.percepts) == 1:
            kind = body.percepts[0].kind
            if rows == {(name,) for name in self._scene.objects.get(kind, ())}:
                return f"is {kind}"
        return f"fits {owner} {len(self._names)}"


def _compared(operator: str, one: Formula, other: Formula) -> Formula:
    if operator == "!=":
        return some([Compound("<", (one, other)), Compound(">", (one, other))])
    return Compound("=" if operator == "equal" else operator, (one, other))


def _all_different(patterns: Sequence[Pattern]) -> list[Formula]:
    """That patterns of one kind match different objects."""
    return [
        negated(equal(pattern.subject, earlier.subject))
        for index, pattern in enumerate(patterns)
        for earlier in patterns[:index]
        if pattern.kind == earlier.kind != ANY_KIND
    ]


def _compares_names(test: Expression, body: Body) -> bool:
    """Whether a test asks only which objects are the same, and so reads no measurement."""
    if not isinstance(test, Operation):
        return False
    if test.operator in _CONNECTIVES:
        return all(_compares_names(operand, body) for operand in test.operands)
    if test.operator not in ("=", "equal", "!=") or body.names.isdisjoint(test.operands):
        return False
    return all(
        operand in body.names or isinstance(operand, str | float) for operand in test.operands
    )


def _comparison(test: Expression) -> Formula:
    """A test that `_compares_names`, as a formula."""
    assert isinstance(test, Operation)
    if test.operator == "and":
        return every(map(_comparison, test.operands))
    if test.operator == "or":
        return some(map(_comparison, test.operands))
    if test.operator == "not":
        return negated(*map(_comparison, test.operands))
    first, *rest = map(_term, test.operands)
    same = every(equal(first, other) for other in rest)
    return negated(same) if test.operator == "!=" else same


def _term(operand: Expression) -> Term:
    assert not isinstance(operand, Operation | Lookup)
    return operand if isinstance(operand, Variable) else as_name(operand)
