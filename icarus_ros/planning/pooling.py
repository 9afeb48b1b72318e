"""Lets one object stand for many that a plan can only use up, such as free spots.

With each told apart, a planner meets every state once for each way of dealing them out. A pooled problem is
a guess that there are enough: its plan counts only once real objects have been found for it.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from icarus_ros.language.model import Literal, Row
from icarus_ros.planning.problem import (
    PlanningOperator,
    PlanningProblem,
    equal,
    every,
    names_in,
    negated,
    signed_literals,
    when,
)

Pools = Mapping[str, Sequence[str]]
"""The objects that each stands for, itself first."""


def pool(problem: PlanningProblem) -> tuple[PlanningProblem, Pools]:
    """Of a kind that is only used up, it keeps the named objects, and one for each group of equals.

    Those that are equal to no other are left out too, if they have been used already.
    """
    kinds = _consumed_kinds(problem)
    named = names_in(problem.goal, *problem.formulas)
    about: dict[str, set[tuple[str, tuple[str | None, ...]]]] = {
        name: set()
        for name, kind in sorted(problem.kinds.items())
        if kind in kinds and name not in named
    }
    for predicate, rows in problem.facts.items():
        for row in rows:
            for name in filter(about.__contains__, row):
                about[name].add((predicate, tuple(None if x == name else x for x in row)))
    groups: dict[object, list[str]] = defaultdict(list)
    for name, facts in about.items():
        groups[problem.kinds[name], frozenset(facts)].append(name)
    pools = {names[0]: names for names in groups.values() if len(names) > 1}
    changed = {x.name for o in problem.operators for e in o.effects for x, _ in signed_literals(e)}
    dropped = {name for names in pools.values() for name in names[1:]}
    dropped |= {
        name
        for name, facts in about.items()
        if name not in pools and any(predicate in changed for predicate, _ in facts)
    }
    return replace(
        problem,
        objects=problem.objects - dropped,
        facts={name: set(filter(dropped.isdisjoint, rows)) for name, rows in problem.facts.items()},
        operators=[_pooled(each, pools, problem.kinds, dropped) for each in problem.operators],
    ), pools


def _consumed_kinds(problem: PlanningProblem) -> set[str]:
    """Those on which there are effects, none of which can help any step's conditions."""
    wanted = {
        (x.name, s) for each in problem.operators for x, s in signed_literals(each.precondition)
    }
    while more := {
        (literal.name, sign)
        for head, formula in problem.derived
        for holds in (True, False)
        if (head.name, holds) in wanted
        for literal, sign in signed_literals(formula, holds)
    }.difference(wanted):
        wanted |= more
    effects = [
        (pattern.kind, (literal.name, holds) in wanted)
        for each in problem.operators
        for effect in each.effects
        for literal, holds in signed_literals(effect)
        for pattern in each.decomposition.body.percepts
        if pattern.subject in literal.terms
    ]
    return {kind for kind, _ in effects} - {kind for kind, helps in effects if helps}


def _pooled(
    each: PlanningOperator, pools: Pools, kinds: Mapping[str, str], dropped: set[str]
) -> PlanningOperator:
    """No effect uses up a pool, and it costs what its cheapest object does."""
    effects = []
    for effect in each.effects:
        others = [
            negated(equal(pattern.subject, first))
            for pattern in each.decomposition.body.percepts
            for first in pools
            if kinds[first] == pattern.kind
            and any(pattern.subject in literal.terms for literal, _ in signed_literals(effect))
        ]
        plain = isinstance(effect, Literal) or effect.operator == "not"
        effects.append(when(every(others), effect) if others and plain else effect)
    firsts = {name: first for first, names in pools.items() for name in names}
    costs: dict[Row, float] = {}
    for row, cost in each.costs.items():
        if dropped.isdisjoint(pooled := tuple(firsts.get(name, name) for name in row)):
            costs[pooled] = min(cost, costs.get(pooled, cost))
    return replace(each, effects=tuple(effects), costs=costs)
