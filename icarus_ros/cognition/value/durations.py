"""The d of many instances of one primitive decomposition at once, from their features."""

from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np

from icarus_ros.cognition.matching.formulas import Array, formula
from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.value.equations import expected_cycles
from icarus_ros.language.expressions import Variable, variables
from icarus_ros.language.limits import MAX_FEATURE
from icarus_ros.language.model import Decomposition, Row


class FeatureDependence(Protocol):
    """How a decomposition's p and t depend on its features."""

    def best_case(self) -> tuple[float, float]:
        """A p that no features exceed, and a t that none fall below."""

    def expect_each(self, features: Mapping[str, Array]) -> tuple[Array, Array]:
        """The p and t of many instances. A feature that is undefined is NaN."""


class Durations:
    """No instance takes fewer cycles than `least`. Its features read the objects of these `kinds`."""

    def __init__(
        self, decomposition: Decomposition, dependence: FeatureDependence, rate: float
    ) -> None:
        self.least = expected_cycles(*dependence.best_case(), rate)
        self._dependence = dependence
        self._rate = rate
        self._identifying = decomposition.identifying
        self._formulas = [
            (name, formula(expression)) for name, expression in decomposition.features
        ]
        needed = variables(*(expression for _, expression in decomposition.features))
        self._patterns = decomposition.body.supplying(needed).percepts
        self.kinds = [pattern.kind for pattern in self._patterns]

    def objects_read(self, objects: Row) -> list[str]:
        """One for each of the `kinds`."""
        bindings = dict(zip(self._identifying, objects, strict=True))
        subjects = (pattern.subject for pattern in self._patterns)
        return [bindings[each] if isinstance(each, Variable) else each for each in subjects]

    def each(self, scene: Scene, positions: Sequence[Array], count: int) -> Array:
        """The d of `count` instances, given where in its table each object that they read is."""
        columns = {
            variable: scene.tables[pattern.kind].array(attribute)[at]
            for pattern, at in zip(self._patterns, positions, strict=True)
            for attribute, variable in pattern.attributes
            if isinstance(variable, Variable)
        }
        # An instance that lacks one of the attributes has no features at all.
        lacking = sum(columns.values(), np.zeros(count)) * 0
        with np.errstate(all="ignore"):
            values = {name: compute(columns) + lacking for name, compute in self._formulas}
            features = {
                name: np.where(abs(v) < MAX_FEATURE, v, np.nan) for name, v in values.items()
            }
        success, seconds = self._dependence.expect_each(features)
        cycles: Array = np.maximum(1.0, seconds * self._rate) / success
        return cycles
