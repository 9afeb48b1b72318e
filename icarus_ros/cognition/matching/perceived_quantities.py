"""Reads the values of a perceived quantity from a scene."""

import math

from icarus_ros.cognition.matching.query_compiler import UNSEEDED, Query
from icarus_ros.cognition.scene import Scene
from icarus_ros.language.expressions import evaluate, variables
from icarus_ros.language.model import Concept, Row


class PerceivedQuantity:
    """Finds the values of one quantity. It has none for objects whose matches disagree."""

    def __init__(self, concept: Concept) -> None:
        (clause,) = concept.clauses
        assert clause.value is not None
        self._value = clause.value
        self._arity = concept.arity
        self._query = Query(clause.body, (), [*clause.parameters, *variables(clause.value)])

    def read(self, scene: Scene) -> dict[Row, float]:
        values: dict[Row, float] = {}
        for row in self._query.run(scene, {}, UNSEEDED):
            value = float(evaluate(self._value, dict(zip(self._query.wanted, row, strict=True))))
            objects = row[: self._arity]
            values[objects] = value if values.get(objects, value) == value else math.nan
        return {objects: value for objects, value in values.items() if math.isfinite(value)}
