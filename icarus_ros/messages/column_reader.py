"""Reads the wanted fields of serialised messages of any type, as columns with a row for each item.

A message is first walked, which gives its *layout*: where each wanted value is. A later message with the
same counts has the same layout, and is not walked. If its texts are the same too, they are not decoded.
"""

import struct
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from icarus_ros.messages.cdr_numbers import NumberPlaces, Numbers, Presence, as_array
from icarus_ros.messages.cdr_routes import ABSENT, Finder, Route, spanned
from icarus_ros.messages.cdr_texts import Texts, decode_string
from icarus_ros.messages.cdr_types import (
    FORMATS,
    SIZES,
    STRING,
    WORD,
    Positions,
    byte_order,
    native_words,
)
from icarus_ros.messages.cdr_walk import Trail, Walk
from icarus_ros.messages.cdr_walk_writer import ITEM
from icarus_ros.messages.field_paths import Fields, Steps

_MOST_LENGTHS = 64
"""For how many lengths of small messages layouts are kept. Each publisher of `/tf` has its own."""

_MOST_OF_ONE_LENGTH = 3
"""Texts are padded, so messages of one length may differ in their layouts."""

_TINY = 512
"""Bytes. It is quickest to mask such a message as one integer."""

_SMALL = 16_384
"""Bytes. Of a larger message, only the last layout is kept."""


class Wanted(NamedTuple):
    """What to read. Each path starts at the whole message, and its `SAME_INDEX` stands for an item's.

    `each` leads to the list of items. With none, the message is its own one item.
    `texts` lead to values that seldom change: strings, sequences of strings, ids and flags. For a
    sequence of anything else, the value is its length.
    `numbers` lead to numbers, or to lists of them. `singles` lead to numbers or strings too, and are
    read once for the message.
    """

    each: Steps | None = None
    texts: Sequence[Steps] = ()
    numbers: Sequence[Steps] = ()
    singles: Sequence[Steps] = ()
    most_items: int | None = None


class Columns(NamedTuple):
    """What was wanted of one message, which has so many `items`. Change none of it.

    `texts` has a list for each path, and is the very same object while no text changes.
    `numbers` has a row for each item. A path has one column there, or a list as many as the longest needs.
    An item lacks a value where a list is too short for its path. A text or a single is then None.
    A number is then 0, and false in `present`, which is None if no number is lacking.
    """

    items: int
    texts: list[list[Any]]
    numbers: Numbers
    present: Presence | None
    singles: list[Any]


class _Routes(NamedTuple):
    """The same as `Wanted`, for one type of message."""

    each: Route | None
    texts: list[Route]
    numbers: list[Route]
    singles: list[Route]


class ColumnReader:
    """Reads the messages of one type. The wanted paths must fit it."""

    def __init__(self, fields: Fields, type_name: str, wanted: Wanted) -> None:
        def routes(paths: Sequence[Steps]) -> list[Route]:
            return [Route(fields, type_name, steps) for steps in paths]

        each = None if wanted.each is None else Route(fields, type_name, wanted.each)
        self._routes = _Routes(
            each, routes(wanted.texts), routes(wanted.numbers), routes(wanted.singles)
        )
        noted = set(each.wanted if each else ())
        for route in (*self._routes.texts, *self._routes.numbers, *self._routes.singles):
            noted.update(route.wanted)
        noted.update(_strings_of(route) for route in self._routes.texts if route.leads_to == STRING)
        self._walk = Walk(fields, type_name, noted, each.names if each else None, wanted.most_items)
        self._layouts: dict[int, list[_Layout]] = {}
        """By the lengths of their messages, with the newest first."""

    def read(self, data: bytes) -> Columns:
        """Raises `Unreadable` for bytes that are cut short or make no sense."""
        size = len(data)
        data += bytes(-size % WORD)
        for layout in self._layouts.get(size, ()):
            columns = layout.read_if_fitting(data)
            if columns is not None:
                return columns
        layout = _Layout(self._routes, self._walk.follow(data, size), data)
        columns = layout.read(data)
        if size > _SMALL or len(self._layouts) == _MOST_LENGTHS:
            self._layouts.clear()
        self._layouts[size] = [layout, *self._layouts.get(size, ())][:_MOST_OF_ONE_LENGTH]
        return columns


