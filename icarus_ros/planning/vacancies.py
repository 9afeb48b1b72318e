"""Turns "no object is on ?b" into a fact that steps keep up, which guides a planner far better.

It is a guess that at most one object ever is: a plan counts only once our own prediction agrees.
"""

from collections.abc import Iterator
from dataclasses import replace

from icarus_ros.language.model import Literal
from icarus_ros.planning.problem import (
    Compound,
    Formula,
    PlanningOperator,
    PlanningProblem,
    negated,
    signed_literals,
)

Vacancy = tuple[str, tuple[int, ...]]
"""A predicate, and the positions of the arguments that are given: one at most."""


def keep_vacancies(problem: PlanningProblem) -> PlanningProblem:
    changed = {x.name for o in problem.operators for e in o.effects for x, _ in signed_literals(e)}
    kept = changed.difference(*map(_deleted_unseen, problem.operators))
    found: set[Vacancy] = set()

    def rewrite(formula: Formula) -> Formula:
        match formula:
            case Literal():
                return formula
            case Compound("not", (Compound("exists", (Literal() as x,), free),)) if x.name in kept:
                given = tuple(i for i, term in enumerate(x.terms) if term not in free)
                if len(given) <= 1 and len(set(x.terms)) == len(x.terms):
                    found.add((x.name, given))
                    return _vacant((x.name, given), x)
        return replace(formula, parts=tuple(map(rewrite, formula.parts)))

    derived = [(head, rewrite(formula)) for head, formula in problem.derived]
    operators = [replace(o, precondition=rewrite(o.precondition)) for o in problem.operators]
    goal = rewrite(problem.goal)
    facts = dict(problem.facts)
    for name, given in found:
        rows = {(each,) for each in problem.objects} if given else {()}
        taken = {tuple(row[i] for i in given) for row in problem.facts.get(name, ())}
        facts[_name((name, given))] = rows - taken
    operators = [replace(o, effects=(*o.effects, *_upkeep(o, sorted(found)))) for o in operators]
    return replace(problem, facts=facts, derived=derived, operators=operators, goal=goal)


def _deleted_unseen(each: PlanningOperator) -> set[str]:
    """The predicates of which it deletes what its conditions do not ask for, and so may not be there."""
    asked = {literal for literal, holds in signed_literals(each.precondition) if holds}
    deleted = (x for effect in each.effects for x, holds in signed_literals(effect) if not holds)
    return {literal.name for literal in deleted if literal not in asked}


def _upkeep(each: PlanningOperator, vacancies: list[Vacancy]) -> Iterator[Formula]:
    for vacancy in vacancies:
        filled = [_vacant(vacancy, x) for x in each.decomposition.adds if x.name == vacancy[0]]
        for effect in each.effects:
            conditional = isinstance(effect, Compound) and effect.operator == "when"
            *condition, plain = (
                effect.parts if isinstance(effect, Compound) and conditional else [effect]
            )
            for literal, holds in signed_literals(plain):
                if literal.name == vacancy[0] and (
                    holds or _vacant(vacancy, literal) not in filled
                ):
                    change = (
                        negated(_vacant(vacancy, literal)) if holds else _vacant(vacancy, literal)
                    )
                    yield Compound("when", (*condition, change)) if condition else change


def _vacant(vacancy: Vacancy, literal: Literal) -> Literal:
    return Literal(_name(vacancy), tuple(literal.terms[i] for i in vacancy[1]))


def _name(vacancy: Vacancy) -> str:
    return " ".join(["no", vacancy[0], *map(str, vacancy[1])])
