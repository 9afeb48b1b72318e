"""Sorts what a PDDL action asks for and does into two phases: its start, and all that comes later."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from icarus_ros.language.expressions import Expression, Operation
from icarus_ros.language.model import QuantityChange
from icarus_ros.language.reader import Form, Group
from icarus_ros.planning.importing.arithmetic import function_of, number, quantity
from icarus_ros.planning.importing.forms import (
    Atom,
    conjuncts,
    head,
    items,
    literal,
    typed,
    unsupported,
    word,
)
from icarus_ros.planning.importing.vocabulary import Vocabulary

START = "start"
ALL = "all"
_SCALINGS = {"scale-up": "*", "scale-down": "/"}
_CHANGES = ("increase", "decrease", "assign", *_SCALINGS)


class Condition(NamedTuple):
    """A formula, and when it must hold: at `start`, over `all`, or at `end`."""

    form: Form
    time: str


class Context(NamedTuple):
    """The variables of each `forall` around an effect, and the conditions of each `when`."""

    variables: tuple[tuple[str, str], ...] = ()
    conditions: tuple[Condition, ...] = ()


@dataclass
class Effects:
    """What an action does in one phase and one context. What it both adds and deletes, it adds."""

    beliefs: dict[Atom, bool] = field(default_factory=dict)
    changes: list[QuantityChange] = field(default_factory=list)

    def making(self, holds: bool) -> list[Atom]:
        return [effect for effect, value in self.beliefs.items() if value == holds]

    @property
    def names(self) -> set[str]:
        return {each.name for each in self.beliefs} | {each.quantity.name for each in self.changes}


class Phases:
    """An action's `conditions`, and its effects at its `start` and `later`, each by its context.

    The amounts by which it increases the `costs` are kept apart, in `spent`.
    """

    def __init__(
        self, given: Mapping[str, Form], vocabulary: Vocabulary, costs: Collection[str]
    ) -> None:
        self._vocabulary = vocabulary
        self._costs = costs
        self.conditions = [
            condition
            for key in (":precondition", ":condition")
            if key in given
            for condition in _timed_conditions(given[key], START)
        ]
        self.start: dict[Context, Effects] = {Context(): Effects()}
        self.later: dict[Context, Effects] = {Context(): Effects()}
        self.spent: list[Expression] = []
        if ":effect" in given:
            self._add_effects(given[":effect"], START, Context())

    def _add_effects(self, form: Form, time: str, context: Context) -> None:
        for part in conjuncts(form):
            if _is_timed(part):
                self._add_effects(items(part)[2], word(items(part)[1]), context)
            elif head(part) == "forall":
                variables = (*context.variables, *typed(items(items(part)[1])))
                self._add_effects(items(part)[2], time, context._replace(variables=variables))
            elif head(part) == "when":
                conditions = (*context.conditions, *_timed_conditions(items(part)[1], time))
                self._add_effects(items(part)[2], time, context._replace(conditions=conditions))
            else:
                self._add_effect(part, self.start if time == START else self.later, context)

    def _add_effect(self, form: Form, phase: dict[Context, Effects], context: Context) -> None:
        vocabulary = self._vocabulary
        is_change = head(form) in _CHANGES and len(items(form)) == 3
        if not (is_change and function_of(items(form)[1]) in vocabulary.functions):
            found, holds = literal(form)
            beliefs = phase.setdefault(context, Effects()).beliefs
            found = vocabulary.predicate(found)
            beliefs[found] = holds or beliefs.get(found, False)
            return
        _, target, amount_form = items(form)
        amount = number(amount_form, vocabulary)
        if function_of(target) in self._costs:
            if context == Context():
                self.spent.append(amount)
            return
        changed = quantity(target, vocabulary)
        change = QuantityChange(head(form), changed, amount)
        if head(form) in _SCALINGS:
            change = QuantityChange(
                "assign", changed, Operation(_SCALINGS[head(form)], (changed, amount))
            )
        phase.setdefault(context, Effects()).changes.append(change)


def _is_timed(form: Form) -> bool:
    """A predicate may be called `at` too."""
    return (
        head(form) in ("at", "over") and len(items(form)) == 3 and isinstance(items(form)[2], Group)
    )


def _timed_conditions(form: Form, time: str) -> Iterator[Condition]:
    """A `forall` around times is moved within each."""
    for part in conjuncts(form):
        if _is_timed(part):
            yield from _timed_conditions(items(part)[2], word(items(part)[1]))
        elif head(part) == "forall" and isinstance(part, Group):
            for inner, inner_time in _timed_conditions(part.items[2], time):
                yield Condition(Group((*part.items[:2], inner), part.place, part.end), inner_time)
        elif head(part) == "preference":
            raise unsupported(part)
        else:
            yield Condition(part, time)
