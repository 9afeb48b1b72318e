"""The plain way from one decoded message to the objects that it reports, item by item.

`perception/sight.py` does the same in columns, from the message's bytes.
"""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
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
from icarus_ros.perception.detection_columns import AT_ORIGIN, NOT_FINITE
from icarus_ros.perception.frames import Matrix, NoTransform, Placement, Triple
from icarus_ros.perception.sources import Filter, Source, Traits
from support.plain_perception.detections import Detection

MAX_ITEMS = 5000

SIZES = (0.002, 5.0)
"""Metres. A reported size outside this range is in pixels or is a placeholder."""

_LEVEL_AXES = ((1, 2), (0, 2), (0, 1))
"""For each of an object's axes that may be upright, the axes of its width and its depth."""


@dataclass
class Sighting:
    """The detections of one message, and its stamp if it has one.

    `implausible` has the detections whose poses are no use, with the reason, and `passed_over` the classes
    of the items that the source does not want.
    """

    detections: list[Detection] = field(default_factory=list)
    implausible: list[tuple[Detection, str]] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)
    stamp: float | None = None


Locate = Callable[[str, float | None], tuple[Matrix, bool]]
"""A frame's transform to the robot's, at a time or else the newest, and whether it is a sensor's."""


@dataclass(slots=True)
class _MessageItem:
    """One of the items that a message lists, or the whole message if it lists none."""

    message: Message
    value: Message
    index: int

    def get(self, path: FieldPath) -> Any:
        return path.get(self.message, self.value, self.index)

    def stamp(self, paths: Sequence[FieldPath]) -> float:
        """The first of some stamps that is filled in, or 0."""
        for path in paths:
            stamp = self.get(path)
            seconds = read_time(stamp) if stamp else 0.0
            if seconds:
                return seconds
        return 0.0

    def frame(self, paths: Sequence[FieldPath]) -> str:
        """The first of some frames that is filled in, or ""."""
        for path in paths:
            frame: str | None = self.get(path)
            if frame:
                return frame
        return ""


class _Report(NamedTuple):
    """A detection that is yet to be placed, with its pose and size as the message has them."""

    detection: Detection
    placement: Placement
    size: Triple | None
    offset: Triple


def sight(
    source: Source, message: Message, received: float, locate: Locate, origin_means_lost: bool
) -> Sighting:
    """Read one message. Raises `NoTransform` rather than use any pose in the wrong frame."""
    sighting = Sighting()
    stamps = _message_stamps(source, message)
    reports: dict[tuple[str, float], list[_Report]] = defaultdict(list)
    for item, label, traits in _wanted_items(source, message, sighting.passed_over):
        stamp = item.stamp(source.stamps)
        stamps.add(stamp)
        detection = _describe(source, item, label, traits)
        detection.stamp = stamp or received
        if not source.locates:
            sighting.detections.append(detection)
            continue

        pose = item.get(source.paths["pose"])
        placement = None if pose is None else read_placement(pose)
        if placement is None:
            sighting.implausible.append((detection, NOT_FINITE))
            continue
        frame = item.frame(source.frames)
        # Drivers report an object that they have lost at exactly the origin, but a robot may be there.
        may_be_lost = not any(placement.position) and not source.state
        if may_be_lost and (origin_means_lost or not frame or _is_sensor(frame, locate)):
            sighting.implausible.append((detection, AT_ORIGIN))
            continue
        if not frame:
            raise NoTransform("the message names no frame")
        size = _reported_size(source, item) or traits.default_size
        reports[frame, stamp].append(_Report(detection, placement, size, traits.offset))

    for (frame, stamp), group in reports.items():
        # A state still holds, so it goes by the transforms of now.
        time = stamp if stamp and not source.state else None
        transform, is_sensor = locate(frame, time)
        _place(group, transform, is_sensor, source.axes)
        sighting.detections += [report.detection for report in group]
    sighting.stamp = max(stamps, default=0.0) or None
    return sighting


def header_stamp(message: Message) -> float:
    """The stamp in a message's standard header, or 0 if it has none."""
    stamp: Message = getattr(getattr(message, "header", None), "stamp", None)
    return read_time(stamp) if hasattr(stamp, "nanosec") else 0.0


def _is_sensor(frame: str, locate: Locate) -> bool:
    _, is_sensor = locate(frame, None)
    return is_sensor


def _message_stamps(source: Source, message: Message) -> set[float]:
    """The stamps of the message as a whole, which it has even if it has no items."""
    if source.stamped_by_header:
        return {header_stamp(message)}
    stamps = [path.get(message) for path in source.stamps if path.from_message]
    return {read_time(stamp) for stamp in stamps if stamp}


def _wanted_items(
    source: Source, message: Message, passed_over: list[str]
) -> Iterator[tuple[_MessageItem, str, Traits]]:
    """Each item that passes the filters, with its class and its traits.

    The classes of the others are added to `passed_over`, unless they only score too little.
    """
    paths = source.paths
    values = paths["each"].get(message) if "each" in paths else [message]
    if values is None:
        return
    if len(values) > MAX_ITEMS:
        raise IcarusError(f"a message has {len(values):,} items, over the limit of {MAX_ITEMS:,}")
    scored = "score" in paths and source.min_score > -math.inf
    for index, value in enumerate(values):
        item = _MessageItem(message, value, index)
        score = item.get(paths["score"]) if scored else None
        if score is not None and score < source.min_score:
            continue
        label = _text(item.get(paths["class"])) if "class" in paths else ""
        traits = _traits_of(source, label)
        if traits and _passes(source, item, label):
            yield item, label, traits
        else:
            passed_over.append(label)


