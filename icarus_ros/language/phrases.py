"""The small parts of the grammar: names, literals, percept patterns, expressions and actions."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from icarus_ros.errors import refuse, unknown
from icarus_ros.language.expressions import (
    OPERATORS,
    ROUNDED,
    Expression,
    Operation,
    Quantity,
    Sort,
    Value,
    Variable,
    lookups,
)
from icarus_ros.language.model import GOAL, Action, Literal, Pattern, Term
from icarus_ros.language.reader import Form, Group, Word, expected
from icarus_ros.language.text import as_number, fold

Quantities = Mapping[str, Quantity]
"""A domain's quantities by name, each with its own parameters."""

NO_QUANTITIES: Quantities = {}
CHANGES = ("increase", "decrease", "assign")
_WRITTEN = [symbol for symbol in OPERATORS if " " not in symbol]

_EXAMPLES: dict[Sort, str] = {
    "number": "a number, a variable or arithmetic such as (+ ?z 0.1)",
    "truth": "a test such as (< ?x 0.5)",
    "value": "a name, a number, a variable or arithmetic",
}


def name(form: Form, what: str) -> str:
    """A plain name: no variable, keyword or action."""
    if not isinstance(form, Word) or form.text[0] in "?:*":
        raise expected(what, form)
    return fold(form.text)


def number(form: Form) -> float:
    """A number, written out."""
    found = _number_in(form)
    if found is None:
        raise expected("a number", form)
    return found


def term(form: Form) -> Term:
    """A variable or an object's name."""
    if isinstance(form, Word) and form.text.startswith("?") and len(form.text) > 1:
        return Variable(fold(form.text), form.place)
    return name(form, "a ?variable or an object's name")


def value(form: Form) -> Variable | Value:
    """A variable, a number or a name."""
    found = _number_in(form)
    return term(form) if found is None else found


def _number_in(form: Form) -> float | None:
    return as_number(form.text, form.place) if isinstance(form, Word) else None


def head_and_rest(form: Form, what: str) -> tuple[Word, tuple[Form, ...]]:
    """Split a list that starts with a word."""
    if not isinstance(form, Group) or not form.items or not isinstance(form.items[0], Word):
        raise expected(what, form)
    return form.items[0], form.items[1:]


def literal(form: Form) -> Literal:
    """A concept or skill with its arguments."""
    what = "a name and its arguments, such as (on ?a ?b)"
    head, rest = head_and_rest(form, what)
    if fold(head.text) in ("not", "goal"):
        raise refuse(form.place, f"({fold(head.text)} ...) is not allowed here; expected {what}")
    is_nested = any(isinstance(item, Group) for item in rest)
    if is_nested and fold(head.text) in CHANGES:
        raise refuse(form.place, f"put ({fold(head.text)} ...) under a step's :changes")
    if is_nested and fold(head.text) in OPERATORS:
        cause = f"({fold(head.text)} ...) is not allowed here; put a comparison under :tests"
        hint = ", and (assign ...) under :changes" if head.text == "=" else ""
        raise refuse(form.place, f"{cause} or into a concept of its own{hint}")
    if is_nested and not any(map(str.isalpha, head.text)):
        raise refuse(head.place, unknown("operator", head.text, _WRITTEN))
    return Literal(name(head, what), tuple(map(term, rest)), form.place)


def belief(form: Form) -> Literal:
    """A literal, or `(goal <literal>)`."""
    inner = _wrapped(form, "goal")
    if inner:
        wanted = literal(inner)
        return Literal(GOAL + wanted.name, wanted.terms, wanted.place)
    return literal(form)


def condition(form: Form) -> tuple[bool, Literal]:
    """A belief, or `(not <belief>)`, with whether it must hold."""
    holds, inner = negation(form)
    return holds, belief(inner)


def negation(form: Form) -> tuple[bool, Form]:
    """Whether a form stands without a `(not ...)`, and what is within that."""
    inner = _wrapped(form, "not")
    if inner is None:
        return True, form
    return False, inner


def _wrapped(form: Form, wrapper: str) -> Form | None:
    """What is within `(<wrapper> ...)`, or None for any other form."""
    match form:
        case Group((Word(text), *rest)) if fold(text) == wrapper:
            if len(rest) != 1:
                raise expected(f"one literal, as in ({wrapper} (on ?a ?b))", form)
            return rest[0]
    return None


