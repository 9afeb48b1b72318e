"""How old a topic's news is, judged by arrival as well as by stamp. Times are the agent's."""

import math
from collections import deque

LONGEST_PERIOD = 1.5
"""Seconds. An object that is detected less often than this has gone undetected in between."""

_PERIODS = 1.5
_STOPPED_PERIODS = 2.5
_LAG_SECONDS = 2.5
RHYTHM_GAPS = 5


class Rhythm:
    """The usual seconds between an object's detections, whatever else its topic carries."""

    def __init__(self) -> None:
        self._gaps: deque[float] = deque(maxlen=RHYTHM_GAPS)

    def add(self, gap: float) -> None:
        self._gaps.append(gap)

    @property
    def period(self) -> float:
        """0 while it is unknown."""
        gaps = sorted(self._gaps) or [0.0]
        return min(gaps[len(gaps) // 2], LONGEST_PERIOD)

    def lately(self, least: float) -> float:
        """For how many seconds a detection counts as recent."""
        return max(least, _PERIODS * self.period)


class Timing:
    """One topic's messages. Stamps behind their arrival count as latency; those ahead, as now.

    `arrived` is when the last message with a new `stamp` came.
    """

    def __init__(self) -> None:
        self.arrived = self._heard = self._newest = -math.inf
        self.stamp: float | None = None
        self._lag = 0.0
        self._overtaken: deque[tuple[float, float]] = deque()
        """The arrival and lag of recent messages that came after newer ones, the longest lag first."""
        self._gaps: deque[float] = deque(maxlen=10)

    def hear(self, stamp: float | None, received: float) -> None:
        self._heard = received
        if stamp is not None and stamp == self.stamp:
            return
        if self.arrived > -math.inf:
            self._gaps.append(received - self.arrived)
        self.arrived = received
        self.stamp = stamp
        self._lag = 0.0 if stamp is None else max(received - stamp, 0.0)
        overtaken = self._overtaken
        while overtaken and received - overtaken[0][0] > _LAG_SECONDS:
            overtaken.popleft()
        if stamp is not None and stamp < self._newest:
            # It is another publisher's, whose news is as old as its own lag.
            while overtaken and overtaken[-1][1] <= self._lag:
                overtaken.pop()
            overtaken.append((received, self._lag))
        elif stamp is not None:
            self._newest = stamp

    @property
    def lag(self) -> float:
        return max(self._lag, self._overtaken[0][1]) if self._overtaken else self._lag

    @property
    def observed(self) -> float:
        """The time up to which the topic has told of the world."""
        return self.arrived - self.lag

    @property
    def steady(self) -> bool:
        """Whether messages have been coming in a stream, and not just now and then."""
        return len(self._gaps) == self._gaps.maxlen and self.longest_gap <= LONGEST_PERIOD

    @property
    def longest_gap(self) -> float:
        return max(self._gaps, default=0.0)

    def quiet(self, now: float, least: float) -> bool:
        """Whether a message is overdue."""
        return now - self.arrived > max(least, _PERIODS * min(self.longest_gap, LONGEST_PERIOD))

    def why_old(self, now: float, limit: float) -> str:
        """The reason why its news is over `limit` seconds old, if it is."""
        if now - self.observed <= limit:
            return ""
        if self._heard == -math.inf:
            return "nothing has come"
        overdue = max(_STOPPED_PERIODS * self.longest_gap, limit - self.lag, limit / 2)
        if now - self._heard > overdue:
            return "its messages have stopped"
        if self._heard - self.arrived > limit / 2:
            return "its messages all bear the same stamp"
        if self.lag > limit / 2:
            lag = float(f"{self.lag:.1g}" if self.lag < 1 else f"{self.lag:.2g}")
            return f"its messages come {lag:g} s after their stamps, by latency or another clock"
        return "its messages come too seldom for stale_after"
