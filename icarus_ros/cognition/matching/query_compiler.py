"""Compiles a planned body into one Python comprehension.

For `(clear (?b) :percepts ((block ?b)) :negatives ((on ?other ?b)))` that is

    [(v0,) for () in seeds for v0 in t0 if v0 not in t1]

The source is put together from the parsed tree and from names made up here. Whatever a user wrote,
names and numbers alike, reaches it only as a value in its namespace. Each loop is preceded by a
count of its rows against `MAX_MATCHES`, which the example leaves out.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from icarus_ros.cognition.matching.join_order import Check, Exclude, Join, Perceive, Step, plan
from icarus_ros.cognition.matching.limits import MAX_MATCHES, refuse_matches
from icarus_ros.cognition.matching.relations import Relation
from icarus_ros.cognition.scene import ANY_KIND, Scene
from icarus_ros.cognition.table import Reading, Use
from icarus_ros.language.expressions import (
    OPERATORS,
    Expression,
    Operation,
    Value,
    Variable,
    variables,
)
from icarus_ros.language.model import Body, Literal, Pattern, Row, Term
from icarus_ros.language.text import as_name

Relations = Mapping[str, Relation]
Run = Callable[[Scene, Relations, Iterable[Row]], list[tuple[Any, ...]]]
UNSEEDED: tuple[Row] = ((),)


class Query:
    """Matches a body.

    `run(scene, relations, seeds)` fits each seed row to the `given` terms, and lists the values of
    the `wanted` variables in every match that follows. The same values may be listed twice.
    """

    def __init__(self, body: Body, given: Sequence[Term], wanted: Sequence[Variable]) -> None:
        self.body = body
        self.wanted = tuple(wanted)
        writer = _Writer(body)
        writer.loop(given, "seeds")
        for step in plan(body, variables(*given)):
            writer.write(step)
        self.run: Run = writer.compile(wanted)

    def attributes_read(self) -> set[tuple[str, Reading, Reading]]:
        """What its answers depend on in a scene, per pattern.

        That is the kind, the attributes that must be present, and those whose values count.
        """
        body = self.body
        uses = Counter(value for pattern in body.percepts for _, value in pattern.attributes)
        counting = {*self.wanted, *body.names, *variables(*body.tests)}
        attributes_read = set()
        for pattern in body.percepts:
            present = reading(pattern, body)
            deciding = tuple(
                read
                for read, (_, value) in zip(present, pattern.attributes, strict=True)
                if not isinstance(value, Variable) or value in counting or uses[value] > 1
            )
            attributes_read.add((pattern.kind, present, deciding))
        return attributes_read


def reading(pattern: Pattern, body: Body) -> Reading:
    """The attributes that `pattern` reads, and what `body` needs each to be."""

    def use(value: Variable | Value) -> Use:
        if value in body.numbers:
            return "number"
        return "any" if isinstance(value, Variable) and value not in body.names else "name"

    return tuple((attribute, use(value)) for attribute, value in pattern.attributes)


class _Writer:
    def __init__(self, body: Body) -> None:
        self.body = body
        self.namespace: dict[str, Any] = {
            "__builtins__": {"any": any, "len": len},
            "refuse": partial(refuse_matches, body),
        }
        self.setup = ["tried = 0"]
        self.clauses: list[str] = []
        self.locals: dict[Variable, str] = {}
        self.count = 0
        self.perceived: list[Pattern] = []
        self.distinct: list[str] = []

    def compile(self, wanted: Sequence[Variable]) -> Run:
        self.write(None)
        result = f"return [{_tuple(map(self.expression, wanted))} {' '.join(self.clauses)}]"
        lines = ["def run(scene, relations, seeds):", *self.setup, result]
        exec(compile("\n    ".join(lines), "<query>", "exec"), self.namespace)  # noqa: S102
        run: Run = self.namespace["run"]
        return run

    def write(self, step: Step | None) -> None:
        if not isinstance(step, Check):
            self.clauses += self.distinct
            self.distinct = []
        match step:
            case Perceive(pattern):
                self.perceive(pattern)
            case Join(literal):
                self.join(literal)
            case Exclude(literal):
                self.exclude(literal)
            case Check(test):
                self.clauses.append(f"if {self.expression(test)}")

    def perceive(self, pattern: Pattern) -> None:
        where = f"{self.constant(pattern.kind)}, {self.constant(reading(pattern, self.body))}"
        rows = self.prepare(f"scene.rows({where})")
        values = [v if isinstance(v, Variable) else as_name(v) for _, v in pattern.attributes]
        known = tuple(i for i, value in enumerate(values) if self.knows(value))
        if self.knows(pattern.subject):
            self.clauses.append(f"if {self.expression(pattern.subject)} in {rows}")
        elif known:
            index = self.prepare(f"scene.index({where}, {self.constant(known)})")
            key = _key([self.expression(values[i]) for i in known])
            rows_of_key = self.counted(f"{index}.get({key}, ())")
            self.clauses.append(f"for {self.bind(pattern.subject)} in {rows_of_key}")
        elif values:
            self.loop(values, f"{self.counted(rows)}.items()", led_by=self.bind(pattern.subject))
            values = []
        else:
            everything = self.counted(rows)
            self.clauses.append(f"for {self.bind(pattern.subject)} in {everything}")
        subject = self.expression(pattern.subject)
        if values:
            self.loop(values, f"[{rows}[{subject}]]")
        # It seldom fails, so it comes after the tests that can be made now.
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
        positions = tuple(i for i, term in enumerate(literal.terms) if self.knows(term))
        key = [self.expression(literal.terms[i]) for i in positions]
        if len(positions) == len(literal.terms):
            return self.prepare(f"{relation}.rows"), _tuple(key)
        if not positions:
            return self.prepare(f"{relation}.rows"), ""
        index = self.prepare(f"{relation}.index({self.constant(positions)})")
        return index, _key(key)

    def loop(
        self, terms: Sequence[Term], rows: str, indexed: bool = False, led_by: str = ""
    ) -> None:
        """Fit each of `rows` to `terms`. Rows from an index fit the known terms already."""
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
        self.clauses += [f"for {led_by and led_by + ', '}{_tuple(targets)} in {rows}", *conditions]

    def counted(self, rows: str) -> str:
        """A name for rows that are about to be looped over."""
        name = self.fresh("r")
        self.clauses.append(
            f"if (tried := tried + len({name} := {rows})) <= {MAX_MATCHES} or refuse()"
        )
        return name

    def expression(self, expression: Expression) -> str:
        if isinstance(expression, Variable):
            return self.locals[expression]
        if not isinstance(expression, Operation):
            return self.constant(expression)
        operator = OPERATORS[expression.operator]
        operands = expression.operands
        if not self.body.names.isdisjoint(operands):
            operands = tuple(as_name(o) if isinstance(o, float) else o for o in operands)
        texts = [self.expression(operand) for operand in operands]
        if operator.infix and len(texts) > 1:
            return f"({f' {operator.infix} '.join(texts)})"
        return f"{self.constant(operator.apply)}({', '.join(texts)})"

    def knows(self, term: Term) -> bool:
        return not isinstance(term, Variable) or term in self.locals

    def bind(self, term: Term) -> str:
        local = self.fresh("v")
        if isinstance(term, Variable):
            self.locals[term] = local
        return local

    def constant(self, value: object) -> str:
        self.namespace[name := self.fresh("k")] = value
        return name

    def prepare(self, source: str) -> str:
        """Compute something once per run, outside the loops."""
        self.setup.append(f"{(name := self.fresh('t'))} = {source}")
        return name

    def fresh(self, prefix: str) -> str:
        self.count += 1
        return f"{prefix}{self.count}"


def _tuple(items: Iterable[str]) -> str:
    return f"({''.join(f'{item}, ' for item in items)})"


def _key(values: list[str]) -> str:
    return values[0] if len(values) == 1 else _tuple(values)
