"""Compiles a planned body into one Python function of nested loops.

For `(clear (?b) :percepts ((block ?b)) :negatives ((on ?other ?b)))` those are

    for () in seeds:
        for v0 in t0:
            if v0 not in t1:
                found.append((v0,))

The source is put together from the parsed tree and from names made up here. Whatever a user wrote,
names and numbers alike, reaches it only as a value in its namespace. Each loop is preceded by a
count of its rows against `MAX_MATCHES`, which the example leaves out.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache, partial
from types import CodeType
from typing import Any

from icarus_ros.cognition.matching.join_order import (
    Check,
    Exclude,
    Join,
    Perceive,
    Step,
    beginnings,
    plan,
)
from icarus_ros.cognition.matching.limits import MAX_MATCHES, refuse_matches
from icarus_ros.cognition.matching.relations import LARGE, Relation
from icarus_ros.cognition.scene import ANY_KIND, Scene
from icarus_ros.cognition.table import Reading, Use
from icarus_ros.language.expressions import (
    OPERATORS,
    Expression,
    Holds,
    Input,
    Operation,
    Quantity,
    Value,
    Variable,
    quantities_in,
    variables,
)
from icarus_ros.language.model import Body, Domain, Literal, Pattern, Row, Term
from icarus_ros.language.text import as_name

Relations = Mapping[str, Relation]
Run = Callable[[Scene, Relations, Iterable[Row]], list[tuple[Any, ...]]]
UNSEEDED: tuple[Row] = ((),)
"""The seeds for a query that is given no terms: one empty row."""

_MOST_NESTED = 20
"""Python compiles no more loops within one another."""


class Query:
    """A body, compiled for matching.

    `run(scene, relations, seeds)` fits each seed row to the `given` terms, and lists the values of
    the `wanted` inputs in every match that follows. The same values may be listed twice.
    """

    def __init__(self, body: Body, given: Sequence[Term], wanted: Sequence[Input]) -> None:
        self.body = body
        self.wanted: tuple[Any, ...] = tuple(wanted)
        self._given = given
        steps = plan(body, variables(*given))
        self._usual = self._compile(steps)
        self._beginnings = beginnings(steps, variables(*given))
        self._by_beginning: dict[Step, Run] = {}
        self.run: Run = self._run_from_fewest if len(self._beginnings) > 1 else self._usual

    def _compile(self, steps: Iterable[Step]) -> Run:
        writer = _Writer(self.body)
        writer.loop(self._given, "seeds")
        for step in steps:
            writer.write(step)
        return writer.compile(self.wanted)

    def _run_from_fewest(
        self, scene: Scene, relations: Relations, seeds: Iterable[Row]
    ) -> list[tuple[Any, ...]]:
        """It does not begin with a large relation, if it can begin with fewer rows or objects."""
        if _size(self._beginnings[0], scene, relations) <= LARGE:
            return self._usual(scene, relations, seeds)
        first = min(self._beginnings, key=lambda step: _size(step, scene, relations))
        if first not in self._by_beginning:
            steps = plan(self.body, variables(*self._given), first=first)
            self._by_beginning[first] = self._compile(steps)
        return self._by_beginning[first](scene, relations, seeds)

    def attributes_read(self) -> set[tuple[str, Reading, Reading]]:
        """What its answers depend on in a scene, per pattern.

        That is the kind, the attributes that must be present, and those whose values count.
        """
        body = self.body
        attributes_read = set()
        for pattern in body.percepts:
            present = reading(pattern, body)
            compared = body.compared_attributes(pattern)
            deciding = tuple(
                read
                for read, (name, value) in zip(present, pattern.attributes, strict=True)
                if name in compared or value in self.wanted
            )
            attributes_read.add((pattern.kind, present, deciding))
        return attributes_read


@lru_cache(maxsize=1024)
def kept_query(
    body: Body, given: tuple[Term, ...], wanted: tuple[Input, ...], domain: Domain
) -> Query:
    """For a body that is made up during a cycle. It is compiled only the first time.

    Equal bodies of two domains may read quantities with different defaults.
    """
    return Query(body, given, wanted)


def _size(step: Join | Perceive, scene: Scene, relations: Relations) -> int:
    """The most rows or objects that a step goes through."""
    if isinstance(step, Join):
        return len(relations[step.literal.name].rows)
    return len(scene.having(step.pattern.kind, ()))


def reading(pattern: Pattern, body: Body) -> Reading:
    """The attributes that `pattern` reads, and what `body` needs each to be."""

    def use(value: Variable | Value) -> Use:
        if value in body.numbers:
            return "number"
        return "any" if isinstance(value, Variable) and value not in body.names else "name"

    return tuple((attribute, use(value)) for attribute, value in pattern.attributes)


@lru_cache(maxsize=1024)
def _bytecode(source: str) -> CodeType:
    """Many queries have the same source, since users' names are not in it."""
    return compile(source, "<query>", "exec")


