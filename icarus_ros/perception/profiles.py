"""What follows from an item's description, worked out once for each description."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from weakref import WeakValueDictionary

import numpy as np

from icarus_ros.language.expressions import Value
from icarus_ros.language.hands import HOLDS
from icarus_ros.language.text import fold
from icarus_ros.perception.boxes import POSE
from icarus_ros.perception.detection_columns import Catalogue, Description, Numbers, Objects

NO_NUMBER = -1


@dataclass(frozen=True, eq=False)
class Form:
    """Where an object has its attributes among its *values*: the numbers of its `POSE`, and then its own.

    `columns` has the column of each attribute by its folded name, or else `NO_NUMBER`. `pose_columns` has
    those of the attributes that are named as in `POSE`, in which a ready-made percept gives its pose.
    """

    columns: Mapping[str, int]
    pose_columns: tuple[int, ...]


class Profile:
    """A description, and what follows from it. Get one from `profile_of`, so that `is` compares them.

    `key` and `table` are its name and its kind, folded. Only objects of one `identity` are paired: that
    is their name if they have one, and otherwise their class. `constants` has the attributes that are
    not among its numbers, by folded name.
    """

    __slots__ = (
        "__weakref__",
        "constants",
        "description",
        "form",
        "identity",
        "is_hand",
        "key",
        "label",
        "name",
        "table",
    )

    def __init__(self, description: Description) -> None:
        self.description = description
        self.name = description.name
        self.key = fold(description.name)
        self.label = fold(description.label)
        self.table = fold(description.kind)
        self.identity = f"name {self.key}" if self.name else f"class {self.label}"
        attributes = description.attributes
        self.constants: dict[str, Value] = {
            fold(name): value for name, value in attributes if value is not None
        }
        self.is_hand = any(name == HOLDS for name, _ in attributes)
        which_are_numbers = tuple((name, value is None) for name, value in attributes)
        self.form = _form(which_are_numbers)


_profiles: WeakValueDictionary[Description, Profile] = WeakValueDictionary()


def profile_of(description: Description) -> Profile:
    profile = _profiles.get(description)
    if profile is None:
        profile = Profile(description)
        _profiles[description] = profile
    return profile


def reported_attributes(profile: Profile, values: Numbers) -> dict[str, Value]:
    """The attributes in one report, given its row of values."""
    return profile.description.values(values[len(POSE) :].tolist())


class ProfilesByCode:
    """The profile and the identity of each description in a topic's catalogue."""

    def __init__(self) -> None:
        self.profiles: Objects = np.empty(0, dtype=object)
        self.identities: Objects = np.empty(0, dtype=object)
        self._catalogue: Catalogue | None = None

    def follow(self, catalogue: Catalogue) -> int:
        """Take in the descriptions that are new. Returns how many codes keep their meaning."""
        known = len(self.profiles) if catalogue is self._catalogue else 0
        if catalogue is not self._catalogue or known < len(catalogue.descriptions):
            new = [profile_of(description) for description in catalogue.descriptions[known:]]
            identities = np.array([profile.identity for profile in new], dtype=object)
            self.profiles = np.concatenate([self.profiles[:known], np.array(new, dtype=object)])
            self.identities = np.concatenate([self.identities[:known], identities])
            self._catalogue = catalogue
        return known


@lru_cache(maxsize=256)
def _form(which_are_numbers: tuple[tuple[str, bool], ...]) -> Form:
    columns = {}
    next_column = len(POSE)
    for name, is_number in which_are_numbers:
        columns[name] = next_column if is_number else NO_NUMBER
        if is_number:
            next_column += 1
    folded = {fold(name): column for name, column in columns.items()}
    return Form(folded, tuple(columns.get(name, NO_NUMBER) for name in POSE))
