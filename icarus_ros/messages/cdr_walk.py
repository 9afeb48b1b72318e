"""Walks a serialised message, and notes where its wanted fields are.

Where an item begins depends on the lengths of all before it. So this is the one part of reading that
numpy cannot do, and it is a Python function that is compiled for the type.
"""

from array import array
from collections.abc import Collection, Mapping

import numpy as np
from numpy.typing import NDArray

from icarus_ros.messages.cdr_shapes import MANY_ITEMS, Notes, Shape, usual_shape
from icarus_ros.messages.cdr_types import WORD, Positions, Unreadable, native_words
from icarus_ros.messages.cdr_walk_writer import Anchored, Names, WalkWriter
from icarus_ros.messages.field_paths import Fields

_MOST_WORDS_TO_A_COUNT = 200
"""In a message with fewer counts than that, a table of where strings end costs more than it saves."""


class Trail:
    """What a walk has found in one message.

    `words` is the message, in the machine's byte order. `counted` has the indices of the words that are
    the count of a string or a sequence. They alone decide where anything is.
    """

    def __init__(
        self, words: NDArray[np.uint32], notes: Notes, places: Mapping[Names, int | Anchored]
    ) -> None:
        self.words = words
        (self.counted,) = (notes.marks != 0).nonzero()
        self._marks = notes.marks[self.counted]
        self._anchors = notes.anchors
        self._places = places
        self._marked: dict[Names, Positions] = {}

    def positions(self, names: Names) -> Positions:
        """Where a wanted field begins, each time that it occurs."""
        place = self._places[names]
        if isinstance(place, Anchored):
            return self._anchors[place.anchor] + place.offset
        return WORD * self._marked_words(names)

    def counts(self, names: Names) -> Positions:
        """The count of a wanted string or sequence, each time that it occurs."""
        return self.words[self._marked_words(names)].astype(np.intp)

    def _marked_words(self, names: Names) -> Positions:
        if names not in self._marked:
            (occurrences,) = (self._marks == self._places[names]).nonzero()
            self._marked[names] = self.counted[occurrences]
        return self._marked[names]


class Walk:
    """The walk through the messages of one type.

    It notes the `wanted` numbers, strings and lists. It refuses over `most_items` in the list `each`.
    """

    def __init__(
        self,
        fields: Fields,
        type_name: str,
        wanted: Collection[Names],
        each: Names | None,
        most_items: int | None,
    ) -> None:
        writer = WalkWriter(fields, wanted, each, most_items)
        self._run = writer.compile(type_name)
        self._places = writer.places
        self._anchor_scales = [WORD if unit == "word" else 1 for unit in writer.anchor_units]
        self._has_few_marks = writer.highest_mark < 256
        self._type_name = type_name
        self._shape: Shape | None = None
        """The shape that most items had lately."""
        self._last_counts = 0

    def follow(self, data: bytes, size: int) -> Trail:
        """Walk a message of `size` bytes, filled up to whole words. Raises `Unreadable`."""
        words = native_words(data)
        shape = self._shape
        has_many_counts = len(words) < _MOST_WORDS_TO_A_COUNT * self._last_counts
        # A bytearray is the quickest to write to, if the marks fit into it.
        marks = bytearray(len(words)) if self._has_few_marks else array("I", bytes(words.nbytes))
        anchors: list[list[int]] = [[] for _ in self._anchor_scales]
        passed: list[int] = []
        walked: list[int] = []
        try:
            end = self._run(
                words=words.data,
                after_string=_after_strings(words).data if has_many_counts else _AfterString(words),
                marks=marks,
                size=size,
                has_shape=shape.find(words) if shape else bytes(len(words)),
                shape_length=shape.length if shape else 0,
                passed=passed.append,
                walked=walked.append,
                anchors=[each.append for each in anchors],
            )
        except IndexError:
            end = size + 1
        if end > size:
            raise Unreadable(f"a message is cut short, or is no {self._type_name}")

        scaled = zip(anchors, self._anchor_scales, strict=True)
        notes = Notes(
            np.asarray(memoryview(marks)), [_array(each) * scale for each, scale in scaled]
        )
        if shape and passed:
            shape.fill_in(notes, _array(passed))
        if len(walked) > max(len(passed), MANY_ITEMS):
            self._shape = usual_shape(words, notes, _array(passed), _array(walked))
        trail = Trail(words, notes, self._places)
        self._last_counts = len(trail.counted)
        return trail


def _array(positions: list[int]) -> Positions:
    return np.asarray(array("L", positions), np.intp)  # Quicker than from the list itself.


def _after_strings(words: NDArray[np.uint32]) -> NDArray[np.uint32]:
    """For each word, the index of the next word after a string, if this one were that string's count."""
    after = np.minimum(words, np.uint32(words.nbytes))  # A larger count could overflow.
    after += np.arange(2 * WORD - 1, words.nbytes + WORD, WORD, dtype=np.uint32)
    after >>= 2
    return after


class _AfterString:
    """The same as `_after_strings`, for one word at a time. That suits an image or a point cloud."""

    def __init__(self, words: NDArray[np.uint32]) -> None:
        self._words = words.data

    def __getitem__(self, word: int) -> int:
        return word + (self._words[word] + 2 * WORD - 1) // WORD
