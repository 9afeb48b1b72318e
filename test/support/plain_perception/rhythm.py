"""How often an object is detected."""

from collections import deque

from icarus_ros.perception.timing import LONGEST_PERIOD, OVERDUE_PERIODS


class Rhythm:
    """The usual seconds between an object's detections, whatever else its topic carries."""

    def __init__(self) -> None:
        self._gaps: deque[float] = deque(maxlen=5)

    def add(self, gap: float) -> None:
        self._gaps.append(gap)

    @property
    def period(self) -> float:
        """The usual seconds, or 0 while they are unknown."""
        gaps = sorted(self._gaps) or [0.0]
        return min(gaps[len(gaps) // 2], LONGEST_PERIOD)

    def lately(self, least: float) -> float:
        """For how many seconds a detection counts as recent."""
        return max(least, OVERDUE_PERIODS * self.period)
