"""Steps that cannot be taken just now, though their conditions hold."""

from collections.abc import Sequence
from dataclasses import dataclass

from icarus_ros.language.model import Decomposition, Fact


@dataclass(frozen=True)
class Barred:
    """The steps that no tree or plan may use. It is false if there are none.

    Steps are given by their identities. A step is barred if it is set `aside`, if another tree is
    `waiting` in it, or if its action is `unserved`.
    """

    aside: frozenset[Fact] = frozenset()
    waiting: frozenset[Fact] = frozenset()
    unserved: frozenset[str] = frozenset()

    def __bool__(self) -> bool:
        return bool(self.aside or self.waiting or self.unserved)

    @property
    def steps(self) -> frozenset[Fact]:
        """The steps that are barred one by one, and not by their action."""
        return self.aside | self.waiting

    def bars_action(self, decomposition: Decomposition) -> bool:
        """Whether every instance of a decomposition is barred."""
        return decomposition.action is not None and decomposition.action.name in self.unserved

    def bars(self, decomposition: Decomposition, objects: Sequence[str | None]) -> bool:
        """Whether one instance of a decomposition is barred."""
        step = (decomposition.key, objects)
        return step in self.aside or step in self.waiting or self.bars_action(decomposition)
