"""A source of percepts: which topic to read, and how its messages describe objects."""

import math
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from icarus_ros.language.expressions import Value
from icarus_ros.language.hands import HOLDS
from icarus_ros.language.text import fold
from icarus_ros.language.yaml_reader import Entry
from icarus_ros.messages.field_paths import FieldPath, Fields, list_type
from icarus_ros.perception.attributes import Attribute
from icarus_ros.perception.frames import TF_TYPE, Triple
from icarus_ros.perception.views import View

_INTEGERS = {"int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"}
_NUMBERS = {"float32", "float64", *_INTEGERS}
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
"""The types that the path under each key may lead to."""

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
    """How a hand's topic tells whether it holds something.

    The hand holds something while the field that says it `grips` is within `holding`.
    With no such field, that is while its gap rests there: `scale` times how far the sum of the
    `joints` is from `closed_at`.
    """

    grips: FieldPath | None
    joints: tuple[str, ...]
    closed_at: float | None
    scale: float
    holding: Triple
    hand_frame: str

    @property
    def what_is_read(self) -> str:
        """The reading in words, for a message to the user."""
        return " and ".join(self.joints) or "the grip"

    def check(self, fields: Fields, message_type: str) -> None:
        """Raise `InputError` unless `holding` suits the type of the field that says it `grips`."""
        if self.grips is None:
            return
        least, most = self.holding
        found = self.grips.type_in(fields, message_type, message_type)
        holds_at_false = least <= 0 <= most
        holds_at_true = least <= 1 <= most
        if found == "bool" and holds_at_false == holds_at_true:
            raise self.grips.entry.error("this is a flag, so leave out `holding`")
        if found.startswith("float") and most == math.inf:
            raise self.grips.entry.error("for a measurement, say in which range it is `holding`")


@dataclass(frozen=True, eq=False)
class Source:
    """The mapping from one topic's messages to objects.

    A `silent` topic carries nothing while there is nothing to see, and that of a `state` nothing while
    nothing changes. An item must pass one of the filters in `where`. `classes` has traits by folded
    pattern. `axes` has the rows that turn a reported position into its frame's axes.
    """

    entry: Entry
    topic: str
    type: str
    traits: Traits
    paths: Mapping[str, FieldPath] = field(default_factory=dict)
    frames: tuple[FieldPath, ...] = ()
    stamps: tuple[FieldPath, ...] = ()
    attributes: Mapping[str, Attribute] = field(default_factory=dict)
    where: tuple[Filter, ...] = ()
    classes: Mapping[str, Traits] = field(default_factory=dict)
    min_score: float = -math.inf
    silent: bool = False
    state: bool = False
    view: View | None = None
    axes: tuple[Triple, ...] | None = None
    gripper: GripperSpec | None = None
    holds_for: float | None = None
    """The seconds after which a state's last message no longer holds, if there is a limit."""
    stamped_by_header: bool = False
    """Whether a message's stamp is its header's, if it has one."""
    tf_frame: str = ""
    """The frame whose pose is that of its one object. Such a source reads no fields."""
    listed: frozenset[str] = frozenset()
    """The frames that `classes` names outright, which a preset's filters must not leave out."""

    @property
    def locates(self) -> bool:
        return "pose" in self.paths or bool(self.tf_frame)

    @property
    def needs_transforms(self) -> bool:
        return self.locates or bool(self.gripper and self.gripper.hand_frame)

    @property
    def lists_all(self) -> bool:
        """Whether a message of a state lists all its objects. Transforms come one by one."""
        return "each" in self.paths and self.type != TF_TYPE

    @property
    def all_traits(self) -> list[Traits]:
        """The traits of each class of objects that it can give."""
        return list(self.classes.values()) or [self.traits]

    @property
    def named_kinds(self) -> dict[str, str]:
        """By name, the kind of each object whose name does not depend on what comes."""
        classes = self.classes or {"*": self.traits}
        kinds = {}
        for pattern, traits in classes.items():
            name = traits.name.replace("{class}", pattern)
            if name and not re.search(r"[*?[{]", name):
                kinds[name] = traits.kind
        return kinds

    def traits_of(self, label: str) -> Traits | None:
        """The traits of the first class pattern that fits. With patterns, other classes are ignored."""
        if not self.classes:
            return self.traits
        for pattern, traits in self.classes.items():
            if fnmatchcase(fold(label), pattern):
                return traits
        return None

    def offers(self, traits: Traits) -> set[str]:
        """The attributes that it gives to objects with these traits."""
        if self.gripper:
            return {HOLDS} if self.gripper.grips else {HOLDS, "gap"}
        names = {*self.attributes, *traits.attributes}
        if "class" in self.paths:
            names.add("class")
        if self.locates:
            names |= {"x", "y", "z", "yaw"}
            if "size" in self.paths or traits.default_size:
                names |= {"width", "depth", "height"}
        return names

    def check(self, fields: Fields) -> None:
        """Raise `InputError` unless every path fits the message type."""
        self._item_type(fields)
        if self.gripper:
            self.gripper.check(fields, self.type)
        for path, types in self._wanted_types():
            found = self.type_of(path, fields)
            if found not in types:
                raise path.entry.error(f"expected {_in_words(types)}, but this is {found}")

    def type_of(self, path: FieldPath, fields: Fields) -> str:
        """The type that one of its paths leads to."""
        return path.type_in(fields, self.type, self._item_type(fields))

    def _item_type(self, fields: Fields) -> str:
        each = self.paths.get("each")
        if each is None:
            return self.type
        found = each.type_in(fields, self.type, self.type)
        as_list = list_type(found)
        if as_list is None:
            raise each.entry.error(f"expected a list, but this is {found}")
        return as_list.item

    def _wanted_types(self) -> list[tuple[FieldPath, set[str]]]:
        """Each path but that of `each`, with the types that it may lead to."""
        wanted = [(path, _WANTED[key]) for key, path in self.paths.items() if key != "each"]
        wanted += [(path, _WANTED["frame"]) for path in self.frames]
        wanted += [(path, _WANTED["stamp"]) for path in self.stamps]
        for attribute in self.attributes.values():
            wanted.append((attribute.path, _SCALARS if attribute.full is None else _NUMBERS))
        for alternative in self.where:
            wanted += [(path, _SCALARS) for path, _ in alternative]
        if self.gripper and self.gripper.grips:
            wanted.append((self.gripper.grips, {*_NUMBERS, "bool"}))
        if HOLDS in self.attributes:
            wanted.append((self.attributes[HOLDS].path, {*_NUMBERS, "string"}))
        return wanted


def _in_words(types: Collection[str]) -> str:
    if _NUMBERS.issubset(types):
        return "a number or text" if "string" in types else "a number"
    return " or ".join(sorted(types))
