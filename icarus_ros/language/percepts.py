"""Percepts, and the scene files that list them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from icarus_ros.errors import IcarusError, Place, refuse
from icarus_ros.language import phrases
from icarus_ros.language.expressions import NOWHERE, Value
from icarus_ros.language.reader import Form, Word, expected, read_forms, show
from icarus_ros.language.text import as_number, read_text


@dataclass(frozen=True, slots=True)
class Percept:
    """One object and its attributes. An `unseen` one is remembered, and may not be there."""

    kind: str
    name: str
    attributes: Mapping[str, Value] = field(default_factory=dict)
    unseen: bool = False

    def with_floats(self) -> "Percept":
        """A copy with numbers and flags as floats, whatever types a program gave them, and no None."""
        try:
            values = {
                name: value if isinstance(value, str) else float(value)
                for name, value in self.attributes.items()
                if value is not None
            }
        except TypeError:
            raise IcarusError(f"the attributes of '{self.name}' must be numbers or words") from None
        return Percept(str(self.kind), str(self.name), values, self.unseen)


def load_percepts(path: Path) -> list[Percept]:
    """Read a scene file."""
    return parse_percepts(read_text(path), Place(str(path)))


def parse_percepts(text: str, start: Place = NOWHERE) -> list[Percept]:
    """Read percepts written as `(block a height 1)`."""
    percepts = []
    lines: dict[str, int] = {}
    what = "a percept such as (block a height 1)"
    for form in read_forms(text, start):
        kind, rest = phrases.head_and_rest(form, what)
        if not rest:
            raise expected(what, form)
        name = phrases.name(rest[0], "the object's name")
        if name in lines:
            raise refuse(form.place, f"there is already an object '{name}' on line {lines[name]}")
        lines[name] = form.place.line
        attributes = {key: _value(value) for key, value in phrases.attributes(rest[1:])}
        percepts.append(Percept(phrases.name(kind, what), show(rest[0]), attributes))
    if not percepts:
        raise refuse(start, "the scene lists no percepts")
    return percepts


def _value(form: Form) -> Value:
    if not isinstance(form, Word) or form.text[0] in "?:*":
        raise expected("a number or a name", form)
    number = as_number(form.text, form.place)
    return form.text if number is None else number
