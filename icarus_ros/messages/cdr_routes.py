"""From a field path to the place of its value for each item of a message, in array steps."""

from typing import NamedTuple

import numpy as np

from icarus_ros.messages.cdr_types import WORD, Packing, Positions, members, packing_of, stored_type
from icarus_ros.messages.cdr_walk import Trail
from icarus_ros.messages.cdr_walk_writer import ITEM, Names
from icarus_ros.messages.field_paths import SAME_INDEX, Fields, Steps, list_type

ABSENT = -1
"""The position of a value that an item lacks, because a list on the way is too short."""


def spanned(begins: Positions, lengths: Positions) -> Positions:
    """The positions of all the bytes in some spans."""
    before = lengths.cumsum() - lengths
    steps = np.arange(lengths.sum(), dtype=np.intp)
    return np.repeat(begins - before, lengths) + steps  # type: ignore[no-any-return]


class ListStep(NamedTuple):
    """A list on a path. `length` is None for a sequence. The index `taken` may be `SAME_INDEX`."""

    names: Names
    length: int | None
    packing: Packing | None
    taken: int


class Route:
    """A path from a whole message, as it is stored. It must fit the type.

    It goes through some `lists`, to the field `names`, which is of the type `leads_to`. If that is a
    list too, `end` describes it.
    """

    def __init__(self, fields: Fields, type_name: str, steps: Steps) -> None:
        self.lists: list[ListStep] = []
        self.names: Names = ()
        self.leads_to = type_name
        self.end: ListStep | None = None
        for step in steps:
            if isinstance(step, str):
                self.names += (step,)
                self.leads_to = members(fields, self.leads_to)[step]
            else:
                self.lists.append(self._enter_list(fields, step))
                self.names += (ITEM,)
        if list_type(self.leads_to):
            self.end = self._enter_list(fields, 0)

    @property
    def wanted(self) -> list[Names]:
        """The fields that a walk must note."""
        return [*(each.names for each in self.lists), self.names]

    @property
    def is_per_item(self) -> bool:
        """Whether each item has a value of its own."""
        return any(each.taken == SAME_INDEX for each in self.lists)

    def _enter_list(self, fields: Fields, index: int) -> ListStep:
        as_list = list_type(self.leads_to)
        assert as_list is not None
        self.leads_to = stored_type(as_list.item)
        return ListStep(self.names, as_list.length, packing_of(fields, self.leads_to), index)


class _Reached(NamedTuple):
    """For each item, which occurrence of a field it has come to, or `ABSENT`.

    `occurrences` is None if the nth item has come to the nth occurrence, and there are no others.
    """

    occurrences: Positions | None
    any_absent: bool = False

    def pick(self, values: Positions, otherwise: int) -> Positions:
        """Each item's value, given one for every occurrence."""
        if self.occurrences is None:
            return values
        if self.any_absent:
            values = np.append(values, otherwise)
        return values[self.occurrences]


class Finder:
    """Finds the values of so many items in one message. With one item, `[#]` means `[0]`."""

    def __init__(self, trail: Trail, items: int) -> None:
        self._trail = trail
        self._items = items
        self._reached: dict[tuple[tuple[Names, int], ...], _Reached] = {}
        """By the lists and indices on the way. Most paths of a source begin alike."""

    def positions(self, route: Route) -> Positions:
        """Where each item's value begins, or `ABSENT`."""
        if not (route.lists and route.lists[-1].packing):
            return self._reach(route.lists).pick(self._trail.positions(route.names), ABSENT)
        *outer, packed = route.lists
        assert packed.packing is not None
        firsts, lengths = self._extents(outer, packed)
        indices = self._indices(packed)
        offset = packed.packing.offsets[route.names[len(packed.names) + 1 :]]
        return np.where(
            indices < lengths, firsts + offset + indices * packed.packing.stride, ABSENT
        )

    def position(self, route: Route) -> int:
        """The same as `positions`, for one item."""
        found = self.positions(route) if route.lists else self._trail.positions(route.names)
        return int(found.item())

    def lengths(self, route: Route) -> Positions:
        """The length of each item's list, or 0 if it has none."""
        assert route.end is not None
        return self._lengths(route.lists, route.end)

    def extents(self, route: Route) -> tuple[Positions, Positions]:
        """Where each item's list of numbers has its first, and the list's length."""
        assert route.end is not None
        return self._extents(route.lists, route.end)

    def _extents(self, outer: list[ListStep], packed: ListStep) -> tuple[Positions, Positions]:
        assert packed.packing is not None
        firsts = self._reach(outer).pick(self._trail.positions(packed.names), ABSENT)
        if packed.length is None:
            size = packed.packing.size
            firsts = WORD + ((firsts + (size - 1)) & -size)  # The header is as long as the count.
        return firsts, self._lengths(outer, packed)

    def _lengths(self, outer: list[ListStep], step: ListStep) -> Positions:
        return self._reach(outer).pick(self._all_lengths(outer, step), 0)

    def _all_lengths(self, outer: list[ListStep], step: ListStep) -> Positions:
        """A list's length, each time that it occurs."""
        if step.length is None:
            return self._trail.counts(step.names)
        occurrences = self._all_lengths(outer[:-1], outer[-1]).sum() if outer else 1
        return np.full(occurrences, step.length)

    def _indices(self, step: ListStep) -> Positions | int:
        return np.arange(self._items) if step.taken == SAME_INDEX else step.taken

    def _reach(self, lists: list[ListStep]) -> _Reached:
        key = tuple([(step.names, step.taken) for step in lists])
        if key not in self._reached:
            if lists:
                self._reached[key] = self._enter(lists[:-1], lists[-1])
            else:
                self._reached[key] = _Reached(np.zeros(self._items, dtype=np.intp))
        return self._reached[key]

    def _enter(self, outer: list[ListStep], step: ListStep) -> _Reached:
        """Go on into a list. The items of all its occurrences are numbered in one row."""
        lengths = self._all_lengths(outer, step)
        if not outer and step.taken == SAME_INDEX and lengths[0] == self._items:
            return _Reached(None)
        reached = self._reach(outer)
        indices = self._indices(step)
        occurrences = reached.pick(lengths.cumsum() - lengths, 0) + indices
        absent = reached.pick(lengths, 0) <= indices
        occurrences[absent] = ABSENT
        return _Reached(occurrences, bool(np.count_nonzero(absent)))
