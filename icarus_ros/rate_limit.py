"""A limit on how much of something is used in a second, with room for a burst."""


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
