"""The detections of one message, in columns. Decoders make them, and perceivers take them in.

An item of a message has two parts. Its `Description` is all that is text, and seldom changes. Its
numbers are rows of arrays. So a message of 1,000 unnamed cubes has one description, and 1,000
shuffled percepts have the same 1,000 descriptions as the message before.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from icarus_ros.language.expressions import Value
from icarus_ros.language.percepts import Percept

Numbers = NDArray[np.float64]
Indices = NDArray[np.intp]
Flags = NDArray[np.bool_]
Objects = NDArray[np.object_]

NOT_FINITE = "its pose is not usable"
AT_ORIGIN = "its pose is at the origin"
FAR_OUTSIDE = "its pose is far outside the workspace"

_SPARE_DESCRIPTIONS = 1000


class Description(NamedTuple):
    """What a message says of an item, apart from the numbers that change from message to message.

    `name` is "" unless the item's identity is known. `attributes` has names and values, and of two with
    one name the later counts. The value None stands for the item's next number. So
    `(("x", None), ("y", None), ("colour", "red"))` describes an item whose numbers are its x and its y.

    Only an item of a configured source has a `label`: its class, or else its kind, as a word. It is
    `numbered` if it owes its name to a tracker's id. Only a ready-made percept can be marked `unseen`.
    """

    kind: str
    name: str
    attributes: tuple[tuple[str, Value | None], ...] = ()
    label: str = ""
    numbered: bool = False
    unseen: bool = False

    def values(self, numbers: Iterable[float]) -> dict[str, Value]:
        """An item's attributes, given its numbers."""
        rest = iter(numbers)
        return {name: next(rest) if value is None else value for name, value in self.attributes}


class Catalogue:
    """The descriptions that one topic has had. A description's *code* is its index among them.

    A code never changes its meaning, so a perceiver works out what a description implies only once.
    A decoder should therefore keep its catalogue from message to message, until that is overgrown.
    """

    def __init__(self) -> None:
        self.descriptions: list[Description] = []
        self._codes: dict[Description, int] = {}

    def code(self, description: Description) -> int:
        """A description's code. A new description is added."""
        code = self._codes.setdefault(description, len(self.descriptions))
        if code == len(self.descriptions):
            self.descriptions.append(description)
        return code

    def is_overgrown(self, items: int) -> bool:
        """Whether it is time to start a new catalogue, where messages have about so many items."""
        return len(self.descriptions) > 4 * items + _SPARE_DESCRIPTIONS


class Poses(NamedTuple):
    """Where the n items of a configured source are, in the robot's frame. All numbers are finite or NaN.

    `centres` is (n, 3) and `yaws` is (n,). `sizes` is (n, 3): the width along the yaw, the depth and the
    height. `sensors` is (n, 3): where each item was seen from. An unknown size or sensor is all NaN.
    """

    centres: Numbers
    yaws: Numbers
    sizes: Numbers
    sensors: Numbers


@dataclass(slots=True)
class DetectionColumns:
    """The n items of one message, in any order. No array may be changed once it is handed over.

    `codes` is (n,), and has the code of each item's description in the `catalogue`. `numbers` is
    (n, width). Each of its rows begins with the item's numbers, and the rest of the row is ignored.
    `stamp` is that of the whole message, if it has one.

    Ready-made percepts need no more than that. Their poses are among their numbers, and are unchecked.

    A configured source also gives `stamps`, (n,): each item's stamp, or else the time of arrival.
    If the source has a `pose`, it gives `poses`. An item whose pose is no use gets no row. It is listed
    in `implausible` with the cause, `NOT_FINITE` or `AT_ORIGIN`. `passed_over` has the classes of the
    items that the source does not want. That matters only for a message with no other items.
    """

    catalogue: Catalogue
    codes: Indices
    numbers: Numbers
    stamp: float | None = None
    stamps: Numbers | None = None
    poses: Poses | None = None
    implausible: Sequence[tuple[Description, str]] = ()
    passed_over: Sequence[str] = ()

    def __len__(self) -> int:
        return len(self.codes)


def columns_of_percepts(
    percepts: Iterable[Percept], stamp: float | None, catalogue: Catalogue
) -> DetectionColumns:
    """The columns of ready-made percepts that are at hand as objects."""
    codes = []
    rows = []
    for percept in percepts:
        attributes, numbers = split_numbers(percept.attributes)
        description = Description(percept.kind, percept.name, attributes, unseen=percept.unseen)
        codes.append(catalogue.code(description))
        rows.append(numbers)
    return DetectionColumns(catalogue, np.array(codes, dtype=np.intp), padded(rows), stamp)


def split_numbers(
    values: Mapping[str, Value],
) -> tuple[tuple[tuple[str, Value | None], ...], list[float]]:
    """Attributes as a description has them, and the numbers that it leaves out."""
    attributes: list[tuple[str, Value | None]] = []
    numbers = []
    for name, value in values.items():
        if isinstance(value, str):
            attributes.append((name, value))
        else:
            attributes.append((name, None))
            numbers.append(value)
    return tuple(attributes), numbers


def all_true(flags: Flags) -> bool:
    """The same as `flags.all()`, which takes many times as long for a few flags."""
    return 0 not in flags.tobytes()


def padded(rows: Sequence[list[float]]) -> Numbers:
    """Rows of any lengths as one array, filled up with zeros."""
    width = max(map(len, rows), default=0)
    filled = [row + [0.0] * (width - len(row)) for row in rows]
    return np.array(filled, dtype=float).reshape(len(rows), width)
