"""How CDR, the serialised form of ROS messages, stores each type.

A message has a header of four bytes, and then its body. Each number lies at a multiple of its own size
in the body, and what lies in the gaps is arbitrary. A sequence begins with its count, in a *word* of four
bytes. So does a string, whose count includes a closing zero. An array of fixed length has no count.
"""

import struct
import sys
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from icarus_ros.errors import IcarusError
from icarus_ros.messages.field_paths import Fields, list_type

HEADER = 4
WORD = 4
"""Both in bytes."""

Positions = NDArray[np.intp]
"""Places in a message. They are in bytes, unless they are said to be words."""

STRING = "string"

FORMATS = {
    "bool": "?",
    "byte": "B",
    "char": "B",
    "int8": "b",
    "uint8": "B",
    "int16": "h",
    "uint16": "H",
    "int32": "i",
    "uint32": "I",
    "int64": "q",
    "uint64": "Q",
    "float32": "f",
    "float64": "d",
}
"""The letter by which `struct` and numpy know each type of number."""

SIZES = {name: struct.calcsize(f"<{letter}") for name, letter in FORMATS.items()}

_BYTE_ORDERS = {b"\0\0": ">", b"\0\1": "<"}
_NATIVE_ORDER = "<" if sys.byteorder == "little" else ">"


class Unreadable(IcarusError):
    """Some bytes are no message of the type that they should have."""


class Packing(NamedTuple):
    """The form of a type that is only numbers of one `size`, so that a list of it has no gaps.

    `offsets` has the place of each number, by the names of the fields that lead to it.
    """

    size: int
    offsets: dict[tuple[str, ...], int]

    @property
    def stride(self) -> int:
        """The bytes from one item of a list to the next."""
        return self.size * len(self.offsets)


def byte_order(data: bytes) -> str:
    """The sign by which `struct` and numpy know the byte order of a message."""
    order = _BYTE_ORDERS.get(data[:2])
    if order is None:
        raise Unreadable("a message is not in plain CDR")
    return order


def native_words(data: bytes) -> NDArray[np.uint32]:
    """The words of a message, in the machine's byte order. Its length must be a multiple of theirs."""
    is_native = byte_order(data) == _NATIVE_ORDER
    words = np.frombuffer(data, np.uint32)
    return words if is_native else words.byteswap()


def stored_type(type_name: str) -> str:
    """The type as which one is stored. ROS's middlewares give each wide character a word."""
    return "uint32[]" if type_name == "wstring" else type_name


def members(fields: Fields, type_name: str) -> dict[str, str]:
    """The fields of a message type, with the types as which they are stored."""
    if type_name not in fields:
        raise IcarusError(f"a field of the type {type_name} cannot be read")
    own = {name: stored_type(found) for name, found in fields[type_name].items()}
    return own or {"": "uint8"}  # A message with no fields has one byte.


def first_size(fields: Fields, type_name: str) -> int:
    """The size of the number or count with which a value begins."""
    as_list = list_type(type_name)
    if as_list:
        return WORD if as_list.length is None else first_size(fields, stored_type(as_list.item))
    if type_name == STRING:
        return WORD
    if type_name in SIZES:
        return SIZES[type_name]
    first, *_ = members(fields, type_name).values()
    return first_size(fields, first)


def packing_of(fields: Fields, type_name: str) -> Packing | None:
    """None for a type that has a string, a list, or numbers of several sizes."""
    if type_name in SIZES:
        return Packing(SIZES[type_name], {(): 0})
    if type_name == STRING or list_type(type_name):
        return None
    size = first_size(fields, type_name)
    offsets: dict[tuple[str, ...], int] = {}
    for name, member in members(fields, type_name).items():
        part = packing_of(fields, member)
        if part is None or part.size != size:
            return None
        for names in part.offsets:
            offsets[(name, *names)] = size * len(offsets)
    return Packing(size, offsets)
