"""Columns of strings, or of lists of strings, from their places in a serialised message."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from icarus_ros.messages.cdr_routes import ABSENT, spanned
from icarus_ros.messages.cdr_types import WORD, Positions, Unreadable, native_words

_MANY = 48
"""With fewer values, decoding each is quicker than looking for those that are alike."""

_LONGEST_SAMPLE = 256
"""Bytes. A longer value is not looked for, as that takes so many bytes for each item."""

_LONGEST_LIST = 16
"""If any of a column's lists has more strings, they are decoded list by list."""

_MOST_MISSES = 2
"""The search for values that are alike ends once so many samples have had few like them."""


class _Sample(NamedTuple):
    """One decoded `value`. Each of its `spans` of bytes has a count, and any text after that."""

    value: Any
    spans: list[tuple[int, int]]


class Texts:
    """Decodes the strings of one message, which has been walked."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._words = native_words(data)
        self._counts = self._words.data  # Quicker than the array, for one word at a time.

    def strings(self, positions: Positions) -> list[str | None]:
        """The string at each position, or None where that is `ABSENT`."""
        if len(positions) < _MANY:
            return [None if at == ABSENT else self._string(at) for at in positions.tolist()]
        return self._column(positions, self._sample_string, self._each_string)

    def lists(self, positions: Positions) -> list[tuple[str, ...] | None]:
        """The sequence of strings at each position, or None where that is `ABSENT`."""
        if len(positions) < _MANY:
            return [None if at == ABSENT else self._list(at) for at in positions.tolist()]
        return self._column(positions, self._sample_list, self._each_list)

    def _column(
        self,
        positions: Positions,
        sample_at: Callable[[int], _Sample],
        decode_each: Callable[[Positions], list[Any]],
    ) -> list[Any]:
        """Most columns have few different values. Each of those is decoded once, and compared with all."""
        column = np.empty(len(positions), dtype=object)
        (rows,) = (positions != ABSENT).nonzero()
        misses = 0
        while len(rows) >= _MANY and misses < _MOST_MISSES:
            starts = positions[rows]
            sample = sample_at(starts.item(len(rows) * (1 + misses) // (1 + _MOST_MISSES)))
            alike = self._are_alike(sample, starts)
            found = np.count_nonzero(alike)
            if found == len(positions):
                return [sample.value] * len(positions)
            if found < _MANY:
                misses += 1
            else:
                column[rows[alike]] = _objects([sample.value])
                rows = rows[~alike]
        values = decode_each(positions[rows])
        if len(values) == len(positions):
            return values
        column[rows] = _objects(values)
        return column.tolist()

    def _are_alike(self, sample: _Sample, starts: Positions) -> NDArray[np.bool_]:
        """Which values have the same bytes as the sample, gaps apart."""
        begin, _ = sample.spans[0]
        _, end = sample.spans[-1]
        width = -((begin - end) // WORD)
        if WORD * width > _LONGEST_SAMPLE:
            return np.zeros(len(starts), dtype=bool)
        mask_bytes = bytearray(WORD * width)
        for first, last in sample.spans:
            mask_bytes[first - begin : last - begin] = b"\xff" * (last - first)
        mask = np.frombuffer(mask_bytes, np.uint32)[:, None]
        words = np.frombuffer(self._data, np.uint32)
        # A column for each value. One that would reach past the end differs in a count before that.
        windows = words.take(np.arange(width)[:, None] + starts // WORD, mode="clip")
        windows ^= words[begin // WORD :][:width, None]
        windows &= mask
        return np.bitwise_or.reduce(windows, axis=0) == 0  # type: ignore[no-any-return]

    def _end(self, at: int) -> int:
        """Where the string ends whose count is at a position."""
        return at + WORD + self._counts[at // WORD]

    def _string(self, at: int) -> str:
        return decode_string(self._data[at + WORD : self._end(at)])

    def _spans(self, at: int) -> list[tuple[int, int]]:
        """Where each string of a sequence begins with its count, and where it ends."""
        spans = []
        end = at + WORD
        for _ in range(self._counts[at // WORD]):
            begin = end + -end % WORD
            end = self._end(begin)
            spans.append((begin, end))
        return spans

    def _list(self, at: int) -> tuple[str, ...]:
        data = self._data
        return tuple([decode_string(data[begin + WORD : end]) for begin, end in self._spans(at)])

    def _sample_string(self, at: int) -> _Sample:
        return _Sample(self._string(at), [(at, self._end(at))])

    def _sample_list(self, at: int) -> _Sample:
        return _Sample(self._list(at), [(at, at + WORD), *self._spans(at)])

    def _each_string(self, positions: Positions) -> list[str]:
        """Decode all as one text, and split that at their closing zeros."""
        lengths = self._words[positions // WORD].astype(np.intp)
        stored = np.frombuffer(self._data, np.uint8)[spanned(positions + WORD, lengths)]
        (zeros,) = (stored == 0).nonzero()
        if len(positions) and np.array_equal(zeros + 1, lengths.cumsum()):
            return decode_string(stored.tobytes()).split("\0")
        return [self._string(at) for at in positions.tolist()]

    def _each_list(self, positions: Positions) -> list[tuple[str, ...]]:
        """Short lists are read as a column of their first strings, one of their second, and so on."""
        counts = self._words[positions // WORD]
        longest = counts.max(initial=0)
        if len(positions) < _MANY or not 0 < longest <= _LONGEST_LIST:
            return [self._list(at) for at in positions.tolist()]
        columns = []
        begins = positions + WORD
        for index in range(longest):
            begins[counts <= index] = ABSENT
            columns.append(self.strings(begins))
            ends = begins + WORD + self._words[begins // WORD]
            begins = ends + -ends % WORD
        rows = zip(*columns, strict=True)
        return [row[:count] for row, count in zip(rows, counts.tolist(), strict=True)]


def decode_string(stored: bytes) -> str:
    """A string, given its bytes with the closing zero. Some middlewares give an empty one no bytes."""
    if stored and stored[-1]:
        raise _bad_text()
    try:
        return stored[:-1].decode()
    except UnicodeDecodeError:
        raise _bad_text() from None


def _objects(values: list[Any]) -> NDArray[np.object_]:
    """An array of some values. Left to itself, numpy would take tuples for rows."""
    return np.array([*values, None], dtype=object)[:-1]


def _bad_text() -> Unreadable:
    return Unreadable("a message has text that is not UTF-8, or that has no end")
