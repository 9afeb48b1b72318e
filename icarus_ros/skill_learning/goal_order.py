"""Finds which literals of a goal the plans achieve before which others."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import permutations
from typing import NamedTuple

from icarus_ros.language.model import Fact
from icarus_ros.skill_learning.examples import Example


class Precedence(NamedTuple):
    """A goal literal of the concept `first` is achieved before one of the concept `then`.

    `shared` pairs the places at which the two have the same object. If it is empty, any two are meant.
    """

    first: str
    then: str
    shared: tuple[tuple[int, int], ...]


class Votes:
    """How often the plans keep each precedence, and how often they break it."""

    def __init__(self, examples: Iterable[Example]) -> None:
        self._kept: Counter[Precedence] = Counter()
        self._broken: Counter[Precedence] = Counter()
        for example in examples:
            end = len(example.steps)
            achievers = {fact: example.made_true_by(fact, True, end) for fact in example.goal}
            for first, then in permutations(example.goal, 2):
                self._count(list(_precedences(first, then)), achievers[first], achievers[then])

    def _count(
        self, precedences: list[Precedence], first_at: int | None, then_at: int | None
    ) -> None:
        """A literal that no step has to achieve says nothing about coming first."""
        if first_at is None or first_at == then_at:
            return
        is_kept = then_at is not None and first_at < then_at
        (self._kept if is_kept else self._broken).update(precedences)

    def certain(self) -> list[Precedence]:
        """Those between literals that share an object, which no plan breaks."""
        return [each for each in self.possible() if each.shared and not self._broken[each]]

    def possible(self) -> list[Precedence]:
        """Those that some plan keeps, the best kept first."""
        return sorted(self._kept, key=lambda each: (self._broken[each] / self._kept[each], each))


def _precedences(first: Fact, then: Fact) -> Iterator[Precedence]:
    """Those that two literals are a case of. None may put a literal before itself."""
    first_concept, first_objects = first
    then_concept, then_objects = then
    shared = tuple(
        (place, other_place)
        for place, name in enumerate(first_objects)
        for other_place, other_name in enumerate(then_objects)
        if name == other_name
    )
    if first_concept != then_concept:
        yield Precedence(first_concept, then_concept, ())
    fits_itself = first_concept == then_concept and all(one == other for one, other in shared)
    if shared and not fits_itself:
        yield Precedence(first_concept, then_concept, shared)
