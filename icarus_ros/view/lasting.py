"""Picks out the troubles that last. As in the log, a shorter one is not told."""

import math
from collections.abc import Collection

from icarus_ros.explanation.narration import LASTING_SECONDS


class Lasting:
    """Times some troubles by their names. The next will have lasted long enough at the time `due`."""

    def __init__(self) -> None:
        self.due = math.inf
        self._since: dict[str, float] = {}
        self._told: set[str] = set()

    def update(self, present: Collection[str], now: float) -> tuple[list[str], list[str]]:
        """Those that have just lasted long enough, and those that had and are now over."""
        over = sorted(self._told.difference(present))
        self._told.difference_update(over)
        self._since = {name: self._since.get(name, now) for name in present}
        due = {
            name: since + LASTING_SECONDS
            for name, since in self._since.items()
            if name not in self._told
        }
        lasting = sorted(name for name, time in due.items() if time <= now)
        self._told.update(lasting)
        self.due = min((time for time in due.values() if time > now), default=math.inf)
        return lasting, over
