"""Keeps an agent's cycles so that any of them can be brought back to life."""

import json
import sqlite3
import zlib
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock
from types import SimpleNamespace

from icarus_ros.cognition.attempts import Attempt
from icarus_ros.errors import IcarusError
from icarus_ros.messages.conversion import Message
from icarus_ros.view.moment import Moment

LIVE_CYCLES = 6000
ATTEMPTS_PER_RUN = 5000

_PLAIN = ("run", "number", "task", "beliefs", "reward", "skill", "done", "step", "cut", "idle")
_FOR_REPLAY = ("decisions", "inputs", "checkpoint")
_CANDIDATE = ("skill", "steps", "change", "during", "cycles", "value")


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
        self._shown: tuple[int, Moment] | None = None

    def add_cycle(self, message: Message) -> None:
        """One that follows a gap is left out, as are those after it, until the next checkpoint."""
        if not message.checkpoint and self._last != (message.run, message.number - 1):
            return
        self._last = message.run, message.number
        fields = {name: getattr(message, name) for name in (*_PLAIN, *_FOR_REPLAY)}
        for name in ("running", "candidates"):
            fields[name] = [{k: getattr(c, k) for k in _CANDIDATE} for c in getattr(message, name)]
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
    def moment(self, index: int | None) -> Iterator[tuple[int, Moment]]:
        """The moment nearest to `index`, or the newest, with its index. It is good within the block."""
        with self._replaying:
            with self._storing:
                if self.span is None:
                    raise IcarusError("waiting for the agent")
                index = (
                    self.span[1] if index is None else min(max(index, self.span[0]), self.span[1])
                )
                start = self._checkpoint_before(index)
                shown, self._shown, moment = self._shown, None, None
                if shown and start <= shown[0] <= index:
                    start, moment = shown[0] + 1, shown[1]
                rows = self._db.execute(
                    "SELECT data FROM cycles WHERE id BETWEEN ? AND ?", (start, index)
                ).fetchall()
            for (data,) in rows:
                message = json.loads(
                    zlib.decompress(data), object_hook=lambda f: SimpleNamespace(**f)
                )
                if moment:
                    moment.advance(message)
                else:
                    moment = Moment(message)
            if moment:
                self._shown = index, moment
                yield self._shown

    def attempts(self, run: str) -> list[Attempt]:
        with self._storing:
            return list(self._attempts[run])

    def _checkpoint_before(self, index: int) -> int:
        query = "SELECT max(id) FROM cycles WHERE checkpoint AND id <= ?"
        return int(self._db.execute(query, (index,)).fetchone()[0])