class _Writer:
    """Writes the source of one query, step by step.

    The `setup` lines come before the `clauses`, each of which is a `for` or an `if`. `locals` has the
    source for each variable that has a value so far. The `distinct` clauses, which keep two
    patterns from matching one object, are held back until the tests that follow have been written.
    """

    def __init__(self, body: Body) -> None:
        self.body = body
        self.constants: dict[str, Any] = {"len": len, "refuse": partial(refuse_matches, body)}
        self.setup = ["tried = 0"]
        self.clauses: list[str] = []
        self.locals: dict[Input, str] = {}
        self.count = 0
        self.perceived: list[Pattern] = []
        self.distinct: list[str] = []

    def compile(self, wanted: Sequence[Input]) -> Run:
        self.write_distinct()
        loops = _collecting(_tuple(map(self.expression, wanted)), self.clauses)
        # As defaults of parameters, the constants are local, and so are quicker to read.
        constants = "".join(f", {name}={name}" for name in self.constants)
        lines = [f"def run(scene, relations, seeds{constants}):", *self.setup, *loops]
        namespace = {"__builtins__": {"any": any}, **self.constants}
        exec(_bytecode("\n    ".join(lines)), namespace)  # noqa: S102
        run: Run = namespace["run"]
        return run

    def write_distinct(self) -> None:
        self.clauses += self.distinct
        self.distinct = []

    def write(self, step: Step) -> None:
        if not isinstance(step, Check):
            self.write_distinct()
        match step:
            case Perceive(pattern):
                self.perceive(pattern)
            case Join(literal):
                self.join(literal)
            case Exclude(literal):
                self.exclude(literal)
            case Check(test):
                self.check(test)

    def check(self, test: Expression) -> None:
        """It fails if one of its quantities has no value. Only NaN differs from itself."""
        for quantity in quantities_in(test):
            if quantity not in self.locals:
                local = self.fresh("v")
                self.clauses.append(f"if ({local} := {self.expression(quantity)}) == {local}")
                self.locals[quantity] = local
        self.clauses.append(f"if {self.expression(test)}")

    def perceive(self, pattern: Pattern) -> None:
        where = f"{self.constant(pattern.kind)}, {self.constant(reading(pattern, self.body))}"
        rows = self.prepare(f"scene.rows({where})")
        values = [
            value if isinstance(value, Variable) else as_name(value)
            for _, value in pattern.attributes
        ]
        known = self.known_positions(values)
        if self.knows(pattern.subject):
            self.clauses.append(f"if {self.expression(pattern.subject)} in {rows}")
        elif known:
            index = self.prepare(f"scene.index({where}, {self.constant(known)})")
            key = _key([self.expression(values[position]) for position in known])
            rows_of_key = self.counted(f"{index}.get({key}, ())")
            self.clauses.append(f"for {self.bind(pattern.subject)} in {rows_of_key}")
        elif values and self.perceived and len({pattern.subject, *values}) > len(values):
            # Most pairs fail their first test, so it does not pay to unpack each row.
            row = self.fresh("v")
            everything = self.counted(rows)
            self.clauses.append(f"for {self.bind(pattern.subject)}, {row} in {everything}.items()")
            for position, variable in enumerate(variables(*values)):
                self.locals[variable] = f"{row}[{position}]"
            values = []
        elif values:
            self.loop(values, f"{self.counted(rows)}.items()", led_by=self.bind(pattern.subject))
            values = []  # That loop has bound them.
        else:
            everything = self.counted(rows)
            self.clauses.append(f"for {self.bind(pattern.subject)} in {everything}")
        subject = self.expression(pattern.subject)
        if values:
            self.loop(values, f"[{rows}[{subject}]]")
        # That two objects differ seldom fails, so it comes after the tests that can be made now.
        others = [other for other in self.perceived if other.kind == pattern.kind != ANY_KIND]
        self.distinct += [f"if {subject} != {self.expression(other.subject)}" for other in others]
        self.perceived.append(pattern)

    def join(self, literal: Literal) -> None:
        rows, key = self.look_up(literal)
        if all(map(self.knows, literal.terms)):
            self.clauses.append(f"if {key} in {rows}")
        else:
            found = self.counted(f"{rows}.get({key}, ())" if key else rows)
            self.loop(literal.terms, found, indexed=True)

    def exclude(self, literal: Literal) -> None:
        free = [term for term in literal.terms if not self.knows(term)]
        if len(set(free)) == len(free):
            rows, key = self.look_up(literal)
            self.clauses.append(f"if {key} not in {rows}" if key else f"if not {rows}")
            return
        # No index can tell that a free variable has one value in two places, so it takes a loop.
        outer = self.clauses
        known = dict(self.locals)
        self.clauses = ["for _ in (0,)"]
        self.join(literal)
        outer.append(f"if not any(True {' '.join(self.clauses)})")
        self.clauses = outer
        self.locals = known

    def look_up(self, literal: Literal) -> tuple[str, str]:
        """Where to find a literal's rows, and under what key if any of its arguments is known."""
        relation = f"relations[{self.constant(literal.name)}]"
        positions = self.known_positions(literal.terms)
        key = [self.expression(literal.terms[position]) for position in positions]
        if len(positions) == len(literal.terms):
            return self.prepare(f"{relation}.rows"), _tuple(key)
        if not positions:
            return self.prepare(f"{relation}.rows"), ""
        index = self.prepare(f"{relation}.index({self.constant(positions)})")
        return index, _key(key)

    def loop(
        self, terms: Sequence[Term], rows: str, indexed: bool = False, led_by: str = ""
    ) -> None:
        """Fit each of `rows` to `terms`. Rows from an index fit the known terms already.

        If each row comes after a key, as a dictionary's items do, `led_by` is the name for that key.
        """
        fitted = {term for term in terms if indexed and self.knows(term)}
        targets = []
        conditions = []
        for term in terms:
            if not self.knows(term):
                targets.append(self.bind(term))
                continue
            targets.append(self.fresh("v"))
            if term not in fitted:
                conditions.append(f"if {targets[-1]} == {self.expression(term)}")
        target = f"{led_by}, {_tuple(targets)}" if led_by else _tuple(targets)
        self.clauses += [f"for {target} in {rows}", *conditions]

    def counted(self, rows: str) -> str:
        """Count rows that are about to be looped over against the limit, and return a name for them."""
        name = self.fresh("r")
        self.clauses.append(
            f"if (tried := tried + len({name} := {rows})) <= {MAX_MATCHES} or refuse()"
        )
        return name

    def expression(self, expression: Expression) -> str:
        if isinstance(expression, Variable):
            return self.locals[expression]
        if isinstance(expression, Quantity):
            return self.locals.get(expression) or self.value_of(expression)
        if isinstance(expression, Holds):
            rows, key = self.look_up(Literal(expression.name, expression.terms))
            return f"({key} in {rows})" if key else f"(len({rows}) > 0)"
        if not isinstance(expression, Operation):
            return self.constant(expression)
        operator = OPERATORS[expression.operator]
        operands = expression.operands
        if not self.body.names.isdisjoint(operands):
            # A number that is compared with an object is an object's name.
            operands = tuple(
                as_name(operand) if isinstance(operand, float) else operand for operand in operands
            )
        texts = [self.expression(operand) for operand in operands]
        if operator.infix and len(texts) > 1:
            between = f" {operator.infix} "
            return f"({between.join(texts)})"
        return f"{self.constant(operator.apply)}({', '.join(texts)})"

    def value_of(self, quantity: Quantity) -> str:
        values = self.prepare(f"relations[{self.constant(quantity.name)}].by_objects()")
        objects = _tuple(map(self.expression, quantity.terms))
        return f"{values}.get({objects}, {self.constant(quantity.default)})"

    def knows(self, term: Term) -> bool:
        return not isinstance(term, Variable) or term in self.locals

    def known_positions(self, terms: Sequence[Term]) -> tuple[int, ...]:
        return tuple(position for position, term in enumerate(terms) if self.knows(term))

    def bind(self, term: Term) -> str:
        """A name for a term that the next clause gives a value."""
        local = self.fresh("v")
        if isinstance(term, Variable):
            self.locals[term] = local
        return local

    def constant(self, value: object) -> str:
        """A name for a value, which thereby stays out of the source."""
        name = self.fresh("k")
        self.constants[name] = value
        return name

    def prepare(self, source: str) -> str:
        """Compute something once per run, outside the loops."""
        name = self.fresh("t")
        self.setup.append(f"{name} = {source}")
        return name

    def fresh(self, prefix: str) -> str:
        self.count += 1
        return f"{prefix}{self.count}"


def _collecting(row: str, clauses: Sequence[str]) -> list[str]:
    """The lines that return a list of rows. Statements are quicker, but cannot be nested so deeply."""
    if len(clauses) > _MOST_NESTED:
        return [f"return [{row} {' '.join(clauses)}]"]
    nested = [*(f"{clause}:" for clause in clauses), f"found.append({row})"]
    indented = [" " * depth + line for depth, line in enumerate(nested)]
    return ["found = []", *indented, "return found"]


def _tuple(items: Iterable[str]) -> str:
    inside = "".join(f"{item}, " for item in items)
    return f"({inside})"


def _key(values: list[str]) -> str:
    """The source of an index's key: one value alone, or a tuple of several."""
    return values[0] if len(values) == 1 else _tuple(values)
