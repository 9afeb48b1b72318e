"""The `perception` entries of a robot's config: which topics to read, and how."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cache, cached_property
from typing import Any

from icarus_ros.language.expressions import Value
from icarus_ros.language.hands import HOLDS
from icarus_ros.language.text import as_number, fold
from icarus_ros.language.yaml_reader import Entry, load_document
from icarus_ros.messages.field_paths import FieldPath, Fields, read_path
from icarus_ros.perception.frames import TF_TYPE, Triple
from icarus_ros.perception.views import View, read_view
from icarus_ros.shipped import DATA

MAX_SOURCES = 200

_SINGLE = ("each", "class", "id", "pose", "size", "score")
_TRAITS = ("kind", "name", "default_size", "offset", "set")
_GRIPPER = ("joints", "closed_at", "scale", "holding", "hand_frame", "grips")
_KEYS = (
    *("preset", "topic", "type", "frame", "stamp", "silent", "on_change", "min_score"),
    *("where", "view", "axes", "attributes", "classes", *_SINGLE, *_TRAITS, *_GRIPPER),
)

_NUMBERS = {"float32", "float64", *(f"{u}int{bits}" for u in ("", "u") for bits in (8, 16, 32, 64))}
_SCALARS = {*_NUMBERS, "string", "bool", "byte", "char"}
_WANTED = {
    "class": _SCALARS,
    "id": _SCALARS,
    "score": _NUMBERS,
    "pose": {f"geometry_msgs/msg/{name}" for name in ("Pose", "Transform", "Point", "Vector3")},
    "size": {"geometry_msgs/msg/Vector3"},
    "frame": {"string"},
    "stamp": {"builtin_interfaces/msg/Time"},
}

_LONGEST_NAME = 150
_AXES = {"x": (1, 0, 0), "y": (0, 1, 0), "z": (0, 0, 1)}

Filter = tuple[tuple[FieldPath, str], ...]
"""Fields, and the patterns that they must all fit."""


@dataclass(frozen=True)
class Traits:
    """What is known of a class of objects beforehand. A `name` makes it a single object."""

    kind: str = "block"
    name: str = ""
    default_size: Triple | None = None
    offset: Triple = (0.0, 0.0, 0.0)
    attributes: Mapping[str, Value] = field(default_factory=dict)


@dataclass(frozen=True)
class GripperSpec:
    """A hand holds something while the field that says it `grips` is within `holding`.

    With no such field, that is while its gap rests there: `scale` times how far the sum of the
    `joints` is from `closed_at`.
    """

    grips: FieldPath | None
    joints: tuple[str, ...]
    closed_at: float | None
    scale: float
    holding: Triple
    hand_frame: str


@dataclass(frozen=True, eq=False)
class Source:
    """One topic's mapping. A `silent` topic carries nothing while there is nothing to see.

    That of a `state` carries nothing while nothing changes. An item must pass one of the filters in
    `where`. `axes` has the rows that turn a reported position into its frame's axes.
    """

    entry: Entry
    topic: str
    type: str
    paths: Mapping[str, FieldPath]
    frames: tuple[FieldPath, ...]
    stamps: tuple[FieldPath, ...]
    attributes: Mapping[str, FieldPath]
    where: tuple[Filter, ...]
    traits: Traits
    classes: tuple[tuple[str, Traits], ...]
    min_score: float
    silent: bool
    state: bool
    view: View | None
    axes: tuple[Triple, ...] | None
    gripper: GripperSpec | None

    @property
    def locates(self) -> bool:
        return "pose" in self.paths

    @property
    def lists_all(self) -> bool:
        """Whether a message of a state lists all its objects. Transforms come one by one."""
        return "each" in self.paths and self.type != TF_TYPE

    @cached_property
    def listed(self) -> frozenset[str]:
        """The frames that `classes` names outright, which a preset's filters must not leave out."""
        names = (name for name, _ in self.classes if not re.search(r"[*?[]", name))
        own = "where" in self.entry.fields(_KEYS)
        return frozenset(names if self.type == TF_TYPE and not own else ())

    @property
    def named_kinds(self) -> dict[str, str]:
        """The kind of each object that it is set up to give, if its name does not depend on what comes."""
        return {
            name: traits.kind
            for label, traits in self.classes or [("*", self.traits)]
            if (name := traits.name.replace("{class}", label)) and not re.search(r"[*?[{]", name)
        }

    def traits_of(self, label: str) -> Traits | None:
        """Those of the first class pattern that fits. With patterns, other classes are ignored."""
        if not self.classes:
            return self.traits
        return next(
            (traits for pattern, traits in self.classes if fnmatchcase(fold(label), pattern)), None
        )

    def offers(self, traits: Traits) -> set[str]:
        """The attributes that it gives to objects with these traits."""
        if self.gripper:
            return {"holds"} if self.gripper.grips else {"holds", "gap"}
        names = {*self.attributes, *traits.attributes, *({"class"} & self.paths.keys())}
        if "pose" in self.paths:
            sized = "size" in self.paths or traits.default_size
            names |= {"x", "y", "z", "yaw", *(("width", "depth", "height") if sized else ())}
        return names

    def check(self, fields: Fields) -> None:
        """Raise `InputError` unless every path fits the message type."""
        item = self.type
        if each := self.paths.get("each"):
            item = each.type_in(fields, self.type, self.type)
            if not item.endswith("[]"):
                raise each.entry.error(f"expected a list, but this is {item}")
        wanted = [(path, _WANTED[key]) for key, path in self.paths.items() if key != "each"]
        wanted += [(path, _WANTED["frame"]) for path in self.frames]
        wanted += [(path, _WANTED["stamp"]) for path in self.stamps]
        filtered = [path for fields_and_patterns in self.where for path, _ in fields_and_patterns]
        wanted += [(path, _SCALARS) for path in (*self.attributes.values(), *filtered)]
        if self.gripper and self.gripper.grips:
            grips = self.gripper.grips
            (least, most) = self.gripper.holding
            wanted.append((grips, {*_NUMBERS, "bool"}))
            found = grips.type_in(fields, self.type, self.type)
            if found == "bool" and (least <= 0 <= most) == (least <= 1 <= most):
                raise grips.entry.error("this is a flag, so leave out `holding`")
            if found.startswith("float") and most == math.inf:
                raise grips.entry.error("for a measurement, say in which range it is `holding`")
        if HOLDS in self.attributes:
            wanted.append((self.attributes[HOLDS], {*_NUMBERS, "string"}))
        for path, types in wanted:
            if (found := path.type_in(fields, self.type, item.removesuffix("[]"))) not in types:
                what = " or ".join(sorted(types))
                if len(types) > 4:
                    what = "a number or text" if "string" in types else "a number"
                raise path.entry.error(f"expected {what}, but this is {found}")


