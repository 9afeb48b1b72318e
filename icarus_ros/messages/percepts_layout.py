"""Where a serialised `Percepts` message has its numbers, so that the next can be read without decoding.

CDR has a header of four bytes, and then each field at a multiple of its own size. What lies in the gaps
is arbitrary. `conversion.read_percept` is the plain way, and a property test holds the two together.
"""

import struct
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from icarus_ros.errors import IcarusError
from icarus_ros.language.percepts import Percept

_HEADER, _STAMP = 4, 8
_ORDERS = {b"\0\0": ">", b"\0\1": "<"}


class Entry(NamedTuple):
    """A percept without its numbers, which begin at the message's `first` eight-byte word."""

    kind: str
    name: str
    number_names: list[str]
    first: int
    symbols: dict[str, str]
    unseen: bool

    def percept(self, words: Any) -> Percept:
        """Given the message's words, or whatever is to stand for them."""
        numbers = words[self.first : self.first + len(self.number_names)]
        attributes = dict(zip(self.number_names, numbers))  # noqa: B905  (checked, and faster)
        return Percept(self.kind, self.name, attributes | self.symbols, self.unseen)


class Layout:
    """All of a message but its stamp and its numbers. Raises `IcarusError` if it makes no sense."""

    def __init__(self, data: bytes) -> None:
        if (order := _ORDERS.get(data[:2])) is None:
            raise IcarusError("they are not in plain CDR")
        self._stamp, self._double = struct.Struct(f"{order}iI"), np.dtype(f"{order}f8")
        reader = _Reader(data, order)
        try:
            self.frame = reader.string()
            self.entries = [reader.entry() for _ in range(reader.count())]
        except (struct.error, IndexError, UnicodeDecodeError):
            raise IcarusError("a message is cut short, or has text that is not UTF-8") from None
        self._size = reader.at
        self._words = (self._size - _HEADER) // 8
        self._mask = np.full(self._size, 0xFF, dtype=np.uint8)
        for begin, end in reader.varying:
            self._mask[begin:end] = 0
        self._fixed = self._masked(data)

    def fits(self, data: bytes) -> bool:
        """Whether a message differs only in its stamp and its numbers."""
        return len(data) >= self._size and self._masked(data) == self._fixed

    def stamp(self, data: bytes) -> float:
        sec, nanosec = self._stamp.unpack_from(data, _HEADER)
        return float((sec * 10**9 + nanosec) / 1e9)

    def words(self, data: bytes) -> NDArray[np.float64]:
        """The whole message as eight-byte numbers, of which only the entries' own mean anything."""
        return np.frombuffer(data, self._double, self._words, _HEADER)

    def percepts(self, data: bytes) -> list[Percept]:
        words = self.words(data).tolist()
        return [entry.percept(words) for entry in self.entries]

    def _masked(self, data: bytes) -> bytes:
        return (np.frombuffer(data, np.uint8, self._size) & self._mask).tobytes()


class _Reader:
    """`varying` has the stretches that it has passed over: the stamp, the numbers and the gaps."""

    def __init__(self, data: bytes, order: str) -> None:
        self._data, self._unpack = data, struct.Struct(f"{order}I").unpack_from
        self.at = _HEADER + _STAMP
        self.varying = [(2, self.at)]

    def count(self) -> int:
        if gap := -self.at % 4:
            self.varying.append((self.at, self.at + gap))
        self.at += gap + 4
        count: int = self._unpack(self._data, self.at - 4)[0]
        return count

    def string(self) -> str:
        length = self.count()
        self.at += length
        return self._data[self.at - length : self.at - 1].decode()

    def strings(self) -> list[str]:
        return [self.string() for _ in range(self.count())]

    def entry(self) -> Entry:
        kind, name, number_names, numbers = (
            self.string(),
            self.string(),
            self.strings(),
            self.count(),
        )
        first = -(-(self.at - _HEADER) // 8)
        if numbers:
            self.varying.append((self.at, end := _HEADER + 8 * (first + numbers)))
            self.at = end
        symbol_names, symbols = self.strings(), self.strings()
        for names, values in ((number_names, numbers), (symbol_names, len(symbols))):
            if len(names) != values:
                raise IcarusError(f"'{name}' has {len(names)} names for {values} values")
        self.at += 1
        paired = dict(zip(symbol_names, symbols, strict=True))
        return Entry(kind, name, number_names, first, paired, bool(self._data[self.at - 1]))
