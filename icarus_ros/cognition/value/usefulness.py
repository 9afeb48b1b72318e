"""Which changes of a quantity could help a task, as far as the text of its domain and its goal tells.

A recursive skill is cut when it comes back to the same beliefs. With numbers it may never do that: each
round uses some charge, or adds to a count. So it is also cut if no quantity has changed for the better.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Set

from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.value.rewards import Rewards
from icarus_ros.language.expressions import (
    DEFINED,
    ROUNDED,
    Expression,
    Holds,
    Operation,
    Quantity,
    lookups,
)
from icarus_ros.language.model import Body, Domain, QuantityChange
from icarus_ros.language.value_facts import is_value_fact, subject_of

Signs = Set[int]
"""The directions that help: 1 for more, or for true, and -1 for less, or for false."""

_UP: Signs = frozenset({1})
_BOTH: Signs = frozenset({1, -1})


class Usefulness:
    """The directions in which each quantity and each concept helps one task."""

    def __init__(self, domain: Domain, rewards: Rewards) -> None:
        self._domain = domain
        self._signs: dict[str, set[int]] = defaultdict(set)
        self._limits: dict[str, list[float]] = defaultdict(list)
        """The numbers that each quantity is compared with. They are infinite if it has another use."""
        self._follow_body(rewards.goal.open_part, _UP)
        self._follow_concepts((name for name, _ in rewards.goal.facts), _UP)
        self._follow_concepts([*rewards.flat, *rewards.varying], _BOTH)
        self._follow_concepts((name for name, _ in rewards.single), _BOTH)
        for name in rewards.varying:
            for clause in domain.concepts[name].clauses:
                self._follow_number(clause.reward, _BOTH)
        changes: list[QuantityChange] = []
        for skill in domain.decompositions:
            for body in (skill.start_conditions, *(guard.conditions for guard in skill.guards)):
                self._follow_body(body, _UP)
            for whenever in skill.whenever:
                self._follow_body(whenever.conditions, _BOTH)
            # A skill is needless once its effects hold, and that may be all that ends a recursion.
            for literal, holds in skill.predicted:
                self._follow_concepts([literal.name], _UP if holds else _negated(_UP))
            for expression in (*skill.timing, *(change.amount for change in skill.all_changes)):
                self._follow_number(expression, _BOTH)
            changes += skill.all_changes
        self._ways: dict[str, set[int]] = defaultdict(set)
        """The directions in which skills change each quantity."""
        for change in changes:
            self._ways[change.quantity.name] |= _directions(change)

    def is_no_better(self, state: Beliefs, earlier: Beliefs) -> bool:
        """Whether a predicted state differs from an earlier one only by quantities, in no way that helps."""
        differing = state.flipped ^ earlier.flipped
        if not all(map(is_value_fact, differing)):
            return False
        if (state.pins, state.removed) != (earlier.pins, earlier.removed):
            return False
        for quantity in set(map(subject_of, differing)):
            name, _ = quantity
            default = self._domain.quantities[name].default
            if self._helps(name, earlier.value(quantity, default), state.value(quantity, default)):
                return False
        return True

    def _helps(self, name: str, old: float, new: float) -> bool:
        """A quantity that only ever moves one way stops helping once it is past all its limits."""
        if math.isnan(old):
            return not math.isnan(new)
        direction = (new > old) - (new < old)
        if direction not in self._signs[name]:
            return False
        is_past = all(direction * (old - limit) > 0 for limit in self._limits[name])
        return not (is_past and self._ways[name] == {direction})

    def _follow_concepts(self, names: Iterable[str], signs: Signs) -> None:
        for name in names:
            new = signs - self._signs[name]
            self._signs[name] |= new
            if new and name in self._domain.concepts:
                for clause in self._domain.concepts[name].clauses:
                    self._follow_body(clause.body, new)

    def _follow_body(self, body: Body, signs: Signs) -> None:
        self._follow_concepts((literal.name for literal in body.positives), signs)
        self._follow_concepts((literal.name for literal in body.negatives), _negated(signs))
        for test in body.tests:
            self._follow_test(test, signs)

    def _follow_test(self, test: Expression, signs: Signs) -> None:
        match test:
            case Holds(name):
                self._follow_concepts([name], signs)
            case Operation("and" | "or" | "not" as operator, operands):
                for operand in operands:
                    self._follow_test(operand, _negated(signs) if operator == "not" else signs)
            case Operation(operator, (Quantity(),)) if operator == DEFINED:
                pass
            case Operation(">" | ">=", (left, right)) | Operation("<" | "<=", (right, left)):
                self._follow_side(left, [right], signs)
                self._follow_side(right, [left], _negated(signs))
            case Operation(_, operands):
                for side in operands:
                    self._follow_side(side, [each for each in operands if each is not side], _BOTH)

    def _follow_side(self, side: Expression, others: list[Expression], signs: Signs) -> None:
        limits = [each for each in others if isinstance(each, float)]
        match side:
            case Operation(operator, (Quantity(name),)) if operator == ROUNDED and limits == others:
                self._signs[name] |= signs
                self._limits[name] += limits
            case _:
                self._follow_number(side, signs)

    def _follow_number(self, number: Expression, signs: Signs) -> None:
        match number:
            case Quantity(name):
                self._signs[name] |= signs
                self._limits[name] += [-math.inf, math.inf]
            case Operation(operator, operands) if operator in ("+", "min", "max", ROUNDED):
                for operand in operands:
                    self._follow_number(operand, signs)
            case Operation("-", (first, second, *rest)):
                self._follow_number(first, signs)
                for operand in (second, *rest):
                    self._follow_number(operand, _negated(signs))
            case Operation():
                for quantity in lookups(number):
                    self._follow_number(quantity, _BOTH)


def _negated(signs: Signs) -> Signs:
    return {-sign for sign in signs}


def _directions(change: QuantityChange) -> Signs:
    if change.operator == "assign" or not isinstance(change.amount, float):
        return _BOTH
    return _UP if (change.amount > 0) == (change.operator == "increase") else _negated(_UP)
