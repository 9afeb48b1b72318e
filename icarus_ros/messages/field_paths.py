"""Field paths, such as `results[0].pose.pose`, into messages of any type."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from icarus_ros.errors import unknown
from icarus_ros.language.yaml_reader import Entry
from icarus_ros.messages.conversion import Message

_PATH = re.compile(r"/?\w+(\[(\d{1,9}|#)\])?(\.\w+(\[(\d{1,9}|#)\])?)*", re.ASCII)
_STEP = re.compile(r"\[(.+?)\]|(\w+)")
SAME_INDEX = -1
"""The step that is written `[#]`."""

Fields = Mapping[str, Mapping[str, str]]
"""The fields of each message type, with their types. A list's ends in `[]`, or in its length: `[9]`."""

Steps = tuple[str | int, ...]
"""The names of fields, and the indices into lists."""


class ListType(NamedTuple):
    """The type of a list's items, and its length if that is fixed."""

    item: str
    length: int | None


def list_type(type_name: str) -> ListType | None:
    """None for a type that is no list."""
    item, bracket, rest = type_name.rpartition("[")
    if not bracket:
        return None
    length = rest.removesuffix("]")
    return ListType(item, int(length) if length else None)


@dataclass(frozen=True)
class FieldPath:
    """A path from an item or, if it starts with `/`, from the whole message.

    The index `[#]` is the item's own, which pairs up parallel arrays.
    """

    entry: Entry
    from_message: bool
    steps: Steps

    def get(self, message: Message, item: Message = None, index: int = 0) -> Any:
        """The value, or None where a list is too short."""
        value = message if self.from_message or item is None else item
        for step in self.steps:
            if isinstance(step, str):
                value = getattr(value, step)
                continue
            position = index if step == SAME_INDEX else step
            if position >= len(value):
                return None
            value = value[position]
        return value

    def from_top(self, each: "FieldPath | None") -> Steps:
        """The steps from the whole message, given the path to its list of items, if it has one."""
        if self.from_message or each is None:
            return self.steps
        to_list = [0 if step == SAME_INDEX else step for step in each.steps]
        return (*to_list, SAME_INDEX, *self.steps)

    def type_in(self, fields: Fields, message_type: str, item_type: str) -> str:
        """The type that the path leads to. Raises `InputError` if it leads nowhere."""
        found = message_type if self.from_message else item_type
        for step in self.steps:
            as_list = list_type(found)
            if isinstance(step, int):
                if as_list is None:
                    raise self.entry.error(f"{found} is no list, so it takes no index")
                found = as_list.item
            elif as_list:
                raise self.entry.error(f"'{step}' follows a list; pick an item, as in [0]")
            else:
                own_fields = fields.get(found, {})
                if step not in own_fields:
                    raise self.entry.error(f"in {found}, {unknown('field', step, own_fields)}")
                found = own_fields[step]
        return found


def read_path(entry: Entry, text: str | None = None) -> FieldPath:
    """The path that an entry holds, or the one given by `text` within it."""
    text = entry.text() if text is None else text
    if not _PATH.fullmatch(text):
        raise entry.error(f"expected a field path such as results[0].pose.pose, found {text!r}")
    steps: list[str | int] = []
    for index, name in _STEP.findall(text):
        if name:
            steps.append(name)
        else:
            steps.append(SAME_INDEX if index == "#" else int(index))
    return FieldPath(entry, text.startswith("/"), tuple(steps))
