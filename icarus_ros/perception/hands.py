"""Reads a scene's hands for the agent, which knows nothing of them."""

from collections.abc import Iterable
from dataclasses import replace

from icarus_ros.cognition.cycle import Snapshot
from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.table import Table
from icarus_ros.language.hands import HOLDS, SOMETHING
from icarus_ros.language.model import Domain

_UNKNOWN_OBJECT = "waiting for the hand to be emptied of an unknown object"


def with_hands(snapshot: Snapshot, domain: Domain) -> Snapshot:
    """A snapshot that also says what is `carried`, and whether an unknown object is in a hand."""
    scene = snapshot.scene
    carried = held(scene)
    if not carried:
        return snapshot
    # A bin that `holds something` is no hand.
    hands = (table for kind, table in scene.tables.items() if kind in domain.own_kinds)
    hindrance = _UNKNOWN_OBJECT if SOMETHING in carried and SOMETHING in _held_by(hands) else ""
    return replace(snapshot, carried=carried, hindrance=hindrance)


def held(scene: Scene) -> frozenset[str]:
    """The folded names of all that some object `holds`."""
    return _held_by(scene.tables.values())


def _held_by(tables: Iterable[Table]) -> frozenset[str]:
    holders = (table for table in tables if HOLDS in table.columns)
    return frozenset(name for table in holders for name in table.column((HOLDS, "name"))[0] if name)
