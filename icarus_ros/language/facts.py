"""Reads facts: remembered beliefs, values of remembered quantities, and tables of those."""

import math
from collections.abc import Iterable, Iterator, Sequence

from icarus_ros.errors import Place, refuse
from icarus_ros.language import phrases
from icarus_ros.language.checks import read_use
from icarus_ros.language.expressions import OPERATORS, Quantity, variables
from icarus_ros.language.model import Domain, Fact, Literal
from icarus_ros.language.reader import Form, Group, Word, expected, show
from icarus_ros.language.text import as_number, fold
from icarus_ros.language.value_facts import NONE, subject_of, value_fact

TABLE = ":table"
BLANK = "-"
FREE = ":free"
"""`(:free zone)` is told as the fact `(":free", ("zone",))`. No concept's name begins so."""


def facts_in(forms: Iterable[Form], domain: Domain) -> dict[Fact, bool]:
    """Each fact, with whether it is stated or else retracted."""
    facts: dict[Fact, bool] = {}
    values: dict[Fact, Fact] = {}
    for form in forms:
        for fact, holds, place in _read(form, domain):
            if facts.setdefault(fact, holds) != holds:
                raise refuse(place, f"{Literal(*fact)} is both stated and retracted")
            subject = subject_of(fact)
            if values.setdefault(subject, fact) != fact:
                raise refuse(place, f"{Literal(*subject)} is given two values")
    return facts


def told_in(forms: Iterable[Form], domain: Domain) -> dict[Fact, bool]:
    """The same for `tell`, which may also free resources."""
    freed: dict[Fact, bool] = {}
    others = []
    for form in forms:
        match form:
            case Group((Word(head), *resources)) if fold(head) == FREE:
                if not resources:
                    raise expected(f"resources, as in ({FREE} zone)", form)
                freed |= {(FREE, (fold(show(each)),)): True for each in resources}
            case _:
                others.append(form)
    return facts_in(others, domain) | freed


def freed_by(told: Iterable[Fact]) -> set[str]:
    """The resources that `tell` frees."""
    return {row[0] for name, row in told if name == FREE}


def _read(form: Form, domain: Domain) -> Iterator[tuple[Fact, bool, Place]]:
    match form:
        case Group((Word(head), *rest)) if fold(head) == TABLE:
            yield from _table(form, rest, domain)
        case Group((Word("="), Group() as subject, *rest)):
            if len(rest) != 1:
                raise expected("a quantity and a number, as in (= (stock b1) 12)", form)
            quantity = phrases.quantity(subject, domain.quantities)
            _check(quantity, domain)
            yield value_fact(quantity.ground({}), _value(rest[0])), True, form.place
        case _:
            holds, inner = phrases.negation(form)
            _refuse_quantity(inner, domain)
            literal = read_use(inner, "concept", domain.arities)
            if literal.terms and isinstance(inner, Word):
                raise refuse(form.place, f"give the arguments of {literal.name}, as in (on a b)")
            _check(literal, domain)
            yield literal.ground({}), holds, literal.place


def _refuse_quantity(form: Form, domain: Domain) -> None:
    match form:
        case Group((Word(head), *rest)) if fold(head) in domain.quantities or (
            fold(head) in OPERATORS and any(isinstance(item, Group) for item in rest)
        ):
            what = f"a quantity's value, as in (= (stock b1) 12) or (= (stock b1) {NONE})"
            raise expected(what, form)


def _check(used: Literal | Quantity, domain: Domain) -> None:
    if used.name not in domain.remembered:
        raise refuse(used.place, f"'{used.name}' is not remembered, so it cannot be told")
    if variables(*used.terms):
        raise refuse(used.place, f"a fact names objects, so {used} cannot be one")


def _value(form: Form) -> float:
    number = as_number(form.text, form.place) if isinstance(form, Word) else None
    if number is not None:
        return number
    if isinstance(form, Word) and fold(form.text) == NONE:
        return math.nan
    raise expected(f"a number, or {NONE}", form)


def _table(form: Form, items: Sequence[Form], domain: Domain) -> Iterator[tuple[Fact, bool, Place]]:
    """The first list has the last arguments. Each other one has the earlier arguments, and then values."""
    what = f"a quantity, its columns and its rows, as in ({TABLE} distance (a b) (a 0 5) (b 5 0))"
    lists = [item for item in items[1:] if isinstance(item, Group)]
    if not lists or len(lists) != len(items) - 1:
        raise expected(what, form)
    name = phrases.name(items[0], what)
    defined = domain.quantities.get(name)
    leading = max(len(defined.terms) - 1, 0) if defined else 0
    header, *rows = lists
    named = [item for item in header.items if show(item) != BLANK]  # A corner may be filled in.
    columns = [phrases.name(item, "an object's name") for item in named]
    example = Group((items[0], *named[:1] * (leading + 1)), items[0].place, header.end)
    _check(phrases.quantity(example, domain.quantities), domain)
    for row in rows:
        if len(row.items) != leading + len(columns):
            counts = f"{leading} {'name' if leading == 1 else 'names'} and {len(columns)} values"
            raise refuse(row.place, f"expected {counts} in this row, with {BLANK} for a gap")
        objects = [phrases.name(item, "an object's name") for item in row.items[:leading]]
        for column, cell in zip(columns, row.items[leading:], strict=True):
            if not (isinstance(cell, Word) and cell.text == BLANK):
                yield value_fact((name, (*objects, column)), _value(cell)), True, cell.place
