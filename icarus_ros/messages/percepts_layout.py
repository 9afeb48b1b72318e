"""Where a serialised `Percepts` message has its numbers, so that the next can be read without decoding.

CDR has a header of four bytes, and then each field at a multiple of its own size. What lies in the gaps
is arbitrary. `conversion.read_percept` is the plain way, and a property test holds the two together.
"""

import struct
from bisect import bisect_right
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from icarus_ros.errors import IcarusError
from icarus_ros.language.percepts import Percept

# Sizes in bytes. A word holds one number, and lies at a multiple of its size after the header.
_HEADER = 4
_STAMP = 8
_COUNT = 4
_WORD = 8

_BYTE_ORDERS = {b"\0\0": ">", b"\0\1": "<"}

_MOST_TAKE_OVERS = 16
"""How often a layout looks for entries that are as before. Each look costs a pass over the message."""

Mask = NDArray[np.uint8]
"""For each byte of a message, 0xFF if it belongs to the layout, and 0 if it is free to change."""


class LayoutEntry(NamedTuple):
    """A percept without its numbers, which begin at the `first` of all those in the message."""

    kind: str
    name: str
    number_names: list[str]
    first: int
    symbols: dict[str, str]
    unseen: bool

    def percept(self, numbers: Sequence[Any]) -> Percept:
        """The percept, given the message's numbers or whatever is to stand for them."""
        own = numbers[self.first : self.first + len(self.number_names)]
        attributes = dict(zip(self.number_names, own))  # noqa: B905  (checked, and faster)
        return Percept(self.kind, self.name, attributes | self.symbols, self.unseen)

    def without_symbols(self) -> tuple[Any, ...]:
        """All of it but the values of its symbols."""
        return self.kind, self.name, self.number_names, list(self.symbols), self.unseen


class Layout:
    """All of a message but its stamp and its numbers. Raises `IcarusError` if it makes no sense.

    It is quicker to make from the layout `before`, if few entries differ from that.
    """

    def __init__(self, data: bytes, before: "Layout | None" = None) -> None:
        byte_order = _BYTE_ORDERS.get(data[:2])
        if byte_order is None:
            raise IcarusError("they are not in plain CDR")
        self._stamp = struct.Struct(f"{byte_order}iI")
        self._double = np.dtype(f"{byte_order}f8")
        if before and before._double != self._double:
            before = None
        self.entries: list[LayoutEntry] = []
        self._bounds: list[int] = []
        """The byte at which each entry begins, and that at which the last ends."""
        reader = _Reader(data, byte_order)
        try:
            self.frame = reader.string()
            self._read_entries(reader, before)
        except (struct.error, IndexError, UnicodeDecodeError):
            raise IcarusError("a message is cut short, or has text that is not UTF-8") from None
        self._mask = reader.mask[: reader.at]
        self._fixed = self._masked(data)
        self._word_count = (reader.at - _HEADER) // _WORD
        word_masks = np.frombuffer(self._mask.data, np.uint64, self._word_count, _HEADER)
        self.words = np.flatnonzero(word_masks == 0)[1:]
        """Which words hold the numbers: the free ones, but for the stamp. No gap fills a word."""

    def fits(self, data: bytes) -> bool:
        """Whether a message differs only in its stamp and its numbers."""
        return len(data) >= len(self._mask) and self._masked(data) == self._fixed

    def other_symbols(self, before: "Layout") -> list[int] | None:
        """Which entries have other symbols than `before`. None if anything else differs."""
        if (self.frame, len(self.entries)) != (before.frame, len(before.entries)):
            return None
        changed = []
        for index, (new, old) in enumerate(zip(self.entries, before.entries, strict=True)):
            if new is not old:
                if new.without_symbols() != old.without_symbols():
                    return None
                if new.symbols != old.symbols:
                    changed.append(index)
        return changed

    def stamp(self, data: bytes) -> float:
        sec, nanosec = self._stamp.unpack_from(data, _HEADER)
        return float((sec * 10**9 + nanosec) / 1e9)

    def numbers(self, data: bytes) -> NDArray[np.float64]:
        words = np.frombuffer(data, self._double, self._word_count, _HEADER)
        return words[self.words].astype(float, copy=False)

    def percepts(self, data: bytes) -> list[Percept]:
        numbers = self.numbers(data).tolist()
        return [entry.percept(numbers) for entry in self.entries]

    def _masked(self, data: bytes) -> bytes:
        masked: bytes = (np.frombuffer(data, np.uint8, len(self._mask)) & self._mask).tobytes()
        return masked

    def _read_entries(self, reader: "_Reader", before: "Layout | None") -> None:
        total = reader.count()
        self._bounds.append(reader.at)
        tries = _MOST_TAKE_OVERS
        while len(self.entries) < total:
            if before and tries > 0:
                self._take_over(reader, before, total)
                tries -= 1
            if len(self.entries) < total:
                self.entries.append(reader.entry())
                self._bounds.append(reader.at)

    def _take_over(self, reader: "_Reader", before: "Layout", total: int) -> None:
        """Pass over the next entries that are as `before`, at the same place or whole words from it."""
        index = len(self.entries)
        if index >= len(before.entries) or before.entries[index].first != reader.numbers:
            return
        begin = before._bounds[index]
        shift = reader.at - begin
        if shift % _WORD:
            return
        alike = reader.alike(before._mask[begin:], before._fixed[begin:])
        end = min(total, bisect_right(before._bounds, begin + alike) - 1)
        taken = before.entries[index:end]
        self.entries += taken
        self._bounds += [bound + shift for bound in before._bounds[index + 1 : end + 1]]
        numbers = sum([len(entry.number_names) for entry in taken])
        reader.pass_over(before._mask[begin : before._bounds[end]], numbers)