@cache
def presets() -> dict[str, dict[str, Entry]]:
    document = load_document(DATA / "config" / "presets.yaml")
    return {key.text(): value.fields(_KEYS) for key, value in document.pairs()}


def read_source(entry: Entry) -> Source:
    """One item of `perception`. Its own keys replace its preset's, and a blank one removes it."""
    own = entry.fields(_KEYS)
    preset = presets()[own["preset"].choice("preset", presets())] if "preset" in own else {}
    keys = {key: value for key, value in (preset | own).items() if not value.is_blank}
    gripping = not keys.keys().isdisjoint(_GRIPPER)
    for key in (
        sorted(keys.keys() & set(_GRIPPER)) if "pose" in keys and "grips" not in keys else ()
    ):
        raise keys[key].error("this belongs to a hand's source, which has no `pose`")
    fingers = ["joints", "holding"] * (gripping and "grips" not in keys)
    needed = ["topic", "type", *fingers, *(["frame"] * ("pose" in keys))]
    for key in needed:
        if key not in keys:
            raise entry.error(f"the key '{key}' is missing")
    for key in keys.keys() & {"view", "axes"} if "pose" not in keys else ():
        raise keys[key].error("only a source with a `pose` can have this")
    traits = _traits(keys, Traits("hand", "hand") if "grips" in keys else Traits())
    if "pose" not in keys and not (traits.name or "id" in keys or "classes" in keys):
        raise entry.error("objects without a `pose` need a `name` or an `id` to be told apart")

    def several(key: str) -> tuple[FieldPath, ...]:
        return tuple(map(read_path, keys[key].items())) if key in keys else ()

    def pairs(key: str) -> list[tuple[Entry, Entry]]:
        return keys[key].pairs() if key in keys else []

    def flag(key: str) -> bool:
        return key in keys and keys[key].flag()

    return Source(
        entry=entry,
        topic=read_ros_name(keys["topic"]),
        type=read_type_name(keys["type"], "msg"),
        paths={key: read_path(keys[key]) for key in _SINGLE if key in keys},
        frames=several("frame"),
        stamps=several("stamp"),
        attributes={fold(name.text()): read_path(path) for name, path in pairs("attributes")},
        where=tuple(map(_filter, keys["where"].items())) if "where" in keys else (),
        traits=traits,
        classes=tuple(
            (fold(k.text()), _traits(v.fields(_TRAITS), traits)) for k, v in pairs("classes")
        ),
        min_score=keys["min_score"].number() if "min_score" in keys else -math.inf,
        silent=flag("silent"),
        state=flag("on_change") or (flag("silent") and "pose" not in keys),
        view=read_view(keys["view"]) if "view" in keys else None,
        axes=_axes(keys["axes"]) if "axes" in keys else None,
        gripper=_gripper(keys) if gripping else None,
    )


