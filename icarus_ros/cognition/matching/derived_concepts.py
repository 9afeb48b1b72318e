"""Keeps derived beliefs up to date with the beliefs they rest on.

A change is propagated by deleting and rederiving: doubt every belief that had a derivation through
something lost, take back those that still have one, then add what follows from the gains.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from icarus_ros.cognition.matching.limits import check_beliefs
from icarus_ros.cognition.matching.query_compiler import UNSEEDED, Query, Relations
from icarus_ros.cognition.matching.relations import Change, Relation, difference
from icarus_ros.cognition.scene import Scene
from icarus_ros.language.expressions import Variable, variables
from icarus_ros.language.model import Clause, Concept, Fact, Row

Rows = dict[str, set[Row]]


class _Trigger(NamedTuple):
    """A query for the beliefs in `head` whose derivation uses given rows of the concept it `reads`.

    Unless it is `positive`, the derivation uses their absence.
    """

    head: str
    reads: str
    positive: bool
    query: Query


class Stratum:
    """Derived concepts that are inferred together, because they are defined by one another.

    A stratum `measures` if it reads attributes, and so may change though no belief that it `reads` has.
    So may one that `perceives`, when objects come or go.
    """

    def __init__(self, concepts: Sequence[Concept]) -> None:
        clauses = [clause for concept in concepts for clause in concept.clauses]
        self.names = tuple(concept.name for concept in concepts)
        self.reads = frozenset().union(*(concept.reads for concept in concepts))
        self._quantities = {each.name for clause in clauses for each in clause.body.lookups}
        self.perceives = any(clause.body.percepts for clause in clauses)
        self.measures = any(
            pattern.attributes for clause in clauses for pattern in clause.body.percepts
        )
        self.queries = [
            (clause.name, Query(clause.body, (), clause.parameters)) for clause in clauses
        ]
        # These find out which of some given beliefs still have a derivation.
        self._confirmations = [
            (clause.name, Query(clause.body, clause.parameters, clause.parameters))
            for clause in clauses
        ]
        # What these confirm rests on no belief of the stratum, so no doubt can touch it.
        self._base_confirmations = [
            confirmation
            for clause, confirmation in zip(clauses, self._confirmations, strict=True)
            if not self._recursive_literals(clause)
        ]
        self._triggers = [trigger for clause in clauses for trigger in _triggers(clause)]
        # A belief with only one possible derivation is gone once that is.
        self._sole = len(clauses) == 1 and clauses[0].body.bound <= set(clauses[0].parameters)
        self._recursive = [trigger for trigger in self._triggers if trigger.reads in self.names]
        # Following a new belief then reads no other of its stratum, so they can be added all at once.
        self._linear = all(self._recursive_literals(clause) <= 1 for clause in clauses)

    def _recursive_literals(self, clause: Clause) -> int:
        return len([literal for literal in clause.body.positives if literal.name in self.names])

    def infer(
        self, scene: Scene, relations: dict[str, Relation], pins: Mapping[Fact, bool]
    ) -> None:
        """Put its beliefs into `relations`, from scratch."""
        relations.update({name: Relation() for name in self.names})
        found: Rows = defaultdict(set)
        for name, query in self.queries:
            found[name].update(query.run(scene, relations, UNSEEDED))
        for (name, row), holds in pins.items():
            if holds and name in self.names:
                found[name].add(row)
        self._grow(scene, relations, found, pins)

    def infer_again(
        self,
        scene: Scene,
        old: Relations,
        relations: dict[str, Relation],
        changes: dict[str, Change],
        pins: Mapping[Fact, bool],
    ) -> None:
        """The same as `update`, for a change that cannot be followed belief by belief."""
        self.infer(scene, relations, pins)
        for name in self.names:
            change = difference(old[name].rows, relations[name].rows)
            if change:
                changes[name] = change
            else:
                relations[name] = old[name]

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
        if self._quantities and not self._quantities.isdisjoint(changes):
            self.infer_again(scene, old, relations, changes, pins)
            return
        if not self._recursive and not pins:
            self._update_at_once(scene, old, relations, changes)
            return
        doubted: Rows = defaultdict(set)
        found: Rows = defaultdict(set)
        for head, reads, positive, query in self._triggers:
            if reads in changes:
                gained, lost = changes[reads]
                harming = lost if positive else gained
                if harming:
                    doubted[head].update(query.run(scene, old, harming))
        for (name, row), holds in pins.items():
            if name not in self.names:
                continue
            if holds:
                found[name].add(row)
            else:
                doubted[name].add(row)
        doubted = self._shrink(scene, old, relations, doubted, pins)
        for name, query in self._confirmations:
            if doubted.get(name):
                found[name].update(query.run(scene, relations, doubted[name]))
        for head, reads, positive, query in self._triggers:
            if reads in changes:
                gained, lost = changes[reads]
                helping = gained if positive else lost
                if helping:
                    found[head].update(query.run(scene, relations, helping))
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
        """`update` for one concept without recursion or pins, where no doubt leads to another."""
        lost: set[Row] = set()
        gained: set[Row] = set()
        for _, reads, positive, query in self._triggers:
            if reads not in changes:
                continue
            if positive:
                helping, harming = changes[reads]
            else:
                harming, helping = changes[reads]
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
        """Remove the `fresh` doubts and all that rested on them. Returns what was removed.

        A doubt goes no further than a belief that still has a derivation without recursion.
        """
        removed: Rows = defaultdict(set)
        while fresh:
            for name, rows in fresh.items():
                rows &= relations[name].rows
                rows -= removed[name]
                rows -= self._beyond_doubt(scene, relations, name, rows, pins)
                removed[name] |= rows
            fresh = self._follow(scene, old, fresh)
        for name, rows in removed.items():
            if rows:
                relations[name] = relations[name].changed(frozenset(), rows)
        return removed

    def _beyond_doubt(
        self,
        scene: Scene,
        relations: Relations,
        name: str,
        rows: set[Row],
        pins: Mapping[Fact, bool],
    ) -> set[Row]:
        """Those of a concept's `rows` that hold whatever becomes of the stratum's other beliefs."""
        derived: set[Row] = set()
        for head, query in self._base_confirmations:
            if head == name and rows:
                derived.update(query.run(scene, relations, rows))
        return {row for row in rows if pins.get((name, row), row in derived)}

    def _grow(
        self, scene: Scene, relations: dict[str, Relation], fresh: Rows, pins: Mapping[Fact, bool]
    ) -> Rows:
        """Add the `fresh` beliefs and all that follows from them. Returns what was added."""
        added: Rows = defaultdict(set)
        while fresh:
            for name in fresh:
                rows = fresh[name] - relations[name].rows - added[name]
                if pins:
                    rows -= {row for row in rows if pins.get((name, row)) is False}
                fresh[name] = rows
                added[name] |= rows
                if rows and not self._linear:
                    relations[name] = relations[name].changed(rows, frozenset())
            check_beliefs(added)
            fresh = self._follow(scene, relations, fresh)
        if self._linear:
            for name, rows in added.items():
                if rows:
                    relations[name] = relations[name].changed(rows, frozenset())
        return added

    def _follow(self, scene: Scene, relations: Relations, fresh: Rows) -> Rows:
        """The stratum's beliefs that have a derivation through one of the `fresh` ones."""
        following: Rows = defaultdict(set)
        for head, reads, _, query in self._recursive:
            if fresh.get(reads):
                following[head].update(query.run(scene, relations, fresh[reads]))
        return following


def _triggers(clause: Clause) -> Iterator[_Trigger]:
    """One for each literal of a clause."""
    body = clause.body
    for literal in body.positives:
        others = tuple(other for other in body.positives if other is not literal)
        query = Query(replace(body, positives=others), literal.terms, clause.parameters)
        yield _Trigger(clause.name, literal.name, True, query)
    for literal in body.negatives:
        # A "for no object" variable must stay free in the negation itself.
        free = set(variables(*literal.terms)) - body.bound
        given = [Variable(f"{term} seed") if term in free else term for term in literal.terms]
        yield _Trigger(clause.name, literal.name, False, Query(body, given, clause.parameters))
