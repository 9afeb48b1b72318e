"""What can be told of a binding's `goal` with no ROS: its `$1`-style holes, and the positions in it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from icarus_ros.language.fields import MAX_ITEMS
from icarus_ros.language.text import fold
from icarus_ros.language.yaml_reader import Entry
from icarus_ros.messages.field_paths import Fields
from icarus_ros.messages.ros_names import is_ros_name, read_ros_name

TIMES = ("builtin_interfaces/msg/Time", "builtin_interfaces/msg/Duration")

_HOLE = re.compile(r"\$([1-9]\d{0,2})(?:\.(\S+))?")
_WHOLE = re.compile(r"\$\w+(\.\S+)?\s*")
_IN_BRACES = re.compile(r"\{\s*(\$[^{}\s]*)\s*\}")
_BARE = re.compile(r"(?<!\$)\$\d+(\.[A-Za-z_]\w*)?")
_ESCAPED = re.compile(r"\$\$(?=\d)")
_AXIS = re.compile(r"(?:(?P<prefix>.*)_)?(?P<axis>[xyz])")
_POSITION_LISTS = ("position", "point", "xyz", "target")
_NO_PLACE = re.compile(
    "(^|_)(orientation|rotation|quaternion|size|scale|dimension|linear|angular|vel|speed|accel"
    "|force|torque|direction|vector|axis|normal|tolerance)"
)
"""Matches the names of fields that may have an x, a y and a z, and yet are no position."""


class Hole(NamedTuple):
    """The argument at a `position`, counted from 1, or else an `attribute` of the object that it names."""

    position: int
    attribute: str | None


def is_hole(entry: Entry) -> bool:
    """Whether a hole stands for the whole of a value."""
    return not (entry.is_list or entry.is_mapping) and bool(_WHOLE.fullmatch(entry.node.value))


def read_hole(entry: Entry, arity: int, text: str | None = None) -> Hole:
    """The hole that an entry is, or the one given by `text` within it."""
    hole = _HOLE.fullmatch(entry.text() if text is None else text)
    if hole:
        number, attribute = hole.groups()
        if int(number) <= arity:
            return Hole(int(number), attribute)
    if not arity:
        raise entry.error("this action has no arguments to fill in")
    raise entry.expected(f"an argument from $1 to ${arity}, or its attribute, as in $1.x")


def read_text_holes(entry: Entry, arity: int) -> list[str | Hole]:
    """A text such as `going to {$1}`, as its plain parts and its holes."""
    pieces: list[str | Hole] = []
    text = "" if entry.node.value == "" else entry.text()
    for index, part in enumerate(_IN_BRACES.split(text)):
        if index % 2:
            pieces.append(read_hole(entry, arity, part))
            continue
        bare = _BARE.search(part)
        if bare:
            raise entry.error(
                f"{bare[0]} is not filled in as part of a text; write {{{bare[0]}}}, "
                f"or ${bare[0]} for a dollar sign"
            )
        pieces.append(_ESCAPED.sub("$", part))
    return pieces


def read_name(entry: Entry) -> tuple[str, Entry | None]:
    """The name of a server, a service or a topic, and the entry itself if the name has holes."""
    if "$" not in entry.text():
        return read_ros_name(entry), None
    pieces = read_text_holes(entry, MAX_ITEMS)
    if not is_ros_name("".join(piece if isinstance(piece, str) else "x" for piece in pieces)):
        raise entry.expected("a ROS name such as doors/{$1}/open")
    return entry.text(), entry


def check_holes(template: Entry, arity: int) -> None:
    """Raise `InputError` for a hole that an action of so many arguments cannot fill."""
    if template.is_list or template.is_mapping:
        for part in _parts(template):
            check_holes(part, arity)
    elif not is_hole(template):
        if "$" in template.node.value:
            read_text_holes(template, arity)
    elif template.text() not in ("$frame", "$now"):
        read_hole(template, arity)


def check_fields(template: Entry, type_name: str, fields: Fields) -> None:
    """Raise `InputError` unless the template fits a type that has no lists."""
    if type_name in fields and (template.is_mapping or type_name not in TIMES):
        for name, value in template.fields(fields[type_name]).items():
            check_fields(value, fields[type_name][name], fields)
    elif is_hole(template):
        misplaced_time = template.text() == "$now" and type_name not in TIMES
        misplaced_frame = template.text() == "$frame" and type_name != "string"
        if misplaced_time or misplaced_frame:
            raise template.expected(f"a value of type {type_name}")
    elif type_name == "bool":
        template.flag()
    elif type_name != "string":
        template.number()
    elif not template.is_blank:
        template.text()


def find_positions(template: Entry, name: str = "") -> Iterator[dict[int, Entry]]:
    """The places that a skill's arguments fill in, each with the templates of its axes, numbered from 0.

    They are known by their fields: `x`, `y` and `z`, as in `position` or `goal_x`, or a list of three.
    """
    if _NO_PLACE.search(name):
        return
    if template.is_mapping:
        yield from _positions_in_mapping(template)
    elif template.is_list:
        items = template.items()
        for item in items:
            yield from find_positions(item, name)
        if name in _POSITION_LISTS and len(items) == 3 and any(map(is_hole, items)):
            yield dict(enumerate(items))


def _positions_in_mapping(template: Entry) -> Iterator[dict[int, Entry]]:
    values = {fold(key.text()): value for key, value in template.pairs()}
    by_prefix: dict[str, dict[int, Entry]] = defaultdict(dict)
    for key, value in values.items():
        coordinate = _AXIS.fullmatch(key)
        of_joints = value.is_list and key.startswith("position") and "name" in values
        if coordinate and not _NO_PLACE.search(key):
            prefix = coordinate["prefix"] or ""
            axis = "xyz".index(coordinate["axis"])
            by_prefix[prefix][axis] = value
        elif not of_joints:
            yield from find_positions(value, key)
    for axes in by_prefix.values():
        if any(map(is_hole, axes.values())):
            yield axes


def find_frames(template: Entry) -> Iterator[Entry]:
    """The frames that a template names outright."""
    if template.is_mapping:
        for key, value in template.pairs():
            has_text = isinstance(value.node.value, str) and value.node.value != ""
            if fold(key.text()) == "frame_id" and has_text and not is_hole(value):
                yield value
    for part in _parts(template):
        yield from find_frames(part)


def _parts(template: Entry) -> list[Entry]:
    if template.is_mapping:
        return [value for _, value in template.pairs()]
    return template.items() if template.is_list else []
