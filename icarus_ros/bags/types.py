"""Message definitions for the `rosbags` library."""

from array import array
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_idl, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from icarus_ros.messages.conversion import Message
from icarus_ros.shipped import DATA

# The fields of vision_msgs, which the simulated camera sends and older bags do not embed.
_VISION = {
    "Detection3DArray": "std_msgs/Header header\nDetection3D[] detections",
    "Detection3D": "std_msgs/Header header\nObjectHypothesisWithPose[] results\n"
    "BoundingBox3D bbox\nstring id",
    "ObjectHypothesisWithPose": "ObjectHypothesis hypothesis\ngeometry_msgs/PoseWithCovariance pose",
    "ObjectHypothesis": "string class_id\nfloat64 score",
    "BoundingBox3D": "geometry_msgs/Pose center\ngeometry_msgs/Vector3 size",
}
_SEPARATOR = "=" * 80 + "\n"


@cache
def known_types() -> Typestore:
    """The standard types of ROS 2 Jazzy, ours, and those of `vision_msgs` that we use."""
    store = get_typestore(Stores.ROS2_JAZZY)
    ours = {}
    for path in (DATA / "interfaces" / "msg").glob("*.msg"):
        definition = path.read_text(encoding="utf-8")
        ours.update(get_types_from_msg(definition, f"icarus_ros/msg/{path.stem}"))
    for name, definition in _VISION.items():
        ours.update(get_types_from_msg(definition, f"vision_msgs/msg/{name}"))
    store.register(ours)
    return store


@cache
def humble_types() -> Typestore:
    """The standard types of ROS 2 Humble, whose bags embed no definitions."""
    return get_typestore(Stores.ROS2_HUMBLE)


def make(type_name: str, /, **fields: Any) -> Message:
    """A message that `known_types` can serialise."""
    values = {
        name: np.asarray(value) if isinstance(value, array) else value
        for name, value in fields.items()
    }
    return known_types().types[type_name](**values)


def installed_types(type_name: str, share: Callable[[str], Path]) -> Typestore:
    """A type and all that it is made of, from the `.msg` files in each package's `share` folder."""
    definitions: dict[str, Any] = {}
    waiting = [type_name]
    while waiting:
        name = waiting.pop()
        if name in definitions:
            continue
        package, _, path = name.partition("/")
        text = (share(package) / f"{path}.msg").read_text(encoding="utf-8")
        definitions |= get_types_from_msg(text, name)
        _, fields = definitions[name]
        parts = [_type_of(field).partition("[")[0] for _, field in fields]
        waiting += [part for part in parts if "/" in part]
    store = get_typestore(Stores.EMPTY)
    store.register(definitions)
    return store


@cache
def types_defined_by(type_name: str, definition: str) -> Typestore:
    """The types in a definition as a bag embeds it. With none, the known types have to do."""
    if not definition:
        return known_types()
    if definition.startswith(f"{_SEPARATOR}IDL: "):
        types = {}
        for section in definition.split(_SEPARATOR)[1:]:
            _heading, _, text = section.partition("\n")
            types.update(get_types_from_idl(text))
    else:
        types = get_types_from_msg(definition, type_name)
    store = get_typestore(Stores.EMPTY)
    store.register(types)
    return store


def fields_of(store: Typestore) -> dict[str, dict[str, str]]:
    """The fields of each type, with their types' names."""
    return {name: _field_types(fields) for name, (_, fields) in store.fielddefs.items()}


def move_fields() -> dict[str, dict[str, str]]:
    """The fields of the `Goal` and the `Result` of our `Move` action."""
    text = (DATA / "interfaces" / "action" / "Move.action").read_text(encoding="utf-8")
    fields = {}
    for name, part in zip(("Goal", "Result"), text.split("\n---\n"), strict=False):
        types = get_types_from_msg(part, f"icarus_ros/msg/{name}")
        _, definitions = types[f"icarus_ros/msg/{name}"]
        fields[name] = _field_types(definitions)
    return fields


def _field_types(definitions: Iterable[tuple[str, Any]]) -> dict[str, str]:
    return {name: _type_of(field) for name, field in definitions}


def _type_of(field: Any) -> str:
    """The name of a type as the library describes it, in the form that `Fields` has."""
    kind, detail = field
    if kind is Nodetype.NAME:
        return str(detail)
    inner, length = detail
    if kind is Nodetype.ARRAY:
        return f"{_type_of(inner)}[{length}]"
    if kind is Nodetype.SEQUENCE:
        return f"{_type_of(inner)}[]"
    return str(inner)
