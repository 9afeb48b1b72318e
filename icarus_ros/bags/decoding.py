"""Decodes the serialised messages of a bag."""

import struct
from dataclasses import fields, is_dataclass

import numpy as np
from rosbags.typesys.store import Typestore

from icarus_ros.bags.storage import Topic
from icarus_ros.bags.types import humble_types, types_defined_by
from icarus_ros.messages.conversion import Message

_LITTLE_ENDIAN = b"\x00\x01"
_CDR_HEADER = 4
_MOST_PADDING = 3
"""Bytes, by which DDS rounds a message's length up."""

_WIDE = 8
"""The bytes of a float64 or an int64."""


def decode(topic: Topic, data: bytes) -> Message:
    _, message = decode_with_types(topic, data)
    return message


def decode_with_types(topic: Topic, data: bytes) -> tuple[Typestore, Message]:
    """A message, and the definitions that fit it: those in the bag, or with none ours or else Humble's."""
    types = types_defined_by(topic.type, topic.definition)
    try:
        return types, decode_as(types, topic.type, data)
    except (ValueError, struct.error):
        if topic.definition or topic.type not in humble_types().types:
            raise
        return humble_types(), decode_as(humble_types(), topic.type, data)


def decode_as(types: Typestore, type_name: str, data: bytes) -> Message:
    """Decode a message. It may end in the spare bytes that ROS leaves, but in no more.

    rclpy's `serialize_message` reserves room to align each array of wide numbers, even an empty one.
    The library would refuse that.
    """
    if data[:2] != _LITTLE_ENDIAN:
        return types.deserialize_cdr(data, type_name)
    definition = types.get_msgdef(type_name)
    body = data[_CDR_HEADER:]
    message, used = definition.deserialize_cdr_le(body, 0, definition.cls, types)
    spare = len(body) - used
    allowed = _MOST_PADDING
    if spare > allowed:
        allowed += _WIDE * _count_empty_wide_arrays(message)
    if not 0 <= spare <= allowed:
        raise ValueError(f"its length does not fit {type_name}")
    return message


def _count_empty_wide_arrays(value: object) -> int:
    if isinstance(value, np.ndarray):
        return 1 if value.size == 0 and value.itemsize == _WIDE else 0
    if isinstance(value, list):
        return sum(map(_count_empty_wide_arrays, value))
    if is_dataclass(value):
        return sum(_count_empty_wide_arrays(getattr(value, field.name)) for field in fields(value))
    return 0
