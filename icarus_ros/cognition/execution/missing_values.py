"""Finds the quantities for want of whose values it is unknown whether some conditions hold.

Inference takes a test of a quantity with no value for false. That is safe for `(full)`, but it makes
`(not (low))` hold. Here such a test is neither true nor false, and so is all that it would decide.
"""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.matching.query_compiler import kept_query
from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.value.skill_instances import substitute, unify
from icarus_ros.cognition.value.trees import Tree
from icarus_ros.language.expressions import (
    Expression,
    Holds,
    Operation,
    Variable,
    lookups,
    quantities_in,
    variables,
)
from icarus_ros.language.model import Body, Domain, Fact, Literal, Row

Values = Mapping[Variable, Any]
Missing = tuple[Fact, ...]
"""Quantities that have no value. With none, what they are given for is certain."""

_MAX_DEPTH = 100
"""Of definitions within definitions. Below that, a recursive concept is taken as it is believed."""


class _Match(NamedTuple):
    """The `values` with which some conditions hold, or could hold if nothing were `missing`."""

    values: Values
    missing: Missing


class MissingValues:
    """Answers for one state. A test of a quantity that is being `asked` for counts as false."""

    def __init__(self, domain: Domain, beliefs: Beliefs, asked: Collection[Fact] = ()) -> None:
        self._domain = domain
        self._beliefs = beliefs
        self._asked = asked
        self._numeric = _numeric_concepts(domain)
        self._found: dict[Literal, dict[Row, Missing]] = {}
        self._depth = 0

    def behind(self, conditions: Body, bindings: Values) -> Missing:
        """Nothing if the conditions surely hold, or surely do not."""
        if not self._numeric or self._numeric.isdisjoint(conditions.reads):
            return ()
        return _fewest(match.missing for match in self._matches(conditions, bindings)) or ()

    def behind_absent(self, facts: Iterable[Fact]) -> Missing:
        """The same for the claim that none of some facts holds."""
        absent = tuple(Literal(*fact) for fact in facts if fact[0] in self._numeric)
        return self.behind(Body(negatives=absent), {}) if absent else ()

    def in_tests(self, conditions: Body) -> Missing:
        """What the tests of some conditions lack, for any objects that could otherwise meet them."""
        tested = {each.name for test in conditions.tests for each in quantities_in(test)}
        needed = {each for test in conditions.tests for each in variables(test)}
        if not tested or not conditions.bound.issuperset(needed):
            return ()
        missing = {each for match in self._matches(conditions, {}) for each in match.missing}
        return tuple(sorted(each for each in missing if each[0] in tested))

    def _matches(self, body: Body, given: Values) -> list[_Match]:
        plain, rest = _split(body, self._domain)
        matches = [_Match(values, ()) for values in self._run(plain, given)]
        for literal in rest.positives:
            matches = [more for match in matches for more in self._joined(match, literal)]
        for literal in rest.negatives:
            matches = [kept for match in matches for kept in self._without(match, literal)]
        for test in rest.tests:
            matches = [kept for match in matches for kept in self._tested(match, test, body)]
        return matches

    def _joined(self, match: _Match, literal: Literal) -> Iterator[_Match]:
        for row, missing in self._rows(literal, match.values).items():
            values = unify(literal.terms, row, dict(match.values))
            if values is not None:
                yield _Match(values, match.missing + missing)

    def _without(self, match: _Match, literal: Literal) -> Iterator[_Match]:
        missing = _fewest(each.missing for each in self._joined(_Match(match.values, ()), literal))
        if missing is None:
            yield match
        elif missing:
            yield _Match(match.values, match.missing + missing)

    def _tested(self, match: _Match, test: Expression, body: Body) -> Iterator[_Match]:
        defaults = {each.ground(match.values): each.default for each in quantities_in(test)}
        missing = tuple(
            quantity
            for quantity, default in defaults.items()
            if math.isnan(self._beliefs.value(quantity, default))
        )
        if any(quantity in self._asked for quantity in missing):
            return
        truth = missing or self._truth(test, match.values, body)
        if truth is True:
            yield match
        elif truth is not False:
            yield _Match(match.values, match.missing + truth)

    def _truth(self, test: Expression, values: Values, body: Body) -> bool | Missing:
        """Whether a test holds whose own quantities have values, or else what its beliefs are missing."""
        match test:
            case Operation("not", (operand,)):
                truth = self._truth(operand, values, body)
                return not truth if isinstance(truth, bool) else truth
            case Operation("and" | "or" as operator, operands):
                deciding = operator == "or"
                truths = [self._truth(operand, values, body) for operand in operands]
                if deciding in truths:
                    return deciding
                unknown = [truth for truth in truths if not isinstance(truth, bool)]
                return _fewest(unknown) or not deciding
            case Holds(name, terms):
                ways = self._joined(_Match(values, ()), Literal(name, terms))
                fewest = _fewest(way.missing for way in ways)
                return False if fewest is None else fewest or True
        return bool(self._run(Body(tests=(test,), names=body.names), values))

    def _rows(self, literal: Literal, values: Values) -> dict[Row, Missing]:
        """Those of a literal's concept that hold or could hold, and have the objects that it is given."""
        call = Literal(literal.name, substitute(literal, values))
        if call not in self._found:
            believed = self._run(Body(positives=(call,)), {})
            # A recursive definition finds these while the rest is being worked out.
            self._found[call] = {call.ground(each)[1]: () for each in believed}
            if call.name in self._numeric and self._depth < _MAX_DEPTH:
                self._depth += 1
                self._found[call] = self._rows_by_definition(call)
                self._depth -= 1
        return self._found[call]

    def _rows_by_definition(self, call: Literal) -> dict[Row, Missing]:
        rows: dict[Row, Missing] = {}
        for clause in self._domain.concepts[call.name].clauses:
            pairs = zip(clause.parameters, call.terms, strict=True)
            given = {parameter: term for parameter, term in pairs if isinstance(term, str)}
            for values, missing in self._matches(clause.body, given):
                row = tuple(values[parameter] for parameter in clause.parameters)
                rows[row] = min(rows.get(row, missing), missing, key=_simplest_first)
        return rows

    def _run(self, body: Body, given: Values) -> list[Values]:
        wanted = tuple(sorted(body.bound.union(given)))
        query = kept_query(body, tuple(given), wanted, self._domain)
        rows = query.run(self._beliefs.scene, self._beliefs.relations, [tuple(given.values())])
        return [dict(zip(query.wanted, row, strict=True)) for row in rows]


