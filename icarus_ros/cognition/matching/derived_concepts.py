"""Keeps derived beliefs up to date with the beliefs they rest on.

A change is propagated by deleting and rederiving: doubt every belief that had a derivation through
something lost, take back those that still have one, then add what follows from the gains.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import replace
from typing import NamedTuple

from icarus_ros.cognition.matching.limits import check_beliefs
from icarus_ros.cognition.matching.query_compiler import UNSEEDED, Query, Relations
from icarus_ros.cognition.matching.relations import Relation
from icarus_ros.cognition.scene import Scene
from icarus_ros.language.expressions import Variable
from icarus_ros.language.model import Clause, Concept, Fact, Row

Rows = dict[str, set[Row]]

Change = tuple[Set[Row], Set[Row]]
"""The rows that a relation has gained, and those it has lost."""


class _Trigger(NamedTuple):
    """Finds the beliefs in `head` whose derivation uses given rows of `reads`, or their absence."""

    head: str
    reads: str
    positive: bool
    query: Query


class Stratum:
    """Derived concepts that are inferred together."""

    def __init__(self, concepts: Sequence[Concept]) -> None:
        clauses = [clause for concept in concepts for clause in concept.clauses]
        self.names = tuple(concept.name for concept in concepts)
        self.reads = frozenset().union(*(concept.reads for concept in concepts))
        self.measures = any(p.attributes for clause in clauses for p in clause.body.percepts)
        self.queries = [(c.name, Query(c.body, (), c.parameters)) for c in clauses]
        self._confirmations = [(c.name, Query(c.body, c.parameters, c.parameters)) for c in clauses]
        self._triggers = [trigger for clause in clauses for trigger in _triggers(clause)]
        # A belief with only one possible derivation is gone once that is.
        self._sole = len(clauses) == 1 and clauses[0].body.bound <= set(clauses[0].parameters)
        self._recursive = [trigger for trigger in self._triggers if trigger.reads in self.names]
        # Following a new belief then reads no other of its stratum, so they can be added all at once.
        self._linear = all(sum(x.name in self.names for x in c.body.positives) < 2 for c in clauses)

    def infer(self, scene: Scene, relations: dict[str, Relation]) -> None:
        """Put its beliefs into `relations`, from scratch."""
        relations.update({name: Relation() for name in self.names})
        found: Rows = defaultdict(set)
        for name, query in self.queries:
            found[name].update(query.run(scene, relations, UNSEEDED))
        self._grow(scene, relations, found, {})

    def update(
        self,
        scene: Scene,
        old: Relations,
        relations: dict[str, Relation],
        changes: dict[str, Change],
        pins: Mapping[Fact, bool],
    ) -> None:
        """Bring its beliefs in `relations` up to date with `changes` since `old`, and add its own.

        A pinned belief takes its pinned value whatever its definition says.
        """
        if not self._recursive and not pins:
            self._update_at_once(scene, old, relations, changes)
            return
        doubted: Rows = defaultdict(set)
        found: Rows = defaultdict(set)
        for head, reads, positive, query in self._triggers:
            if (change := changes.get(reads)) and (lost := change[positive]):
                doubted[head].update(query.run(scene, old, lost))
        for (name, row), value in pins.items():
            if name in self.names:
                (found if value else doubted)[name].add(row)
        doubted = self._shrink(scene, old, relations, doubted, pins)
        for name, query in self._confirmations:
            if doubted.get(name):
                found[name].update(query.run(scene, relations, doubted[name]))
        for head, reads, positive, query in self._triggers:
            if (change := changes.get(reads)) and (gained := change[not positive]):
                found[head].update(query.run(scene, relations, gained))
        grown = self._grow(scene, relations, found, pins)
        for name in grown.keys() | doubted.keys():
            if grown[name] != doubted[name]:
                changes[name] = grown[name] - doubted[name], doubted[name] - grown[name]
            else:
                relations[name] = old[name]

    def _update_at_once(
        self,
        scene: Scene,
        old: Relations,
        relations: dict[str, Relation],
        changes: dict[str, Change],
    ) -> None:
        """Without recursion, no doubt leads to another."""
        lost: set[Row] = set()
        gained: set[Row] = set()
        for _, reads, positive, query in self._triggers:
            if change := changes.get(reads):
                helping, harming = change if positive else change[::-1]
                if harming:
                    lost.update(query.run(scene, old, harming))
                if helping:
                    gained.update(query.run(scene, relations, helping))
        if lost and not self._sole:
            for _, query in self._confirmations:
                lost.difference_update(query.run(scene, relations, lost))
        name = self.names[0]
        gained = gained - old[name].rows
        if lost or gained:
            relations[name] = old[name].changed(gained, lost)
            changes[name] = (gained, lost)

    def _shrink(
        self,
        scene: Scene,
        old: Relations,
        relations: dict[str, Relation],
        fresh: Rows,
        pins: Mapping[Fact, bool],
    ) -> Rows:
        """Remove the `fresh` doubts and all that rested on them. Returns what was removed."""
        removed: Rows = defaultdict(set)
        while fresh:
            for name, rows in fresh.items():
                rows &= relations[name].rows
                if pins:
                    rows -= {row for row in rows if pins.get((name, row))}
                if rows:
                    relations[name] = relations[name].changed(frozenset(), rows)
                    removed[name] |= rows
            fresh = self._follow(scene, old, fresh)
        return removed

    def _grow(
        self, scene: Scene, relations: dict[str, Relation], fresh: Rows, pins: Mapping[Fact, bool]
    ) -> Rows:
        """Add the `fresh` beliefs and all that follows from them. Returns what was added."""
        added: Rows = defaultdict(set)
        while fresh:
            for name in fresh:
                rows = fresh[name] = fresh[name] - relations[name].rows - added[name]
                if pins:
                    rows -= {row for row in rows if pins.get((name, row)) is False}
                added[name] |= rows
                if rows and not self._linear:
                    relations[name] = relations[name].changed(rows, frozenset())
            check_beliefs(added)
            fresh = self._follow(scene, relations, fresh)
        for name, rows in added.items() if self._linear else ():
            if rows:
                relations[name] = relations[name].changed(rows, frozenset())
        return added

    def _follow(self, scene: Scene, relations: Relations, fresh: Rows) -> Rows:
        following: Rows = defaultdict(set)
        for head, reads, _, query in self._recursive:
            if fresh.get(reads):
                following[head].update(query.run(scene, relations, fresh[reads]))
        return following


def _triggers(clause: Clause) -> Iterator[_Trigger]:
    body = clause.body
    for literal in body.positives:
        rest = replace(body, positives=tuple(p for p in body.positives if p is not literal))
        yield _Trigger(
            clause.name, literal.name, True, Query(rest, literal.terms, clause.parameters)
        )
    for literal in body.negatives:
        # A "for no object" variable must stay free in the negation itself.
        given = [
            Variable(f"{term} seed")
            if isinstance(term, Variable) and term not in body.bound
            else term
            for term in literal.terms
        ]
        yield _Trigger(clause.name, literal.name, False, Query(body, given, clause.parameters))