def pattern(form: Form) -> Pattern:
    """A kind of object, the object, and attributes with their values."""
    what = "a percept such as (block ?b height ?h)"
    kind, rest = head_and_rest(form, what)
    if not rest:
        raise expected(what, form)
    values = tuple((key, value(found)) for key, found in attributes(rest[1:]))
    return Pattern(name(kind, what), term(rest[0]), values, form.place)


def attributes(forms: Sequence[Form]) -> Iterator[tuple[str, Form]]:
    """Pair up attribute names and their values."""
    seen = set()
    for index in range(0, len(forms), 2):
        key = name(forms[index], "an attribute's name")
        place = forms[index].place
        if as_number(key, place) is not None:
            raise expected("an attribute's name", forms[index])
        if key in seen:
            raise refuse(place, f"the attribute '{key}' is given twice")
        if index + 1 == len(forms):
            raise refuse(place, f"the attribute '{key}' has no value")
        seen.add(key)
        yield key, forms[index + 1]


def expression(form: Form, sort: Sort, quantities: Quantities = NO_QUANTITIES) -> Expression:
    """An expression that gives the `sort` of thing wanted."""
    if isinstance(form, Word):
        found = value(form)
        if sort == "number":
            _refuse_bare_quantity(found, form, quantities)
        if sort == "truth" or (sort == "number" and isinstance(found, str)):
            raise expected(_EXAMPLES[sort], form)
        return found
    head, rest = head_and_rest(form, _EXAMPLES[sort])
    symbol = fold(head.text)
    if symbol in quantities:
        if sort == "truth":
            raise refuse(form.place, f"'{symbol}' is a quantity; compare it, as in (> (...) 0)")
        return quantity(form, quantities)
    if symbol not in OPERATORS:
        what = "operator or quantity" if quantities else "operator"
        raise refuse(head.place, unknown(what, head.text, [*_WRITTEN, *quantities]))
    operator = OPERATORS[symbol]
    if (operator.gives == "truth") != (sort == "truth"):
        raise expected(_EXAMPLES[sort], form)
    if not operator.least <= len(rest) <= operator.most:
        span = str(operator.least)
        if operator.most != operator.least:
            span += f" to {operator.most}"
        raise refuse(form.place, f"'{symbol}' takes {span} operands, not {len(rest)}")
    operands = tuple(expression(operand, operator.takes, quantities) for operand in rest)
    if any(isinstance(operand, float) for operand in operands):
        for operand, written in zip(operands, rest, strict=True):
            _refuse_bare_quantity(operand, written, quantities)
    if operator.gives == "truth" and operator.takes != "truth" and lookups(*operands):
        operands = tuple(_compared(*pair) for pair in zip(operands, rest, strict=True))
    return Operation(symbol, operands, form.place)


def _refuse_bare_quantity(found: Expression, form: Form, quantities: Quantities) -> None:
    if isinstance(found, str) and found in quantities:
        raise refuse(form.place, f"'{found}' is a quantity; write it as {quantities[found]}")


def _compared(operand: Expression, form: Form) -> Expression:
    """One side of a comparison that reads a quantity."""
    if isinstance(operand, str):
        raise expected("a number to compare the quantity with", form)
    return operand if isinstance(operand, float) else Operation(ROUNDED, (operand,), form.place)


def quantity(form: Form, quantities: Quantities) -> Quantity:
    """A quantity with its arguments."""
    what = "a quantity, such as (stock ?bin)"
    head, rest = head_and_rest(form, what)
    symbol = name(head, what)
    if symbol not in quantities:
        raise refuse(head.place, unknown("quantity", symbol, quantities))
    defined = quantities[symbol]
    if len(rest) != len(defined.terms):
        raise refuse(form.place, wrong_count(symbol, len(defined.terms), len(rest)))
    return replace(defined, terms=tuple(map(term, rest)), place=form.place)


def wrong_count(symbol: str, arity: int, given: int) -> str:
    return f"'{symbol}' takes {arity} {'argument' if arity == 1 else 'arguments'}, not {given}"


def action(form: Form, quantities: Quantities) -> Action:
    """A starred name and its arguments."""
    what = "an action, whose name starts with a star, such as (*open ?door)"
    head, rest = head_and_rest(form, what)
    if not head.text.startswith("*") or len(head.text) == 1:
        raise expected(what, form)
    arguments = tuple(expression(item, "value", quantities) for item in rest)
    return Action(fold(head.text), arguments, form.place)