class _Reader:
    """Reads a message field by field, from the byte `at` on.

    It clears its `mask` where it has passed the stamp, a number or a gap, and counts the `numbers`.
    """

    def __init__(self, data: bytes, byte_order: str) -> None:
        self._data = data
        self._unpack = struct.Struct(f"{byte_order}I").unpack_from
        self.at = _HEADER + _STAMP
        self.numbers = 0
        self.mask: Mask = np.full(len(data), 0xFF, dtype=np.uint8)
        self.mask[2 : self.at] = 0  # Of the header, only the byte order counts.

    def alike(self, mask: Mask, fixed: bytes) -> int:
        """How many of the next bytes, once masked, are those given."""
        size = min(len(mask), len(self._data) - self.at)
        masked = np.frombuffer(self._data, np.uint8, size, self.at) & mask[:size]
        differs = masked != np.frombuffer(fixed, np.uint8, size)
        return int(differs.argmax()) if differs.any() else size

    def pass_over(self, mask: Mask, numbers: int) -> None:
        """Go past bytes whose mask is known, and which hold so many numbers."""
        self.mask[self.at : self.at + len(mask)] = mask
        self.at += len(mask)
        self.numbers += numbers

    def count(self) -> int:
        """The length of a string or a list."""
        gap = -self.at % _COUNT
        if gap:
            self.mask[self.at : self.at + gap] = 0
        begin = self.at + gap
        self.at = begin + _COUNT
        count: int = self._unpack(self._data, begin)[0]
        return count

    def string(self) -> str:
        length = self.count()  # It includes a closing zero.
        begin = self.at
        self.at += length
        return self._data[begin : self.at - 1].decode()

    def strings(self) -> list[str]:
        return [self.string() for _ in range(self.count())]

    def entry(self) -> LayoutEntry:
        kind = self.string()
        name = self.string()
        number_names = self.strings()
        first = self.numbers
        number_count = self._pass_numbers()
        symbol_names = self.strings()
        symbols = self.strings()
        for names, values in ((number_names, number_count), (symbol_names, len(symbols))):
            if len(names) != values:
                raise IcarusError(f"'{name}' has {len(names)} names for {values} values")
        unseen = bool(self._data[self.at])
        self.at += 1
        paired = dict(zip(symbol_names, symbols, strict=True))
        return LayoutEntry(kind, name, number_names, first, paired, unseen)

    def _pass_numbers(self) -> int:
        """Go past a list of numbers, and return its length."""
        count = self.count()
        if count:
            gap = (_HEADER - self.at) % _WORD
            end = self.at + gap + _WORD * count
            self.mask[self.at : end] = 0
            self.at = end
            self.numbers += count
        return count
