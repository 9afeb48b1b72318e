"""Columns of strings, or of lists of strings, from their places in a serialised message."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from icarus_ros.messages.cdr_routes import ABSENT
from icarus_ros.messages.cdr_types import WORD, Unreadable, native_words
from icarus_ros.messages.cdr_walk import Positions

_MANY = 48
"""With fewer values, decoding each is quicker than looking for those that are alike."""

_LONGEST_SAMPLE = 256
"""Bytes. A longer value is not looked for, as that takes so many bytes for each item."""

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
        return self._column(positions, self._sample_string, self._each_string)

    def lists(self, positions: Positions) -> list[tuple[str, ...] | None]:
        """The sequence of strings at each position, or None where that is `ABSENT`."""
        return self._column(positions, self._sample_list, self._each_list)

    def _column(
        self,
        positions: Positions,
        sample_at: Callable[[int], _Sample],
        decode_each: Callable[[Positions], list[Any]],
    ) -> list[Any]:
        """Most columns have few different values. Each of those is decoded once, and compared with all."""
        if len(positions) < _MANY:
            return [None if at == ABSENT else sample_at(at).value for at in positions.tolist()]
        column = np.empty(len(positions), dtype=object)
        (rows,) = (positions != ABSENT).nonzero()
        misses = 0
        while len(rows) >= _MANY and misses < _MOST_MISSES:
            starts = positions[rows]
            sample = sample_at(starts.item(len(rows) // 2))
            alike = self._are_alike(sample, starts)
            found = np.count_nonzero(alike)
            if found == len(positions):
                return [sample.value] * found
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

    def _sample_string(self, at: int) -> _Sample:
        end = at + WORD + self._counts[at // WORD]
        return _Sample(decode_string(self._data[at + WORD : end]), [(at, end)])

    def _sample_list(self, at: int) -> _Sample:
        strings = []
        spans = [(at, at + WORD)]
        for _ in range(self._counts[at // WORD]):
            _, end = spans[-1]
            string = self._sample_string(end + -end % WORD)
            strings.append(string.value)
            spans += string.spans
        return _Sample(tuple(strings), spans)

    def _each_string(self, positions: Positions) -> list[str]:
        data = self._data
        begins = positions + WORD
        closings = begins + self._words[positions // WORD] - 1
        if np.count_nonzero(np.frombuffer(data, np.uint8)[closings]):
            raise _bad_text()
        spans = zip(begins.tolist(), closings.tolist(), strict=True)
        try:
            return [data[begin:closing].decode() for begin, closing in spans]
        except UnicodeDecodeError:
            raise _bad_text() from None

    def _each_list(self, positions: Positions) -> list[tuple[str, ...]]:
        return [self._sample_list(at).value for at in positions.tolist()]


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
