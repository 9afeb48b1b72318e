"""Works out a step's `:changes` and `:whenever`, from the state in which it starts."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.matching.query_compiler import Query
from icarus_ros.language.expressions import evaluate, inputs, variables
from icarus_ros.language.model import Body, Decomposition, Fact, QuantityChange, Row, Whenever
from icarus_ros.language.value_facts import value_fact


@dataclass(frozen=True)
class Shift:
    """A change of one `quantity`: by an `amount`, or else to that if it `assigns`.

    Only one that is `judged` can show whether its step has worked. One that is only `expected` is never
    remembered.
    """

    quantity: Fact
    amount: float
    assigns: bool
    expected: bool
    judged: bool


@dataclass(frozen=True)
class ComputedEffects:
    """The beliefs that a step's `:whenever` changes, and all its `shifts` of quantities, in order."""

    effects: Mapping[Fact, bool] = field(default_factory=dict)
    shifts: tuple[Shift, ...] = ()


def compute_effects(step: Decomposition, objects: Row, state: Beliefs) -> ComputedEffects:
    """What is both deleted and added is added. A change whose amount is undefined is left out."""
    effects: dict[Fact, bool] = {}
    shifts: list[Shift] = []
    for index, (part, query) in enumerate(_queries(step)):
        for row in sorted(set(query.run(state.scene, state.relations, [objects]))):
            values = dict(zip(query.wanted, row, strict=True))
            for literal, holds in part.effects:
                fact = literal.ground(values)
                effects[fact] = holds or effects.get(fact, False)
            shifts += _shifts(part.changes, values, is_own=index == 0)
    return ComputedEffects(effects, tuple(shifts))


def shifted(shifts: Iterable[Shift], value_of: Callable[[Fact], float]) -> dict[Fact, float]:
    """The new value of each quantity that is shifted."""
    values: dict[Fact, float] = {}
    for shift in shifts:
        old = values[shift.quantity] if shift.quantity in values else value_of(shift.quantity)
        values[shift.quantity] = shift.amount if shift.assigns else old + shift.amount
    return values


def as_changes(values: Mapping[Fact, float], value_of: Callable[[Fact], float]) -> dict[Fact, bool]:
    """New values as the loss of one fact, and the gain of another."""
    changes: dict[Fact, bool] = {}
    for quantity, value in values.items():
        old = value_fact(quantity, value_of(quantity))
        new = value_fact(quantity, value)
        if old != new:
            changes |= {old: False, new: True}
    return changes


def merged(own: Mapping[Fact, bool], computed: Mapping[Fact, bool]) -> dict[Fact, bool]:
    """Some of a step's effects, with those of its `:whenever`. What either adds is added."""
    return {**own, **{fact: holds or own.get(fact, False) for fact, holds in computed.items()}}


def _shifts(
    changes: Iterable[QuantityChange], values: Mapping[Any, Any], is_own: bool
) -> Iterator[Shift]:
    for change in changes:
        amount = float(evaluate(change.amount, values))
        if math.isfinite(amount):
            yield Shift(
                quantity=change.quantity.ground(values),
                amount=-amount if change.operator == "decrease" else amount,
                assigns=change.operator == "assign",
                expected=change.expected,
                judged=is_own and not change.expected,
            )


@lru_cache(maxsize=1024)
def _queries(step: Decomposition) -> list[tuple[Whenever, Query]]:
    """A query for each `:whenever`. The step's own changes come first, as one that always matches."""
    measured: Body = step.body.supplying(variables(*(change.amount for change in step.changes)))
    queries = []
    for part in (Whenever(measured, (), step.changes), *step.whenever):
        objects = [*step.identifying, *sorted(part.conditions.bound & part.conditions.names)]
        wanted = inputs(*objects, *(change.amount for change in part.changes))
        queries.append((part, Query(part.conditions, step.identifying, wanted)))
    return queries


def effect_queries(step: Decomposition) -> list[Query]:
    """All that its computed effects read."""
    return [query for _, query in _queries(step)] if step.computes_effects else []
