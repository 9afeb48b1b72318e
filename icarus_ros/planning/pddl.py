"""Writes a problem as PDDL, and reads a plan's names back. No user's text gets in but as a checked symbol."""

import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import count, groupby
from operator import itemgetter

from icarus_ros.language.model import Fact, Literal, Term
from icarus_ros.planning.object_types import ObjectTypes
from icarus_ros.planning.problem import (
    EQUAL,
    Formula,
    PlanningOperator,
    PlanningProblem,
    names_in,
    signed_literals,
)

_REQUIREMENTS = ":adl :typing :derived-predicates :action-costs"
_RESERVED = re.compile(
    "and|or|not|imply|exists|forall|when|either|object|number|define|domain|problem|preference|"
    "increase|decrease|assign|scale-up|scale-down|total-cost|total-time|duration|undefined"
)


class _Symbols:
    """One symbol for each key: its name where PDDL allows that, or else the nearest that is free."""

    def __init__(self) -> None:
        self._symbols: dict[Hashable, str] = {}
        self.keys: dict[str, Hashable] = {}

    def __call__(self, name: str, key: Hashable = None) -> str:
        if (key := name if key is None else key) not in self._symbols:
            stem = re.sub(r"^(?![a-z])", "x", re.sub(r"[^a-z0-9_-]", "-", name))
            options = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
            symbol = next(s for s in options if s not in self.keys and not _RESERVED.fullmatch(s))
            self._symbols[key] = symbol
            self.keys[symbol] = key
        return self._symbols[key]


class Pddl:
    """The texts of a `domain` and a `problem`. Costs are in seconds."""

    def __init__(self, problem: PlanningProblem) -> None:
        self._objects = _Symbols()
        self._predicates = _Symbols()
        self._variables = _Symbols()
        self._actions = _Symbols()
        self._types = ObjectTypes.of(problem)
        self.domain = self._write_domain(problem)
        self.problem = self._write_problem(problem)

    def step(self, action: str, arguments: Sequence[str]) -> Fact:
        """A plan's step, as its decomposition's key and its objects."""
        return str(self._actions.keys[action]), tuple(str(self._objects.keys[a]) for a in arguments)

    def call(self, step: Fact) -> str:
        """The reverse of `step`, as text."""
        return _list(self._actions("", step[0]), *map(self._objects, step[1]))

    def _write_domain(self, problem: PlanningProblem) -> str:
        formulas = [problem.goal, *(part for definition in problem.derived for part in definition)]
        for each in problem.operators:
            formulas += [self._types.split(each)[1], *each.effects]
        literals = [literal for formula in formulas for literal, _ in signed_literals(formula)]
        self._arities = {x.name: len(x.terms) for x in literals if x.name != EQUAL}
        predicates = [
            _list(self._predicates(name), *(f"?x{i + 1}" for i in range(arity)))
            for name, arity in sorted(self._arities.items())
        ]
        costs = [self._cost(each, each.costed) for each in problem.operators if each.costed]
        types = [(self._type(name), self._types.parent(name)) for name in self._types.members]
        parts = [
            _list(":requirements", _REQUIREMENTS),
            _list(":types", *self._typed(types)),
            _list(":constants", *self._typed_objects(names_in(*problem.formulas))),
            _block(":predicates", predicates, 4),
            _list(":functions (total-cost)", *costs),
            *(_block(f":derived {self._text(h)}", [self._text(f)], 4) for h, f in problem.derived),
            *map(self._action, problem.operators),
        ]
        return _block("define (domain icarus)", parts, 2) + "\n"

    def _write_problem(self, problem: PlanningProblem) -> str:
        facts = [
            self._text(Literal(name, row))
            for name in sorted(self._arities)
            for row in sorted(problem.facts.get(name, ()))
        ]
        facts += [
            f"(= {self._cost(each, row)} {_number(cost)})"
            for each in problem.operators
            for row, cost in sorted(each.costs.items())
            if each.costed
        ]
        objects = problem.objects - names_in(*problem.formulas)
        parts = [
            "(:domain icarus)",
            _list(":objects", *self._typed_objects(objects)),
            _block(":init", [*facts, "(= (total-cost) 0)"], 4),
            f"(:goal {self._text(problem.goal)})",
            "(:metric minimize (total-cost))",
        ]
        return _block("define (problem task) ", parts, 2) + "\n"

    def _action(self, each: PlanningOperator) -> str:
        skill = each.decomposition
        cost = self._cost(each, each.costed) if each.costed else _number(each.costs.get((), 0))
        types, precondition = self._types.split(each)
        parameters = [(self._term(variable), types.get(variable)) for variable in skill.identifying]
        parts = [
            f":parameters {_list(*self._typed(parameters))}",
            f":precondition {self._text(precondition)}",
            f":effect {_list('and', *map(self._text, each.effects), f'(increase (total-cost) {cost})')}",
        ]
        return _block(f":action {self._actions(skill.name, skill.key)}", parts, 4)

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
        return self._typed((self._objects(n), self._types.of_object(n)) for n in sorted(names))

    def _cost(self, each: PlanningOperator, terms: Iterable[Term]) -> str:
        name = self._predicates(f"seconds {each.decomposition.name}", each.decomposition)
        return _list(name, *map(self._term, terms))

    def _text(self, formula: Formula) -> str:
        if isinstance(formula, Literal):
            name = "=" if formula.name == EQUAL else self._predicates(formula.name)
            return _list(name, *map(self._term, formula.terms))
        bound = [_list(*map(self._term, formula.variables))] * bool(formula.variables)
        return _list(formula.operator, *bound, *map(self._text, formula.parts))

    def _term(self, term: Term) -> str:
        return (
            self._objects(term) if isinstance(term, str) else "?" + self._variables(term.name[1:])
        )


def _number(seconds: float) -> str:
    return f"{max(seconds, 0.001):.3f}".rstrip("0").rstrip(".")


def _list(*items: str) -> str:
    return f"({' '.join(items)})"


def _block(head: str, lines: Iterable[str], indent: int) -> str:
    return "(" + f"\n{' ' * indent}".join([head.strip(), *lines]) + ")"
