"""Steps that cannot be taken just now, though their conditions hold."""

from collections.abc import Sequence
from dataclasses import dataclass

from icarus_ros.cognition.addresses import Address, call_of
from icarus_ros.language.model import Decomposition, Fact


@dataclass(frozen=True)
class Barred:
    """The steps that a tree or a plan should do without. It is false if there are none.

    Skills are given by their identities. None may be used that is set `aside`, or that another tree
    is `waiting` in. A step is only delayed if its address is `unserved`, or its guard `unchecked`.
    """

    aside: frozenset[Fact] = frozenset()
    waiting: frozenset[Fact] = frozenset()
    unserved: frozenset[Address] = frozenset()
    unchecked: frozenset[Fact] = frozenset()

    def __bool__(self) -> bool:
        return bool(self.aside or self.waiting or self.unserved or self.unchecked)

    @property
    def has_delays(self) -> bool:
        return bool(self.unserved or self.unchecked)

    def bars(self, decomposition: Decomposition, objects: Sequence[str | None]) -> bool:
        """Whether an instance of a decomposition may not be used."""
        skill = (decomposition.key, objects)
        return skill in self.aside or skill in self.waiting

    def lacks_server(self, decomposition: Decomposition, objects: Sequence[str | None]) -> bool:
        if not self.unserved:
            return False
        call = call_of(decomposition, objects)
        return any(address.covers(call) for address in self.unserved)

    def delays(self, decomposition: Decomposition, objects: Sequence[str | None]) -> bool:
        """Whether a step would have to wait."""
        return (
            self.lacks_server(decomposition, objects)
            or (decomposition.key, objects) in self.unchecked
        )

    def leaves_out(self, decomposition: Decomposition, objects: Sequence[str | None]) -> bool:
        """Whether a step is optional, and the skill around it is to go on without it."""
        return decomposition.optional and (
            self.lacks_server(decomposition, objects) or (decomposition.key, objects) in self.aside
        )
