"""Who holds what, as the objects' own `holds` attributes say."""

from collections.abc import Iterable, Mapping
from typing import Protocol

from icarus_ros.language.expressions import Value
from icarus_ros.language.hands import HOLDS
from icarus_ros.language.text import as_name, fold


class NamedObject(Protocol):
    """An object with a name and attributes, such as a percept or a track."""

    @property
    def name(self) -> str: ...

    @property
    def attributes(self) -> Mapping[str, Value]: ...


def find_holders(objects: Iterable[NamedObject]) -> dict[str, str]:
    """The name of each hand, by the folded name of what it holds.

    A key need not name a known object: it may be `nothing`, for example.
    """
    hands = [each for each in objects if HOLDS in each.attributes]
    return {fold(as_name(hand.attributes[HOLDS])): hand.name for hand in hands}
