"""Matches a primitive clause against many objects at once, with numpy.

A test such as `(< (abs (- ?x1 ?x2)) 0.02)` is a *window*: it keeps a quantity of one object near a
quantity of another. Sorting one side into cells of the windows' width finds the pairs that can pass
in n log n. Those then take the tests proper, as arrays, with the very same arithmetic.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from icarus_ros.cognition.matching.formulas import EXACT, Array, Columns, Formula, formula
from icarus_ros.cognition.matching.limits import MAX_MATCHES, refuse_matches
from icarus_ros.cognition.matching.query_compiler import Query
from icarus_ros.cognition.scene import Scene
from icarus_ros.language.expressions import Expression, Operation, Variable, parts, variables
from icarus_ros.language.model import Clause, Pattern, Row

WORTHWHILE = 60
"""With fewer objects or pairs than this, a plain loop is quicker."""

_MAX_CELL = 2.0**24
_ROW = 4 * _MAX_CELL


class _Window(NamedTuple):
    """|left - right| can be at most half of `width`."""

    left: Formula
    right: Formula
    width: float


class Sweep:
    """One or two of a clause's patterns, and the tests on them that numpy can take."""

    def __init__(
        self, clause: Clause, patterns: Sequence[Pattern], windows: Sequence[_Window]
    ) -> None:
        self._body = body = clause.body
        self._kinds = [pattern.kind for pattern in patterns]
        self._windows = windows[:2]
        self._widths = np.array([[window.width] for window in self._windows])
        self._reads = [_numbers(pattern, clause) for pattern in patterns]
        available = {variable for read in self._reads for variable in read}
        taken = [test for test in body.tests if _vectorisable(test, available)]
        self._tests = [formula(test) for test in taken]
        # Whatever is left, the compiled query checks on the survivors.
        tests = tuple(test for test in body.tests if test not in taken)
        spent = available - set(variables(*tests))
        lighter = [
            replace(p, attributes=tuple(a for a in p.attributes if a[1] not in spent))
            for p in body.percepts
        ]
        subjects = tuple(pattern.subject for pattern in patterns)
        settled = (
            not tests and len(lighter) == len(patterns) and not any(p.attributes for p in lighter)
        )
        rest = replace(body, percepts=tuple(lighter), tests=tests)
        self._rest = (
            None
            if settled and subjects == clause.parameters
            else Query(rest, subjects, clause.parameters)
        )

    def run(self, scene: Scene) -> set[Row] | None:
        """The clause's beliefs, or None if the scene is too small to be worth it."""
        tables = [scene.tables[kind] for kind in self._kinds if kind in scene.tables]
        if len(tables) < len(self._kinds) or math.prod([len(t.keys) for t in tables]) < WORTHWHILE:
            return None
        sides = [table.arrays(read) for table, read in zip(tables, self._reads, strict=True)]
        names = [
            t.key_array if at is None else t.key_array[at]
            for t, (at, _) in zip(tables, sides, strict=True)
        ]
        with np.errstate(all="ignore"):
            if len(sides) == 1:
                found = [names[0][self._passing(sides[0][1], len(names[0]))]]
            else:
                (left_at, left), (right_at, right) = sides
                i, j = self._pairs(left, right, len(names[0]), len(names[1]))
                columns = {v: a[i] for v, a in left.items()} | {v: a[j] for v, a in right.items()}
                keep = self._passing(columns, len(i))
                if tables[0] is tables[1]:
                    keep &= (i if left_at is None else left_at[i]) != (
                        j if right_at is None else right_at[j]
                    )
                found = [names[0][i[keep]], names[1][j[keep]]]
        rows = zip(*[each.tolist() for each in found], strict=True)
        return set(self._rest.run(scene, {}, rows) if self._rest else rows)

    def _passing(self, columns: Columns, count: int) -> Array:
        keep = np.empty(count, dtype=bool)
        keep.fill(True)
        for test in self._tests:
            keep &= test(columns)
        return keep

    def _pairs(self, left: Columns, right: Columns, lefts: int, rights: int) -> tuple[Array, Array]:
        """Indexes of all the pairs that may pass the windows."""
        # One row of positions for each window, with the left side's first.
        positions = np.empty((len(self._windows), lefts + rights))
        for row, window in zip(positions, self._windows, strict=True):
            row[:lefts], row[lefts:] = window.left(left), window.right(right)
        positions /= self._widths
        positions[:, :lefts] -= 0.5
        np.floor(np.fmax(np.fmin(positions, _MAX_CELL), -_MAX_CELL), out=positions)
        numbers = positions[0] if len(positions) == 1 else _ROW * positions[0] + positions[1]
        firsts = numbers[:lefts]
        cells = numbers[lefts:]
        order = cells.argsort()
        cells = cells[order]
        # A window spans two cells. Those of the last are adjacent, so each row of cells is one run.
        starts = np.concatenate([firsts, firsts + _ROW]) if len(positions) == 2 else firsts
        begin = cells.searchsorted(starts)
        ends = (counts := cells.searchsorted(starts + 2) - begin).cumsum()
        if (total := ends.item(-1) if len(ends) else 0) > MAX_MATCHES:
            refuse_matches(self._body)
        runs = np.arange(len(starts)).repeat(counts)
        return runs % max(lefts, 1), order[np.arange(total) + (begin + counts - ends)[runs]]


