"""Reads the `perception` entries of a robot's config into sources."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache
from typing import Any

from icarus_ros.language.expressions import Value
from icarus_ros.language.text import as_number, fold
from icarus_ros.language.yaml_reader import Entry, load_document
from icarus_ros.messages.field_paths import FieldPath, read_path
from icarus_ros.messages.ros_names import read_ros_name, read_type_name
from icarus_ros.perception.attributes import BATTERY_TYPE, Attribute, read_attribute
from icarus_ros.perception.frames import TF, TF_TYPE, Triple
from icarus_ros.perception.sources import Filter, GripperSpec, Source, Traits
from icarus_ros.perception.views import read_view
from icarus_ros.shipped import DATA

MAX_SOURCES = 200

_PATH_KEYS = ("each", "class", "id", "pose", "size", "score")
_TRAIT_KEYS = ("kind", "name", "default_size", "offset", "set")
_GRIPPER_KEYS = ("joints", "closed_at", "scale", "holding", "hand_frame", "grips")
_KEYS = (
    *("preset", "topic", "type", "frame", "stamp", "silent", "on_change", "min_score"),
    *("holds_for", "tf_frame"),
    *("where", "view", "axes", "attributes", "classes", *_PATH_KEYS, *_TRAIT_KEYS, *_GRIPPER_KEYS),
)
_FRAME_KEYS = ("tf_frame", "holds_for", *_TRAIT_KEYS)
_NOT_WITH_GRIPS = ("joints", "closed_at", "scale", "each", "pose", "attributes")
_WHERE_FULL_GOES = (
    "this belongs to one attribute, as in attributes: {level: {field: percentage, full: 100}}"
)

_AXES = {"x": (1, 0, 0), "y": (0, 1, 0), "z": (0, 0, 1)}
_FLAG_IS_SET = (0.5, math.inf)
"""The range of `holding` where none is given."""

_BATTERY_SECONDS = 30.0
"""A battery's usual `holds_for`. Some report only once in five or ten seconds."""

_FRAME_SECONDS = 3.0
"""A frame's usual `holds_for`. A localiser may send its transform only once for each scan."""


@cache
def presets() -> dict[str, dict[str, Entry]]:
    document = load_document(DATA / "config" / "presets.yaml")
    return {key.text(): value.fields(_KEYS) for key, value in document.pairs()}


def read_source(entry: Entry) -> Source:
    """One item of `perception`. Its own keys replace its preset's, and a blank one removes it."""
    written = {fold(key.text()): value for key, value in entry.pairs()}
    _forbid(written, ["full"], _WHERE_FULL_GOES)
    own = entry.fields(_KEYS)
    if "tf_frame" in own:
        return _frame_source(entry)
    keys = _with_preset(own)
    _check_keys(entry, keys)
    traits = _traits(keys, Traits("hand", "hand") if "grips" in keys else Traits())
    if "pose" not in keys and not (traits.name or "id" in keys or "classes" in keys):
        raise entry.error("objects without a `pose` need a `name` or an `id` to be told apart")

    def paths(key: str) -> tuple[FieldPath, ...]:
        return tuple(map(read_path, keys[key].items())) if key in keys else ()

    def flag(key: str) -> bool:
        return key in keys and keys[key].flag()

    message_type = read_type_name(keys["type"], "msg")
    on_change = flag("on_change") or (flag("silent") and "pose" not in keys)
    is_periodic_battery = message_type == BATTERY_TYPE and not on_change
    holds_for = _holds_for(keys, _BATTERY_SECONDS if is_periodic_battery else None)
    source = Source(
        entry=entry,
        topic=read_ros_name(keys["topic"]),
        type=message_type,
        paths={key: read_path(keys[key]) for key in _PATH_KEYS if key in keys},
        frames=paths("frame"),
        stamps=paths("stamp"),
        attributes=_attributes(keys["attributes"], message_type) if "attributes" in keys else {},
        where=tuple(map(_filter, keys["where"].items())) if "where" in keys else (),
        traits=traits,
        classes=_classes(keys["classes"], traits) if "classes" in keys else {},
        min_score=keys["min_score"].number() if "min_score" in keys else -math.inf,
        silent=flag("silent"),
        state=on_change or holds_for is not None,
        view=read_view(keys["view"]) if "view" in keys else None,
        axes=_axes(keys["axes"]) if "axes" in keys else None,
        gripper=_gripper(keys) if _is_gripper(keys) else None,
        holds_for=holds_for,
        stamped_by_header=holds_for is not None and "stamp" not in own and "stamp" not in keys,
    )
    if source.type == TF_TYPE and "where" not in own:
        listed = [pattern for pattern in source.classes if not re.search(r"[*?[]", pattern)]
        return replace(source, listed=frozenset(listed))
    return source


