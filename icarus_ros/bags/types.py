"""Message definitions for the `rosbags` library."""

from array import array
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_idl, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from icarus_ros.messages import Message
from icarus_ros.shipped import DATA

_SEPARATOR = "=" * 80 + "\n"


@cache
def known_types() -> Typestore:
    """The standard types of ROS 2 Jazzy, and ours."""
    store = get_typestore(Stores.ROS2_JAZZY)
    ours = {}
    for path in (DATA / "interfaces" / "msg").glob("*.msg"):
        ours.update(
            get_types_from_msg(path.read_text(encoding="utf-8"), f"icarus_ros/msg/{path.stem}")
        )
    store.register(ours)
    return store


def make(type_name: str, /, **fields: Any) -> Message:
    """A message that `known_types` can serialise."""
    values = {name: np.asarray(v) if isinstance(v, array) else v for name, v in fields.items()}
    return known_types().types[type_name](**values)


def installed_types(type_name: str, share: Callable[[str], Path]) -> Typestore:
    """A type and all that it is made of, from the `.msg` files in each package's `share` folder."""
    definitions: dict[str, Any] = {}
    waiting = [type_name]
    while waiting:
        if (name := waiting.pop()) in definitions:
            continue
        package, _, path = name.partition("/")
        text = (share(package) / f"{path}.msg").read_text(encoding="utf-8")
        definitions |= get_types_from_msg(text, name)
        for _, (kind, detail) in definitions[name][1]:
            kind, detail = (
                detail[0] if kind in (Nodetype.ARRAY, Nodetype.SEQUENCE) else (kind, detail)
            )
            if kind is Nodetype.NAME:
                waiting.append(detail)
    store = get_typestore(Stores.EMPTY)
    store.register(definitions)
    return store


@cache
def types_defined_by(type_name: str, definition: str) -> Typestore:
    """The types in a definition as a bag embeds it. With none, the known types have to do."""
    if not definition:
        return known_types()
    store = get_typestore(Stores.EMPTY)
    if definition.startswith(f"{_SEPARATOR}IDL: "):
        sections = [part.partition("\n")[2] for part in definition.split(_SEPARATOR)[1:]]
        store.register(
            {k: v for section in sections for k, v in get_types_from_idl(section).items()}
        )
    else:
        store.register(get_types_from_msg(definition, type_name))
    return store
