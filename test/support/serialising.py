"""Serialises messages of any type in the plainest way, for tests that feed a perceiver."""

import struct
from functools import cache

from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from icarus_ros.bags.types import fields_of, known_types

FOREIGN = {
    "ros2_aruco_interfaces/msg/ArucoMarkers": "std_msgs/Header header\nint64[] marker_ids\ngeometry_msgs/Pose[] poses",
    "yolo_msgs/msg/DetectionArray": "std_msgs/Header header\nDetection[] detections",
    "yolo_msgs/msg/Detection": "int32 class_id\nstring class_name\nfloat64 score\nstring id\nBoundingBox3D bbox3d",
    "yolo_msgs/msg/BoundingBox3D": "geometry_msgs/Pose center\ngeometry_msgs/Vector3 size\nstring frame_id",
}
NUMBERS = {
    "bool": "?",
    "byte": "B",
    "char": "B",
    "float32": "f",
    "float64": "d",
    "int8": "b",
    "int16": "h",
    "int32": "i",
    "int64": "q",
    "uint8": "B",
    "uint16": "H",
    "uint32": "I",
    "uint64": "Q",
}


def types_with(definitions):
    """The types that the agent knows, and some more, given by their names and their `.msg` texts."""
    store = get_typestore(Stores.EMPTY)
    store.register(known_types().fielddefs)
    for name, text in definitions.items():
        store.register(get_types_from_msg(text, name))
    return store


@cache
def all_fields():
    return fields_of(types_with(FOREIGN))


def serialise(message, type_name, fields=None, order="<", stray=lambda: 0xA5):
    """A field that the message lacks is left blank. Each gap is filled with `stray` bytes, as by DDS."""
    fields = fields or all_fields()
    body = bytearray()

    def number(letter, value):
        packed = struct.pack(order + letter, value)
        while len(body) % len(packed):
            body.append(stray())
        body.extend(packed)

    def write(value, kind):
        if kind in NUMBERS:
            number(NUMBERS[kind], 0 if value is None else value)
        elif kind in fields:
            for name, member in fields[kind].items():
                write(getattr(value, name, None), member)
        elif kind == "string":
            text = (value or "").encode() + b"\0"
            number("I", len(text))
            body.extend(text)
        else:
            item_kind, _, length = kind[:-1].partition("[")
            items = [None] * int(length or 0) if value is None else value
            if not length:
                number("I", len(items))
            if item_kind == "float64" and len(items) and not any(items):  # A covariance, mostly.
                number("d", 0)
                body.extend(bytes(8 * (len(items) - 1)))
                return
            for item in items:
                write(item, item_kind)

    write(message, type_name)
    return (b"\0\1\0\0" if order == "<" else b"\0\0\0\0") + body


class HearingObjects:
    """A perceiver that is given messages as objects, and hears their bytes."""

    def __init__(self, perceiver, config):
        self.perceiver = perceiver
        self._types = config.topics
        for topic in self._types:
            perceiver.define(topic, all_fields())

    def __getattr__(self, name):
        return getattr(self.perceiver, name)

    def hear(self, topic, message, now):
        if topic in self._types:
            self.perceiver.hear(topic, serialise(message, self._types[topic]), now)
