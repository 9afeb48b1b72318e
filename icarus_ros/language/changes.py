"""Reads the effects that are worked out when a step starts: `:changes` and `:whenever`."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from icarus_ros.language import phrases
from icarus_ros.language.expressions import (
    DEFINED,
    Expression,
    Operation,
    Quantity,
    parts,
    quantities_in,
    variables,
)
from icarus_ros.language.fields import Fields
from icarus_ros.language.model import Body, QuantityChange, Whenever, expressions_of, terms_of
from icarus_ros.language.reader import Form, Group, Word, expected
from icarus_ros.language.text import fold

_PARTIAL = ("/", "sqrt")


def is_change(form: Form) -> bool:
    match form:
        case Group((Word(head), Group(), *_)):
            return fold(head) in phrases.CHANGES
    return False


def read_change(form: Form, fields: Fields) -> QuantityChange:
    what = "increase, decrease or assign, with a quantity and an amount, as in (increase (have ?kit) 1)"
    head, rest = phrases.head_and_rest(form, what)
    if fold(head.text) not in phrases.CHANGES or len(rest) != 2:
        raise expected(what, form)
    quantity = phrases.quantity(rest[0], fields.quantities)
    return QuantityChange(fold(head.text), quantity, fields.arithmetic(rest[1]))


def read_changes(fields: Fields) -> tuple[QuantityChange, ...]:
    return fields.many(":changes", lambda form: read_change(form, fields))


def read_whenever(form: Form, outer: Fields) -> Whenever:
    """Its conditions lack the patterns that `within` gives them."""
    if not (isinstance(form, Group) and form.items and isinstance(form.items[0], Word)):
        raise expected("fields, as in (:conds ((in ?box ?cart)) :adds ((at ?box ?to)))", form)
    fields = Fields(form.items, outer.problems, outer.quantities)
    fields.allow_those_of("an item of :whenever")
    effects = [(literal, False) for literal in fields.many(":deletes", phrases.literal)]
    effects += [(literal, True) for literal in fields.many(":adds", phrases.literal)]
    changes = read_changes(fields)
    if fields.given.keys().isdisjoint([":adds", ":deletes", ":changes"]):
        raise expected(":adds, :deletes or :changes among its fields", form)
    conditions = replace(fields.conditions(":conds"), tests=fields.tests()).sorted_for(
        names=terms_of(*(literal for literal, _ in effects)), numbers=expressions_of(*changes)
    )
    outer.whole = outer.whole and fields.whole
    return Whenever(conditions, tuple(effects), changes)


def within(whenever: Whenever, skill: Body) -> Whenever:
    """The same, with those of a skill's patterns whose numbers it reads."""
    conditions = whenever.conditions
    supplied = skill.supplying(variables(*whenever.used))
    names = conditions.names | skill.names
    return replace(
        whenever, conditions=replace(conditions, percepts=supplied.percepts, names=names)
    )


def must_have_values(
    changes: Sequence[QuantityChange], duration: Expression | None
) -> Iterator[Expression]:
    """The tests by which a step applies only if its changes and its duration can be worked out."""
    read: list[Expression] = [] if duration is None else [duration]
    for change in changes:
        read.append(change.amount)
        if change.operator != "assign":
            read.append(change.quantity)
    doubtful: list[Expression] = [each for each in quantities_in(*read) if _may_lack_value(each)]
    doubtful += [each for each in read if _uses(each, _PARTIAL)]
    for expression in doubtful:
        assert isinstance(expression, Operation | Quantity)
        yield Operation(DEFINED, (expression,), expression.place)


def _may_lack_value(quantity: Quantity) -> bool:
    return math.isnan(quantity.default)


def _uses(expression: Expression, operators: Collection[str]) -> bool:
    operations = [part for part in parts(expression) if isinstance(part, Operation)]
    return any(each.operator in operators for each in operations)
