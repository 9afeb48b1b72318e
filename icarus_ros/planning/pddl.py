"""Writes a problem as PDDL, and reads a plan's names back. No user's text gets in but as a checked symbol."""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import groupby
from operator import itemgetter

import numpy as np

from icarus_ros.language.expressions import COMPARED_DECIMALS, Variable
from icarus_ros.language.model import Decomposition, Fact, Literal, Row, Term
from icarus_ros.planning.object_types import ObjectTypes
from icarus_ros.planning.problem import (
    EQUAL,
    Compound,
    Formula,
    PlanningOperator,
    PlanningProblem,
    literals_in,
    names_in,
)

_RESERVED = re.compile(
    "and|or|not|imply|exists|forall|when|either|object|number|define|domain|problem|preference|"
    "increase|decrease|assign|scale-up|scale-down|total-cost|total-time|duration|undefined"
)
_LEAST_SECONDS = 0.001
_TOLERANCE = 0.5 * 10**-COMPARED_DECIMALS
_COMPARISONS = ("<", "<=", "=", ">=", ">")


class _Symbols:
    """One symbol for each key: its name where PDDL allows that, or else the nearest that is free."""

    def __init__(self) -> None:
        self._symbols: dict[Hashable, str] = {}
        self.keys: dict[str, Hashable] = {}

    def __call__(self, name: str, key: Hashable = None) -> str:
        """The symbol for a key, which is the name itself unless another is given."""
        if key is None:
            key = name
        if key not in self._symbols:
            symbol = self._free_symbol(name)
            self._symbols[key] = symbol
            self.keys[symbol] = key
        return self._symbols[key]

    def _free_symbol(self, name: str) -> str:
        stem = re.sub(r"[^a-z0-9_-]", "-", name)
        if not re.match(r"[a-z]", stem):
            stem = f"x{stem}"
        symbol = stem
        number = 1
        while symbol in self.keys or _RESERVED.fullmatch(symbol):
            number += 1
            symbol = f"{stem}-{number}"
        return symbol


