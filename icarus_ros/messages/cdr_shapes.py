"""A shortcut for the walk through a long list, most of whose items have the same counts.

An item's *shape* is the place and the value of each count in it. numpy finds every place in a message
at which an item would have that shape. The walk passes such an item in one step. Afterwards its notes
on those items are filled in from the shape. So the result never depends on which shape is tried.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from icarus_ros.messages.cdr_types import WORD, Positions

MANY_ITEMS = 150
"""A shorter list is walked more quickly without the shortcut."""


class Notes(NamedTuple):
    """What a walk writes down: a mark for each word, which is 0 unless that is a count, and its anchors."""

    marks: NDArray[Any]
    anchors: list[Positions]


class Shape:
    """The shape of the item that has so many words from the word `start` on, in a message that was walked."""

    def __init__(self, words: NDArray[np.uint32], notes: Notes, start: int, length: int) -> None:
        self.length = length
        self._parity = start % 2  # It decides where the gaps before wide numbers are.
        marks = notes.marks[start : start + length]
        (self._offsets,) = marks.nonzero()
        self._marks = marks[self._offsets]
        self._counts = words[start + self._offsets]
        self._anchors = []
        for positions in notes.anchors:
            first, last = positions.searchsorted([WORD * start, WORD * (start + length)])
            self._anchors.append(positions[first:last] - WORD * start)

    def find(self, words: NDArray[np.uint32]) -> bytes:
        """A byte for each word of a message, which is 1 only if an item that began there would fit."""
        fitting = np.zeros(len(words), dtype=bool)
        if len(words) >= MANY_ITEMS * self.length:
            rarest = self._counts.argmax()  # Numbers are often 0, and short lists are common.
            offset = self._offsets[rarest]
            last_start = len(words) - self.length
            at_offset = words[self._parity + offset : last_start + offset : 2]
            (indices,) = (at_offset == self._counts[rarest]).nonzero()
            starts = self._parity + 2 * indices
            if len(starts) * len(self._offsets) <= 2 * len(words):  # Else walking is the quicker.
                differences = words[self._offsets[:, None] + starts] ^ self._counts[:, None]
                fitting[starts] = np.bitwise_or.reduce(differences, axis=0) == 0
        return fitting.tobytes()

    def fill_in(self, notes: Notes, starts: Positions) -> None:
        """Add what the walk would have noted of the items that it passed at some words."""
        notes.marks[self._offsets[:, None] + starts] = self._marks[:, None]
        for index, offsets in enumerate(self._anchors):
            if len(offsets):
                passed = WORD * starts[:, None] + offsets
                notes.anchors[index] = _merged(notes.anchors[index], passed.ravel())


def usual_shape(
    words: NDArray[np.uint32], notes: Notes, passed: Positions, walked: Positions
) -> Shape | None:
    """The shape of a list's middle item, if most are as long as that. Items begin at the words given."""
    starts = _merged(passed, walked)
    lengths = starts[1:] - starts[:-1]
    middle = len(lengths) // 2
    if 2 * np.count_nonzero(lengths == lengths[middle]) < len(lengths):
        return None
    return Shape(words, notes, starts.item(middle), lengths.item(middle))


def _merged(first: Positions, second: Positions) -> Positions:
    return np.sort(np.concatenate([first, second]), kind="stable")
