"""Lets one object stand for many that a plan can only use up, such as free spots.

With each told apart, a planner meets every state once for each way of dealing them out. A pooled problem is
a guess that there are enough: its plan counts only once real objects have been found for it.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from dataclasses import replace

from icarus_ros.language.model import Row
from icarus_ros.planning.problem import (
    Compound,
    Formula,
    PlanningOperator,
    PlanningProblem,
    equal,
    every,
    literals_in,
    names_in,
    negated,
    signed_literals,
    when,
)

Pools = Mapping[str, Sequence[str]]
"""For each object that stands in for a pool, all the pool's objects, itself first."""

_Description = set[tuple[str, tuple[str | None, ...]]]
"""The facts about one object, with None in that object's place."""


def pool(problem: PlanningProblem) -> tuple[PlanningProblem, Pools]:
    """A smaller problem, and its pools.

    Of a kind that is only used up, it keeps the named objects, and one for each group of equals.
    Those that are equal to no other are left out too, if they have been used already.
    Nothing is pooled where steps have numbers or a `:whenever`.
    """
    if problem.values or any(each.decomposition.whenever for each in problem.operators):
        return problem, {}
    descriptions = _describe(_poolable(problem), problem)
    equals: dict[object, list[str]] = defaultdict(list)
    for name, facts in descriptions.items():
        equals[problem.kinds[name], frozenset(facts)].append(name)

    changed = problem.changed_predicates
    pools = {}
    dropped = set()
    for first, *others in equals.values():
        if others:
            pools[first] = [first, *others]
            dropped.update(others)
        elif any(predicate in changed for predicate, _ in descriptions[first]):
            dropped.add(first)

    operators = [
        replace(
            operator,
            effects=tuple(
                _sparing_pools(effect, operator, pools, problem.kinds)
                for effect in operator.effects
            ),
            costs=_cheapest(operator.costs, pools, dropped),
        )
        for operator in problem.operators
    ]
    kept = {name: set(filter(dropped.isdisjoint, rows)) for name, rows in problem.facts.items()}
    smaller = replace(problem, objects=problem.objects - dropped, facts=kept, operators=operators)
    return smaller, pools


def _poolable(problem: PlanningProblem) -> list[str]:
    """The objects that can only be used up, and that no formula names, in order."""
    kinds = _consumed_kinds(problem)
    named = names_in(problem.goal, *problem.formulas)
    return sorted(
        name for name, kind in problem.kinds.items() if kind in kinds and name not in named
    )


def _describe(objects: Sequence[str], problem: PlanningProblem) -> dict[str, _Description]:
    descriptions: dict[str, _Description] = {name: set() for name in objects}
    for predicate, rows in problem.facts.items():
        for row in rows:
            for name in row:
                if name in descriptions:
                    blanked = tuple(None if other == name else other for other in row)
                    descriptions[name].add((predicate, blanked))
    return descriptions


def _consumed_kinds(problem: PlanningProblem) -> set[str]:
    """The kinds on which there are effects, none of which can help any step's conditions."""
    helpful = _helpful_changes(problem)
    affected = set()
    helped = set()
    for operator in problem.operators:
        patterns = operator.decomposition.body.percepts
        for effect in operator.effects:
            for literal, holds in signed_literals(effect):
                kinds = {pattern.kind for pattern in patterns if pattern.subject in literal.terms}
                affected |= kinds
                if (literal.name, holds) in helpful:
                    helped |= kinds
    return affected - helped


def _helpful_changes(problem: PlanningProblem) -> set[tuple[str, bool]]:
    """Each predicate and truth value that a step's conditions ask for, directly or by definitions."""
    waiting = [(operator.precondition, True) for operator in problem.operators]
    helpful = set()
    while waiting:
        formula, wanted = waiting.pop()
        for literal, holds in signed_literals(formula, wanted):
            if (literal.name, holds) not in helpful:
                helpful.add((literal.name, holds))
                waiting += [
                    (body, holds) for head, body in problem.derived if head.name == literal.name
                ]
    return helpful


def _sparing_pools(
    effect: Formula, operator: PlanningOperator, pools: Pools, kinds: Mapping[str, str]
) -> Formula:
    """The effect, on condition that it is not about a pool, which is thus never used up."""
    if isinstance(effect, Compound) and effect.operator != "not":
        return effect
    terms = {term for literal in literals_in(effect) for term in literal.terms}
    is_no_pool = [
        negated(equal(pattern.subject, first))
        for pattern in operator.decomposition.body.percepts
        for first in pools
        if pattern.subject in terms and kinds[first] == pattern.kind
    ]
    return when(every(is_no_pool), effect) if is_no_pool else effect


def _cheapest(costs: Mapping[Row, float], pools: Pools, dropped: Set[str]) -> dict[Row, float]:
    """The costs among the objects that are kept. A pool costs what its cheapest object does."""
    stand_ins = {name: first for first, names in pools.items() for name in names}
    cheapest: dict[Row, float] = {}
    for row, cost in costs.items():
        pooled = tuple(stand_ins.get(name, name) for name in row)
        if dropped.isdisjoint(pooled):
            cheapest[pooled] = min(cost, cheapest.get(pooled, cost))
    return cheapest