def asked_by(step: Tree) -> set[Fact]:
    """The quantities that a step `:expects` to assign. It may run in order to find their values."""
    asking = [each for each in step.decomposition.changes if each.expected]
    return {each.quantity.ground(step.bindings) for each in asking if each.operator == "assign"}


def in_words(missing: Missing, scene: Scene) -> str:
    return "; ".join(f"{scene.show(quantity)} has no value" for quantity in missing)


def _fewest(ways: Iterable[Missing]) -> Missing | None:
    """What is missing for the way that lacks least. None if there is no way at all."""
    return min((tuple(dict.fromkeys(way)) for way in ways), key=_simplest_first, default=None)


def _simplest_first(missing: Missing) -> tuple[int, Missing]:
    return len(missing), missing


@lru_cache(maxsize=8)
def _numeric_concepts(domain: Domain) -> frozenset[str]:
    """Those that rest on a test of a quantity."""
    concepts = domain.concepts.keys() - domain.quantities.keys()
    return frozenset(
        name for name in concepts if not domain.underlying([name]).isdisjoint(domain.quantities)
    )


@lru_cache(maxsize=256)
def _split(body: Body, domain: Domain) -> tuple[Body, Body]:
    """The part of a body that can be matched first and needs no quantity, and the rest."""
    numeric = _numeric_concepts(domain)
    positives = tuple(each for each in body.positives if each.name not in numeric)
    bound = Body(body.percepts, positives).bound
    tests = tuple(
        test for test in body.tests if not lookups(test) and bound.issuperset(variables(test))
    )
    rest = Body(
        positives=tuple(each for each in body.positives if each not in positives),
        negatives=body.negatives,
        tests=tuple(test for test in body.tests if test not in tests),
    )
    return replace(body, positives=positives, negatives=(), tests=tests), rest
