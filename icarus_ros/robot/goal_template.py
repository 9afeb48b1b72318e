"""What can be told of a binding's `goal` with no ROS: its `$1`-style holes, and the positions in it."""

import re
from collections.abc import Iterator

from icarus_ros.language.text import fold
from icarus_ros.language.yaml_reader import Entry
from icarus_ros.messages.field_paths import Fields

TIMES = ("builtin_interfaces/msg/Time", "builtin_interfaces/msg/Duration")

_HOLE = re.compile(r"\$([1-9]\d{0,2})(?:\.(\S+))?")
_AXIS = re.compile(r"(?:(.*)_)?([xyz])")
_NO_PLACE = re.compile(
    "(^|_)(orientation|rotation|quaternion|size|scale|dimension|linear|angular|vel|speed|accel"
    "|force|torque|direction|vector|axis|normal|tolerance)"
)


def is_hole(entry: Entry) -> bool:
    return not (entry.is_list or entry.is_mapping) and entry.node.value.startswith("$")


def read_hole(entry: Entry, arity: int) -> tuple[int, str | None]:
    """The number of the argument that a hole stands for, and the attribute if it names one."""
    hole = _HOLE.fullmatch(entry.text())
    if not hole or int(hole[1]) > arity:
        raise entry.expected(f"an argument from $1 to ${arity}, or its attribute, as in $1.x")
    return int(hole[1]), hole[2]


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
        if (template.text(), type_name in TIMES) == ("$now", False) or (
            template.text() == "$frame" and type_name != "string"
        ):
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
    groups: dict[str, dict[int, Entry]] = {}
    if template.is_mapping:
        pairs = {fold(key.text()): value for key, value in template.pairs()}
        for key, value in pairs.items():
            if (axis := _AXIS.fullmatch(key)) and not _NO_PLACE.search(key):
                groups.setdefault(axis[1] or "", {})["xyz".index(axis[2])] = value
            elif not (value.is_list and key.startswith("position") and "name" in pairs):  # Joints.
                yield from find_positions(value, key)
    elif template.is_list:
        if len(template.items()) == 3 and name in ("position", "point", "xyz", "target"):
            groups[""] = dict(enumerate(template.items()))
        for item in template.items():
            yield from find_positions(item, name)
    for group in groups.values():
        if any(map(is_hole, group.values())):
            yield group


def find_frames(template: Entry) -> Iterator[Entry]:
    """The frames that it names outright."""
    for key, value in template.pairs() if template.is_mapping else ():
        if (
            fold(key.text()) == "frame_id"
            and isinstance(value.node.value, str)
            and not is_hole(value)
        ):
            yield from [value] * bool(value.node.value)
    for part in _parts(template):
        yield from find_frames(part)


def _parts(template: Entry) -> list[Entry]:
    if template.is_mapping:
        return [value for _, value in template.pairs()]
    return template.items() if template.is_list else []
