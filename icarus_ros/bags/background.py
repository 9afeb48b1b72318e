"""Records in the background, so that a slow or full disk never stalls a cycle."""

import time
from collections.abc import Callable
from queue import Empty, SimpleQueue
from threading import Thread

from icarus_ros.bags.writer import FLUSH_SECONDS, BagWriter, Stream
from icarus_ros.errors import IcarusError

BACKLOG = 5000
BACKLOG_BYTES = 100_000_000


class BackgroundRecorder:
    """Owns a bag. Past a `BACKLOG` of messages or bytes it drops all but the vital ones, and says so."""

    def __init__(self, bag: BagWriter, report: Callable[[str], object]) -> None:
        self._bag = bag
        self._report = report
        self._queue: SimpleQueue[tuple[Stream, float, bytes, bool] | None] = SimpleQueue()
        self._dropped = self._queued = self._written = 0
        self._thread = Thread(target=self._work, name="recorder", daemon=True)
        self._thread.start()

    def record(self, stream: Stream, data: bytes, vital: bool = False) -> None:
        if not self._thread.is_alive():
            return
        if vital or (
            self._queue.qsize() < BACKLOG and self._queued - self._written < BACKLOG_BYTES
        ):
            self._queued += len(data)
            self._queue.put((stream, time.time(), data, vital))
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

    def _work(self) -> None:
        try:
            while True:
                try:
                    item = self._queue.get(timeout=FLUSH_SECONDS)
                except Empty:
                    self._bag.flush()
                    continue
                if item is None:
                    return self._bag.close()
                stream, seconds, data, vital = item
                self._bag.write_raw(stream, seconds, data)
                self._written += len(data)
                if vital:
                    self._bag.flush()
        except Exception as error:  # Nothing else would ever hear of it.
            cause = error if isinstance(error, IcarusError) else repr(error)
            self._report(f"recording has stopped: {cause}")
