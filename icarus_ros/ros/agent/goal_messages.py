"""Goal templates: YAML with `$1`-style holes, filled into a message of any type."""

import math
import re
from collections.abc import Callable
from typing import Any

from rosidl_parser.definition import AbstractNestedType, AbstractString, Array, NamespacedType

from icarus_ros.cognition.attempts import Start
from icarus_ros.errors import IcarusError
from icarus_ros.language.expressions import Value
from icarus_ros.language.text import as_name, fold
from icarus_ros.language.yaml_reader import Entry
from icarus_ros.messages.conversion import time_message
from icarus_ros.messages.ros_names import checked_ros_name
from icarus_ros.robot.goal_template import TIMES, Hole, is_hole, read_hole, read_text_holes
from icarus_ros.ros.interfaces import field_slots, find_type, make

Fill = Callable[[Start, float], Any]
"""Gives a value for a command, at a time. Raises `IcarusError` if the command does not fit."""

_NAME_PART = re.compile(r"\w+", re.ASCII)
_TRUTHS: dict[Value, bool] = {"true": True, "false": False, 1.0: True, 0.0: False}


class Templates:
    """Compiles the templates of an action that has `arity` arguments, checking them as it goes."""

    def __init__(self, arity: int, frame: str) -> None:
        self._arity = arity
        self._frame = frame

    def message(self, entry: Entry, message_type: Any) -> Fill:
        slots = field_slots(message_type)
        fills = {
            name: self._value(value, slots[name]) for name, value in entry.fields(slots).items()
        }
        # Humble's messages always check their values' ranges, and refuse to be asked to.
        checking = {"check_fields": True} if hasattr(message_type, "_check_fields") else {}

        def fill(start: Start, now: float) -> Any:
            try:
                values = {name: fill_field(start, now) for name, fill_field in fills.items()}
                return message_type(**checking, **values)
            except (AssertionError, OverflowError) as error:
                raise entry.error(str(error)) from None

        return fill

    def number(self, entry: Entry) -> Fill:
        return self._scalar(entry, "double")

    def _value(self, entry: Entry, slot: Any) -> Fill:
        if isinstance(slot, AbstractNestedType):
            fills = [self._value(item, slot.value_type) for item in entry.items()]
            if isinstance(slot, Array) and len(fills) != slot.size:
                raise entry.expected(f"a list of {slot.size}")
            return lambda start, now: [fill(start, now) for fill in fills]
        if not isinstance(slot, NamespacedType):
            kind = "string" if isinstance(slot, AbstractString) else slot.typename
            return self._scalar(entry, kind)
        name = "/".join(slot.namespaced_name())
        if name not in TIMES or entry.is_mapping:
            return self.message(entry, find_type(name))
        if entry.text() == "$now":
            return lambda _, now: _time(name, now)
        seconds = self.number(entry)
        return lambda start, now: _time(name, seconds(start, now))

    def _scalar(self, entry: Entry, kind: str) -> Fill:
        if kind == "string" and not is_hole(entry):
            pieces = read_text_holes(entry, self._arity)
            return lambda start, _: "".join(_piece(entry, start, piece) for piece in pieces)
        if not is_hole(entry):
            constant = _constant(entry, kind)
            return lambda *_: constant
        if entry.text() == "$frame" and kind == "string":
            return lambda *_: self._frame
        position, attribute = read_hole(entry, self._arity)
        return lambda start, _: _convert(entry, _argument(entry, start, position, attribute), kind)


def name_filler(entry: Entry, arity: int) -> Callable[[Start], str]:
    """Fills in the name of a server, a service or a topic. A value cannot lead into another namespace."""
    pieces = read_text_holes(entry, arity)

    def fill(start: Start) -> str:
        texts = [_piece(entry, start, piece) for piece in pieces]
        for piece, text in zip(pieces, texts, strict=True):
            if isinstance(piece, Hole) and not _NAME_PART.fullmatch(text):
                raise entry.error(f"'{text}' cannot be part of a ROS name")
        return checked_ros_name("".join(texts), entry)

    return fill


def _piece(entry: Entry, start: Start, piece: str | Hole) -> str:
    if isinstance(piece, str):
        return piece
    return str(_convert(entry, _argument(entry, start, *piece), "string"))


def _constant(entry: Entry, kind: str) -> Any:
    if kind == "boolean":
        return entry.flag()
    return _convert(entry, entry.number(), kind)


def _argument(entry: Entry, start: Start, position: int, attribute: str | None) -> Value:
    """The argument at a position, counted from 1, or else an attribute of the object that it names."""
    if position > len(start.arguments):
        raise entry.error(f"{start.action} was given only {len(start.arguments)} arguments")
    value = start.arguments[position - 1]
    if attribute is None:
        return value
    attributes = next(
        (percept.attributes for percept in start.objects if percept.name == value), {}
    )
    if fold(attribute) not in attributes:
        raise entry.error(f"the {attribute} of {value} is not perceived")
    return attributes[fold(attribute)]


def _convert(entry: Entry, value: Value, kind: str) -> Any:
    """A value as a field of this kind takes it."""
    if kind == "string":
        return value if isinstance(value, str) else as_name(value)
    if kind == "boolean":
        if value in _TRUTHS:
            return _TRUTHS[value]
    elif not isinstance(value, str) and math.isfinite(value):
        if kind in ("float", "double"):
            return float(value)
        is_whole = float(value).is_integer()
        if is_whole and kind != "octet":
            return int(value)
        if is_whole and 0 <= value < 256:
            return bytes([int(value)])
    raise entry.error(f"{value!r} does not fit a field of type {kind}")


def _time(name: str, seconds: float) -> Any:
    if not abs(seconds) < 2**31:
        raise IcarusError(f"{seconds:g} s is too long for a ROS time")
    stamp = time_message(make, seconds)
    return make(name, sec=stamp.sec, nanosec=stamp.nanosec)
