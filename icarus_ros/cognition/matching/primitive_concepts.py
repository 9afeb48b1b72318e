"""Matches the primitive concepts against a scene, by whichever way is cheapest for it."""

from collections.abc import Mapping, Set

from icarus_ros.cognition.matching.query_compiler import UNSEEDED, Query
from icarus_ros.cognition.matching.sweeps import plan_sweep
from icarus_ros.cognition.scene import Scene
from icarus_ros.language.model import Clause, Concept, Row


class PrimitiveConcept:
    """Finds the beliefs of one primitive concept in a scene."""

    def __init__(self, concept: Concept) -> None:
        self._clauses = [
            (Query(clause.body, (), clause.parameters), plan_sweep(clause))
            for clause in concept.clauses
        ]
        patterns = [
            (clause, pattern) for clause in concept.clauses for pattern in clause.body.percepts
        ]
        # These find the beliefs that have a given object for one of their arguments.
        self._by_argument = [
            Query(clause.body, [pattern.subject], clause.parameters)
            for clause, pattern in patterns
            if pattern.subject in clause.parameters
        ]
        self._kinds = {pattern.kind for _, pattern in patterns}
        # A belief does not say which objects it rests on, unless they are its arguments.
        self._unnamed_kinds = {
            pattern.kind for clause, pattern in patterns if pattern.subject not in clause.parameters
        }
        self._is_unary = len(concept.clauses[0].parameters) == 1
        self._only_of_subjects = all(map(_is_only_of_subjects, concept.clauses))

    def match(self, scene: Scene) -> Set[Row]:
        """The concept's beliefs, from scratch."""
        rows: set[Row] = set()
        for query, sweep in self._clauses:
            swept = sweep.run(scene) if sweep and scene.crowded else None
            rows.update(query.run(scene, {}, UNSEEDED) if swept is None else swept)
        return rows

    def rematch(self, scene: Scene, before: Set[Row], changed: Mapping[str, Set[str]]) -> Set[Row]:
        """The same as `match`, given its answer before a few objects of some kinds `changed`."""
        if self._kinds.isdisjoint(changed):
            return before
        if not self._only_of_subjects or not self._unnamed_kinds.isdisjoint(changed):
            return self.match(scene)
        objects: set[str] = set()
        for kind in self._kinds:
            objects.update(changed.get(kind, ()))
        seeds = set(zip(objects))  # A row of one for each object.
        rows = set(before - seeds if self._is_unary else filter(objects.isdisjoint, before))
        for query in self._by_argument:
            rows.update(query.run(scene, {}, seeds))
        return rows


def _is_only_of_subjects(clause: Clause) -> bool:
    """Whether each argument is the subject of a pattern, and none the value of an attribute."""
    return set(clause.parameters) <= {pattern.subject for pattern in clause.body.percepts}
