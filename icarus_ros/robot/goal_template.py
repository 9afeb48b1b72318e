"""What can be told of a binding's `goal` with no ROS: its `$1`-style holes, and the positions in it."""

import re
from collections import defaultdict
from collections.abc import Iterator

from icarus_ros.language.text import fold
from icarus_ros.language.yaml_reader import Entry
from icarus_ros.messages.field_paths import Fields

TIMES = ("builtin_interfaces/msg/Time", "builtin_interfaces/msg/Duration")

_HOLE = re.compile(r"\$([1-9]\d{0,2})(?:\.(\S+))?")
_AXIS = re.compile(r"(?:(?P<prefix>.*)_)?(?P<axis>[xyz])")
_POSITION_LISTS = ("position", "point", "xyz", "target")
_NO_PLACE = re.compile(
    "(^|_)(orientation|rotation|quaternion|size|scale|dimension|linear|angular|vel|speed|accel"
    "|force|torque|direction|vector|axis|normal|tolerance)"
)
"""Matches the names of fields that may have an x, a y and a z, and yet are no position."""


def is_hole(entry: Entry) -> bool:
    return not (entry.is_list or entry.is_mapping) and entry.node.value.startswith("$")


def read_hole(entry: Entry, arity: int) -> tuple[int, str | None]:
    """The number of the argument that a hole stands for, and the attribute if it names one."""
    hole = _HOLE.fullmatch(entry.text())
    if hole:
        number, attribute = hole.groups()
        if int(number) <= arity:
            return int(number), attribute
    raise entry.expected(f"an argument from $1 to ${arity}, or its attribute, as in $1.x")


def check_holes(template: Entry, arity: int) -> None:
    """Raise `InputError` for a hole that an action of so many arguments cannot fill."""
    if is_hole(template) and template.text() not in ("$frame", "$now"):
        read_hole(template, arity)
    for part in _parts(template):
        check_holes(part, arity)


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
