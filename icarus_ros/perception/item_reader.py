"""A source's serialised messages to columns of what its field paths name, as the messages have it."""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from icarus_ros.messages.cdr_types import STRING
from icarus_ros.messages.column_reader import ColumnReader, Columns, Wanted
from icarus_ros.messages.field_paths import FieldPath, Fields, Steps
from icarus_ros.messages.stamps import stamps_among
from icarus_ros.messages.standard_fields import AXES, header_stamp_steps, pose_steps, time_steps
from icarus_ros.perception.coder import Coder
from icarus_ros.perception.descriptions import as_text, describe
from icarus_ros.perception.detection_columns import Catalogue, Description, Indices, Numbers
from icarus_ros.perception.sources import Source

MAX_ITEMS = 5000


class Items(NamedTuple):
    """Some items of a message, with a row for each.

    `codes` may be `UNWANTED`. `labels` has each item's class as its field has it, and `frames` the first
    of its frames that is filled in. `traits` has indices into the source's `all_traits`.
    `numbers` has the `NumberColumns`. `has_attribute` says which of the attributes among those each item
    has, and is None if all have all.
    """

    codes: Indices
    labels: NDArray[np.object_]
    frames: NDArray[np.object_]
    traits: Indices
    has_attribute: NDArray[np.bool_] | None
    numbers: Numbers

    def only(self, kept: NDArray[np.bool_]) -> "Items":
        columns: list[Any] = [None if column is None else column[kept] for column in self]
        return Items(*columns)


class NumberColumns(NamedTuple):
    """Which columns of numbers are which. Those that a source does not read are empty.

    A stamp has two, and a pose three or seven. A lacking stamp is 0, and any other lacking number NaN.
    """

    attributes: slice
    stamps: slice
    score: slice
    pose: slice
    size: slice


class MessageItems(NamedTuple):
    """The `items` of one message, and the `stamps` and `frames` that it has as a whole, even with no item."""

    catalogue: Catalogue
    items: Items
    stamps: list[float]
    frames: list[str | None]


class ItemReader:
    """Reads the messages of one source, whose paths fit the `fields` of its type."""

    def __init__(self, source: Source, fields: Fields) -> None:
        self._source = source
        self._each = source.paths.get("each")
        self.numeric_attributes = {
            key: attribute
            for key, attribute in source.attributes.items()
            if source.type_of(attribute.path, fields) != STRING
        }
        self._text_steps = list(dict.fromkeys(map(self._steps, self._text_paths())))

        groups = self._number_groups(fields)
        ends = np.cumsum([0, *map(len, groups)]).tolist()
        self.columns = NumberColumns(*map(slice, ends, ends[1:]))
        self._fillers = np.full(ends[-1], math.nan)
        self._fillers[self.columns.stamps] = 0

        own_stamps = _joined(time_steps(path.steps) for path in source.stamps if path.from_message)
        if source.stamped_by_header:
            own_stamps = header_stamp_steps(fields, source.type)
        own_frames = [path.steps for path in source.frames if path.from_message]
        self._stamp_parts = len(own_stamps)
        wanted = Wanted(
            each=self._each.steps if self._each else None,
            texts=self._text_steps,
            numbers=_joined(groups),
            singles=[*own_stamps, *own_frames],
            most_items=MAX_ITEMS,
        )
        self._reader = ColumnReader(fields, source.type, wanted)
        self._coder = Coder(self._describe)
        self._traits_index = lru_cache(maxsize=2 * MAX_ITEMS)(self._find_traits_index)
        self._texts: list[list[Any]] | None = None
        """Those of the last message. The catalogue and the items that were made from them are kept."""

    def read(self, data: bytes) -> MessageItems:
        """Raises `IcarusError` for a message that makes no sense, or has too many items."""
        columns = self._reader.read(data)
        numbers = columns.numbers
        if columns.present is not None:
            numbers = np.where(columns.present, numbers, self._fillers)
        if columns.texts is not self._texts:
            self._catalogue, self._items = self._described(columns)
            self._texts = columns.texts
        items = self._items._replace(numbers=numbers)
        stamps = stamps_among(columns.singles[: self._stamp_parts])
        frames = columns.singles[self._stamp_parts :]
        return MessageItems(self._catalogue, items, stamps, frames)

    def _text_paths(self) -> list[FieldPath]:
        """The fields that describe an item, filter it, or name its frame."""
        source = self._source
        paths = [source.paths[key] for key in ("class", "id") if key in source.paths]
        paths += [path for alternative in source.where for path, _ in alternative]
        for key, attribute in source.attributes.items():
            if key not in self.numeric_attributes:
                paths.append(attribute.path)
        return [*paths, *source.frames]

    def _number_groups(self, fields: Fields) -> list[list[Steps]]:
        """The numbers to read, in the order of `NumberColumns`."""
        source = self._source
        paths = source.paths
        attributes = [self._steps(each.path) for each in self.numeric_attributes.values()]
        stamps = _joined(time_steps(self._steps(path)) for path in source.stamps)
        score = []
        if "score" in paths and source.min_score > -math.inf:
            score = [self._steps(paths["score"])]
        pose = []
        size = []
        if "pose" in paths:
            pose = pose_steps(self._steps(paths["pose"]), source.type_of(paths["pose"], fields))
            if "size" in paths:
                size = [(*self._steps(paths["size"]), axis) for axis in AXES]
        return [attributes, stamps, score, pose, size]

    def _described(self, columns: Columns) -> tuple[Catalogue, Items]:
        """The items, as far as their texts and their lacking numbers tell."""
        source = self._source
        count = columns.items
        has_attribute = None
        if columns.present is not None and not columns.present[:, self.columns.attributes].all():
            has_attribute = columns.present[:, self.columns.attributes]
        numeric_names = self._numeric_names(has_attribute, count)
        catalogue, codes = self._coder.codes([*columns.texts, numeric_names], count)

        def texts_of(path: FieldPath) -> list[Any]:
            return columns.texts[self._text_steps.index(self._steps(path))]

        labels = texts_of(source.paths["class"]) if "class" in source.paths else [""] * count
        frames = [""] * count
        for path in reversed(source.frames):
            own = texts_of(path)
            frames = own if all(own) else [a or b for a, b in zip(own, frames, strict=True)]
        if source.classes:
            traits = np.fromiter(map(self._traits_index, labels), np.intp, count)
        else:
            traits = np.zeros(count, dtype=np.intp)
        return catalogue, Items(
            codes,
            np.array(labels, dtype=object),
            np.array(frames, dtype=object),
            traits,
            has_attribute,
            columns.numbers,
        )

    def _numeric_names(
        self, has_attribute: NDArray[np.bool_] | None, count: int
    ) -> list[tuple[str, ...]]:
        """For each item, the attributes for which it has a number."""
        names = tuple(self.numeric_attributes)
        if has_attribute is None:
            return [names] * count
        return [tuple(compress(names, row)) for row in has_attribute.tolist()]

    def _describe(self, texts: tuple[Any, ...]) -> Description | None:
        *values, numeric = texts
        by_steps = dict(zip(self._text_steps, values, strict=True))
        return describe(self._source, lambda path: by_steps.get(self._steps(path)), numeric)

    def _find_traits_index(self, label: Any) -> int:
        traits = self._source.traits_of(as_text(label))
        return self._source.all_traits.index(traits) if traits else 0

    def _steps(self, path: FieldPath) -> Steps:
        return path.from_top(self._each)


def _joined(groups: Iterable[Sequence[Steps]]) -> list[Steps]:
    return [steps for group in groups for steps in group]
