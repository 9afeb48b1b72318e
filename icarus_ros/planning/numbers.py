"""Arithmetic as the planner takes it. Whatever no step can change becomes a function with a fixed table."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from icarus_ros.language.expressions import (
    ROUNDED,
    Expression,
    Operation,
    Quantity,
    evaluate,
    inputs,
    lookups,
)
from icarus_ros.language.model import Body, Literal, QuantityChange, Row
from icarus_ros.planning.library import NoPlan
from icarus_ros.planning.problem import Compound, Formula
from icarus_ros.planning.tables import Tables

MAX_VALUES = 200_000
MAX_CASES = 256
_ARITHMETIC = ("+", "-", "*", "/")


class Case(NamedTuple):
    """What an expression comes to under some conditions. PDDL has no `min`, `max` or `abs`."""

    conditions: tuple[Formula, ...]
    value: Formula


class Numbers:
    """Writes expressions as formulas, and gathers in `values` the functions that those need."""

    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self.values: dict[str, Mapping[Row, float]] = {}

    def changes(self, expression: Expression) -> bool:
        """Whether a step can change what an expression comes to."""
        return any(each.name in self._tables.changing for each in lookups(expression))

    def cases(self, expression: Expression, body: Body) -> list[Case]:
        """Just one of them applies in any state."""
        if isinstance(expression, Quantity):
            return [Case((), self.function(expression))]
        if isinstance(expression, Operation) and expression.operator == ROUNDED:
            return self.cases(expression.operands[0], body)
        if not (isinstance(expression, Operation) and self.changes(expression)):
            return [Case((), self._fixed(expression, body))]
        first, *rest = (self.cases(operand, body) for operand in expression.operands)
        operator = expression.operator
        if operator in ("-", "abs") and not rest:
            negative = _combined("-", [Case((), 0.0)], first)
            return negative if operator == "-" else _combined("max", first, negative)
        if operator not in (*_ARITHMETIC, "min", "max"):
            raise NoPlan(
                f"no plan can use {expression}: steps change a quantity within its '{operator}'"
            )
        for operand in rest:
            first = _combined(operator, first, operand)
        return first

    def function(self, quantity: Quantity) -> Literal:
        if quantity.name not in self.values:
            self.values[quantity.name] = self._first_values(quantity)
        return Literal(quantity.name, quantity.terms)

    def _first_values(self, quantity: Quantity) -> dict[Row, float]:
        objects = self._tables.objects
        values = {}
        if not math.isnan(quantity.default):
            if len(objects) ** len(quantity.terms) > MAX_VALUES:
                cause = f"'{quantity.name}' would have over {MAX_VALUES:,} values; give it `:value none`"
                raise NoPlan(f"no plan was looked for: {cause}, and state those that it has")
            values = dict.fromkeys(product(objects, repeat=len(quantity.terms)), quantity.default)
        values |= self._tables.beliefs.values_of(quantity.name)
        return {row: value for row, value in values.items() if not math.isnan(value)}

    def _fixed(self, expression: Expression, body: Body) -> Formula:
        if not inputs(expression) and math.isfinite(evaluate(expression, {})):
            return float(evaluate(expression, {}))
        terms, rows = self._tables.inputs([expression], body)
        values = {row: float(evaluate(expression, measured)) for row, measured in rows}
        name = f"number {len(self.values) + 1}"
        self.values[name] = {row: value for row, value in values.items() if math.isfinite(value)}
        return Literal(name, terms)


def combined(changes: Sequence[QuantityChange]) -> list[QuantityChange]:
    """The same changes, with each `assign` the only one of its quantity. PDDL gives effects no order."""
    kept: list[QuantityChange] = []
    for change in changes:
        earlier = [each for each in kept if each.quantity == change.quantity]
        if change.operator != "assign" and not (earlier and earlier[0].operator == "assign"):
            kept.append(change)
            continue
        kept = [each for each in kept if each not in earlier]
        if change.operator == "assign":
            kept.append(change)
        else:
            sign = "+" if change.operator == "increase" else "-"
            kept.append(
                replace(earlier[0], amount=Operation(sign, (earlier[0].amount, change.amount)))
            )
    return kept


def pairs(
    left: Sequence[Case], right: Sequence[Case]
) -> Iterator[tuple[tuple[Formula, ...], Formula, Formula]]:
    """The conditions of each two cases, and their values."""
    if len(left) * len(right) > MAX_CASES:
        raise NoPlan("no plan was looked for: an expression has too many of min, max and abs")
    for one, other in product(left, right):
        yield one.conditions + other.conditions, one.value, other.value


def _combined(operator: str, left: Sequence[Case], right: Sequence[Case]) -> list[Case]:
    cases = []
    for conditions, one, other in pairs(left, right):
        if operator in _ARITHMETIC:
            cases.append(Case(conditions, Compound(operator, (one, other))))
            continue
        wins, loses = ("<=", ">") if operator == "min" else (">=", "<")
        cases.append(Case((*conditions, Compound(wins, (one, other))), one))
        cases.append(Case((*conditions, Compound(loses, (one, other))), other))
    return cases
