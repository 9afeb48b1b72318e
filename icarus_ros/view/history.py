"""Keeps an agent's cycles so that any of them can be brought back to life."""

import json
import sqlite3
import zlib
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from threading import Lock
from types import SimpleNamespace

from icarus_ros.cognition.agent import Agent
from icarus_ros.cognition.attempts import Attempt
from icarus_ros.cognition.cycle import Cycle
from icarus_ros.errors import IcarusError
from icarus_ros.learning.estimates import Estimates
from icarus_ros.messages.conversion import Message
from icarus_ros.replay.rerun import Rerun, WhatIf

LIVE_CYCLES = 6000
ATTEMPTS_PER_RUN = 5000


@dataclass(frozen=True)
class Moment:
    """A cycle, the agent just after it, and the attempts of its run."""

    index: int
    cycle: Cycle
    agent: Agent
    estimates: Estimates
    attempts: list[Attempt]


class History:
    """Messages go to a temporary database on disk. A `live` one keeps only the newest.

    A moment is rebuilt by replaying from the checkpoint before it, when it is asked for, so a
    history that nobody watches does next to no work.
    """

    def __init__(self, live: bool) -> None:
        self.live = live
        self.span: tuple[int, int] | None = None
        """The first and last index that can be shown."""
        self._db = sqlite3.connect("", check_same_thread=False, isolation_level=None)
        self._db.execute("CREATE TABLE cycles (id INTEGER PRIMARY KEY, checkpoint, data)")
        self._db.execute("CREATE INDEX checkpoints ON cycles (id) WHERE checkpoint")
        self._attempts: dict[str, deque[Attempt]] = defaultdict(
            lambda: deque(maxlen=ATTEMPTS_PER_RUN)
        )
        self._storing, self._replaying = Lock(), Lock()
        self._last: tuple[str, int] | None = None
        self._rerun = Rerun(WhatIf())
        self._shown: tuple[int, Cycle] | None = None

    def add_cycle(self, message: Message) -> None:
        """One that follows a gap is left out, as are those after it, until the next checkpoint."""
        if not message.checkpoint and self._last != (message.run, message.number - 1):
            return
        self._last = message.run, message.number
        fields = {
            name: getattr(message, name) for name in ("number", "inputs", "checkpoint", "decisions")
        }
        data = zlib.compress(json.dumps(fields).encode(), 1)
        with self._storing:
            first, index = (self.span[0], self.span[1] + 1) if self.span else (0, 0)
            self._db.execute(
                "INSERT INTO cycles VALUES (?, ?, ?)", (index, bool(message.checkpoint), data)
            )
            if self.live and message.checkpoint and index - first > LIVE_CYCLES:
                first = self._checkpoint_before(index - LIVE_CYCLES)
                self._db.execute("DELETE FROM cycles WHERE id < ?", (first,))
            self.span = first, index

    def add_attempt(self, attempt: Attempt) -> None:
        with self._storing:
            self._attempts[attempt.id.rpartition("-")[0]].append(attempt)

    @contextmanager
    def moment(self, index: int | None) -> Iterator[Moment]:
        """The moment nearest to `index`, or the newest. It is good until the block ends."""
        with self._replaying:
            with self._storing:
                if self.span is None:
                    raise IcarusError("waiting for the agent")
                index = (
                    self.span[1] if index is None else min(max(index, self.span[0]), self.span[1])
                )
                start = self._checkpoint_before(index)
                if self._shown and start <= self._shown[0] <= index:
                    start = self._shown[0] + 1
                else:
                    self._rerun = Rerun(WhatIf())
                rows = self._db.execute(
                    "SELECT data FROM cycles WHERE id BETWEEN ? AND ?", (start, index)
                ).fetchall()
            for (data,) in rows:
                self._shown = None
                cycle = self._rerun.follow(SimpleNamespace(**json.loads(zlib.decompress(data))))
                self._shown = (index, cycle) if cycle else None
            if self._shown is None or self._rerun.faithful is None:
                raise IcarusError("this cycle does not replay as it was recorded")
            agent, estimates = self._rerun.faithful
            with self._storing:
                attempts = list(self._attempts[agent.run])
            yield Moment(index, self._shown[1], agent, estimates, attempts)

    def _checkpoint_before(self, index: int) -> int:
        query = "SELECT max(id) FROM cycles WHERE checkpoint AND id <= ?"
        return int(self._db.execute(query, (index,)).fetchone()[0])
