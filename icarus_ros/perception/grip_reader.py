"""Reads the serialised messages on a hand's topic."""

import math
from typing import NamedTuple

from icarus_ros.messages.column_reader import ColumnReader, Wanted
from icarus_ros.messages.conversion import seconds_of
from icarus_ros.messages.field_paths import Fields
from icarus_ros.messages.standard_fields import header_stamp_steps
from icarus_ros.perception.sources import GripperSpec


class GripMessage(NamedTuple):
    """The `stamp` in a message's header or else 0, its value for `grips` or else NaN, and its `joints`."""

    stamp: float
    grips: float
    joints: dict[str, float]


class GripReader:
    """Reads the field that says a hand `grips`, or else the positions of a `JointState`."""

    def __init__(self, spec: GripperSpec, type_name: str, fields: Fields) -> None:
        stamp = header_stamp_steps(fields, type_name)
        if spec.grips:
            wanted = Wanted(numbers=[spec.grips.steps], singles=stamp)
        else:
            wanted = Wanted(texts=[("name",)], numbers=[("position",)], singles=stamp)
        self._reader = ColumnReader(fields, type_name, wanted)

    def read(self, data: bytes) -> GripMessage:
        """Raises `IcarusError` for a message that makes no sense."""
        _, texts, numbers, present, stamp = self._reader.read(data)
        seconds = seconds_of(*stamp) if stamp else 0.0
        if not texts:
            return GripMessage(seconds, numbers.item() if present is None else math.nan, {})
        ((names,),) = texts
        return GripMessage(seconds, math.nan, dict(zip(names, numbers[0].tolist(), strict=False)))
