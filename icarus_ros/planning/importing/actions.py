"""A PDDL action as a primitive skill. A durative one becomes its net effect, and its locks.

All that it asks for is checked before it starts. So what it asks for later is restated for that moment.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

from icarus_ros.errors import refuse
from icarus_ros.language.expressions import (
    Expression,
    Lookup,
    Operation,
    lookups,
    show,
    substituted,
)
from icarus_ros.language.limits import LEAST_SECONDS, MAX_SECONDS
from icarus_ros.language.model import QuantityChange
from icarus_ros.language.reader import Form
from icarus_ros.planning.importing.arithmetic import DURATION, number
from icarus_ros.planning.importing.conditions import Concepts, Conjunction, Scope
from icarus_ros.planning.importing.forms import (
    Atom,
    conjuncts,
    head,
    items,
    typed,
    unsupported,
    word,
)
from icarus_ros.planning.importing.phases import ALL, START, Condition, Context, Effects, Phases
from icarus_ros.planning.importing.writing import definition, on_one_line

_SIGNS = {"increase": "+", "decrease": "-"}


def skill_definition(form: Form, concepts: Concepts, costs: Collection[str]) -> str:
    """What an action adds to the `costs` counts as its seconds, unless it has a duration."""
    return _Skill(form, concepts, costs).text()


class _Skill:
    """One action, as it is translated. `body` is what must hold beforehand, and `requires` what must last."""

    def __init__(self, form: Form, concepts: Concepts, costs: Collection[str]) -> None:
        _, name, *rest = items(form)
        given = dict(zip(map(word, rest[::2]), rest[1::2], strict=True))
        self._form = form
        self._name = word(name)
        self._concepts = concepts
        self._parameters: Scope = dict(typed(items(given.get(":parameters", name))))
        self._is_durative = head(form) == ":durative-action"
        self._phases = Phases(given, concepts.vocabulary, costs)
        self._start = self._phases.start[Context()]
        self._later = self._phases.later[Context()]
        self._seconds = self._duration(given.get(":duration"), is_costed=bool(costs))
        self._body = Conjunction()
        self._requires = Conjunction()

    def text(self) -> str:
        body = self._body
        vocabulary = self._concepts.vocabulary
        for condition in self._phases.conditions:
            self._ask(condition)
        lasting = [added for added in self._start.making(True) if added not in self._later.beliefs]
        for deleted in self._later.making(False):
            body.tests += _apart(deleted, lasting)
        changes = [self._timed(change) for change in self._start.changes]
        changes += [self._restated(change) for change in self._later.changes]
        for one, other in product(self._start.changes, self._later.changes):
            if "assign" in (one.operator, other.operator) and one.quantity != other.quantity:
                body.tests += _apart(_as_atom(one.quantity), [_as_atom(other.quantity)])
        whenever = list(self._conditional_effects())
        body.give_types(self._parameters, vocabulary)
        net = Effects(self._start.beliefs | self._later.beliefs)
        return definition(
            f"{self._name} ({' '.join(self._parameters)})",
            {
                ":conds": body.literals,
                ":tests": list(dict.fromkeys(map(self._with_duration, body.tests))),
                ":requires": self._requires.literals,
                ":uses": f"({' '.join(map(str, self._locks))})" if self._is_durative else "",
                ":action": [Atom(vocabulary.action(self._name), tuple(self._parameters))],
                ":adds": net.making(True),
                ":deletes": net.making(False),
                ":changes": changes,
                ":whenever": whenever,
                ":duration": "" if self._seconds is None else show(self._seconds),
                ":deadline": "none",
            },
        )

    @property
    def _locks(self) -> list[Atom]:
        """What it changes at its start, and changes back at its end. Its net effect does not show that."""
        later = self._later.beliefs
        return [
            each for each, holds in self._start.beliefs.items() if later.get(each, holds) != holds
        ]

    def _duration(self, form: Form | None, is_costed: bool) -> Expression | None:
        """In a domain that has costs, an action without one is free."""
        spent = self._phases.spent
        if form is not None:
            (equation, *others) = list(conjuncts(form)) or [form]
            if others or head(equation) != "=":
                raise unsupported(form, "duration inequalities")
            seconds = number(items(equation)[2], self._concepts.vocabulary)
        elif len(spent) > 1:
            seconds = Operation("+", tuple(spent))
        elif is_costed:
            seconds = spent[0] if spent else 0.0
        else:
            return None
        if not isinstance(seconds, float):
            return seconds
        if not 0 <= seconds <= MAX_SECONDS:
            place = (form or self._form).place
            raise refuse(place, f"a cost or a duration must be from 0 to {MAX_SECONDS:,.0f}")
        return max(seconds, LEAST_SECONDS)

    def _ask(self, condition: Condition) -> None:
        if condition.time == START:
            self._concepts.add(condition.form, True, self._body, self._parameters, self._name)
            return
        asked = self._read_later(condition, self._parameters)
        for literals, holds in ((asked.positives, True), (asked.negatives, False)):
            for each in literals:
                self._ask_later(each, holds, condition.form)
        for test in asked.tests:
            restated = self._after_start(test)
            self._body.tests.append(restated)
            if condition.time == ALL and lookups(test) and restated == test:
                lasting = Conjunction(tests=[test])
                stem = f"{self._name}-requirement"
                self._requires.add(self._concepts.any_of([lasting], self._parameters, stem), True)

    def _read_later(self, condition: Condition, scope: Scope) -> Conjunction:
        """Raises `InputError` if the start could change it in a way that cannot be restated."""
        asked = Conjunction()
        self._concepts.add(condition.form, True, asked, scope, self._name)
        derived = set().union(*map(self._concepts.vocabulary.underlying, asked.reads))
        if not derived.isdisjoint(self._start.names):
            raise unsupported(
                condition.form, "derived conditions that the action's own start may change"
            )
        conditional = [each for context, each in self._phases.start.items() if context != Context()]
        if any(not each.names.isdisjoint(derived | asked.reads) for each in conditional):
            raise unsupported(condition.form, "conditions that a conditional start may change")
        return asked

    def _ask_later(self, asked: Atom, holds: bool, form: Form) -> None:
        """Instances are ruled out in which an effect at the start coincides with its opposite."""
        undone = self._start.making(not holds)
        if asked in undone:
            raise refuse(
                form.place, "the action undoes this at its start, so it can never run alone"
            )
        self._body.tests += _apart(asked, undone)
        if asked in self._start.beliefs:
            return
        ways = [
            Conjunction(tests=_same(asked, each))
            for each in self._start.making(holds)
            if each.name == asked.name
        ]
        if ways:  # The start brings it about, if some arguments are equal.
            already = Conjunction()
            already.add(asked, holds)
            stem = f"{self._name}-condition"
            self._body.add(self._concepts.any_of([already, *ways], self._parameters, stem), True)
            return
        self._body.add(asked, holds)
        if asked not in self._later.making(not holds):
            self._requires.add(asked, holds)

    def _after_start(self, expression: Expression) -> Expression:
        """An expression about the state after the start, in terms of the state before."""
        values: dict[Any, Expression] = {}
        for change in self._start.changes:
            old = values.get(change.quantity, change.quantity)
            sign = _SIGNS.get(change.operator)
            values[change.quantity] = (
                Operation(sign, (old, change.amount)) if sign else change.amount
            )
        changed = [_as_atom(quantity) for quantity in values]
        for read in map(_as_atom, lookups(expression)):
            self._body.tests += _apart(read, [each for each in changed if each != read])
        return substituted(expression, values)

    def _with_duration(self, expression: Expression) -> Expression:
        return substituted(expression, {DURATION: self._seconds})

    def _timed(self, change: QuantityChange) -> QuantityChange:
        return replace(change, amount=self._with_duration(change.amount))

    def _restated(self, change: QuantityChange) -> QuantityChange:
        return self._timed(replace(change, amount=self._after_start(change.amount)))

    def _conditional_effects(self) -> Iterator[str]:
        phases = self._phases
        for start_context, start in phases.start.items():
            for context, later in phases.later.items():
                undone = {each.name for each in start.making(True)} & {
                    each.name for each in later.making(False)
                }
                if undone and (start_context, context) != (Context(), Context()):
                    raise unsupported(
                        self._form, "conditional effects that one action does and then undoes"
                    )
        for phase in (phases.start, phases.later):
            for context, effects in phase.items():
                if context != Context():
                    yield self._whenever(context, effects, is_later=phase is phases.later)

    def _whenever(self, context: Context, effects: Effects, is_later: bool) -> str:
        own = dict(context.variables)
        if not own.keys().isdisjoint(self._parameters):
            raise unsupported(self._form, "`forall` variables that are named like a parameter")
        scope = self._parameters | own
        body = Conjunction()
        for condition in context.conditions:
            is_restated = condition.time != START
            if is_restated and not self._read_later(condition, scope).reads.isdisjoint(
                self._start.names
            ):
                raise unsupported(
                    condition.form, "conditional effects that the action's own start decides"
                )
            self._concepts.add(condition.form, True, body, scope, self._name)
        amounts = {each.name for each in lookups(*(change.amount for change in effects.changes))}
        if is_later and not amounts.isdisjoint(self._start.names):
            raise unsupported(self._form, "conditional effects that the action's own start decides")
        body.give_types(own, self._concepts.vocabulary)
        return on_one_line(
            {
                ":conds": body.literals,
                ":tests": body.tests,
                ":adds": effects.making(True),
                ":deletes": effects.making(False),
                ":changes": list(map(self._timed, effects.changes)),
            }
        )


def _as_atom(quantity: Lookup) -> Atom:
    return Atom(quantity.name, tuple(map(str, quantity.terms)))


def _same(one: Atom, other: Atom) -> list[Expression]:
    """The tests by which two atoms of one name are the same fact."""
    pairs = zip(one.terms, other.terms, strict=True)
    return [Operation("=", pair) for pair in pairs if pair[0] != pair[1]]


def _apart(one: Atom, others: Sequence[Atom]) -> Iterator[Expression]:
    """Tests that keep an atom from being the same fact as any of the others."""
    for other in others:
        if other.name == one.name:
            pairs = zip(one.terms, other.terms, strict=True)
            tests = tuple(Operation("!=", pair) for pair in pairs if pair[0] != pair[1])
            yield tests[0] if len(tests) == 1 else Operation("or", tests)
