"""Arithmetic and logic over attribute values: the operators, and what an expression means.

No operator raises. What is undefined, such as a division by zero, is NaN, which is neither less
than, equal to nor greater than anything.
"""

import math
import operator
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import reduce
from itertools import pairwise
from typing import Any, Literal

from icarus_ros.errors import Place

Value = float | str
Sort = Literal["number", "truth", "value"]
NOWHERE = Place("<built in>")
MANY = 32  # The most operands that any operator takes.


class Variable(tuple[str]):
    """A `?name`, held with its question mark. It is a tuple because searches hash it all the time."""

    place: Place

    def __new__(cls, name: str, place: Place = NOWHERE) -> "Variable":
        variable = super().__new__(cls, (name,))
        variable.place = place
        return variable

    def __getnewargs__(self) -> tuple[str]:
        return (self.name,)

    @property
    def name(self) -> str:
        return self[0]

    def __str__(self) -> str:
        return self[0]


@dataclass(frozen=True)
class Operation:
    """An operator applied to operands."""

    operator: str
    operands: tuple["Expression", ...]
    place: Place = field(default=NOWHERE, compare=False, repr=False)

    def __str__(self) -> str:
        return f"({' '.join([self.operator, *map(show, self.operands)])})"


Expression = Operation | Variable | Value


@dataclass(frozen=True)
class Operator:
    """An operator's function, and what it takes and gives.

    It takes from `least` to `most` operands. `infix` is Python's spelling, where that means the same.
    """

    apply: Callable[..., Any]
    least: int
    most: int
    takes: Sort = "number"
    gives: Sort = "number"
    infix: str = ""


def _comparison(holds: Callable[[Any, Any], bool], infix: str, takes: Sort = "number") -> Operator:
    def chain(*values: Value) -> bool:
        return all(holds(left, right) for left, right in pairwise(values))

    return Operator(chain, 2, MANY, takes, "truth", infix)


def _subtract(first: float, *rest: float) -> float:
    return reduce(operator.sub, rest, first) if rest else -first


def _where_finite(function: Callable[[float], float]) -> Operator:
    return Operator(lambda x: function(x) if math.isfinite(x) else math.nan, 1, 1)


def _extreme(choose: Callable[[tuple[float, ...]], float]) -> Operator:
    """A `min` or `max` that is NaN if any operand is. Python's pass over one that is not first."""

    def extreme(*numbers: float) -> float:
        return math.nan if any(map(math.isnan, numbers)) else choose(numbers)

    return Operator(extreme, 2, MANY)


OPERATORS: Mapping[str, Operator] = {
    "+": Operator(lambda *xs: reduce(operator.add, xs), 2, MANY, infix="+"),
    "-": Operator(_subtract, 1, MANY, infix="-"),
    "*": Operator(lambda *xs: reduce(operator.mul, xs), 2, MANY, infix="*"),
    "/": Operator(lambda a, b: a / b if b else math.nan, 2, 2),
    "abs": Operator(abs, 1, 1),
    "min": _extreme(min),
    "max": _extreme(max),
    "sqrt": Operator(lambda x: math.sqrt(x) if x >= 0 else math.nan, 1, 1),
    "hypot": Operator(math.hypot, 2, MANY),
    "sin": _where_finite(math.sin),
    "cos": _where_finite(math.cos),
    "atan2": Operator(math.atan2, 2, 2),
    "<": _comparison(operator.lt, "<"),
    "<=": _comparison(operator.le, "<="),
    ">": _comparison(operator.gt, ">"),
    ">=": _comparison(operator.ge, ">="),
    "=": _comparison(operator.eq, "==", "value"),
    "equal": _comparison(operator.eq, "==", "value"),
    "!=": Operator(operator.ne, 2, 2, "value", "truth", "!="),
    "and": Operator(lambda *xs: all(xs), 2, MANY, "truth", "truth", "and"),
    "or": Operator(lambda *xs: any(xs), 2, MANY, "truth", "truth", "or"),
    "not": Operator(operator.not_, 1, 1, "truth", "truth"),
}


def evaluate(expression: Expression, bindings: Mapping[Variable, Value]) -> Any:
    """The number, name or truth that `expression` stands for."""
    if isinstance(expression, Operation):
        operands = [evaluate(operand, bindings) for operand in expression.operands]
        return OPERATORS[expression.operator].apply(*operands)
    return bindings[expression] if isinstance(expression, Variable) else expression


def parts(*expressions: Expression) -> Iterator[Expression]:
    """The expressions and everything inside them, outermost first."""
    for expression in expressions:
        yield expression
        if isinstance(expression, Operation):
            yield from parts(*expression.operands)


def variables(*expressions: Expression) -> tuple[Variable, ...]:
    """The variables in the expressions, once each, in the order written."""
    return tuple(dict.fromkeys(part for part in parts(*expressions) if isinstance(part, Variable)))


def numeric_variables(*expressions: Expression) -> frozenset[Variable]:
    """The variables that the expressions do arithmetic on or put in order."""
    return frozenset(
        operand
        for part in parts(*expressions)
        if isinstance(part, Operation) and OPERATORS[part.operator].takes == "number"
        for operand in part.operands
        if isinstance(operand, Variable)
    )


def show(expression: Expression) -> str:
    """The expression as the language writes it."""
    return f"{expression:.12g}" if isinstance(expression, float) else str(expression)
