"""The beliefs of remembered concepts, which no percept gives."""

from collections.abc import Iterable, Mapping

from icarus_ros.language.model import Domain, Fact, Row


class Memory:
    """`facts` is replaced only when it changes. It keeps those that a reloaded domain has no use for."""

    def __init__(self) -> None:
        self.facts: frozenset[Fact] = frozenset()
        self._view: tuple[object, Domain | None, dict[str, set[Row]]] = None, None, {}

    def change(self, changes: Mapping[Fact, bool]) -> None:
        facts = self.facts.difference(changes).union(f for f, holds in changes.items() if holds)
        if facts != self.facts:
            self.facts = facts

    def rows(self, domain: Domain) -> dict[str, set[Row]]:
        if self._view[0] is not self.facts or self._view[1] is not domain:
            self._view = self.facts, domain, remembered_rows(self.facts, domain)
        return self._view[2]


def remembered_rows(facts: Iterable[Fact], domain: Domain) -> dict[str, set[Row]]:
    """The facts that fit a domain, by concept."""
    rows: dict[str, set[Row]] = {name: set() for name in domain.remembered}
    for name, row in facts:
        if name in rows and len(row) == domain.concepts[name].arity:
            rows[name].add(row)
    return rows
