"""One message to the objects that it reports, in the robot's frame."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from icarus_ros.errors import IcarusError
from icarus_ros.language.expressions import Value
from icarus_ros.language.hands import HOLDS, NOTHING
from icarus_ros.language.text import as_name, fold
from icarus_ros.messages.conversion import Message, read_time
from icarus_ros.messages.field_paths import FieldPath
from icarus_ros.perception.frames import Matrix, NoTransform, Placement, Triple, read_placement
from icarus_ros.perception.occlusion import Box
from icarus_ros.perception.sources import Source, Traits

MAX_ITEMS = 5000
SIZES = (0.002, 5.0)
"""Metres. A reported size outside this range is in pixels or is a placeholder."""

NOT_FINITE = "its pose is not usable"
AT_ORIGIN = "its pose is at the origin"
FAR_OUTSIDE = "its pose is far outside the workspace"

_OVERTAKEN = 1.0

Identity = tuple[bool, str]
"""Whether detections have a name, and that name or else their class, folded."""


@dataclass(slots=True)
class Detection:
    """An object in one message. It has a `name` if its identity is known, else only a `label`.

    A `numbered` one owes its name to a tracker's id, which may change. `size` is its width along
    `yaw`, its depth and its height. `sensor` is where it was seen from, if that is known.
    """

    kind: str
    label: str
    name: str
    identity: Identity
    numbered: bool
    attributes: Mapping[str, Value]
    stamp: float = 0.0
    position: Triple | None = None
    yaw: float = 0.0
    size: Triple | None = None
    sensor: Triple | None = None

    @property
    def box(self) -> Box:
        return Box(self.name, self.kind, self.position or (0.0, 0.0, 0.0), self.size, self.yaw)

    def repeats(self, earlier: "Detection") -> bool:
        """Whether it is no news: the same picture again, or one that was overtaken on its way."""
        return 0 <= earlier.stamp - self.stamp < _OVERTAKEN and self.sensor == earlier.sensor


@dataclass
class Sighting:
    """The detections of one message, and its stamp if it has one.

    `implausible` has those whose poses are no use, with the reason, and `passed_over` the classes
    of the items that the source does not want.
    """

    detections: list[Detection] = field(default_factory=list)
    implausible: list[tuple[Detection, str]] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)
    stamp: float | None = None


Locate = Callable[[str, float | None], tuple[Matrix, bool]]
"""A frame's transform to the robot's, at a time or else the newest, and whether it is a sensor's."""

_Get = Callable[[FieldPath], Any]


class _Report(NamedTuple):
    detection: Detection
    placement: Placement
    size: Triple | None
    offset: Triple


def sight(
    source: Source, message: Message, received: float, locate: Locate, origin_means_lost: bool
) -> Sighting:
    """Raises `NoTransform` rather than use any pose in the wrong frame."""
    sighting = Sighting()
    paths = source.paths
    stamps = {
        read_time(found) for p in source.stamps if p.from_message and (found := p.get(message))
    }
    reports: dict[tuple[str, float], list[_Report]] = defaultdict(list)
    for get, label, traits in _items(source, message, sighting.passed_over):
        stamp = next(filter(None, (read_time(s) for s in map(get, source.stamps) if s)), 0.0)
        stamps.add(stamp)
        detection = _describe(source, get, label, traits)
        detection.stamp = stamp or received
        if not source.locates:
            sighting.detections.append(detection)
            continue
        pose = get(paths["pose"])
        placement = None if pose is None else read_placement(pose)
        if placement is None:
            sighting.implausible.append((detection, NOT_FINITE))
            continue
        frame = next(filter(None, map(get, source.frames)), "")
        # Drivers report an object that they have lost at exactly the origin, but a robot may be there.
        at_origin = not (any(placement.position) or source.state)
        if at_origin and (origin_means_lost or not frame or locate(frame, None)[1]):
            sighting.implausible.append((detection, AT_ORIGIN))
            continue
        if not frame:
            raise NoTransform("the message names no frame")
        size = _size(get(paths["size"]) if "size" in paths else None) or traits.default_size
        reports[frame, stamp].append(_Report(detection, placement, size, traits.offset))
    for (frame, stamp), group in reports.items():
        # A state still holds, so it goes by the transforms of now.
        _place(group, *locate(frame, None if source.state else stamp or None), source.axes)
        sighting.detections += [report.detection for report in group]
    sighting.stamp = max(stamps, default=0.0) or None
    return sighting


