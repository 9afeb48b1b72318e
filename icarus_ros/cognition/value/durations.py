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
    """Works out the d of a primitive decomposition's instances from their features, in arrays.

    No instance takes fewer cycles than `least`. The features read one object of each of the `kinds`.
    """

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
        """The objects that an instance's features read: one for each of the `kinds`."""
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
        # An instance that lacks one of the attributes has no features at all. This is NaN for
        # such an instance, and 0 for the others.
        lacking = sum(columns.values(), np.zeros(count)) * 0
        features = {}
        with np.errstate(all="ignore"):
            for name, compute in self._formulas:
                values = compute(columns) + lacking
                features[name] = np.where(abs(values) < MAX_FEATURE, values, np.nan)
        success, seconds = self._dependence.expect_each(features)
        return expected_cycles(success, seconds, self._rate)
