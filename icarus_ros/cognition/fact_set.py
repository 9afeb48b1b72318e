"""A set of facts that is kept concept by concept, so that a change leaves the other concepts alone."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Set
from typing import Any, NamedTuple

from icarus_ros.cognition.matching.relations import Relation, Values, difference
from icarus_ros.language.model import Fact, Row
from icarus_ros.language.value_facts import is_value_fact


class Signature(NamedTuple):
    """The name of a concept or a quantity, and how many objects it is about.

    Memory may have several of one name, if the domain was edited.
    """

    name: str
    arity: int
    is_quantity: bool

    def empty_relation(self) -> Relation:
        return Values() if self.is_quantity else Relation()


class FactSet(Set[Fact]):
    """An immutable set of facts, with a relation for each signature that it has a fact of.

    A changed copy shares all other relations, and so their indexes too. Those compare at no cost.
    """

    __slots__ = ("relations",)

    def __init__(self, relations: Mapping[Signature, Relation]) -> None:
        self.relations = relations

    @staticmethod
    def of(facts: Iterable[Fact]) -> "FactSet":
        return facts if isinstance(facts, FactSet) else NO_FACTS.changed(facts, ())

    def changed(self, stated: Iterable[Fact], retracted: Iterable[Fact]) -> "FactSet":
        """A copy with some more facts and some fewer, or itself if that makes no change. Stating wins."""
        stated_rows = _by_signature(stated)
        retracted_rows = _by_signature(retracted)
        relations = dict(self.relations)
        for signature in dict.fromkeys([*stated_rows, *retracted_rows]):
            old = relations.get(signature) or signature.empty_relation()
            added = stated_rows[signature] - old.rows
            removed = (retracted_rows[signature] - stated_rows[signature]) & old.rows
            if added or removed:
                relations[signature] = old.changed(added, removed)
                if not relations[signature].rows:
                    del relations[signature]
        return self if relations == self.relations else FactSet(relations)

    def changes_since(self, old: "FactSet") -> tuple[list[Fact], list[Fact]]:
        """The facts that it has gained, and those that it has lost, each in order."""
        gained: list[Fact] = []
        lost: list[Fact] = []
        for signature in sorted(self.relations.keys() | old.relations.keys()):
            change = difference(old._rows(signature), self._rows(signature))
            if change:
                gained_rows, lost_rows = change
                gained += [(signature.name, row) for row in sorted(gained_rows)]
                lost += [(signature.name, row) for row in sorted(lost_rows)]
        return gained, lost

    def values_of(self, quantity: Fact) -> list[Fact]:
        """The fact that gives a quantity's value, if it has one."""
        name, objects = quantity
        relation = self.relations.get(Signature(name, len(objects), is_quantity=True))
        rows = relation.matching(dict(enumerate(objects))) if relation else ()
        return [(name, row) for row in rows]

    def mentions(self, name: str) -> bool:
        """Whether any fact is about an object."""
        return any(name in relation.names for relation in self.relations.values())

    def __contains__(self, fact: Any) -> bool:
        _, row = fact
        return row in self._rows(_signature_of(fact))

    def __iter__(self) -> Iterator[Fact]:
        for signature, relation in self.relations.items():
            for row in relation.rows:
                yield signature.name, row

    def __len__(self) -> int:
        return sum(len(relation.rows) for relation in self.relations.values())

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, FactSet):
            return super().__eq__(other)
        return self.relations.keys() == other.relations.keys() and all(
            relation is other.relations[signature] or relation.rows == other._rows(signature)
            for signature, relation in self.relations.items()
        )

    def __hash__(self) -> int:
        return hash(frozenset(self))

    def __repr__(self) -> str:
        return f"FactSet.of({sorted(self)})"

    @classmethod
    def _from_iterable(cls, facts: Iterable[Any]) -> frozenset[Any]:
        """What the operators of sets give."""
        return frozenset(facts)

    def _rows(self, signature: Signature) -> Set[Row]:
        relation = self.relations.get(signature)
        return relation.rows if relation else frozenset()


NO_FACTS = FactSet({})


def _signature_of(fact: Fact) -> Signature:
    name, row = fact
    if is_value_fact(fact):
        return Signature(name, len(row) - 1, is_quantity=True)
    return Signature(name, len(row), is_quantity=False)


def _by_signature(facts: Iterable[Fact]) -> defaultdict[Signature, set[Row]]:
    rows: defaultdict[Signature, set[Row]] = defaultdict(set)
    for fact in facts:
        _, row = fact
        rows[_signature_of(fact)].add(row)
    return rows
