"""Arithmetic and logic over attribute values: the operators, and what an expression means.

No operator raises. What is undefined, such as a division by zero, is NaN, which is neither less
than, equal to nor greater than anything.
"""

import math
import operator
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import pairwise
from typing import Any, Literal

from icarus_ros.errors import Place

Value = float | str
Sort = Literal["number", "truth", "value"]
NOWHERE = Place("<built in>")
MANY = 32  # The most operands that any operator takes.

# Two operators that no user can write, since their names have a space.
ROUNDED = "rounded "
"""Quantities are compared to `COMPARED_DECIMALS`, so that eight times 0.1 makes 0.8."""
DEFINED = "has a value: "
COMPARED_DECIMALS = 9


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
        if self.operator == ROUNDED:
            return show(self.operands[0])
        return f"({' '.join([self.operator, *map(show, self.operands)])})"


@dataclass(frozen=True)
class Lookup:
    """What an expression reads from the beliefs about some objects."""

    name: str
    terms: tuple[Variable | str, ...]
    place: Place = field(default=NOWHERE, compare=False, repr=False)

    def ground(self, bindings: Mapping[Any, Any]) -> tuple[str, tuple[str, ...]]:
        """Its name and its objects, given all its variables."""
        objects = [term if isinstance(term, str) else bindings[term] for term in self.terms]
        return self.name, tuple(objects)

    def __str__(self) -> str:
        return f"({' '.join([self.name, *map(str, self.terms)])})"


@dataclass(frozen=True)
class Quantity(Lookup):
    """A quantity's value, as in `(stock ?bin bolt)`. It is the `default` until it is set."""

    default: float = field(default=math.nan, compare=False)
    remembered: bool = field(default=False, compare=False)


@dataclass(frozen=True)
class Holds(Lookup):
    """Whether a belief holds, within a goal's `or`. A variable that has no value means "some object"."""


Expression = Operation | Lookup | Variable | Value
Input = Lookup | Variable
"""What `evaluate` must be given a value for."""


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
    ROUNDED: Operator(lambda x: round(x, COMPARED_DECIMALS), 1, 1),
    DEFINED: Operator(math.isfinite, 1, 1, gives="truth"),
}


def evaluate(expression: Expression, bindings: Mapping[Any, Value]) -> Any:
    """The number, name or truth that `expression` stands for, given a value for each of its `inputs`."""
    if isinstance(expression, Operation):
        operands = [evaluate(operand, bindings) for operand in expression.operands]
        return OPERATORS[expression.operator].apply(*operands)
    return bindings[expression] if isinstance(expression, Variable | Lookup) else expression


def parts(*expressions: Expression) -> Iterator[Expression]:
    """The expressions and everything inside them, outermost first."""
    for expression in expressions:
        yield expression
        if isinstance(expression, Operation):
            yield from parts(*expression.operands)
        elif isinstance(expression, Lookup):
            yield from expression.terms


def lookups(*expressions: Expression) -> tuple[Lookup, ...]:
    """All that the expressions read from beliefs, once each, in the order written."""
    return tuple(dict.fromkeys(part for part in parts(*expressions) if isinstance(part, Lookup)))


def quantities_in(*expressions: Expression) -> tuple[Quantity, ...]:
    return tuple(each for each in lookups(*expressions) if isinstance(each, Quantity))


def inputs(*expressions: Expression) -> tuple[Input, ...]:
    """The lookups in the expressions, and the variables outside those."""
    found: list[Input] = []
    for expression in expressions:
        if isinstance(expression, Operation):
            found += inputs(*expression.operands)
        elif isinstance(expression, Variable | Lookup):
            found.append(expression)
    return tuple(dict.fromkeys(found))


def substituted(expression: Expression, values: Mapping[Any, Any]) -> Expression:
    """The expression with something else for some of its variables or lookups."""
    if isinstance(expression, Operation):
        operands = tuple(substituted(operand, values) for operand in expression.operands)
        return replace(expression, operands=operands)
    if isinstance(expression, Lookup) and expression not in values:
        return replace(expression, terms=tuple(values.get(term, term) for term in expression.terms))
    return values.get(expression, expression)  # type: ignore[no-any-return]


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
