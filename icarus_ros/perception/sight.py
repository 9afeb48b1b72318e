"""One serialised message to the objects that it reports, in the robot's frame."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from icarus_ros.messages.conversion import seconds_of
from icarus_ros.messages.field_paths import Fields
from icarus_ros.perception.coder import UNWANTED
from icarus_ros.perception.descriptions import as_text
from icarus_ros.perception.detection_columns import (
    AT_ORIGIN,
    NOT_FINITE,
    DetectionColumns,
    Numbers,
    Poses,
)
from icarus_ros.perception.frames import Matrix, NoTransform
from icarus_ros.perception.item_reader import ItemReader, Items
from icarus_ros.perception.placing import Placer, Viewpoints, are_usable
from icarus_ros.perception.sources import Source

Locate = Callable[[str, float | None], tuple[Matrix, bool]]
"""A frame's transform to the robot's, at a time or else the newest, and whether it is a sensor's."""

_NOWHERE = (math.nan,) * 3


class Sight:
    """Reads the messages of one source, whose paths fit the `fields` of its type."""

    def __init__(
        self, source: Source, fields: Fields, locate: Locate, origin_means_lost: bool
    ) -> None:
        self._source = source
        self._locate = locate
        self._origin_means_lost = origin_means_lost
        self._reader = ItemReader(source, fields)
        self._columns = self._reader.columns
        self._placer = Placer(source)
        self._has_pose = "pose" in source.paths

    def read(self, data: bytes, received: float) -> DetectionColumns:
        """Raises `NoTransform` rather than use any pose in the wrong frame, or another `IcarusError`."""
        catalogue, items, own_stamps, _ = self._reader.read(data)
        items, passed_over = self._wanted(items)
        stamps = self._stamps(items)
        newest = max([*own_stamps, *stamps.tolist()], default=0.0) or None
        numbers = self._attribute_numbers(items)

        causes = self._implausible(items) if self._has_pose else {}
        implausible = [(catalogue.descriptions[items.codes[row]], causes[row]) for row in causes]
        if causes:
            kept = np.ones(len(stamps), dtype=bool)
            kept[list(causes)] = False
            items = items.only(kept)
            stamps = stamps[kept]
            numbers = numbers[kept]
        poses = self._poses(items, stamps) if self._has_pose else None
        if self._source.stamps:
            stamps = np.where(stamps, stamps, received)
        else:
            stamps.fill(received)
        return DetectionColumns(
            catalogue, items.codes, numbers, newest, stamps, poses, implausible, passed_over
        )

    def own_frames(self, data: bytes) -> list[str]:
        """The frames that a message names as a whole, which it does even if it has no item."""
        return [frame for frame in self._reader.read(data).frames if frame]

    def _wanted(self, items: Items) -> tuple[Items, list[str]]:
        """The items that pass the filters, and the classes of the others that score enough."""
        scores = items.numbers[:, self._columns.score]
        if scores.size:
            too_low = scores[:, 0] < self._source.min_score
            if np.count_nonzero(too_low):
                items = items.only(~too_low)
        if UNWANTED not in items.codes.tolist():
            return items, []
        unwanted = items.codes == UNWANTED
        return items.only(~unwanted), list(map(as_text, items.labels[unwanted].tolist()))

    def _stamps(self, items: Items) -> Numbers:
        """The first of each item's stamps that is filled in, or 0."""
        if not self._source.stamps:
            return np.zeros(len(items.codes))
        parts = items.numbers[:, self._columns.stamps]
        stamps, *others = seconds_of(parts[:, ::2], parts[:, 1::2]).T
        for other in others:
            stamps = np.where(stamps, stamps, other)
        return stamps  # type: ignore[no-any-return]

    def _attribute_numbers(self, items: Items) -> Numbers:
        """The values of the attributes that are numbers. Each row begins with those that its item has."""
        numbers = items.numbers[:, self._columns.attributes].copy()
        for column, attribute in enumerate(self._reader.numeric_attributes.values()):
            if attribute.full is not None:
                numbers[:, column] = attribute.shares(numbers[:, column])
        if items.has_attribute is None:
            return numbers
        order = np.argsort(~items.has_attribute, axis=1, kind="stable")
        return np.take_along_axis(np.where(items.has_attribute, numbers, 0), order, axis=1)

    def _implausible(self, items: Items) -> dict[int, str]:
        """By row, why a pose is of no use."""
        poses = items.numbers[:, self._columns.pose]
        if not poses.size:
            return {}
        usable = are_usable(poses)
        causes = dict.fromkeys(_rows(~usable), NOT_FINITE)
        # Drivers report an object that they have lost at exactly the origin, but a robot may be there.
        positions = poses[:, :3]
        if not self._source.state and np.count_nonzero(positions) < positions.size:
            for row in _rows(usable & ~positions.any(axis=1)):
                frame = items.frames[row]
                if self._origin_means_lost or not frame or self._is_sensor(frame):
                    causes[row] = AT_ORIGIN
        return causes

    def _is_sensor(self, frame: str) -> bool:
        _, is_sensor = self._locate(frame, None)
        return is_sensor

    def _poses(self, items: Items, stamps: Numbers) -> Poses | None:
        poses = items.numbers[:, self._columns.pose]
        if not poses.size:
            return None
        sizes = items.numbers[:, self._columns.size]
        seen = self._viewpoints(items.frames.tolist(), stamps.tolist())
        return self._placer.place(poses, sizes, items.traits, seen)

    def _viewpoints(self, frames: list[str], stamps: list[float]) -> Viewpoints:
        """Locate each frame once for each of its stamps."""
        if not all(frames):
            raise NoTransform("the message names no frame")
        moments = list(zip(frames, stamps, strict=True))
        distinct = {moment: index for index, moment in enumerate(dict.fromkeys(moments))}
        transforms = []
        sensors = []
        for frame, stamp in distinct:
            # A state still holds, so it goes by the transforms of now.
            time = stamp if stamp and not self._source.state else None
            transform, is_sensor = self._locate(frame, time)
            transforms.append(transform)
            sensors.append(transform[:3, 3] if is_sensor else _NOWHERE)
        if len(distinct) == 1:
            return Viewpoints(np.array(transforms), np.array(sensors))
        indices = [distinct[moment] for moment in moments]
        return Viewpoints(np.array(transforms)[indices], np.array(sensors)[indices])


def _rows(chosen: NDArray[np.bool_]) -> list[int]:
    (rows,) = chosen.nonzero()
    return rows.tolist()
