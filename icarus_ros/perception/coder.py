"""Gives each item of a message the code of its description, and describes only what is new."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from icarus_ros.perception.detection_columns import Catalogue, Description, Indices

UNWANTED = -1
"""The code of an item that has no description."""

_SPARE_TEXTS = 1000

Describe = Callable[[tuple[Any, ...]], Description | None]
"""A function from the texts of one item to its description, or to None if the item is not wanted."""


class Coder:
    """One topic's `catalogue`, and the code for each combination of texts that it has had."""

    def __init__(self, describe: Describe) -> None:
        self._known = _KnownTexts(describe)

    @property
    def catalogue(self) -> Catalogue:
        """The catalogue of the last codes."""
        return self._known.catalogue

    def codes(self, columns: Sequence[Sequence[Any]], items: int) -> Indices:
        """The code of each item, given one or more columns of texts."""
        known = self._known
        if len(known) > 4 * items + _SPARE_TEXTS:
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

    def __missing__(self, texts: tuple[Any, ...]) -> int:
        description = self.describe(texts)
        self[texts] = UNWANTED if description is None else self.catalogue.code(description)
        return self[texts]
