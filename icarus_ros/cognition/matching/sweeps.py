"""Matches a primitive clause against many objects at once, with numpy.

A test such as `(< (abs (- ?x1 ?x2)) 0.02)` is a *window*: it keeps a quantity of one object near a
quantity of another. Sorting one side into cells of the windows' width finds the pairs that can pass
in n log n. Those then take the tests proper, as arrays, with the very same arithmetic.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from icarus_ros.cognition.matching.formulas import EXACT, Array, Columns, Formula, formula
from icarus_ros.cognition.matching.limits import MAX_MATCHES, refuse_matches
from icarus_ros.cognition.matching.query_compiler import Query
from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.table import Table
from icarus_ros.language.expressions import Expression, Operation, Variable, parts, variables
from icarus_ros.language.model import Clause, Pattern, Row

WORTHWHILE = 60
"""With fewer objects or pairs than this, a plain loop is quicker."""

_MAX_WINDOWS = 2
"""Cells have one dimension for each window. Any further windows are left to the tests proper."""

_MAX_CELL = 2.0**24
"""Cells further out than this are lumped together, so that their numbers stay exact."""

_ROW = 4 * _MAX_CELL
"""With two windows, the difference between the numbers of a cell and of that in the next row."""


class _Window(NamedTuple):
    """A test by which |left - right| can be at most half of `width`."""

    left: Formula
    right: Formula
    width: float


class _Side:
    """The objects of a table that have all the numbers that one pattern reads.

    `names` and each of the `columns` have an entry for each of those objects.
    """

    __slots__ = ("_positions", "columns", "names", "table")

    def __init__(self, table: Table, numbers: Mapping[Variable, str]) -> None:
        self.table = table
        self._positions, self.columns = table.arrays(numbers)
        self.names = table.key_array
        if self._positions is not None:
            self.names = self.names[self._positions]

    def in_table(self, indexes: Array) -> Array:
        """Where some of the objects are in the whole table."""
        return indexes if self._positions is None else self._positions[indexes]


class Sweep:
    """One or two of a clause's patterns, and the tests on them that numpy can take."""

    def __init__(
        self, clause: Clause, patterns: Sequence[Pattern], windows: Sequence[_Window]
    ) -> None:
        self._body = clause.body
        self._kinds = [pattern.kind for pattern in patterns]
        self._windows = windows[:_MAX_WINDOWS]
        self._widths = np.array([[window.width] for window in self._windows])
        self._numbers = [_numbers(pattern, clause) for pattern in patterns]
        available = {variable for numbers in self._numbers for variable in numbers}
        taken = [test for test in clause.body.tests if _vectorisable(test, available)]
        self._tests = [formula(test) for test in taken]
        self._rest = _rest_of(clause, patterns, taken, available)

    def run(self, scene: Scene) -> set[Row] | None:
        """The clause's beliefs, or None if the scene is too small to be worth it."""
        tables = []
        combinations_of_objects = 1
        for kind in self._kinds:
            if kind not in scene.tables:
                return None
            tables.append(scene.tables[kind])
            combinations_of_objects *= len(scene.tables[kind].keys)
        if combinations_of_objects < WORTHWHILE:
            return None
        sides = list(map(_Side, tables, self._numbers))
        with np.errstate(all="ignore"):
            rows = self._passing_objects(*sides) if len(sides) == 1 else self._passing_pairs(*sides)
        return set(self._rest.run(scene, {}, rows) if self._rest else rows)

    def _passing_objects(self, side: _Side) -> Iterator[Row]:
        keep = self._passing(side.columns, len(side.names))
        return zip(side.names[keep].tolist())

    def _passing_pairs(self, left: _Side, right: _Side) -> Iterator[Row]:
        lefts, rights = self._near_pairs(left, right)
        columns = {variable: column[lefts] for variable, column in left.columns.items()}
        columns |= {variable: column[rights] for variable, column in right.columns.items()}
        keep = self._passing(columns, len(lefts))
        if left.table is right.table:  # Each pattern matches a different object.
            keep &= left.in_table(lefts) != right.in_table(rights)
        left_names = left.names[lefts[keep]].tolist()
        right_names = right.names[rights[keep]].tolist()
        return zip(left_names, right_names, strict=True)

    def _passing(self, columns: Columns, count: int) -> Array:
        """For each of `count` objects or pairs, whether it passes the tests."""
        keep = np.empty(count, dtype=bool)
        keep.fill(True)  # Quicker than `np.ones`.
        for test in self._tests:
            keep &= test(columns)
        return keep

    def _near_pairs(self, left: _Side, right: _Side) -> tuple[Array, Array]:
        """All the pairs that may pass the windows, as indexes into each side."""
        firsts, cells = self._cells(left, right)
        order = cells.argsort()
        cells = cells[order]
        left_order = firsts.argsort()  # Searching for sorted values is several times as quick.
        firsts = firsts[left_order]
        # A window spans two cells. Those of the last are adjacent, so each row of cells is one run
        # of the sorted objects. With two windows, each left object has two such runs.
        if len(self._windows) == 2:
            firsts = np.concatenate([firsts, firsts + _ROW])
        begins = cells.searchsorted(firsts)
        lengths = cells.searchsorted(firsts + 2) - begins
        # Lay the runs end to end, with one place for each pair.
        ends = lengths.cumsum()
        pair_count = ends.item(-1) if len(ends) else 0
        if pair_count > MAX_MATCHES:
            refuse_matches(self._body)
        run_of_pair = np.arange(len(firsts)).repeat(lengths)
        shift_of_run = begins + lengths - ends
        lefts = left_order[run_of_pair % max(len(left.names), 1)]
        rights = order[np.arange(pair_count) + shift_of_run[run_of_pair]]
        return lefts, rights

    def _cells(self, left: _Side, right: _Side) -> tuple[Array, Array]:
        """The first cell that each left object's windows reach, and the cell of each right object."""
        split = len(left.names)
        # One row for each window, with both sides in it, since each call of numpy costs.
        places = np.empty((len(self._windows), split + len(right.names)))
        for row, window in zip(places, self._windows, strict=True):
            row[:split] = window.left(left.columns)
            row[split:] = window.right(right.columns)
        places /= self._widths
        places[:, :split] -= 0.5
        np.floor(np.fmax(np.fmin(places, _MAX_CELL), -_MAX_CELL), out=places)
        cells = places[0] if len(places) == 1 else _ROW * places[0] + places[1]
        return cells[:split], cells[split:]


