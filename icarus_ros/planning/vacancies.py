"""Turns "no object is on ?b" into a fact that steps keep up, which guides a planner far better.

It is a guess that at most one object ever is: a plan counts only once our own prediction agrees.
"""

from collections.abc import Iterator, Set
from dataclasses import replace
from typing import NamedTuple

from icarus_ros.language.model import Literal, Row
from icarus_ros.planning.problem import (
    Compound,
    Formula,
    PlanningOperator,
    PlanningProblem,
    negated,
    outright,
    signed_literals,
    when,
)


class Vacancy(NamedTuple):
    """The absence of any fact of a `predicate` with certain arguments at the `given` positions.

    At most one position is given.
    """

    predicate: str
    given: tuple[int, ...]

    @property
    def name(self) -> str:
        """The name of the predicate that says so."""
        return " ".join(["no", self.predicate, *map(str, self.given)])

    def filled_by(self, literal: Literal) -> Literal:
        """The vacancy that a literal of the predicate would fill, as a literal."""
        return Literal(self.name, tuple(literal.terms[position] for position in self.given))

    def first_rows(self, problem: PlanningProblem) -> set[Row]:
        """Where the vacancy is open in a problem's first state."""
        everywhere: set[Row] = {(name,) for name in problem.objects} if self.given else {()}
        facts = problem.facts.get(self.predicate, ())
        taken = {tuple(row[position] for position in self.given) for row in facts}
        return everywhere - taken


def keep_vacancies(problem: PlanningProblem) -> PlanningProblem:
    """The problem with a fact for each vacancy that it asks about, and effects that keep those up."""
    followed = problem.changed_predicates.difference(*map(_deleted_unseen, problem.operators))
    found: set[Vacancy] = set()

    def rewrite(formula: Formula) -> Formula:
        match formula:
            case Literal() | float():
                return formula
            case Compound("not", (Compound("exists", (Literal() as absent,), free),)):
                terms = absent.terms
                given = tuple(position for position, term in enumerate(terms) if term not in free)
                if absent.name in followed and len(given) <= 1 and len(set(terms)) == len(terms):
                    vacancy = Vacancy(absent.name, given)
                    found.add(vacancy)
                    return vacancy.filled_by(absent)
        return replace(formula, parts=tuple(map(rewrite, formula.parts)))

    rewritten = problem.with_conditions(rewrite)
    facts = {**problem.facts, **{vacancy.name: vacancy.first_rows(problem) for vacancy in found}}
    operators = [_keeping_up(operator, found) for operator in rewritten.operators]
    return replace(rewritten, facts=facts, operators=operators)


def _deleted_unseen(operator: PlanningOperator) -> set[str]:
    """The predicates of which it deletes what may not be there, or that its `:whenever` changes."""
    asked = {literal for literal, holds in signed_literals(operator.precondition) if holds}
    return {
        literal.name
        for effect in operator.effects
        for literal, holds in signed_literals(effect)
        if not holds and literal not in asked
    }.union(*(each.affects for each in operator.decomposition.whenever))


def _keeping_up(operator: PlanningOperator, vacancies: Set[Vacancy]) -> PlanningOperator:
    effects = list(operator.effects)
    for vacancy in sorted(vacancies):
        effects += _upkeep(operator, vacancy)
    return replace(operator, effects=tuple(effects))


def _upkeep(operator: PlanningOperator, vacancy: Vacancy) -> Iterator[Formula]:
    """An added fact fills its vacancy. A deleted one opens it, unless the same step fills it again."""
    adds = [literal for literal, holds in operator.decomposition.predicted if holds]
    refilled = [vacancy.filled_by(added) for added in adds if added.name == vacancy.predicate]
    for effect in operator.effects:
        condition = _condition_of(effect)
        for literal, holds in signed_literals(outright(effect)):
            if literal.name != vacancy.predicate:
                continue
            vacant = vacancy.filled_by(literal)
            if holds or vacant not in refilled:
                change = negated(vacant) if holds else vacant
                yield change if condition is None else when(condition, change)


def _condition_of(effect: Formula) -> Formula | None:
    return effect.parts[0] if isinstance(effect, Compound) and effect.operator == "when" else None
