"""Serialised `Percepts` messages to columns."""

from typing import Any

import numpy as np

from icarus_ros.errors import IcarusError
from icarus_ros.messages.column_reader import ColumnReader, Wanted
from icarus_ros.messages.conversion import PERCEPTS, seconds_of
from icarus_ros.messages.field_paths import SAME_INDEX, Fields
from icarus_ros.perception.coder import Coder
from icarus_ros.perception.detection_columns import Catalogue, Description, DetectionColumns

PERCEPTS_FIELDS: Fields = {
    PERCEPTS: {"header": "std_msgs/msg/Header", "percepts": "icarus_ros/msg/Percept[]"},
    "std_msgs/msg/Header": {"stamp": "builtin_interfaces/msg/Time", "frame_id": "string"},
    "builtin_interfaces/msg/Time": {"sec": "int32", "nanosec": "uint32"},
    "icarus_ros/msg/Percept": {
        "kind": "string",
        "name": "string",
        "number_names": "string[]",
        "numbers": "float64[]",
        "symbol_names": "string[]",
        "symbols": "string[]",
        "unseen": "bool",
    },
}
"""As in `interfaces/msg`. Parsing those files would slow the node's start."""

_WANTED = Wanted(
    each=("percepts",),
    texts=[("percepts", SAME_INDEX, name) for name in PERCEPTS_FIELDS["icarus_ros/msg/Percept"]],
    numbers=[("percepts", SAME_INDEX, "numbers")],
    singles=[("header", "stamp", "sec"), ("header", "stamp", "nanosec"), ("header", "frame_id")],
)


class PerceptsReader:
    """Reads the messages of the topic `percepts`, whose poses must be in one `frame`.

    While only numbers change, its columns have the very same array of codes.
    """

    def __init__(self, frame: str) -> None:
        self._frame = frame
        self._reader = ColumnReader(PERCEPTS_FIELDS, PERCEPTS, _WANTED)
        self._coder = Coder(_describe)
        self._texts: list[list[Any]] = []
        self._catalogue = Catalogue()
        self._codes = np.empty(0, dtype=np.intp)

    def read(self, data: bytes) -> DetectionColumns:
        """Raises `IcarusError` for a message that makes no sense, or is in another frame."""
        items, texts, numbers, _, (sec, nanosec, frame) = self._reader.read(data)
        if frame not in ("", self._frame):
            raise IcarusError(f"they are in the frame '{frame}', not '{self._frame}'")
        if texts is not self._texts:
            self._catalogue, self._codes = self._coder.codes(texts, items)
            self._texts = texts
        stamp = seconds_of(sec, nanosec) or None
        return DetectionColumns(self._catalogue, self._codes, numbers, stamp)


def _describe(texts: tuple[Any, ...]) -> Description:
    kind, name, number_names, number_count, symbol_names, symbols, unseen = texts
    for names, count in ((number_names, number_count), (symbol_names, len(symbols))):
        if len(names) != count:
            raise IcarusError(f"'{name}' has {len(names)} names for {count} values")
    numeric = [(number_name, None) for number_name in number_names]
    attributes = (*numeric, *zip(symbol_names, symbols, strict=True))
    return Description(kind, name, attributes, unseen=unseen)
