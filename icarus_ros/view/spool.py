"""Keeps serialised cycles on disk, in compressed blocks, so that any can be fetched by its index."""

import pickle
import sqlite3
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from icarus_ros.bags.reader import zstd

BLOCK_BYTES = 250_000  # Before compression.
_COMPRESSION_LEVEL = -3  # Zstandard's negative levels trade size for speed.


class Spool:
    """A list of serialised cycles that lives in a temporary file.

    It has the indexes from `first` up to `count`. It is for one thread at a time.
    """

    def __init__(self) -> None:
        self.first = 0
        self.count = 0
        self._db = sqlite3.connect("", check_same_thread=False, isolation_level=None)
        self._db.execute("CREATE TABLE blocks (first INTEGER PRIMARY KEY, data)")
        self._unstored: list[bytes] = []
        self._unstored_bytes = 0
        # Compressing takes as long as reading a bag does, so the two go on side by side.
        self._writer = ThreadPoolExecutor(1)
        self._writing = Future[None]()
        self._writing.set_result(None)

    def add(self, data: bytes) -> None:
        self._unstored.append(data)
        self._unstored_bytes += len(data)
        self.count += 1
        if self._unstored_bytes > BLOCK_BYTES:
            self._writing.result()
            self._writing = self._writer.submit(self._store, self._first_unstored, self._unstored)
            self._unstored = []
            self._unstored_bytes = 0

    def forget_before(self, index: int) -> None:
        self._writing.result()
        self.first = index
        query = "DELETE FROM blocks WHERE first < (SELECT max(first) FROM blocks WHERE first <= ?)"
        self._db.execute(query, (index,))

    def backwards(self, index: int) -> Iterator[bytes]:
        """The cycle at `index`, and then each before it."""
        while index >= self.first:
            block_start, block = self._block(index)
            forgotten = max(0, self.first - block_start)
            yield from reversed(block[forgotten : index - block_start + 1])
            index = block_start - 1

    @property
    def _first_unstored(self) -> int:
        return self.count - len(self._unstored)

    def _block(self, index: int) -> tuple[int, list[bytes]]:
        """The block that has an index, and the index at which it starts."""
        if index >= self._first_unstored:
            return self._first_unstored, self._unstored
        self._writing.result()
        query = "SELECT first, data FROM blocks WHERE first <= ? ORDER BY first DESC LIMIT 1"
        first, data = self._db.execute(query, (index,)).fetchone()
        return first, pickle.loads(zstd.decompress(data))

    def _store(self, first: int, block: list[bytes]) -> None:
        data = zstd.compress(pickle.dumps(block), _COMPRESSION_LEVEL)
        self._db.execute("INSERT INTO blocks VALUES (?, ?)", (first, data))
