"""YAML files, read by what each key should hold, with errors that name the line and the key.

Scalars stay text until a reader asks for a number or a flag. So a block may be called `no` or
`1`, and `1e-3` is a number, none of which holds under YAML's own guessing.
"""

import math
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from icarus_ros.errors import InputError, Place, refuse, unknown
from icarus_ros.language.text import MAX_NESTING, as_number, fold, read_text

MAX_YAML_BYTES = 10_000_000
MAX_VALUES = 50_000

# Advice, by a word in the parser's complaint.
_HINTS = {
    "'\\t'": "YAML allows no tabs here, use spaces",
    "but got '?'": "put text with a ?variable in quotes",
    "alias": "put a name that starts with * in quotes",
}
_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


@dataclass(frozen=True)
class Entry:
    """A value in a YAML file, and the path of keys that leads to it."""

    node: yaml.Node
    source: str
    path: str = ""

    @property
    def place(self) -> Place:
        """Where the value is written, within any quotes."""
        mark = self.node.start_mark
        first_column = 2 if self._style in ("'", '"') else 1
        return Place(self.source, mark.line + 1, mark.column + first_column)

    @property
    def text_place(self) -> Place:
        """Where its text begins, which for a `|` block is on the next line."""
        if self._style == "|":
            return Place(self.source, self.place.line + 1, 1)
        return self.place

    @property
    def is_mapping(self) -> bool:
        return isinstance(self.node, yaml.MappingNode)

    @property
    def is_list(self) -> bool:
        return isinstance(self.node, yaml.SequenceNode)

    @property
    def is_blank(self) -> bool:
        return self.node.value == "" and not self._style

    @property
    def _is_scalar(self) -> bool:
        return not (self.is_mapping or self.is_list)

    @property
    def _style(self) -> str | None:
        """The mark with which a scalar is written, such as a quote or `|`."""
        return getattr(self.node, "style", None)

    def one_line(self) -> str:
        """The value as YAML on one line, for a person to read."""
        if self.is_list:
            return f"[{', '.join(item.one_line() for item in self.items())}]"
        if self.is_mapping:
            pairs = (f"{key.one_line()}: {value.one_line()}" for key, value in self.pairs())
            return f"{{{', '.join(pairs)}}}"
        text = " ".join(str(self.node.value).split())
        return f'"{text}"' if text.startswith("*") else text

    def error(self, cause: str) -> InputError:
        """The error that blames this entry."""
        return refuse(self.place, f"{self.path}: {cause}" if self.path else cause)

    def expected(self, what: str) -> InputError:
        """The error for an entry that is not `what` it should be."""
        if self.is_list:
            found = "a list"
        elif self.is_mapping:
            found = "keys"
        elif self.is_blank:
            found = "nothing"
        else:
            found = repr(self.node.value[:60])
        return self.error(f"expected {what}, found {found}")

    def text(self) -> str:
        if not self._is_scalar or self.is_blank:
            raise self.expected("text")
        return str(self.node.value).strip()

    def number(self, least: float = -math.inf, most: float = math.inf) -> float:
        number = as_number(self.node.value.strip(), self.place) if self._is_scalar else None
        if number is None:
            raise self.expected("a number such as 0.5")
        if not least <= number <= most:
            raise self.expected(f"a number from {least:g} to {most:g}")
        return number

    def integer(self, least: float, most: float) -> int:
        is_text = not (self.is_list or self.is_mapping or self.is_blank)
        if is_text and as_number(self.text(), self.place) is None:
            raise self.expected("a whole number")
        number = self.number(least, most)
        if not number.is_integer():
            raise self.expected("a whole number")
        return int(number)

    def numbers(
        self, count: int, least: float = -math.inf, most: float = math.inf
    ) -> tuple[float, ...]:
        if not self.is_list or len(self.node.value) != count:
            raise self.expected(f"a list of {count} numbers")
        return tuple(item.number(least, most) for item in self.items())

    def flag(self) -> bool:
        if not self._is_scalar or fold(self.node.value) not in _FLAGS:
            raise self.expected("true or false")
        return _FLAGS[fold(self.node.value)]

    def choice(self, what: str, valid: Collection[str]) -> str:
        """One of the `valid` lower-case words."""
        word = fold(self.text())
        if word not in valid:
            raise self.error(unknown(what, self.text(), valid))
        return word

    def items(self) -> list["Entry"]:
        """The items of a list. A lone value counts as a list of one."""
        if not self.is_list:
            return [] if self.is_blank else [self]
        return [
            Entry(node, self.source, f"{self.path}[{i}]") for i, node in enumerate(self.node.value)
        ]

    def pairs(self) -> list[tuple["Entry", "Entry"]]:
        """The keys and values of a mapping whose keys the user chooses."""
        if self.is_blank:
            return []
        if not self.is_mapping:
            raise self.expected("keys and values, written 'key: value'")
        pairs = {}
        for key_node, node in self.node.value:
            key = Entry(key_node, self.source, self.path)
            if fold(key.text()) in pairs:
                raise key.error(f"the key '{key.text()}' is given twice")
            path = f"{self.path}.{key.text()}" if self.path else key.text()
            pairs[fold(key.text())] = key, Entry(node, self.source, path)
        return list(pairs.values())

    def fields(self, valid: Collection[str], required: Collection[str] = ()) -> dict[str, "Entry"]:
        """The values of a mapping by their keys, which must be among the `valid` ones."""
        fields = {key.choice("key", valid): value for key, value in self.pairs()}
        for key in required:
            if key not in fields:
                raise self.error(f"the key '{key}' is missing")
        return fields


