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

Describe = Callable[[tuple[Any, ...]], Description | None]
"""A function from the texts of one item to its description, or to None if the item is not wanted."""


class Coder:
    """One topic's `catalogue`, and the code for each combination of texts that it has had.

    A new catalogue is begun once too much is remembered, as happens with ids that are ever new.
    """

    def __init__(self, describe: Describe) -> None:
        self._known = _KnownTexts(describe)
        self._most_items = 0

    @property
    def catalogue(self) -> Catalogue:
        """The catalogue of the last codes."""
        return self._known.catalogue

    def codes(self, columns: Sequence[Sequence[Any]], items: int) -> Indices:
        """The code of each item, given one or more columns of texts."""
        self._most_items = max(self._most_items, items)
        known = self._known
        if known.size > 4 * self._most_items + _SPARE_ITEMS:
            known = _KnownTexts(known.describe)
        codes = np.fromiter(map(known.__getitem__, zip(*columns, strict=True)), np.intp, items)
        self._known = known
        return codes


class _KnownTexts(dict[tuple[Any, ...], int]):
    """The codes by an item's texts. It describes an item when it is first asked for one."""

    def __init__(self, describe: Describe) -> None:
        super().__init__()
        self.describe = describe
        self.catalogue = Catalogue()
        self.size = 0

    def __missing__(self, texts: tuple[Any, ...]) -> int:
        description = self.describe(texts)
        self[texts] = UNWANTED if description is None else self.catalogue.code(description)
        self.size += 1 + len(repr(texts)) // _USUAL_LENGTH
        return self[texts]
