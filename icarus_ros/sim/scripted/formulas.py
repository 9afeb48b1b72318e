"""A script's expressions: the language's own, over `door.open`, `$1` and `$1.open`."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from icarus_ros.errors import InputError, Place, refuse
from icarus_ros.language import phrases
from icarus_ros.language.expressions import (
    Expression,
    Operation,
    Sort,
    Value,
    Variable,
    evaluate,
    numeric_variables,
    parts,
    variables,
)
from icarus_ros.language.reader import Form, Group, Word, read_forms
from icarus_ros.language.text import as_name, as_number, fold
from icarus_ros.language.yaml_reader import Entry

_ARGUMENT = re.compile(r"\$([1-9][0-9]?)")
_MARK = "?\N{ZERO WIDTH JOINER}"
"""Put before a reference, it makes a variable that no user has written."""


class Reference(NamedTuple):
    """An object, by its folded name or as the action's argument with this number, and maybe an attribute."""

    owner: str | int
    attribute: str
    place: Place

    def object_in(self, arguments: Sequence[Value]) -> str:
        """The folded name of its object."""
        if isinstance(self.owner, str):
            return self.owner
        return fold(as_name(arguments[self.owner - 1]))

    def __str__(self) -> str:
        owner = self.owner if isinstance(self.owner, str) else f"${self.owner}"
        return f"{owner}.{self.attribute}" if self.attribute else owner


Look = Callable[[Reference], Value]
"""Gives a reference's present value."""


@dataclass(frozen=True, eq=False)
class Formula:
    """An expression that gives a `sort` of thing. Each variable in it stands for one of the `references`."""

    expression: Expression
    sort: Sort
    references: dict[Variable, Reference]
    numeric: frozenset[Variable]
    place: Place

    @property
    def words(self) -> list[tuple[str, Place]]:
        """Those that it compares something with."""
        calls = [part for part in parts(self.expression) if isinstance(part, Operation)]
        return [
            (each, call.place) for call in calls for each in call.operands if isinstance(each, str)
        ]

    def value(self, look: Look) -> Any:
        """Raises `InputError` if a word turns up where a number is needed."""
        if isinstance(self.expression, Variable) and self.sort == "value":
            return look(self.references[self.expression])  # A name keeps its spelling.
        values: dict[Variable, Value] = {}
        for variable, reference in self.references.items():
            value = look(reference)
            if isinstance(value, str) and variable in self.numeric:
                raise refuse(reference.place, f"{reference} is '{value}', which is no number")
            values[variable] = fold(value) if isinstance(value, str) else value
        return evaluate(self.expression, values)

    def number(self, look: Look, most: float = math.inf) -> float:
        """A number from 0 up."""
        number = float(self.value(look))
        if not (0 <= number <= most and math.isfinite(number)):
            wanted = "0 or more" if most == math.inf else f"from 0 to {most:g}"
            raise refuse(self.place, f"this comes to {number:g}, but must be a number {wanted}")
        return number


def spells_nan(value: Value) -> bool:
    """Whether a script means NaN, with which a sensor says that it has no reading. `.nan` is YAML's."""
    return isinstance(value, str) and fold(value) in ("nan", ".nan")


def read_formula(entry: Entry, sort: Sort) -> Formula:
    if sort == "value" and spells_nan(entry.text()):
        return Formula(math.nan, sort, {}, frozenset(), entry.place)
    forms = read_forms(entry.text(), entry.text_place)
    if len(forms) != 1:
        raise entry.expected("one value, or an expression such as (+ $1.count 1)")
    return formula_of(forms[0], sort)


def formula_of(form: Form, sort: Sort, bound: Sequence[Variable] | None = None) -> Formula:
    """In an expectation, the variables that are `bound` by its literals stand where arguments would."""
    references: dict[Variable, Reference] = {}
    try:
        expression = phrases.expression(_with_variables(form, references, bound), sort)
    except InputError as error:
        (problem,) = error.problems
        raise refuse(problem.place, problem.cause.replace(_MARK, "")) from None
    numeric = (
        variables(expression) if isinstance(expression, Variable) else numeric_variables(expression)
    )
    return Formula(expression, sort, references, frozenset(numeric), form.place)


def read_reference(text: str, place: Place) -> Reference:
    """Read `door`, `door.open`, `$1` or `$1.open`."""
    owner, dot, attribute = fold(text).rpartition(".")
    if not dot:
        owner = attribute
        attribute = ""
    argument = _ARGUMENT.fullmatch(owner)
    if not owner or (dot and not attribute) or (owner.startswith("$") and not argument):
        raise refuse(place, f"expected a name such as door.open, $1 or $1.open, found '{text}'")
    return Reference(int(argument[1]) if argument else owner, attribute, place)


def _with_variables(
    form: Form, references: dict[Variable, Reference], bound: Sequence[Variable] | None
) -> Form:
    """The form with a variable in place of each reference, which is added to `references`."""
    if isinstance(form, Group):
        operands = (_with_variables(item, references, bound) for item in form.items[1:])
        return Group((*form.items[:1], *operands), form.place, form.end)
    is_reference = form.text[0] in "$?" or "." in form.text
    if not is_reference or as_number(form.text, form.place) is not None:
        return form
    reference = read_reference(form.text, form.place)
    if bound is not None and isinstance(reference.owner, int):
        raise refuse(form.place, "an expectation has no arguments; use a variable of its literals")
    if form.text.startswith("?"):
        reference = reference._replace(
            owner=_position(Variable(str(reference.owner)), bound, form.place)
        )
    name = _MARK + fold(form.text)
    references[Variable(name)] = reference
    return Word(name, form.place)


def _position(variable: Variable, bound: Sequence[Variable] | None, place: Place) -> int:
    if bound is None:
        cause = (
            f"a script has no variables such as {variable}; write $1 for an action's first argument"
        )
        raise refuse(place, cause)
    if variable not in bound:
        raise refuse(place, f"{variable} must also appear in a literal that is not negated")
    return bound.index(variable) + 1
