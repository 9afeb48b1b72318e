"""Finds interchangeable objects, so that a search need try only one of each sort.

Beliefs link objects into groups, such as towers. Two groups are *twins* when swapping them, object
for object, leaves every belief and every attribute that the search reads as it was. A tree and its
image under such a swap have the same value, so only trees that use twins in order are expanded.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from operator import itemgetter
from typing import NamedTuple

from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.value.trees import Skipped, Tree
from icarus_ros.language.model import Fact, Row

Used = tuple[int, ...]
"""For each family of twins, how many of its groups a partial tree has touched."""

_MANY_ROWS = 12
"""With more rows than this, it pays to sift out by a set those that are plainly out of order."""


class TwinGroup(NamedTuple):
    """A group that has twins: the number of their `family`, and its own `number` within that."""

    family: int
    number: int


@dataclass(slots=True, eq=False)
class _LinkedObjects:
    """Objects that beliefs link into one group, with all the `facts` about them."""

    members: list[str]
    facts: list[Fact]


class Symmetry:
    """The families of twins in one state.

    `traits` is all that the search can tell objects apart by, besides beliefs. Objects that are `named`
    in the domain or the task have no twins, nor has one that is alone in its traits, such as the
    table. Those link no groups. An object's *role* is its position in its group, and in a twin the
    object with the same role is its counterpart.
    """

    def __init__(
        self, beliefs: Beliefs, traits: Mapping[str, Hashable], named: Collection[str]
    ) -> None:
        alike = Counter(traits.values())
        free = {name for name, trait in traits.items() if alike[trait] > 1 and name not in named}
        families: dict[Hashable, list[Row]] = defaultdict(list)
        for linked in _link(beliefs, free):
            members = _in_roles(linked.members, linked.facts)
            roles = {name: role for role, name in enumerate(members)}
            # Twins have the same facts once each member is replaced by its role.
            shape = frozenset([(name, *map(roles.get, row, row)) for name, row in linked.facts])
            families[shape, tuple([traits[name] for name in members])].append(members)
        self._families = [groups for groups in families.values() if len(groups) > 1]
        self._group_of: dict[str, TwinGroup] = {}
        for family, groups in enumerate(self._families):
            for number, members in enumerate(groups):
                self._group_of |= dict.fromkeys(members, TwinGroup(family, number))
        self._out_of_reach: dict[tuple[Used, int], set[str]] = {}
        self.unused: Used = (0,) * len(self._families)

    def first_uses(self, rows: list[Row], used: Used, fresh: int) -> Iterable[tuple[Row, Used]]:
        """The rows that take up untouched twins in order, each with what is then used.

        At most `fresh` of a row's objects are new to the tree.
        """
        if not self._families:
            return [(row, used) for row in rows]
        if len(rows) > _MANY_ROWS:
            if (used, fresh) not in self._out_of_reach:
                self._out_of_reach[used, fresh] = self._beyond(used, fresh)
            rows = list(filter(self._out_of_reach[used, fresh].isdisjoint, rows))
        found = []
        for row in rows:
            used_after = self._use(row, used)
            if used_after is not None:
                found.append((row, used_after))
        return found

    def group_of(self, name: str) -> TwinGroup | None:
        """An object's group, or None if that has no twin."""
        return self._group_of.get(name)

    def groups_of(self, names: Iterable[str]) -> list[TwinGroup]:
        """The groups of some objects, once each, as far as they have twins."""
        groups = [self._group_of[name] for name in names if name in self._group_of]
        return list(dict.fromkeys(groups))

    def members(self, group: TwinGroup) -> Row:
        """A group's objects, in the order of their roles."""
        return self._families[group.family][group.number]

    def twins(self, group: TwinGroup) -> Sequence[Row]:
        """The members of each group in a group's family, itself included."""
        return self._families[group.family]

    def groups_in(self, tree: Tree) -> dict[TwinGroup, int]:
        """A tree's groups in the order of its text, each with the role in which it first appears."""
        instances = [node.instance for node in (tree, *tree.steps())]
        rows = [arguments for _, arguments in instances]
        rows += _all_objects(tree)
        found: dict[TwinGroup, int] = {}
        for name in chain.from_iterable(rows):
            group = self._group_of.get(name)
            if group is not None and group not in found:
                found[group] = self.members(group).index(name)
        return found

    def least(self, tree: Tree, given: Mapping[TwinGroup, int] | None = None) -> Tree:
        """Of a tree's images, the one whose text comes first. Some groups' twins may be `given`."""
        images = {group: self.twins(group)[twin] for group, twin in (given or {}).items()}
        for group, role in self.groups_in(tree).items():
            if group not in images:
                spare = (twin for twin in self.twins(group) if twin not in images.values())
                images[group] = min(spare, key=itemgetter(role))
        names = {
            old: new
            for group, image in images.items()
            for old, new in zip(self.members(group), image, strict=True)
            if old != new
        }
        return _renamed(tree, names) if names else tree

    def _use(self, row: Row, used: Used) -> Used | None:
        """What is used after a row, or None if the row skips an untouched twin."""
        for name in row:
            if name in self._group_of:
                family, number = self._group_of[name]
                if number > used[family]:
                    return None
                if number == used[family]:
                    used = (*used[:family], number + 1, *used[family + 1 :])
        return used

    def _beyond(self, used: Used, fresh: int) -> set[str]:
        """The objects that `fresh` more cannot reach, if twins are taken up in order."""
        beyond: set[str] = set()
        for groups, touched in zip(self._families, used, strict=True):
            beyond.update(*groups[touched + fresh :])
        return beyond


