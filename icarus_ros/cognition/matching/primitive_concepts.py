"""Matches the primitive concepts against a scene, by whichever way is cheapest for it."""

from collections.abc import Mapping, Set

from icarus_ros.cognition.matching.query_compiler import UNSEEDED, Query
from icarus_ros.cognition.matching.sweeps import plan_sweep
from icarus_ros.cognition.scene import Scene
from icarus_ros.language.model import Concept, Row


class PrimitiveConcept:
    """One primitive concept."""

    def __init__(self, concept: Concept) -> None:
        self._clauses = [(Query(c.body, (), c.parameters), plan_sweep(c)) for c in concept.clauses]
        roles = [
            (clause, pattern) for clause in concept.clauses for pattern in clause.body.percepts
        ]
        self._by_argument = [
            Query(clause.body, [pattern.subject], clause.parameters)
            for clause, pattern in roles
            if pattern.subject in clause.parameters
        ]
        self._kinds = {pattern.kind for _, pattern in roles}
        # A belief does not say which objects it rests on, unless they are its arguments.
        self._unnamed = {
            pattern.kind for clause, pattern in roles if pattern.subject not in clause.parameters
        }
        self._all_named = all(
            set(c.parameters) <= {p.subject for p in c.body.percepts} for c in concept.clauses
        )

    def match(self, scene: Scene) -> Set[Row]:
        rows: set[Row] = set()
        for query, sweep in self._clauses:
            swept = sweep.run(scene) if sweep and scene.crowded else None
            rows.update(query.run(scene, {}, UNSEEDED) if swept is None else swept)
        return rows

    def rematch(self, scene: Scene, before: Set[Row], changed: Mapping[str, Set[str]]) -> Set[Row]:
        """The same as `match`, given its answer before a few objects of some kinds `changed`."""
        if self._kinds.isdisjoint(changed):
            return before
        if not self._all_named or not self._unnamed.isdisjoint(changed):
            return self.match(scene)
        moved = {name for kind in self._kinds for name in changed.get(kind, ())}
        rows = set(filter(moved.isdisjoint, before))
        for query in self._by_argument:
            rows.update(query.run(scene, {}, zip(moved)))
        return rows
