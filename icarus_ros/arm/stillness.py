"""Tells for how long joints have stood still."""

import numpy as np
from numpy.typing import ArrayLike

from icarus_ros.arm.paths import Array, shortest_turns


class Stillness:
    """Measures for how long some readings have stayed within their noise."""

    def __init__(self, noise: float) -> None:
        self._noise = noise
        self._since = 0.0
        self._at: Array | None = None

    def seconds(self, readings: ArrayLike, now: float) -> float:
        readings = np.asarray(readings, dtype=np.float64)
        if self._at is None or np.abs(shortest_turns(readings - self._at)).max() > self._noise:
            self._at = readings
            self._since = now
        return now - self._since
