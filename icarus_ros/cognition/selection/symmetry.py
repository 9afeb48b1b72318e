"""Finds interchangeable objects, so that a search need try only one of each sort.

Beliefs link objects into groups, such as towers. Two groups are *twins* when swapping them, object
for object, leaves every belief and every attribute that the search reads as it was. A tree and its
image under such a swap have the same value, so only trees that use twins in order are expanded.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from operator import itemgetter
from typing import NamedTuple

from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.value.trees import Tree
from icarus_ros.language.model import Fact, Row

Used = tuple[int, ...]
"""For each family of twins, how many of its groups a partial tree has touched."""

Group = tuple[int, int]
"""A family of twins, and one of its groups."""


class _Seat(NamedTuple):
    family: int
    group: int
    role: int


class Symmetry:
    """`traits` is all that the search can tell objects apart by, besides beliefs.

    Objects that are `named` in the domain or the task have no twins, nor has one that is alone in
    its traits, such as the table. Those link no groups.
    """

    def __init__(
        self, beliefs: Beliefs, traits: Mapping[str, Hashable], named: Collection[str]
    ) -> None:
        alike = Counter(traits.values())
        free = {name for name, trait in traits.items() if alike[trait] > 1 and name not in named}
        families: dict[Hashable, list[Row]] = defaultdict(list)
        for members, facts in _groups(beliefs, free):
            roles = _roles(members, facts)
            numbers = {name: index for index, name in enumerate(roles)}
            shape = frozenset([(name, *[numbers.get(o, o) for o in row]) for name, row in facts])
            families[shape, tuple([traits[name] for name in roles])].append(roles)
        self._families = [groups for groups in families.values() if len(groups) > 1]
        self._seats = {
            name: _Seat(family, group, role)
            for family, groups in enumerate(self._families)
            for group, roles in enumerate(groups)
            for role, name in enumerate(roles)
        }
        self._out_of_reach: dict[tuple[Used, int], set[str]] = {}
        self.unused: Used = (0,) * len(self._families)

    def first_uses(self, rows: list[Row], used: Used, fresh: int) -> Iterable[tuple[Row, Used]]:
        """The rows that take up untouched twins in order, each with what is then used.

        At most `fresh` of a row's objects are new to the tree.
        """
        if not self._seats:
            return [(row, used) for row in rows]
        if len(rows) > 12:
            if (used, fresh) not in self._out_of_reach:
                self._out_of_reach[used, fresh] = self._beyond(used, fresh)
            rows = list(filter(self._out_of_reach[used, fresh].isdisjoint, rows))
        return [(row, after) for row in rows if (after := self._use(row, used)) is not None]

    def group_of(self, name: str) -> Group | None:
        """None for an object that has no twin."""
        return seat[:2] if (seat := self._seats.get(name)) else None

    def twins(self, group: Group) -> Sequence[Row]:
        """All groups of its family, each with its objects in the order of their roles."""
        return self._families[group[0]]

    def groups_in(self, tree: Tree) -> dict[Group, int]:
        """In the order of the tree's text, each with the role in which it first appears there."""
        rows = [*(node.instance[1] for node in (tree, *tree.steps())), *_all_objects(tree)]
        found: dict[Group, int] = {}
        for seat in filter(None, (self._seats.get(name) for row in rows for name in row)):
            found.setdefault(seat[:2], seat.role)
        return found

    def least(self, tree: Tree, given: Mapping[Group, int] | None = None) -> Tree:
        """Of a tree's images, the one whose text comes first. Some groups' twins may be `given`."""
        images = {group: self.twins(group)[twin] for group, twin in (given or {}).items()}
        for group, role in self.groups_in(tree).items():
            if group not in images:
                spare = (twin for twin in self.twins(group) if twin not in images.values())
                images[group] = min(spare, key=itemgetter(role))
        names = {
            old: new
            for group, image in images.items()
            for old, new in zip(self.twins(group)[group[1]], image, strict=True)
            if old != new
        }
        return _renamed(tree, names) if names else tree

    def _use(self, row: Row, used: Used) -> Used | None:
        for name in row:
            if seat := self._seats.get(name):
                family, group, _ = seat
                if group > used[family]:
                    return None
                if group == used[family]:
                    used = (*used[:family], group + 1, *used[family + 1 :])
        return used

    def _beyond(self, used: Used, fresh: int) -> set[str]:
        """The objects that so many more cannot reach."""
        families = zip(self._families, used, strict=True)
        return set().union(*[g for groups, count in families for g in groups[count + fresh :]])


def _groups(beliefs: Beliefs, free: set[str]) -> list[tuple[list[str], list[Fact]]]:
    """The connected groups of free objects, each with the facts about it, in a fixed order."""
    group_of: dict[str, tuple[list[str], list[Fact]]] = {
        name: ([name], []) for name in sorted(free)
    }
    for concept, relation in beliefs.relations.items():
        for row in relation.rows:
            home = None
            for name in row:
                if (group := group_of.get(name)) is None or group is home:
                    continue
                if home is not None:
                    home, group = (home, group) if len(home[0]) >= len(group[0]) else (group, home)
                    home[0].extend(group[0])
                    home[1].extend(group[1])
                    group_of.update(dict.fromkeys(group[0], home))
                else:
                    home = group
            if home is not None:
                home[1].append((concept, row))
    return list({id(group): group for group in group_of.values()}.values())


def _roles(members: list[str], facts: list[Fact]) -> Row:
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
    decomposition, objects, children, *rest = tree
    children = tuple([_renamed(child, names) for child in children])
    return Tree._make((decomposition, tuple(map(names.get, objects, objects)), children, *rest))
