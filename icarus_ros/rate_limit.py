"""Limits on how much of something is used in a second, and on how often something is done."""

import math
import time


class RateLimit:
    """A budget that grows by `per_second`, up to `most`. It starts full. Times are in seconds."""

    def __init__(self, per_second: float, most: float) -> None:
        self._per_second = per_second
        self._most = most
        self._left = most
        self._at: float | None = None

    def left(self, now: float) -> float:
        """What may be used now. It is below zero after an overdraft."""
        if self._at is not None:
            self._left = min(self._left + (now - self._at) * self._per_second, self._most)
        self._at = now
        return self._left

    def use(self, amount: float, now: float) -> None:
        self._left = self.left(now) - amount


class LastTime:
    """When something slow was last done, such as asking the ROS graph. At first that is long ago."""

    def __init__(self) -> None:
        self._at = -math.inf

    def is_older_than(self, seconds: float) -> bool:
        return time.monotonic() - self._at >= seconds

    def renew(self) -> None:
        self._at = time.monotonic()