def _link(beliefs: Beliefs, free: set[str]) -> list[_LinkedObjects]:
    """The connected groups of free objects, in a fixed order."""
    if not free:
        return []
    group_of = {name: _LinkedObjects([name], []) for name in sorted(free)}
    for concept, relation in beliefs.relations.items():
        for row in relation.rows_about(free) if relation.is_large else relation.rows:
            home = None  # The group of all the row's objects so far.
            for name in row:
                group = group_of.get(name)
                if group is None or group is home:
                    continue
                if home is None:
                    home = group
                    continue
                if len(group.members) > len(home.members):  # The smaller joins the larger.
                    home, group = group, home
                home.members += group.members
                home.facts += group.facts
                for member in group.members:
                    group_of[member] = home
            if home is not None:
                home.facts.append((concept, row))
    return list(dict.fromkeys(group_of.values()))


def _in_roles(members: list[str], facts: list[Fact]) -> Row:
    """A group's objects in an order that its twins are likely to share.

    Where they do not, they merely pass for no twins: what is compared is the facts themselves.
    """
    if len(members) == 1:
        return tuple(members)
    parts: dict[str, list[tuple[str, int]]] = {name: [] for name in members}
    for concept, row in facts:
        for position, name in enumerate(row):
            if name in parts:
                parts[name].append((concept, position))
    return tuple(sorted(members, key=lambda name: (sorted(parts[name]), name)))


def _all_objects(tree: Tree) -> Iterable[Row]:
    yield tree.objects
    for child in tree.children:
        yield from _all_objects(child)


def _renamed(tree: Tree, names: Mapping[str, str]) -> Tree:
    decomposition, objects, children, *rest, skipped = tree
    children = tuple([_renamed(child, names) for child in children])
    if skipped:
        skipped = tuple([_renamed_skipped(each, names) for each in skipped])
    return Tree._make((decomposition, _renamed_row(objects, names), children, *rest, skipped))


def _renamed_skipped(skipped: Skipped, names: Mapping[str, str]) -> Skipped:
    calls = (skipped.call, *skipped.grounds)
    call, *grounds = [(name, _renamed_row(row, names)) for name, row in calls]
    return Skipped(call, skipped.place, tuple(grounds))


def _renamed_row(objects: Row, names: Mapping[str, str]) -> Row:
    return tuple(map(names.get, objects, objects))  # Each name is its own default.