def read_ros_name(entry: Entry) -> str:
    """The name of a topic or an action."""
    if not re.fullmatch(r"/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", name := entry.text(), re.ASCII):
        raise entry.expected("a ROS name such as /camera/detections")
    if len(name) > _LONGEST_NAME:
        raise entry.error(f"over the limit of {_LONGEST_NAME} characters")
    if name.lstrip("/") in ("agent/task", "agent/cycle", "agent/attempts"):
        raise entry.error("this name is the agent's own")
    return name


def read_type_name(entry: Entry, category: str) -> str:
    """A type's full name, whether or not it was written with its `category`, msg or action."""
    found = re.fullmatch(rf"(\w+)/(?:{category}/)?(\w+)", entry.text(), re.ASCII)
    if not found:
        raise entry.expected(f"a type such as my_package/{category}/Name")
    return f"{found[1]}/{category}/{found[2]}"


def _filter(entry: Entry) -> Filter:
    return tuple((read_path(path), fold(value.text())) for path, value in entry.pairs())


def _axes(entry: Entry) -> tuple[Triple, ...]:
    names = [fold(item.text()) for item in entry.items()]
    if sorted(name.removeprefix("-") for name in names) != list(_AXES):
        raise entry.error("expected x, y and z in some order, any with a minus, as in [x, -y, z]")
    return tuple(tuple(-v if name[0] == "-" else v for v in _AXES[name[-1]]) for name in names)


def _traits(keys: Mapping[str, Entry], traits: Traits) -> Traits:
    changes: dict[str, Any] = {key: keys[key].text() for key in ("kind", "name") if key in keys}
    if "default_size" in keys:
        changes["default_size"] = keys["default_size"].numbers(3, 1e-4, 100)
    if "offset" in keys:
        changes["offset"] = keys["offset"].numbers(3, -100, 100)
    if "set" in keys:
        given = {fold(name.text()): _value(value) for name, value in keys["set"].pairs()}
        changes["attributes"] = {**traits.attributes, **given}
    return replace(traits, **changes)


def _value(entry: Entry) -> Value:
    number = as_number(entry.text(), entry.place)
    return entry.text() if number is None else number


def _gripper(keys: Mapping[str, Entry]) -> GripperSpec:
    if "grips" in keys:
        for key in keys.keys() & {"joints", "closed_at", "scale", "each", "pose", "attributes"}:
            raise keys[key].error("a source with `grips` cannot have this")
    elif read_type_name(keys["type"], "msg") != "sensor_msgs/msg/JointState":
        raise keys["type"].error("`joints` are read from sensor_msgs/msg/JointState")
    return GripperSpec(
        read_path(keys["grips"]) if "grips" in keys else None,
        tuple(joint.text() for joint in keys["joints"].items()) if "joints" in keys else (),
        keys["closed_at"].number() if "closed_at" in keys else None,
        keys["scale"].number() if "scale" in keys else 1.0,
        tuple(sorted(keys["holding"].numbers(2))) if "holding" in keys else (0.5, math.inf),
        keys["hand_frame"].text() if "hand_frame" in keys else "",
    )
