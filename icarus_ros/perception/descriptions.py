"""What a source makes of the texts of one item: whether it is wanted, its name and its attributes."""

import re
from collections.abc import Callable, Collection
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any

from icarus_ros.language.expressions import Value
from icarus_ros.language.hands import HOLDS, NOTHING
from icarus_ros.language.text import as_name, fold
from icarus_ros.messages.field_paths import FieldPath
from icarus_ros.perception.detection_columns import Description
from icarus_ros.perception.sources import Filter, Source, Traits

Get = Callable[[FieldPath], Any]
"""A function that gives the value of one of an item's fields, or None if the item lacks it."""


def describe(source: Source, get: Get, numeric: Collection[str]) -> Description | None:
    """None for an item that `classes` or `where` leaves out. It has numbers for the `numeric` attributes."""
    paths = source.paths
    label = as_text(get(paths["class"])) if "class" in paths else ""
    traits = source.traits_of(label)
    if traits is None or not _passes(source, get, label):
        return None
    item_id = as_text(get(paths["id"])) if "id" in paths else ""
    template = traits.name or "{id}"
    return Description(
        kind=traits.kind,
        name=_fill_name(template, item_id, label),
        attributes=_attributes(source, get, numeric, label, traits),
        label=as_word(label or traits.kind),
        numbered="{id}" in template and label not in ("", item_id),
    )


def as_text(value: Any) -> str:
    """A field's value as text, for a name or a pattern."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, int):
        return str(value).lower()  # A flag is true or false.
    return as_name(value)


@lru_cache(maxsize=1024)
def as_word(text: str) -> str:
    """Text as a name that a task can mention."""
    return re.sub(r"[\s();,\"'`\[\]{}]+", "-", text.strip()).lstrip("?:*")


def _passes(source: Source, get: Get, label: str) -> bool:
    """Whether `where` lets an item through."""
    if not source.where or fold(label) in source.listed:
        return True
    return any(_fits(get, alternative) for alternative in source.where)


def _fits(get: Get, patterns: Filter) -> bool:
    return all(fnmatchcase(fold(as_text(get(path))), pattern) for path, pattern in patterns)


def _fill_name(template: str, item_id: str, label: str) -> str:
    """The name that a template gives, or "" if the item lacks a part of it."""
    if ("{id}" in template and not item_id) or ("{class}" in template and not label):
        return ""
    return as_word(template.replace("{id}", item_id).replace("{class}", label))


def _attributes(
    source: Source, get: Get, numeric: Collection[str], label: str, traits: Traits
) -> tuple[tuple[str, Value | None], ...]:
    """Those that the item's own fields give come last, so they count, and its numbers keep their order."""
    attributes: list[tuple[str, Value | None]] = [("class", as_word(label))] if label else []
    attributes += traits.attributes.items()
    for key, attribute in source.attributes.items():
        reading = None if key in numeric else get(attribute.path)
        if key in numeric or reading is not None:
            attributes.append((key, reading))
    return tuple([(key, _spelled(key, value)) for key, value in attributes])


def _spelled(key: str, value: Value | None) -> Value | None:
    """What a hand holds is the name of an object."""
    if key == HOLDS and isinstance(value, str):
        return as_word(value) or NOTHING
    return value