def _frame_source(entry: Entry) -> Source:
    keys = entry.fields(_FRAME_KEYS, required=["tf_frame", "name"])
    return Source(
        entry=entry,
        topic=TF,
        type=TF_TYPE,
        traits=_traits(keys, Traits("robot")),
        state=True,
        holds_for=_holds_for(keys, _FRAME_SECONDS),
        tf_frame=keys["tf_frame"].text(),
    )


def _holds_for(keys: Mapping[str, Entry], default: float | None) -> float | None:
    return keys["holds_for"].number(0.001, 1e6) if "holds_for" in keys else default


def _with_preset(own: dict[str, Entry]) -> dict[str, Entry]:
    keys = own
    if "preset" in own:
        name = own["preset"].choice("preset", presets())
        keys = presets()[name] | own
    return {key: value for key, value in keys.items() if not value.is_blank}


def _is_gripper(keys: Mapping[str, Entry]) -> bool:
    return any(key in keys for key in _GRIPPER_KEYS)


def _check_keys(entry: Entry, keys: Mapping[str, Entry]) -> None:
    """Raise `InputError` if a key is missing, or does not go with the others."""
    if "pose" in keys and "grips" not in keys:
        _forbid(keys, _GRIPPER_KEYS, "this belongs to a hand's source, which has no `pose`")
    needed = ["topic", "type"]
    if _is_gripper(keys) and "grips" not in keys:
        needed += ["joints", "holding"]
    if "pose" in keys:
        needed.append("frame")
    for key in needed:
        if key not in keys:
            raise entry.error(f"the key '{key}' is missing")
    if "pose" not in keys:
        _forbid(keys, ["view", "axes"], "only a source with a `pose` can have this")


def _forbid(keys: Mapping[str, Entry], forbidden: Iterable[str], cause: str) -> None:
    given = [key for key in forbidden if key in keys]
    if given:
        raise keys[min(given)].error(cause)


def _attributes(entry: Entry, message_type: str) -> dict[str, Attribute]:
    return {fold(name.text()): read_attribute(value, message_type) for name, value in entry.pairs()}


def _filter(entry: Entry) -> Filter:
    return tuple((read_path(path), fold(pattern.text())) for path, pattern in entry.pairs())


def _classes(entry: Entry, defaults: Traits) -> dict[str, Traits]:
    return {
        fold(pattern.text()): _traits(value.fields(_TRAIT_KEYS), defaults)
        for pattern, value in entry.pairs()
    }


def _axes(entry: Entry) -> tuple[Triple, ...]:
    names = [fold(item.text()) for item in entry.items()]
    if sorted(name.removeprefix("-") for name in names) != list(_AXES):
        raise entry.error("expected x, y and z in some order, any with a minus, as in [x, -y, z]")
    rows = []
    for name in names:
        sign = -1 if name.startswith("-") else 1
        unit = _AXES[name.removeprefix("-")]
        rows.append(tuple(sign * part for part in unit))
    return tuple(rows)


def _traits(keys: Mapping[str, Entry], defaults: Traits) -> Traits:
    changes: dict[str, Any] = {key: keys[key].text() for key in ("kind", "name") if key in keys}
    if "default_size" in keys:
        changes["default_size"] = keys["default_size"].numbers(3, 1e-4, 100)
    if "offset" in keys:
        changes["offset"] = keys["offset"].numbers(3, -100, 100)
    if "set" in keys:
        given = {fold(name.text()): _value(value) for name, value in keys["set"].pairs()}
        changes["attributes"] = {**defaults.attributes, **given}
    return replace(defaults, **changes)


def _value(entry: Entry) -> Value:
    number = as_number(entry.text(), entry.place)
    return entry.text() if number is None else number


def _gripper(keys: Mapping[str, Entry]) -> GripperSpec:
    if "grips" in keys:
        _forbid(keys, _NOT_WITH_GRIPS, "a source with `grips` cannot have this")
    elif read_type_name(keys["type"], "msg") != "sensor_msgs/msg/JointState":
        raise keys["type"].error("`joints` are read from sensor_msgs/msg/JointState")
    return GripperSpec(
        grips=read_path(keys["grips"]) if "grips" in keys else None,
        joints=tuple(joint.text() for joint in keys["joints"].items()) if "joints" in keys else (),
        closed_at=keys["closed_at"].number() if "closed_at" in keys else None,
        scale=keys["scale"].number() if "scale" in keys else 1.0,
        holding=tuple(sorted(keys["holding"].numbers(2))) if "holding" in keys else _FLAG_IS_SET,
        hand_frame=keys["hand_frame"].text() if "hand_frame" in keys else "",
    )
