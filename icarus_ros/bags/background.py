"""Records in the background, so that a slow or full disk never stalls a cycle."""

import time
from collections.abc import Callable
from queue import Empty, SimpleQueue
from threading import Thread
from typing import NamedTuple

from icarus_ros.bags.writer import FLUSH_SECONDS, BagWriter, Stream
from icarus_ros.errors import IcarusError

BACKLOG = 5000
BACKLOG_BYTES = 100_000_000


class _QueuedMessage(NamedTuple):
    """A serialised message that waits to be written."""

    stream: Stream
    seconds: float
    data: bytes
    vital: bool


class BackgroundRecorder:
    """Writes messages to a bag, which it owns, in a thread of its own.

    Past a `BACKLOG` of messages or `BACKLOG_BYTES` it drops all but the vital ones, and says so.
    """

    def __init__(self, bag: BagWriter, report: Callable[[str], object]) -> None:
        self._bag = bag
        self._report = report
        self._queue: SimpleQueue[_QueuedMessage | None] = SimpleQueue()
        self._dropped = 0
        # Each thread adds to a count of its own, so neither needs a lock.
        self._queued_bytes = 0
        self._written_bytes = 0
        self._thread = Thread(target=self._work, name="recorder", daemon=True)
        self._thread.start()

    def record(
        self, stream: Stream, data: bytes, vital: bool = False, seconds: float | None = None
    ) -> None:
        """Queue a message that came at so many `seconds` on the system's clock, or else now."""
        if not self._thread.is_alive():
            return
        if vital or self._has_room():
            self._queued_bytes += len(data)
            self._queue.put(_QueuedMessage(stream, seconds or time.time(), data, vital))
            return
        if not self._dropped:
            self._report(f"{self._bag.folder} is written too slowly; leaving out all but attempts")
        self._dropped += 1

    def close(self) -> None:
        """Wait until all is written."""
        self._queue.put(None)
        self._thread.join()
        if self._dropped:
            self._report(f"{self._dropped} messages were left out of {self._bag.folder}")

    def _has_room(self) -> bool:
        waiting_bytes = self._queued_bytes - self._written_bytes
        return self._queue.qsize() < BACKLOG and waiting_bytes < BACKLOG_BYTES

    def _work(self) -> None:
        try:
            self._write_until_closed()
        except Exception as error:  # Nothing else would ever hear of it.
            cause = error if isinstance(error, IcarusError) else repr(error)
            self._report(f"recording has stopped: {cause}")

    def _write_until_closed(self) -> None:
        while True:
            try:
                message = self._queue.get(timeout=FLUSH_SECONDS)
            except Empty:
                self._bag.flush()
                continue
            if message is None:
                self._bag.close()
                return
            self._bag.write_raw(message.stream, message.seconds, message.data)
            self._written_bytes += len(message.data)
            if message.vital:
                self._bag.flush()
