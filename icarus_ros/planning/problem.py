"""A classical planning problem as data. Its names are still ours, whatever PDDL allows."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass

from icarus_ros.language.expressions import Variable
from icarus_ros.language.model import Decomposition, Literal, Row, Term

EQUAL = "= "
"""A name with a space in it is no concept's."""


@dataclass(frozen=True)
class Compound:
    """`and`, `or`, `not` or `when` of its parts, or `exists` or `forall` over `variables`."""

    operator: str
    parts: tuple["Formula", ...]
    variables: tuple[Variable, ...] = ()


Formula = Literal | Compound


def every(parts: Iterable[Formula]) -> Formula:
    return _joined("and", parts)


def some(parts: Iterable[Formula]) -> Formula:
    return _joined("or", parts)


def negated(part: Formula) -> Formula:
    return Compound("not", (part,))


def equal(first: Term, second: Term) -> Formula:
    return Literal(EQUAL, (first, second))


def quantified(operator: str, variables: Sequence[Variable], part: Formula) -> Formula:
    return Compound(operator, (part,), tuple(variables)) if variables else part


def when(condition: Formula, effect: Formula) -> Formula:
    return Compound("when", (condition, effect))


def renamed(formula: Formula, names: Mapping[Variable, Term]) -> Formula:
    """With other terms for its free variables. A bound one that has such a name gives it up."""
    if isinstance(formula, Literal):
        terms = (term if isinstance(term, str) else names.get(term, term) for term in formula.terms)
        return Literal(formula.name, tuple(terms))
    bound = {v: Variable(f"{v} other") if v in names.values() else v for v in formula.variables}
    parts = tuple(renamed(part, {**names, **bound}) for part in formula.parts)
    return Compound(formula.operator, parts, tuple(bound.values()))


def signed_literals(formula: Formula, holds: bool = True) -> Iterator[tuple[Literal, bool]]:
    """Each literal, with whether it stands under an even number of negations."""
    if isinstance(formula, Literal):
        yield formula, holds
        return
    for part in formula.parts:
        yield from signed_literals(part, holds != (formula.operator == "not"))


def _joined(operator: str, parts: Iterable[Formula]) -> Formula:
    flat: list[Formula] = []
    for part in parts:
        flat += part.parts if isinstance(part, Compound) and part.operator == operator else [part]
    return flat[0] if len(flat) == 1 else Compound(operator, tuple(flat))


@dataclass(frozen=True)
class PlanningOperator:
    """A primitive decomposition, whose parameters are its identifying variables.

    `costs` has its expected seconds, retries included, for each value of the variables that are `costed`.
    """

    decomposition: Decomposition
    precondition: Formula
    effects: tuple[Formula, ...]
    costed: tuple[Variable, ...]
    costs: Mapping[Row, float]


@dataclass(frozen=True)
class PlanningProblem:
    """`facts` has the first rows of each predicate that is not `derived`. `kinds` is by perceived object."""

    objects: Set[str]
    kinds: Mapping[str, str]
    facts: Mapping[str, Set[Row]]
    derived: Sequence[tuple[Literal, Formula]]
    operators: Sequence[PlanningOperator]
    goal: Formula

    @property
    def formulas(self) -> list[Formula]:
        """All but the goal."""
        return [
            *(formula for definition in self.derived for formula in definition),
            *(f for each in self.operators for f in (each.precondition, *each.effects)),
        ]


def names_in(*formulas: Formula) -> set[str]:
    literals = (literal for formula in formulas for literal, _ in signed_literals(formula))
    return {term for literal in literals for term in literal.terms if isinstance(term, str)}
