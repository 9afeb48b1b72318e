"""How old a topic's news is, judged by arrival as well as by stamp. Times are the agent's."""

import math
from collections import deque
from typing import NamedTuple

LONGEST_PERIOD = 1.5
"""Seconds. An object that is detected less often than this has gone undetected in between."""

OVERDUE_PERIODS = 1.5
"""Periods after which the next detection or message is overdue."""

_STOPPED_PERIODS = 2.5
"""Periods of silence after which a topic is said to have stopped."""

_LAG_SECONDS = 2.5
"""For how long the lag of an overtaken message counts as its topic's."""


def lag_of(stamp: float | None, received: float) -> float:
    """The seconds from a stamp to its arrival. A stamp that is ahead, or is not filled in, has none."""
    return max(received - stamp, 0.0) if stamp else 0.0


def come_late(lag: float) -> str:
    """A lag in words, to follow "its messages". It is rounded, so that the words seldom change."""
    digits = 1 if lag < 1 else 2
    rounded = float(f"{lag:.{digits}g}")
    return f"come {rounded:g} s after their stamps, by latency or another clock"


class _Overtaken(NamedTuple):
    """A message that came after one with a newer stamp."""

    received: float
    lag: float


class Timing:
    """When one topic's messages come, and how old they are then.

    Stamps behind their arrival count as latency; those ahead, as now. `arrived` is when the last
    message with a new `stamp` came.
    """

    def __init__(self) -> None:
        self.arrived = -math.inf
        self.stamp: float | None = None
        self._heard_at = -math.inf
        self._newest_stamp = -math.inf
        self._last_lag = 0.0
        self._overtaken: deque[_Overtaken] = deque()
        """The recent ones, with the longest lag first."""
        self._gaps: deque[float] = deque(maxlen=10)

    def hear(self, stamp: float | None, received: float) -> None:
        self._heard_at = received
        if stamp is not None and stamp == self.stamp:
            return
        if self.arrived > -math.inf:
            self._gaps.append(received - self.arrived)
        self.arrived = received
        self.stamp = stamp
        self._last_lag = lag_of(stamp, received)

        overtaken = self._overtaken
        while overtaken and received - overtaken[0].received > _LAG_SECONDS:
            overtaken.popleft()
        if stamp is None:
            return
        if stamp < self._newest_stamp:
            # It is another publisher's, whose news is as old as its own lag.
            while overtaken and overtaken[-1].lag <= self._last_lag:
                overtaken.pop()
            overtaken.append(_Overtaken(received, self._last_lag))
        else:
            self._newest_stamp = stamp

    @property
    def lag(self) -> float:
        """The seconds from stamp to arrival, for the slowest of the topic's publishers."""
        if self._overtaken:
            return max(self._last_lag, self._overtaken[0].lag)
        return self._last_lag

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
        return now - self.arrived > max(
            least, OVERDUE_PERIODS * min(self.longest_gap, LONGEST_PERIOD)
        )

    def why_old(self, now: float, limit: float) -> str:
        """The reason why its news is over `limit` seconds old, if it is."""
        if now - self.observed <= limit:
            return ""
        if self._heard_at == -math.inf:
            return "nothing has come"
        overdue = max(_STOPPED_PERIODS * self.longest_gap, limit - self.lag, limit / 2)
        if now - self._heard_at > overdue:
            return "its messages have stopped"
        if self._heard_at - self.arrived > limit / 2:
            return "its messages all have the same stamp"
        if self.lag > limit / 2:
            return f"its messages {come_late(self.lag)}"
        return "its messages come too seldom for stale_after"
