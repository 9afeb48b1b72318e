"""The small parts of the grammar: names, literals, percept patterns, expressions and actions."""

from collections.abc import Iterator, Sequence

from icarus_ros.errors import refuse, unknown
from icarus_ros.language.expressions import OPERATORS, Expression, Operation, Sort, Value, Variable
from icarus_ros.language.model import GOAL, Action, Literal, Pattern, Term
from icarus_ros.language.reader import Form, Group, Word, expected
from icarus_ros.language.text import as_number, fold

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
        raise refuse(form.place, f"({fold(head.text)} ...) cannot stand here; expected {what}")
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


def expression(form: Form, sort: Sort) -> Expression:
    """An expression that gives the `sort` of thing wanted."""
    if isinstance(form, Word):
        found = value(form)
        if sort == "truth" or (sort == "number" and isinstance(found, str)):
            raise expected(_EXAMPLES[sort], form)
        return found
    head, rest = head_and_rest(form, _EXAMPLES[sort])
    symbol = fold(head.text)
    if symbol not in OPERATORS:
        raise refuse(head.place, unknown("operator", head.text, OPERATORS))
    operator = OPERATORS[symbol]
    if (operator.gives == "truth") != (sort == "truth"):
        raise expected(_EXAMPLES[sort], form)
    if not operator.least <= len(rest) <= operator.most:
        span = str(operator.least)
        if operator.most != operator.least:
            span += f" to {operator.most}"
        raise refuse(form.place, f"'{symbol}' takes {span} operands, not {len(rest)}")
    operands = tuple(expression(operand, operator.takes) for operand in rest)
    return Operation(symbol, operands, form.place)


def action(form: Form) -> Action:
    """A starred name and its arguments."""
    what = "an action, whose name starts with a star, such as (*open ?door)"
    head, rest = head_and_rest(form, what)
    if not head.text.startswith("*") or len(head.text) == 1:
        raise expected(what, form)
    return Action(fold(head.text), tuple(expression(item, "value") for item in rest), form.place)
