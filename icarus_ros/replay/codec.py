"""Turns records into JSON data and back, by their fields' types and a table of keys."""

from collections.abc import Callable, Mapping
from enum import Enum
from functools import cache
from types import NoneType, UnionType
from typing import Any, NamedTuple, Union, get_args, get_origin, get_type_hints

Json = Any


class Conversion(NamedTuple):
    """How one type is written, and how it is read."""

    write: Callable[[Any], Json]
    read: Callable[[Json], Any]


_field_types = cache(get_type_hints)
_AS_IT_IS = Conversion(lambda value: value, lambda data: data)


class Codec:
    """Writes and reads any type that is made of records, enums, collections and plain values.

    `keys` has the keys of each class of record, by its fields' names. A field that is not listed is not
    stored. A type that is `special` has a conversion of its own.
    """

    def __init__(
        self, keys: Mapping[type, Mapping[str, str]], special: Mapping[type, Conversion]
    ) -> None:
        self._keys = keys
        self._conversions: dict[Any, Conversion] = dict(special)

    def write(self, value: Any, kind: Any = None) -> Json:
        """Only a collection needs its `kind` to be given."""
        return self._conversion(kind or type(value)).write(value)

    def read(self, data: Json, kind: Any) -> Any:
        return self._conversion(kind).read(data)

    def _conversion(self, kind: Any) -> Conversion:
        if kind not in self._conversions:
            self._conversions[kind] = self._work_out(kind)
        return self._conversions[kind]

    def _work_out(self, kind: Any) -> Conversion:
        container = get_origin(kind)
        parts = [part for part in get_args(kind) if part not in (NoneType, Ellipsis)]
        if kind in self._keys:
            return self._record(kind)
        if container in (Union, UnionType) and len(parts) == 1:
            return _optional(self._conversion(parts[0]))
        if container is tuple and Ellipsis not in get_args(kind):
            return _fixed_tuple([self._conversion(part) for part in parts])
        if container in (tuple, list):
            return _sequence(container, self._conversion(parts[0]))
        if container is frozenset:
            items = _sequence(frozenset, self._conversion(parts[0]))
            return Conversion(lambda value: items.write(sorted(value)), items.read)
        if container in (dict, Mapping):
            return self._mapping(*parts)
        if isinstance(kind, type) and issubclass(kind, Enum):
            return Conversion(lambda member: member.value, kind)
        return _AS_IT_IS

    def _record(self, kind: type) -> Conversion:
        types = _field_types(kind)
        fields = [
            (name, key, self._conversion(types[name])) for name, key in self._keys[kind].items()
        ]
        return Conversion(
            lambda record: {key: part.write(getattr(record, name)) for name, key, part in fields},
            lambda data: kind(**{name: part.read(data[key]) for name, key, part in fields}),
        )

    def _mapping(self, key_kind: Any, value_kind: Any) -> Conversion:
        """JSON has only text for keys, so any other mapping is a list of pairs."""
        values = self._conversion(value_kind)
        if key_kind is str:
            return Conversion(
                lambda mapping: {key: values.write(value) for key, value in mapping.items()},
                lambda data: {key: values.read(value) for key, value in data.items()},
            )
        pairs = _sequence(dict, _fixed_tuple([self._conversion(key_kind), values]))
        return Conversion(lambda mapping: pairs.write(mapping.items()), pairs.read)


def _optional(inner: Conversion) -> Conversion:
    return Conversion(
        lambda value: None if value is None else inner.write(value),
        lambda data: None if data is None else inner.read(data),
    )


def _sequence(container: Any, item: Conversion) -> Conversion:
    return Conversion(
        lambda values: [item.write(value) for value in values],
        lambda data: container(map(item.read, data)),
    )


def _fixed_tuple(parts: list[Conversion]) -> Conversion:
    return Conversion(
        lambda values: [part.write(value) for part, value in zip(parts, values, strict=True)],
        lambda data: tuple([part.read(each) for part, each in zip(parts, data, strict=True)]),
    )
