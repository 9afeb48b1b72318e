"""The definitions of installed types, in the form that field paths are checked against and read by."""

from typing import Any

from rosidl_parser.definition import (
    AbstractNestedType,
    AbstractString,
    AbstractWString,
    Array,
    NamespacedType,
)

from icarus_ros.ros.interfaces import field_slots, find_type

_NAMES_IN_MSG_FILES = {"boolean": "bool", "octet": "byte", "float": "float32", "double": "float64"}


def installed_fields(type_name: str) -> dict[str, dict[str, str]]:
    """The fields of an installed message type, and of all the types within it."""
    return fields_of_class(find_type(type_name), type_name)


def fields_of_class(message_type: Any, name: str) -> dict[str, dict[str, str]]:
    """The same for a message's class, which is listed under `name`."""
    found: dict[str, dict[str, str]] = {name: {}}
    for field, slot in field_slots(message_type).items():
        found[name][field] = type_name_of(slot)
        item = slot.value_type if isinstance(slot, AbstractNestedType) else slot
        if isinstance(item, NamespacedType):
            found |= installed_fields(type_name_of(item))
    return found


def type_name_of(slot: Any) -> str:
    """A field's type as a `.msg` file writes it, given its rosidl definition."""
    if isinstance(slot, AbstractNestedType):
        length = slot.size if isinstance(slot, Array) else ""
        return f"{type_name_of(slot.value_type)}[{length}]"
    if isinstance(slot, NamespacedType):
        return "/".join(slot.namespaced_name())
    if isinstance(slot, AbstractString):
        return "string"
    if isinstance(slot, AbstractWString):
        return "wstring"
    return _NAMES_IN_MSG_FILES.get(slot.typename) or str(slot.typename)