class Pddl:
    """A planning problem in PDDL: the texts of its `domain` and its `problem`.

    Costs are in seconds, or else in whole `milliseconds`, since some planners take no fractions.
    """

    requirements = ":adl :typing :derived-predicates :action-costs"
    metric = "total-cost"

    def __init__(self, problem: PlanningProblem, milliseconds: bool = False) -> None:
        self._milliseconds = milliseconds
        self._values = problem.values
        self._is_inexact = bool(problem.values) and _has_fractions(problem)
        self._objects = _Symbols()
        self._predicates = _Symbols()
        self._variables = _Symbols()
        self._actions = _Symbols()
        self._types = ObjectTypes.of(problem)
        self._arities = self._find_arities(problem)
        self.domain = self._write_domain(problem)
        self.problem = self._write_problem(problem)

    def step(self, action: str, arguments: Sequence[str]) -> Fact:
        """A plan's step, as its decomposition's key and its objects."""
        objects = tuple(str(self._objects.keys[argument]) for argument in arguments)
        return str(self._actions.keys[action]), objects

    def call(self, step: Fact) -> str:
        """The reverse of `step`, as text."""
        key, objects = step
        return listed(self._actions("", key), *map(self._objects, objects))

    def _find_arities(self, problem: PlanningProblem) -> dict[str, int]:
        """The arity of each predicate that the texts will use. One that became a type may not be used."""
        formulas = [problem.goal]
        for head, body in problem.derived:
            formulas += [head, body]
        for operator in problem.operators:
            _, precondition = self._types.split(operator)
            formulas += [precondition, *operator.effects]
        return {
            literal.name: len(literal.terms)
            for literal in literals_in(*formulas)
            if literal.name != EQUAL
        }

    def _write_domain(self, problem: PlanningProblem) -> str:
        declared = {
            name: listed(self._predicates(name), *(f"?x{index + 1}" for index in range(arity)))
            for name, arity in sorted(self._arities.items())
        }
        predicates = [text for name, text in declared.items() if name not in self._values]
        functions = [text for name, text in declared.items() if name in self._values]
        requirements = self.requirements.split() + ([":fluents"] if functions else [])
        costs = [self._cost(each, each.costed) for each in problem.operators if each.costed]
        types = [(self._type(name), self._types.parent(name)) for name in self._types.members]
        parts = [
            listed(":requirements", *dict.fromkeys(requirements)),
            listed(":types", *self._typed(types)),
            listed(":constants", *self._typed_objects(names_in(*problem.formulas))),
            block(":predicates", predicates, 4),
            listed(":functions (total-cost)", *costs, *functions),
            *(self._derived(head, body) for head, body in problem.derived),
            *map(self._action, problem.operators),
        ]
        return block("define (domain icarus)", parts, 2) + "\n"

    def _write_problem(self, problem: PlanningProblem) -> str:
        facts = [
            self._text(Literal(name, row))
            for name in sorted(self._arities)
            for row in sorted(problem.facts.get(name, ()))
        ]
        for name in sorted(self._arities.keys() & self._values.keys()):
            facts += self._assignments(self._predicates(name), self._values[name], _number)
        for operator in problem.operators:
            if operator.costed:
                facts += self._assignments(self._cost_name(operator), operator.costs, self._time)
        objects = problem.objects - names_in(*problem.formulas)
        parts = [
            "(:domain icarus)",
            listed(":objects", *self._typed_objects(objects)),
            block(":init", [*facts, "(= (total-cost) 0)"], 4),
            f"(:goal {self._text(problem.goal)})",
            f"(:metric minimize ({self.metric}))",
        ]
        return block("define (problem task)", parts, 2) + "\n"

    def _assignments(
        self, function: str, values: Mapping[Row, float], written: Callable[[float], str]
    ) -> list[str]:
        symbol = cache(self._objects)
        text = cache(written)
        return [
            f"(= ({' '.join([function, *map(symbol, row)])}) {text(value)})"
            for row, value in sorted(values.items())
        ]

    def _time(self, seconds: float) -> str:
        rounded = round(max(seconds, _LEAST_SECONDS), 3)
        return _number(round(1000 * rounded) if self._milliseconds else rounded)

    def _derived(self, head: Literal, body: Formula) -> str:
        return block(f":derived {self._text(head)}", [self._text(body)], 4)

    def _action(self, operator: PlanningOperator) -> str:
        skill = operator.decomposition
        types, precondition = self._types.split(operator)
        increase = f"(increase (total-cost) {self._seconds(operator)})"
        parts = [
            f":parameters {self._parameters(skill, types)}",
            f":precondition {self._text(precondition)}",
            f":effect {listed('and', *map(self._text, operator.effects), increase)}",
        ]
        return block(f":action {self._actions(skill.name, skill.key)}", parts, 4)

    def _parameters(self, skill: Decomposition, types: Mapping[Variable, str]) -> str:
        parameters = [(self._term(variable), types.get(variable)) for variable in skill.identifying]
        return listed(*self._typed(parameters))

    def _seconds(self, operator: PlanningOperator) -> str:
        if operator.costed:
            return self._cost(operator, operator.costed)
        return self._time(operator.costs.get((), 0))

    def _type(self, name: str | None) -> str:
        if name is None:
            return "object"
        return self._predicates(re.sub("^is[ -]", "", name), ("type", name))

    def _typed(self, symbols: Iterable[tuple[str, str | None]]) -> Iterator[str]:
        """Symbols in their order, with the type after each run of one type."""
        for name, run in groupby(symbols, key=itemgetter(1)):
            yield from (symbol for symbol, _ in run)
            yield f"- {self._type(name)}"

    def _typed_objects(self, names: Iterable[str]) -> Iterator[str]:
        return self._typed(
            (self._objects(name), self._types.of_object(name)) for name in sorted(names)
        )

    def _cost(self, operator: PlanningOperator, terms: Iterable[Term]) -> str:
        """The function that gives an operator's seconds, applied to some terms."""
        return listed(self._cost_name(operator), *map(self._term, terms))

    def _cost_name(self, operator: PlanningOperator) -> str:
        skill = operator.decomposition
        unit = "milliseconds" if self._milliseconds else "seconds"
        return self._predicates(f"{unit} {skill.name}", skill)

    def _text(self, formula: Formula) -> str:
        if isinstance(formula, float):
            return _number(formula)
        if self._is_inexact and isinstance(formula, Compound) and formula.operator in _COMPARISONS:
            return self._tolerant(formula.operator, *map(self._text, formula.parts))
        if isinstance(formula, Literal):
            name = "=" if formula.name == EQUAL else self._predicates(formula.name)
            return listed(name, *map(self._term, formula.terms))
        bound = [listed(*map(self._term, formula.variables))] if formula.variables else []
        return listed(formula.operator, *bound, *map(self._text, formula.parts))

    def _tolerant(self, operator: str, left: str, right: str) -> str:
        """A comparison that disregards the errors of binary arithmetic, as our own does."""
        if operator == "=":
            return listed("and", *(self._tolerant(each, left, right) for each in ("<=", ">=")))
        shift = "+" if operator in ("<=", ">") else "-"
        return listed(operator, left, listed(shift, right, _number(_TOLERANCE)))

    def _term(self, term: Term) -> str:
        if isinstance(term, str):
            return self._objects(term)
        return "?" + self._variables(term.name.removeprefix("?"))


def _number(number: float) -> str:
    """PDDL has no exponents."""
    text = repr(float(number)).removesuffix(".0")
    return np.format_float_positional(number, trim="-") if "e" in text else text


def _has_fractions(problem: PlanningProblem) -> bool:
    def is_whole(formula: Formula) -> bool:
        if isinstance(formula, Compound):
            return formula.operator != "/" and all(map(is_whole, formula.parts))
        return isinstance(formula, Literal) or formula.is_integer()

    values = [value for table in problem.values.values() for value in table.values()]
    return not all(map(is_whole, [problem.goal, *problem.formulas, *values]))


def listed(*items: str) -> str:
    return f"({' '.join(items)})"


def block(head: str, lines: Iterable[str], indent: int) -> str:
    """A list with each item after the first on a line of its own."""
    line_break = "\n" + " " * indent
    return f"({line_break.join([head, *lines])})"
