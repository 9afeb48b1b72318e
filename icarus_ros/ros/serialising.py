"""Serialises the messages that the agent publishes, as CDR.

rclpy's own serialiser leaves stray memory in padding, and after empty arrays. That of `rosbags` does
not, but loading it would add a sixth to the time that the node takes to start.
"""

import struct
from collections.abc import Callable, Sequence
from functools import cache, partial
from types import SimpleNamespace
from typing import Any

from rosidl_parser.definition import AbstractSequence, AbstractString, NamespacedType

from icarus_ros.messages.cdr_types import FORMATS
from icarus_ros.messages.conversion import Message
from icarus_ros.ros.interfaces import field_slots, find_type
from icarus_ros.ros.message_fields import type_name_of

_Write = Callable[[bytearray, Any], None]
"""Adds a value to the end of a message's body."""

_LITTLE_ENDIAN = b"\0\1\0\0"
_COUNT = struct.Struct("<I")


def make(type_name: str, /, **fields: Any) -> Message:
    """A message that only a `serialiser` need read."""
    return SimpleNamespace(**fields)


def serialiser(type_name: str) -> Callable[[Message], bytes]:
    """A function from a message of this type to its bytes."""
    write = _message_writer(type_name)

    def serialise(message: Message) -> bytes:
        body = bytearray()
        write(body, message)
        return _LITTLE_ENDIAN + body

    return serialise


@cache
def _message_writer(type_name: str) -> _Write:
    fields = [(name, _writer(slot)) for name, slot in field_slots(find_type(type_name)).items()]
    return partial(_write_message, fields)


def _writer(slot: Any) -> _Write:
    """For a field, by its rosidl definition."""
    if isinstance(slot, NamespacedType):
        return _message_writer(type_name_of(slot))
    if isinstance(slot, AbstractSequence):
        return partial(_write_sequence, _writer(slot.value_type))
    if isinstance(slot, AbstractString):
        return _write_string
    if type_name_of(slot) in FORMATS:
        return partial(_write_number, struct.Struct(f"<{FORMATS[type_name_of(slot)]}"))
    raise TypeError(f"cannot serialise a field of the type {slot}")


def _write_message(fields: Sequence[tuple[str, _Write]], body: bytearray, message: Message) -> None:
    for name, write in fields:
        write(body, getattr(message, name))


def _write_sequence(write: _Write, body: bytearray, items: Sequence[Any]) -> None:
    _write_number(_COUNT, body, len(items))
    for item in items:
        write(body, item)


def _write_string(body: bytearray, text: str) -> None:
    """Its count includes a closing zero."""
    data = text.encode() + b"\0"
    _write_number(_COUNT, body, len(data))
    body += data


def _write_number(form: struct.Struct, body: bytearray, number: float) -> None:
    """Each number lies at a multiple of its own size."""
    body += bytes(-len(body) % form.size) + form.pack(number)