def _items(
    source: Source, message: Message, passed_over: list[str]
) -> Iterator[tuple[_Get, str, Traits]]:
    """For each item that passes the filters, a reader of its fields, its class, and the traits."""
    paths = source.paths
    items = paths["each"].get(message) if "each" in paths else [message]
    if items is not None and len(items) > MAX_ITEMS:
        raise IcarusError(f"a message has {len(items):,} items, over the limit of {MAX_ITEMS:,}")
    scored = "score" in paths and source.min_score > -math.inf
    for index, item in enumerate(() if items is None else items):

        def get(path: FieldPath, item: Message = item, index: int = index) -> Any:
            return path.get(message, item, index)

        if scored and (score := get(paths["score"])) is not None and score < source.min_score:
            continue
        label = _text(get(paths["class"])) if "class" in paths else ""
        if (traits := _traits_of(source, label)) and _passes(source, get, label):
            yield get, label, traits
        else:
            passed_over.append(label)


_traits_of = lru_cache(maxsize=2 * MAX_ITEMS)(Source.traits_of)


def _passes(source: Source, get: _Get, label: str) -> bool:
    if not source.where or fold(label) in source.listed:
        return True
    return any(
        all(fnmatchcase(fold(_text(get(path))), wanted) for path, wanted in wanted_fields)
        for wanted_fields in source.where
    )


def _describe(source: Source, get: _Get, label: str, traits: Traits) -> Detection:
    identity = _text(get(source.paths["id"])) if "id" in source.paths else ""
    template = traits.name or "{id}"
    missing = ("{id}" in template and not identity) or ("{class}" in template and not label)
    name = "" if missing else _word(template.replace("{id}", identity).replace("{class}", label))
    attributes: dict[str, Value] = {"class": _word(label)} if label else {}
    attributes |= traits.attributes
    for key, path in source.attributes.items():
        if (value := get(path)) is not None:
            attributes[key] = value if isinstance(value, str) else float(value)
    if isinstance(held := attributes.get(HOLDS), str):
        attributes[HOLDS] = _word(held) or NOTHING
    numbered = "{id}" in template and label not in ("", identity)
    label = _word(label or traits.kind)
    return Detection(
        traits.kind, label, name, (bool(name), fold(name or label)), numbered, attributes
    )


def _size(reported: Message) -> Triple | None:
    size = (reported.x, reported.y, reported.z) if reported else (0.0,)
    return size if all(SIZES[0] <= side <= SIZES[1] for side in size) else None


def _place(
    reports: list[_Report], transform: Matrix, is_sensor: bool, axes: tuple[Triple, ...] | None
) -> None:
    """Give detections their poses. Whichever of an object's axes is nearest the vertical is its height."""
    turn = transform[:3, :3] if axes is None else transform[:3, :3] @ axes
    turns = turn @ Rotation.from_quat([r.placement.orientation for r in reports]).as_matrix()
    if axes and np.linalg.det(axes) < 0:  # A mirror image of the object's own axes too.
        turns = turns @ np.transpose(axes)
    positions = [r.placement.position for r in reports] @ turn.T + transform[:3, 3]
    positions += np.einsum("nij,nj->ni", turns, [r.offset for r in reports])
    ups = np.abs(turns[:, 2]).argmax(axis=1).tolist()
    sensor = tuple(transform[:3, 3].tolist()) if is_sensor else None
    for (detection, _, size, _), position, (xs, ys, _), up in zip(
        reports, positions.tolist(), turns.tolist(), ups, strict=True
    ):
        along, across = ((1, 2), (0, 2), (0, 1))[up]
        detection.position = tuple(position)
        detection.sensor = sensor
        detection.yaw = math.atan2(ys[along], xs[along])
        detection.size = size and (size[along], size[across], size[up])


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    return (
        ""
        if value is None
        else str(value)
        if isinstance(value, int | np.integer)
        else as_name(value)
    )


@lru_cache(maxsize=2 * MAX_ITEMS)
def _word(text: str) -> str:
    """Text as a name that a task can mention."""
    return re.sub(r"[\s();,\"'`\[\]{}]+", "-", text.strip()).lstrip("?:*")
