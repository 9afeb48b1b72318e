"""One message to the objects that it reports, in the robot's frame."""

import math
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cache
from typing import Any

import numpy as np

from icarus_ros.errors import IcarusError
from icarus_ros.language.expressions import Value
from icarus_ros.language.text import as_name, fold
from icarus_ros.messages import Message, read_time
from icarus_ros.perception.frames import Matrix, NoTransform, read_placement
from icarus_ros.perception.paths import FieldPath
from icarus_ros.perception.sources import Source, Traits, Triple

MAX_ITEMS = 5000
SIZES = (0.002, 5.0)
"""Metres. A reported size outside this range is in pixels or is a placeholder."""


@dataclass(frozen=True)
class Detection:
    """An object in one message. It has a `name` if its identity is known, else only a `label`.

    `size` is its width along `yaw`, its depth and its height.
    """

    kind: str
    label: str
    name: str
    attributes: Mapping[str, Value]
    position: Triple | None = None
    yaw: float = 0.0
    size: Triple | None = None


@dataclass(frozen=True)
class Sighting:
    """The detections of one message, how many of its poses were unusable, and its stamp if it has one."""

    detections: list[Detection]
    unusable: int
    stamp: float | None


Locate = Callable[[str, float | None], Matrix]
"""The transform from a frame, at a time or else the newest, to the robot's frame."""


def sight(source: Source, message: Message, locate: Locate) -> Sighting:
    """Raises `NoTransform` rather than use any pose in the wrong frame."""
    locate = cache(locate)
    detections, unusable = [], 0
    stamps = [
        read_time(found) for p in source.stamps if p.from_message and (found := p.get(message))
    ]
    for get, traits in _items(source, message):
        stamp = next(
            filter(None, (read_time(found) for p in source.stamps if (found := get(p)))), None
        )
        stamps.append(stamp or 0.0)
        detection = _describe(source, get, traits)
        if "pose" not in source.paths:
            detections.append(detection)
            continue
        pose = get(source.paths["pose"])
        placement = None if pose is None else read_placement(pose)
        # Drivers report an object that they have lost at exactly the origin.
        if placement is None or not any(placement.position):
            unusable += 1
            continue
        if not (frame := next(filter(None, map(get, source.frames)), "")):
            raise NoTransform("the message names no frame")
        size = get(source.paths["size"]) if "size" in source.paths else None
        detections.append(
            _place(detection, locate(frame, stamp) @ placement.matrix(), size, traits)
        )
    return Sighting(detections, unusable, max(stamps, default=0.0) or None)


def _items(source: Source, message: Message) -> Iterator[tuple[Callable[[FieldPath], Any], Traits]]:
    """For each item that passes the filters, a reader of its fields, and its class's traits."""
    paths = source.paths
    items = paths["each"].get(message) if "each" in paths else [message]
    if items is not None and len(items) > MAX_ITEMS:
        raise IcarusError(f"a message has {len(items):,} items, over the limit of {MAX_ITEMS:,}")
    for index, item in enumerate(() if items is None else items):

        def get(path: FieldPath, item: Message = item, index: int = index) -> Any:
            return path.get(message, item, index)

        score = get(paths["score"]) if "score" in paths else None
        if score is not None and score < source.min_score:
            continue
        if any(not fnmatchcase(fold(_text(get(path))), wanted) for path, wanted in source.where):
            continue
        if traits := source.traits_of(_text(get(paths["class"])) if "class" in paths else ""):
            yield get, traits


def _describe(source: Source, get: Callable[[FieldPath], Any], traits: Traits) -> Detection:
    label, identity = (
        _text(get(source.paths[k])) if k in source.paths else "" for k in ("class", "id")
    )
    template = traits.name or "{id}"
    missing = ("{id}" in template and not identity) or ("{class}" in template and not label)
    name = "" if missing else template.replace("{id}", identity).replace("{class}", label)
    attributes: dict[str, Value] = {"class": _word(label)} if label else {}
    attributes |= traits.attributes
    for key, path in source.attributes.items():
        if (value := get(path)) is not None:
            attributes[key] = value if isinstance(value, str) else float(value)
    return Detection(traits.kind, _word(label or traits.kind), _word(name), attributes)


def _place(detection: Detection, pose: Matrix, reported: Message, traits: Traits) -> Detection:
    """Whichever of the object's axes is nearest the vertical gives its height."""
    size: Triple | None = (reported.x, reported.y, reported.z) if reported else None
    if size is None or not all(SIZES[0] <= side <= SIZES[1] for side in size):
        size = traits.default_size
    up = int(np.abs(pose[2, :3]).argmax())
    along, across = (axis for axis in range(3) if axis != up)
    return replace(
        detection,
        position=tuple((pose[:3] @ (*traits.offset, 1.0)).tolist()),
        yaw=math.atan2(pose[1, along], pose[0, along]),
        size=size and (size[along], size[across], size[up]),
    )


def _text(value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    return (
        ""
        if value is None
        else str(value)
        if isinstance(value, str | int | np.integer)
        else as_name(value)
    )


def _word(text: str) -> str:
    """Text as a name that a task can mention."""
    return re.sub(r"[\s();,\"'`\[\]{}]+", "-", text.strip()).lstrip("?:*")