def plan_sweep(clause: Clause) -> Sweep | None:
    """The pair of patterns that most windows join; or a lone pattern, if it has tests to take."""
    patterns = [
        p for p in clause.body.percepts if isinstance(p.subject, Variable) and _numbers(p, clause)
    ]
    alternatives = [(list(_windows(clause, *pair)), pair) for pair in combinations(patterns, 2)]
    windows, pair = max(alternatives, key=lambda option: len(option[0]), default=([], ()))
    if windows:
        return Sweep(clause, pair, windows)
    return Sweep(clause, patterns, []) if len(patterns) == len(clause.body.percepts) == 1 else None


def _numbers(pattern: Pattern, clause: Clause) -> dict[Variable, str]:
    """A pattern's numeric variables that join it to nothing, each with its attribute."""
    uses = Counter(value for other in clause.body.percepts for _, value in other.attributes)
    numeric = [
        (v, name) for name, v in pattern.attributes if isinstance(v, Variable) and uses[v] == 1
    ]
    return {variable: name for variable, name in numeric if variable in clause.body.numbers}


def _windows(clause: Clause, left: Pattern, right: Pattern) -> Iterator[_Window]:
    ours = set(_numbers(left, clause))
    theirs = set(_numbers(right, clause))
    for test in clause.body.tests:
        match test:
            case Operation(
                "<" | "<=", (Operation("abs" | "hypot", differences), float(limit))
            ) | Operation(">" | ">=", (float(limit), Operation("abs" | "hypot", differences))):
                for difference in differences:
                    terms = list(_terms(difference, 1.0))
                    lefts = [t for t in terms if variables(t) and _vectorisable(t, ours)]
                    rights = [t for t in terms if _vectorisable(t, theirs)]
                    if lefts and variables(*rights) and len(lefts) + len(rights) == len(terms):
                        # A little wider than it need be, against rounding.
                        yield _Window(
                            formula(_sum(lefts)),
                            formula(Operation("-", (_sum(rights),))),
                            2.02 * abs(limit) + 2e-6,
                        )


def _terms(expression: Expression, sign: float) -> Iterator[Expression]:
    """Terms that add up to the expression."""
    if (
        isinstance(expression, Operation)
        and expression.operator in "+-"
        and len(expression.operands) > 1
    ):
        for index, operand in enumerate(expression.operands):
            yield from _terms(operand, -sign if index and expression.operator == "-" else sign)
    else:
        yield expression if sign > 0 else Operation("-", (expression,))


def _sum(terms: list[Expression]) -> Expression:
    return terms[0] if len(terms) == 1 else Operation("+", tuple(terms))


def _vectorisable(expression: Expression, available: set[Variable]) -> bool:
    return all(
        p.operator in EXACT if isinstance(p, Operation) else isinstance(p, float) or p in available
        for p in parts(expression)
    )