def load_document(path: Path) -> Entry:
    """Read a YAML file."""
    return parse_document(read_text(path, MAX_YAML_BYTES), str(path))


def parse_document(text: str, source: str) -> Entry:
    """Read YAML text."""
    try:
        node = _LimitedLoader(text, source).get_single_node()
    except yaml.MarkedYAMLError as error:
        place = _place(source, error.problem_mark)
        raise refuse(place, f"this is not valid YAML: {_complaint(error)}") from None
    except yaml.reader.ReaderError as error:
        place = Place(source, text.count("\n", 0, error.position) + 1, 1)
        raise refuse(place, "this line holds a control character; save the file as UTF-8") from None
    if node is None:
        raise refuse(Place(source), "the file is empty")
    return Entry(node, source)


def _complaint(error: yaml.MarkedYAMLError) -> str:
    """What the parser says, with a hint if there is one."""
    cause = ", ".join(part for part in (error.context, error.problem) if part)
    for sign, hint in _HINTS.items():
        if sign in cause:
            return f"{cause}; {hint}"
    return cause


def _place(source: str, mark: Any) -> Place:
    return Place(source, mark.line + 1, mark.column + 1)


class _LimitedLoader(yaml.BaseLoader):
    """A loader that refuses a document that is too deep, or too large once its aliases are written out."""

    def __init__(self, text: str, source: str) -> None:
        super().__init__(text)
        self._source = source
        self._total = 0
        self._opened: list[tuple[str | None, int]] = []
        """Each open collection's anchor, and the total then."""
        self._sizes: dict[str | None, int] = {}
        """By anchor."""

    def get_event(self) -> Any:
        event = super().get_event()  # type: ignore[no-untyped-call]
        if isinstance(event, yaml.CollectionStartEvent):
            self._opened.append((event.anchor, self._total))
            self._sizes[event.anchor] = MAX_VALUES  # An alias inside its own anchor has no end.
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = self._opened.pop()
            self._sizes[anchor] = self._total - before
        is_alias = isinstance(event, yaml.AliasEvent)
        self._total += self._sizes.get(event.anchor, 1) if is_alias else 1
        if len(self._opened) > MAX_NESTING or self._total > MAX_VALUES:
            place = _place(self._source, event.start_mark)
            raise refuse(place, f"over the limit of {MAX_NESTING} levels or {MAX_VALUES:,} values")
        return event