class _Watch:
    """Tells whether some bytes of a message, given as spans, are as they were in another."""

    def __init__(self, size: int, begins: Positions, lengths: Positions) -> None:
        mask = np.zeros(size, dtype=np.uint8)
        mask[spanned(begins, lengths)] = 0xFF
        (self._words,) = mask.view(np.uint32).nonzero()
        self._masks = mask.view(np.uint32)[self._words]
        self._whole_mask = int.from_bytes(mask.tobytes(), "little") if size <= _TINY else 0

    def look(self, data: bytes) -> object:
        """The watched bytes, in a form that is only for comparing."""
        if self._whole_mask:
            return int.from_bytes(data, "little") & self._whole_mask
        return (np.frombuffer(data, np.uint32)[self._words] & self._masks).tobytes()


class _Layout:
    """Where the wanted values are, in all messages that have the same counts as one that was walked."""

    def __init__(self, routes: _Routes, trail: Trail, data: bytes) -> None:
        self._routes = routes
        self._trail = trail
        self._order = byte_order(data)
        whole = Finder(trail, 1)
        self._items = whole.lengths(routes.each).item() if routes.each else 1
        self._finder = Finder(trail, self._items)
        self._text_places = [self._finder.positions(route) for route in routes.texts]
        self._number_places = NumberPlaces(routes.numbers, self._finder, self._items, self._order)
        self._singles = [self._single(route, whole.position(route)) for route in routes.singles]
        self._texts: list[list[Any]] = []
        self._watch: _Watch | None = None
        """For the counts and the texts. It is made once a second message fits, as most never do."""
        self._watched: object = b""
        """What that saw of the message whose `_texts` are kept."""

    def read_if_fitting(self, data: bytes) -> Columns | None:
        """None unless a message of the same length has the same counts too."""
        watched = self._watch.look(data) if self._watch else None
        if watched != self._watched:
            if not self._fits(data):
                return None
            self._read_texts(data)
            self._watch = self._watch or self._make_watch(len(data))
            self._watched = watched or self._watch.look(data)
        return self._with_numbers(data)

    def read(self, data: bytes) -> Columns:
        """Read the message that was walked."""
        self._read_texts(data)
        return self._with_numbers(data)

    def _read_texts(self, data: bytes) -> None:
        texts = Texts(data)
        places = zip(self._routes.texts, self._text_places, strict=True)
        found = [self._text_column(route, positions, data, texts) for route, positions in places]
        if found != self._texts:
            self._texts = found

    def _with_numbers(self, data: bytes) -> Columns:
        singles = [read(data) for read in self._singles]
        places = self._number_places
        return Columns(self._items, self._texts, places.read(data), places.present, singles)

    def _single(self, route: Route, at: int) -> Callable[[bytes], Any]:
        """A function that reads one value from a message."""
        if at == ABSENT:
            return lambda _: None
        if route.leads_to == STRING:
            begin = at + WORD
            end = begin + self._trail.words.item(at // WORD)
            return lambda data: decode_string(data[begin:end])
        unpack = struct.Struct(self._order + FORMATS[route.leads_to]).unpack_from
        return lambda data: unpack(data, at)[0]

    def _text_column(
        self, route: Route, positions: Positions, data: bytes, texts: Texts
    ) -> list[Any]:
        if route.leads_to == STRING:
            decode = texts.lists if route.end else texts.strings
            return decode(positions) if route.is_per_item else decode(positions[:1]) * self._items
        if route.end:
            return self._finder.lengths(route).tolist()  # type: ignore[no-any-return]
        present = positions != ABSENT
        dtype = np.dtype(self._order + FORMATS[route.leads_to])
        values = as_array(data, dtype)[positions[present] // dtype.itemsize]
        if len(values) == len(positions):
            return values.tolist()  # type: ignore[no-any-return]
        column = np.empty(len(positions), dtype=object)
        column[present] = values
        return column.tolist()

    def _fits(self, data: bytes) -> bool:
        trail = self._trail
        if byte_order(data) != self._order:
            return False
        return not np.count_nonzero(native_words(data)[trail.counted] != trail.words[trail.counted])

    def _make_watch(self, size: int) -> _Watch:
        trail = self._trail
        byte_order_span = ([0], [2])
        counts = (WORD * trail.counted, np.full(len(trail.counted), WORD))
        spans: list[tuple[Any, Any]] = [byte_order_span, counts]
        for route, positions in zip(self._routes.texts, self._text_places, strict=True):
            if route.leads_to == STRING:
                strings = _strings_of(route)
                spans.append((trail.positions(strings) + WORD, trail.counts(strings)))
            elif not route.end:
                present = positions[positions != ABSENT]
                spans.append((present, np.full(len(present), SIZES[route.leads_to])))
        begins, lengths = map(np.concatenate, zip(*spans, strict=True))
        return _Watch(size, begins, lengths)


def _strings_of(route: Route) -> tuple[str, ...]:
    """The field of the strings themselves, for a route to a string or to a list of them."""
    return (*route.names, ITEM) if route.end else route.names
