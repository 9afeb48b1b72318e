"""Gives each item of a message the code of its description, and describes only what is new."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from icarus_ros.perception.detection_columns import Catalogue, Description, Indices

UNWANTED = -1
"""The code of an item that has no description."""

_SPARE_ITEMS = 1000
"""The items that are remembered, besides four times as many as the longest message has had."""

_USUAL_LENGTH = 1000
"""Characters. An item counts once more for each time that its texts are so long."""

_DIFFERING = object()
"""Stands for a column in which the items of a message differ."""

Texts = tuple[Any, ...]

Describe = Callable[[Texts], Description | None]
"""A function from the texts of one item to its description, or to None if the item is not wanted."""


class Coder:
    """One topic's catalogue, and the code for each combination of texts that it has had.

    A new catalogue is begun once too much is remembered, as happens with ids that are ever new.
    """

    def __init__(self, describe: Describe) -> None:
        self._describe = describe
        self._most_items = 0
        self._start_again()

    def codes(self, columns: Sequence[list[Any]], items: int) -> tuple[Catalogue, Indices]:
        """The catalogue, and each item's code in it, given the columns of their texts."""
        self._most_items = max(self._most_items, items)
        if self._size > 4 * self._most_items + _SPARE_ITEMS:
            self._start_again()
        shared = tuple(map(_shared_text, columns))
        differing = [each for each, text in zip(columns, shared, strict=True) if text is _DIFFERING]
        key_columns = differing or columns[:1]
        try:
            return self._catalogue, self._look_up(shared, key_columns, items)
        except KeyError:
            self._learn(shared, key_columns, columns)
            return self._catalogue, self._look_up(shared, key_columns, items)

    def _start_again(self) -> None:
        self._catalogue = Catalogue()
        self._known: dict[Texts, dict[Texts, int]] = {}
        """The codes, by the texts that all items of a message share, and then by an item's others."""
        self._size = 0

    def _look_up(self, shared: Texts, key_columns: Sequence[list[Any]], items: int) -> Indices:
        keys = zip(*key_columns, strict=True)
        return np.fromiter(map(self._known[shared].__getitem__, keys), np.intp, items)

    def _learn(
        self, shared: Texts, key_columns: Sequence[list[Any]], columns: Sequence[list[Any]]
    ) -> None:
        self._size += 1
        known = self._known.setdefault(shared, {})
        keys = zip(*key_columns, strict=True)
        for key, texts in zip(keys, zip(*columns, strict=True), strict=True):
            if key not in known:
                self._size += 1 + len(repr(texts)) // _USUAL_LENGTH
                description = self._describe(texts)
                known[key] = UNWANTED if description is None else self._catalogue.code(description)


def _shared_text(column: list[Any]) -> Any:
    if column and column[0] == column[-1] and column.count(column[0]) == len(column):
        return column[0]
    return _DIFFERING
