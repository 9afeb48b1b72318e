"""Everything perceived at one moment, arranged for matching."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import chain
from operator import itemgetter
from typing import Any, NamedTuple

from icarus_ros.cognition.table import Reading, Rows, Table
from icarus_ros.errors import IcarusError
from icarus_ros.language.model import Fact
from icarus_ros.language.percepts import Percept
from icarus_ros.language.text import fold
from icarus_ros.language.value_facts import show_fact

ANY_KIND = "any kind"
CROWD = 24
"""With fewer objects, plain loops are quicker than arrays."""

_WORTH_PATCHING = 8
"""With fewer objects, matching them all anew is quicker than finding those that changed."""

_FEW_CHANGES = 3
"""If more objects of a kind than this have changed, all are matched anew."""

_CAUSES_TOLD = 3


class Unseen(NamedTuple):
    """The state of an object that is not detected: `hidden` if that is explained, else missing.

    `known_at` is the last time that something showed a hidden object to be there. It is None while
    something still does, such as a seen object that rests on it. A hidden object is `due` in the
    moment after what hid it has left, and is soon either seen or missing.
    """

    hidden: bool
    cause: str = ""
    known_at: float | None = None
    due: bool = False

    def __str__(self) -> str:
        state = "hidden" if self.hidden else "missing"
        return f"{state} ({self.cause})" if self.cause else state


class _Directory:
    """The names in some tables, and the lookups by name. Scenes with the same objects share one."""

    def __init__(self, tables: Mapping[str, Table]) -> None:
        self._names = [(kind, table.names) for kind, table in tables.items()]
        self.objects = {kind: table.keys for kind, table in tables.items()}
        self.count = sum(map(len, self.objects.values()))

    def fits(self, tables: Mapping[str, Table]) -> bool:
        """Whether some tables have the same names, in the same order."""
        return self._names == [(kind, table.names) for kind, table in tables.items()]

    @cached_property
    def positions(self) -> dict[str, tuple[str, int]]:
        """Each object's kind, and where it is in that kind's table."""
        return {
            key: (kind, position)
            for kind, keys in self.objects.items()
            for position, key in enumerate(keys)
        }

    @cached_property
    def spellings(self) -> dict[str, str]:
        pairs = (zip(self.objects[kind], names, strict=True) for kind, names in self._names)
        return dict(chain.from_iterable(pairs))


class Scene:
    """Everything that is perceived at one moment.

    It has `tables` of objects by their lower-case kind, and the state of those `unseen` by folded name.
    No two objects may share a name. `Scene.of` builds a scene from percepts, and checks that.
    The `exact` objects are free of noise. Of those, the `brief` are shown as they were for a moment
    since the last scene, and have changed again since. A scene takes over what it can of the lookups
    that were made for the one `before`.
    """

    def __init__(
        self,
        tables: Mapping[str, Table],
        unseen: Mapping[str, Unseen] | None = None,
        exact: frozenset[str] = frozenset(),
        brief: frozenset[str] = frozenset(),
        before: "Scene | None" = None,
    ) -> None:
        self.tables = tables
        self.unseen = {} if unseen is None else unseen
        self.exact = exact
        self.brief = brief
        self._directory: _Directory
        if before is not None and before._directory.fits(tables):
            self._directory = before._directory
        else:
            self._directory = _Directory(tables)
        self.objects = self._directory.objects
        """The folded names of each kind of object."""
        self.crowded = self._directory.count >= CROWD
        self._rows: dict[tuple[str, Reading], Rows] = {}
        self._indexes: dict[tuple[str, Reading, tuple[int, ...]], dict[Any, list[str]]] = {}
        if before is not None and self.unseen and self.unseen is before.unseen:
            for lookup in vars(before).keys() & {"missing", "in_doubt"}:
                setattr(self, lookup, getattr(before, lookup))

    @classmethod
    def of(
        cls,
        percepts: Iterable[Percept],
        unseen: Mapping[str, Unseen] | None = None,
        exact: frozenset[str] = frozenset(),
        brief: frozenset[str] = frozenset(),
    ) -> "Scene":
        """A percept that is marked unseen is missing, unless `unseen` says otherwise."""
        kinds: dict[str, list[Percept]] = defaultdict(list)
        named: dict[str, Percept] = {}
        for percept in percepts:
            key = fold(percept.name)
            if key in named:
                raise IcarusError(f"two percepts are named '{percept.name}'")
            named[key] = percept
            kinds[fold(percept.kind)].append(percept)
        marked = {key: Unseen(hidden=False) for key, percept in named.items() if percept.unseen}
        tables = {kind: Table.of(group) for kind, group in kinds.items()}
        return cls(tables, {**marked, **(unseen or {})}, exact, brief)

    @cached_property
    def missing(self) -> frozenset[str]:
        return frozenset(key for key, state in self.unseen.items() if not state.hidden)

    @cached_property
    def in_doubt(self) -> frozenset[str]:
        """The objects on which nothing may rest: those that are missing, or due to be seen."""
        return self.missing | {key for key, state in self.unseen.items() if state.due}

    @cached_property
    def unknown_values(self) -> dict[str, list[str]]:
        """By folded name, the attributes for which a sensor has no reading."""
        found: dict[str, list[str]] = {}
        for table in self.tables.values():
            for key, attribute in table.unknown_values():
                found.setdefault(key, []).append(attribute)
        return found

    def unknown_since(self, time: float) -> set[str]:
        """The hidden objects that nothing has shown to be there from that time on."""
        return {
            key
            for key, state in self.unseen.items()
            if state.known_at is not None and state.known_at < time
        }

    @property
    def present(self) -> list[str]:
        """The folded names of the objects that are seen or hidden."""
        return [key for key in self._directory.positions if key not in self.missing]

    def state(self, key: str) -> str:
        """An object's state in words, as in `b is hidden (under a)`."""
        name = self.spell(key)
        if key in self.unseen:
            return f"{name} is {self.unseen[key]}"
        if key in self.unknown_values:
            return f"{name} has no number for {', '.join(self.unknown_values[key])}"
        return f"{name} is seen" if key in self else f"{name} is not perceived"

    def causes(self, keys: Iterable[str]) -> str:
        """What is known of why some objects are unseen, to follow a sentence that names them."""
        explained = {key for key, state in self.unseen.items() if state.cause}
        known = [self.state(key) for key in keys if key in explained or key in self.unknown_values]
        if not known:
            return ""
        if len(known) > _CAUSES_TOLD:
            known = [*known[:_CAUSES_TOLD], "and more"]
        return f": {'; '.join(known)}"

    def rows(self, kind: str, reading: Reading) -> Rows:
        """`Table.rows` of one kind of object."""
        rows = self._rows.get((kind, reading))
        if rows is None:
            if kind == ANY_KIND:
                rows = dict.fromkeys(self._directory.positions, ())
            elif kind in self.tables:
                rows = self.tables[kind].rows(reading)
            else:
                rows = {}
            self._rows[kind, reading] = rows
        return rows

    def having(self, kind: str, reading: Reading) -> tuple[str, ...]:
        """The names in `rows`, without building those if every object has the attributes."""
        table = self.tables.get(kind)
        if table is not None and all(map(table.all_have, reading)):
            return table.keys
        return tuple(self.rows(kind, reading))

    def index(
        self, kind: str, reading: Reading, positions: tuple[int, ...]
    ) -> dict[Any, list[str]]:
        """The names in `rows`, by their values at some positions: one value, or a tuple of them."""
        index = self._indexes.get((kind, reading, positions))
        if index is None:
            index = {}
            key = itemgetter(*positions)
            for name, row in self.rows(kind, reading).items():
                index.setdefault(key(row), []).append(name)
            self._indexes[kind, reading, positions] = index
        return index

    def succeed(self, old: "Scene") -> dict[str, set[str]] | None:
        """The objects of each kind that differ from those in `old`, or None unless they are few.

        The rows that were built for `old` are patched and taken over.
        """
        if self._directory.count < _WORTH_PATCHING or self.objects != old.objects:
            return None
        changed = {}
        names = {}
        for kind, table in self.tables.items():
            positions = table.changes(old.tables[kind], _FEW_CHANGES)
            if positions is None:
                return None
            if positions:
                changed[kind] = positions
                names[kind] = set(map(table.keys.__getitem__, positions))
        for key, rows in old._rows.items():
            kind, reading = key
            if reading and kind in changed:
                rows = self.tables[kind].patched(rows, reading, changed[kind])
            self._rows[key] = rows
        return names

    def __contains__(self, key: str) -> bool:
        return key in self._directory.positions

    def position(self, key: str) -> int:
        """Where an object is in its table."""
        _, position = self._directory.positions[key]
        return position

    def kind_of(self, key: str) -> str | None:
        """None for a name that is not in the scene."""
        if key not in self._directory.positions:
            return None
        kind, _ = self._directory.positions[key]
        return kind

    def percept(self, key: str) -> Percept:
        """The object with this folded name. It is marked unseen if it is missing."""
        kind, index = self._directory.positions[key]
        table = self.tables[kind]
        return Percept(kind, table.names[index], table.attributes(index), key in self.missing)

    def percepts(self) -> list[Percept]:
        return [self.percept(key) for key in self._directory.positions]

    def spell(self, key: str) -> str:
        """A name as perception spelled it."""
        return self._directory.spellings.get(key, key)

    def show(self, fact: Fact) -> str:
        """A belief or a skill instance as text."""
        name, row = fact
        spelled = map(self._directory.spellings.get, row, row)  # Each name is its own default.
        return show_fact(name, tuple(spelled))