_traits_of = lru_cache(maxsize=2 * MAX_ITEMS)(Source.traits_of)


def _passes(source: Source, item: _MessageItem, label: str) -> bool:
    """Whether `where` lets an item through."""
    if not source.where or fold(label) in source.listed:
        return True
    return any(_fits(item, alternative) for alternative in source.where)


def _fits(item: _MessageItem, patterns: Filter) -> bool:
    for path, pattern in patterns:
        text = _text(item.get(path))
        if not fnmatchcase(fold(text), pattern):
            return False
    return True


def _describe(source: Source, item: _MessageItem, label: str, traits: Traits) -> Detection:
    """An item's detection, as yet with no stamp and no pose."""
    item_id = _text(item.get(source.paths["id"])) if "id" in source.paths else ""
    template = traits.name or "{id}"
    name = _fill_name(template, item_id, label)
    numbered = "{id}" in template and label not in ("", item_id)
    attributes = _attributes(source, item, label, traits)
    label = as_word(label or traits.kind)
    identity = (bool(name), fold(name or label))
    return Detection(traits.kind, label, name, identity, numbered, attributes)


def _fill_name(template: str, item_id: str, label: str) -> str:
    """The name that a template gives, or "" if the item lacks a part of it."""
    if ("{id}" in template and not item_id) or ("{class}" in template and not label):
        return ""
    return as_word(template.replace("{id}", item_id).replace("{class}", label))


def _attributes(source: Source, item: _MessageItem, label: str, traits: Traits) -> dict[str, Value]:
    attributes: dict[str, Value] = {"class": as_word(label)} if label else {}
    attributes |= traits.attributes
    for key, attribute in source.attributes.items():
        reading = item.get(attribute.path)
        if reading is not None:
            attributes[key] = _attribute_value(attribute, reading)
    held = attributes.get(HOLDS)
    if isinstance(held, str):
        attributes[HOLDS] = as_word(held) or NOTHING
    return attributes


def _attribute_value(attribute, reading):
    if isinstance(reading, str):
        return reading
    if attribute.full is None:
        return float(reading)
    share = float(reading) / attribute.full
    if share > 1.5:
        raise IcarusError(f"its {attribute.path.entry.text()} is far above {attribute.full:g}")
    return share


def read_placement(value):
    """A Pose, Transform, Point or Vector3. None if it is not finite or its quaternion is zero."""
    point = getattr(value, "position", None) or getattr(value, "translation", value)
    turn = getattr(value, "orientation", None) or getattr(value, "rotation", None)
    position = (point.x, point.y, point.z)
    orientation = (turn.x, turn.y, turn.z, turn.w) if turn else (0.0, 0.0, 0.0, 1.0)
    usable = math.hypot(*position) < 1e9 and 0.5 < math.hypot(*orientation) < 1.5
    return Placement(position, orientation) if usable else None


def _reported_size(source: Source, item: _MessageItem) -> Triple | None:
    """None unless the item has a size within `SIZES`."""
    reported = item.get(source.paths["size"]) if "size" in source.paths else None
    if not reported:
        return None
    size = (reported.x, reported.y, reported.z)
    least, most = SIZES
    return size if all(least <= side <= most for side in size) else None


def _place(
    reports: list[_Report], transform: Matrix, is_sensor: bool, axes: tuple[Triple, ...] | None
) -> None:
    """Give detections their poses. Whichever of an object's axes is nearest the vertical is its height."""
    positions, turns = _in_robot_frame(reports, transform, axes)
    upright_axes = np.abs(turns[:, 2]).argmax(axis=1).tolist()
    sensor = tuple(transform[:3, 3].tolist()) if is_sensor else None
    poses = zip(reports, positions.tolist(), turns.tolist(), upright_axes, strict=True)
    for report, position, (x_parts, y_parts, _), up in poses:
        along, across = _LEVEL_AXES[up]
        detection = report.detection
        detection.position = tuple(position)
        detection.sensor = sensor
        detection.yaw = math.atan2(y_parts[along], x_parts[along])
        size = report.size
        if size:
            detection.size = (size[along], size[across], size[up])


def _in_robot_frame(
    reports: list[_Report], transform: Matrix, axes: tuple[Triple, ...] | None
) -> tuple[Matrix, Matrix]:
    """The centre of each object, and the matrix whose columns are its own axes."""
    frame_turn = transform[:3, :3] if axes is None else transform[:3, :3] @ axes
    orientations = [report.placement.orientation for report in reports]
    turns = frame_turn @ Rotation.from_quat(orientations).as_matrix()
    if axes and np.linalg.det(axes) < 0:  # A mirror image of the object's own axes too.
        turns = turns @ np.transpose(axes)
    positions = [report.placement.position for report in reports] @ frame_turn.T + transform[:3, 3]
    positions += np.einsum("nij,nj->ni", turns, [report.offset for report in reports])
    return positions, turns


def _text(value: Any) -> str:
    """A field's value as text, for a name or a pattern."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, int | np.integer):
        return str(value)
    return as_name(value)


@lru_cache(maxsize=2 * MAX_ITEMS)
def as_word(text: str) -> str:
    """Text as a name that a task can mention."""
    return re.sub(r"[\s();,\"'`\[\]{}]+", "-", text.strip()).lstrip("?:*")
