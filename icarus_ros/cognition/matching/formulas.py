"""Expressions as functions of numpy arrays, with a value for each object or pair."""

import math
from collections.abc import Callable, Mapping
from functools import partial, reduce
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from icarus_ros.language.expressions import Expression, Operation, Variable

Array = NDArray[Any]
Columns = Mapping[Variable, Array]
Formula = Callable[[Columns], Any]

EXACT = frozenset(["+", "-", "*", "abs", "and", "or", "not", "<", "<=", ">", ">="])
"""These give the very same bits as Python's. The others may differ in the last."""

# Operators that take their operands two at a time, from the left.
_FOLDED: dict[str, Any] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": lambda a, b: np.divide(a, np.where(b == 0, math.nan, b)),
    "min": np.minimum,
    "max": np.maximum,
    "hypot": np.hypot,
    "atan2": np.arctan2,
    "!=": np.not_equal,
    "and": np.logical_and,
    "or": np.logical_or,
}
_UNARY: dict[str, Any] = {
    "-": np.negative,
    "abs": np.abs,
    "sqrt": np.sqrt,
    "sin": np.sin,
    "cos": np.cos,
    "not": np.logical_not,
}
# Comparisons that must hold of each operand and the next.
_CHAINED: dict[str, Any] = {
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "=": np.equal,
    "equal": np.equal,
}


def formula(expression: Expression) -> Formula:
    """An expression as a function of its variables' columns, to be called within `np.errstate`.

    The variables stand for numbers, which no word equals.
    """
    match expression:
        case Variable():
            return lambda columns: columns[expression]
        case Operation("-", (Operation("-", (inner,)),)):
            return formula(inner)
        case Operation(operator, (only,)):
            unary = _UNARY[operator]
            operand = formula(only)
            return lambda columns: unary(operand(columns))
        case Operation(operator, operands) if operator in _CHAINED:
            links = [
                _binary(_CHAINED[operator], formula(left), formula(right))
                for left, right in pairwise(operands)
            ]
            return reduce(partial(_binary, np.logical_and), links)
        case Operation(operator, operands):
            return reduce(partial(_binary, _FOLDED[operator]), map(formula, operands))
    constant = np.array(math.nan if isinstance(expression, str) else expression)
    return lambda _: constant


def _binary(ufunc: Any, left: Formula, right: Formula) -> Formula:
    return lambda columns: ufunc(left(columns), right(columns))
