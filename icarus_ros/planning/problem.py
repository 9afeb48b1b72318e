"""A planning problem as data. Its names are still ours, whatever PDDL allows."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace

from icarus_ros.language.expressions import Variable
from icarus_ros.language.model import Decomposition, Literal, Row, Term, terms_of

EQUAL = "= "
"""The predicate of equality. A name with a space in it is no concept's."""


@dataclass(frozen=True)
class Compound:
    """A formula made of others: `and`, `or`, `not`, `when`, or `exists` or `forall` of `variables`.

    Arithmetic, comparisons and changes of quantities have the same form. A function is a literal there.
    """

    operator: str
    parts: tuple["Formula", ...]
    variables: tuple[Variable, ...] = ()


Formula = Literal | Compound | float


def every(parts: Iterable[Formula]) -> Formula:
    return _joined("and", parts)


def some(parts: Iterable[Formula]) -> Formula:
    return _joined("or", parts)


def conjuncts(formula: Formula) -> tuple[Formula, ...]:
    if isinstance(formula, Compound) and formula.operator == "and":
        return formula.parts
    return (formula,)


def negated(part: Formula) -> Formula:
    return Compound("not", (part,))


def equal(first: Term, second: Term) -> Formula:
    return Literal(EQUAL, (first, second))


def quantified(operator: str, variables: Sequence[Variable], part: Formula) -> Formula:
    return Compound(operator, (part,), tuple(variables)) if variables else part


def when(condition: Formula, effect: Formula) -> Formula:
    return Compound("when", (condition, effect))


def renamed(formula: Formula, names: Mapping[Variable, Term]) -> Formula:
    """A formula with other terms for its free variables. A bound one that has such a name gives it up."""
    if isinstance(formula, float):
        return formula
    if isinstance(formula, Literal):
        terms = (term if isinstance(term, str) else names.get(term, term) for term in formula.terms)
        return Literal(formula.name, tuple(terms))
    bound = {
        variable: Variable(f"{variable} other") if variable in names.values() else variable
        for variable in formula.variables
    }
    parts = tuple(renamed(part, {**names, **bound}) for part in formula.parts)
    return Compound(formula.operator, parts, tuple(bound.values()))


def signed_literals(formula: Formula, holds: bool = True) -> Iterator[tuple[Literal, bool]]:
    """Each literal, with whether it stands under an even number of negations."""
    if isinstance(formula, Literal):
        yield formula, holds
    if not isinstance(formula, Compound):
        return
    if formula.operator == "not":
        holds = not holds
    for part in formula.parts:
        yield from signed_literals(part, holds)


def outright(effect: Formula) -> Formula:
    """An effect without any `forall` and `when` around it."""
    while isinstance(effect, Compound) and effect.operator in ("forall", "when"):
        effect = effect.parts[-1]
    return effect


def literals_in(*formulas: Formula) -> list[Literal]:
    return [literal for formula in formulas for literal, _ in signed_literals(formula)]


def names_in(*formulas: Formula) -> set[str]:
    """The objects that some formulas name."""
    return {term for term in terms_of(*literals_in(*formulas)) if isinstance(term, str)}


def _joined(operator: str, parts: Iterable[Formula]) -> Formula:
    """An `and` or an `or`, with any of the same sort among its parts merged into it."""
    flat: list[Formula] = []
    for part in parts:
        if isinstance(part, Compound) and part.operator == operator:
            flat += part.parts
        else:
            flat.append(part)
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
    """A first state, the operators that can change it, and a goal.

    `facts` has the first rows of each predicate that is not `derived`. A derived one has a head and
    a body. `kinds` has the kind of each object that is perceived. `values` has the first values of each
    function.
    """

    objects: Set[str]
    kinds: Mapping[str, str]
    facts: Mapping[str, Set[Row]]
    derived: Sequence[tuple[Literal, Formula]]
    operators: Sequence[PlanningOperator]
    goal: Formula
    values: Mapping[str, Mapping[Row, float]] = field(default_factory=dict)

    @property
    def formulas(self) -> list[Formula]:
        """All its formulas but the goal."""
        formulas: list[Formula] = []
        for head, body in self.derived:
            formulas += [head, body]
        for operator in self.operators:
            formulas += [operator.precondition, *operator.effects]
        return formulas

    @property
    def changed_predicates(self) -> set[str]:
        """The predicates that occur in effects."""
        effects = [outright(effect) for each in self.operators for effect in each.effects]
        return {literal.name for literal in literals_in(*effects)}

    def with_conditions(self, rewrite: Callable[[Formula], Formula]) -> "PlanningProblem":
        """The problem with each definition, each precondition and the goal rewritten."""
        derived = [(head, rewrite(body)) for head, body in self.derived]
        operators = [
            replace(operator, precondition=rewrite(operator.precondition))
            for operator in self.operators
        ]
        return replace(self, derived=derived, operators=operators, goal=rewrite(self.goal))
