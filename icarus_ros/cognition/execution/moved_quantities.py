"""Judges a step by whether its perceived quantities have moved as it declared.

An action has to move each at least half the way, since real amounts are seldom just as declared. A wait
lasts until each has moved the whole way.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from icarus_ros.cognition.scene import Scene
from icarus_ros.language.expressions import COMPARED_DECIMALS
from icarus_ros.language.model import Fact

SHARE_OF_ACTION = 0.5
SHARE_OF_WAIT = 1.0


@dataclass(frozen=True)
class Move:
    """A quantity is to go from `start` to `target`. With no `start`, it had no value."""

    quantity: Fact
    start: float | None
    target: float

    @property
    def is_needed(self) -> bool:
        return self.start is None or not _is_same(self.start, self.target)

    def is_unread(self, values: Mapping[Fact, float]) -> bool:
        """Whether the quantity had a value, and has none now. That says nothing of the step."""
        return self.start is not None and self.quantity not in values

    def is_made(self, values: Mapping[Fact, float], share: float) -> bool:
        """Whether the quantity has gone that share of the way."""
        value = values.get(self.quantity, math.nan)
        if self.start is None:
            return _is_same(value, self.target)
        gone = (value - self.start) / (self.target - self.start)
        return round(gone, COMPARED_DECIMALS) >= share

    def is_exact(self, values: Mapping[Fact, float]) -> bool:
        """Whether it has just its target. A count does, while a level that drifts hardly ever will."""
        return _is_same(values.get(self.quantity, math.nan), self.target)

    def as_unmet(self, values: Mapping[Fact, float], scene: Scene) -> str:
        value = values.get(self.quantity)
        start = "" if self.start is None else f" from {self.start:.10g}"
        now = "has no value" if value is None else f"is {value:.10g}"
        return f"{scene.show(self.quantity)} to go{start} to {self.target:.10g}, but it {now}"


def _is_same(one: float, other: float) -> bool:
    return round(one - other, COMPARED_DECIMALS) == 0