def plan_sweep(clause: Clause) -> Sweep | None:
    """A sweep of the pair of patterns that most windows join, or of a lone pattern that reads numbers."""
    patterns = [
        pattern
        for pattern in clause.body.percepts
        if isinstance(pattern.subject, Variable) and _numbers(pattern, clause)
    ]
    best_pair: Sequence[Pattern] = ()
    most_windows: list[_Window] = []
    for pair in combinations(patterns, 2):
        windows = list(_windows(clause, *pair))
        if len(windows) > len(most_windows):
            best_pair = pair
            most_windows = windows
    if most_windows:
        return Sweep(clause, best_pair, most_windows)
    if len(patterns) == len(clause.body.percepts) == 1:
        return Sweep(clause, patterns, [])
    return None


def _rest_of(
    clause: Clause, swept: Sequence[Pattern], taken: Sequence[Expression], available: Set[Variable]
) -> Query | None:
    """A query for what a sweep leaves to be checked on its survivors, or None if that is nothing."""
    tests = tuple(test for test in clause.body.tests if test not in taken)
    spent = available - set(variables(*tests))
    patterns = tuple(_without(pattern, spent) for pattern in clause.body.percepts)
    subjects = tuple(pattern.subject for pattern in swept)
    all_swept = len(patterns) == len(swept) and not any(pattern.attributes for pattern in patterns)
    if all_swept and not tests and subjects == clause.parameters:
        return None
    return Query(replace(clause.body, percepts=patterns, tests=tests), subjects, clause.parameters)


def _without(pattern: Pattern, spent: Set[Variable]) -> Pattern:
    kept = tuple((name, value) for name, value in pattern.attributes if value not in spent)
    return replace(pattern, attributes=kept)


def _numbers(pattern: Pattern, clause: Clause) -> dict[Variable, str]:
    """A pattern's numeric variables that join it to nothing, each with its attribute."""
    uses = Counter(value for other in clause.body.percepts for _, value in other.attributes)
    return {
        value: attribute
        for attribute, value in pattern.attributes
        if isinstance(value, Variable) and uses[value] == 1 and value in clause.body.numbers
    }


def _windows(clause: Clause, left: Pattern, right: Pattern) -> Iterator[_Window]:
    """The windows that a clause's tests put between two of its patterns."""
    of_left = set(_numbers(left, clause))
    of_right = set(_numbers(right, clause))
    for test in clause.body.tests:
        for difference, limit in _limited_differences(test):
            terms = list(_terms(difference, positive=True))
            # Constant terms go to the right.
            lefts = [term for term in terms if variables(term) and _vectorisable(term, of_left)]
            rights = [term for term in terms if _vectorisable(term, of_right)]
            if lefts and variables(*rights) and len(lefts) + len(rights) == len(terms):
                width = (
                    2.02 * abs(limit) + 2e-6
                )  # A little wider than it need be, against rounding.
                yield _Window(formula(_sum(lefts)), formula(Operation("-", (_sum(rights),))), width)


def _limited_differences(test: Expression) -> list[tuple[Expression, float]]:
    """The expressions whose magnitude a test keeps within a constant limit, each with that limit."""
    match test:
        case Operation("<" | "<=", (Operation("abs" | "hypot", differences), float(limit))):
            return [(difference, limit) for difference in differences]
        case Operation(">" | ">=", (float(limit), Operation("abs" | "hypot", differences))):
            return [(difference, limit) for difference in differences]
    return []


def _terms(expression: Expression, positive: bool) -> Iterator[Expression]:
    """Terms that add up to the expression if `positive`, and otherwise to its negative."""
    match expression:
        case Operation("+" | "-" as operator, (first, *others)) if others:
            yield from _terms(first, positive)
            for operand in others:
                yield from _terms(operand, positive if operator == "+" else not positive)
        case _:
            yield expression if positive else Operation("-", (expression,))


def _sum(terms: list[Expression]) -> Expression:
    return terms[0] if len(terms) == 1 else Operation("+", tuple(terms))


def _vectorisable(expression: Expression, available: Set[Variable]) -> bool:
    """Whether it has only numbers, `available` variables, and operators that numpy does exactly."""
    for part in parts(expression):
        if isinstance(part, Operation):
            if part.operator not in EXACT:
                return False
        elif not isinstance(part, float) and part not in available:
            return False
    return True
