"""Writes a memory file, and keeps track of what is safely in it."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from threading import Event

from icarus_ros.learning.memory_file import StoredMemory, append_change, write_memory

LEAST_GROWTH = 2**20
"""The file is written anew once changes have doubled its size, and added at least so many bytes."""


class MemoryWriter:
    """Writes a memory file, one write at a time, in the caller's thread or in the background.

    `trouble` says why the last write failed. `warn` is told of each new trouble, and of its end.
    """

    def __init__(self, path: Path, warn: Callable[[str], object]) -> None:
        self.trouble = ""
        self._path = path
        self._warn = warn
        self._written: StoredMemory | None = None
        self._size = 0
        self._whole_size = 0
        """The file's size when it was last written whole."""
        self._thread = ThreadPoolExecutor(1, "memory")
        self._writing: Future[None] | None = None
        self._readable = Event()
        self._readable.set()

    @property
    def busy(self) -> bool:
        return self._writing is not None and not self._writing.done()

    def write(self, memory: StoredMemory, background: bool) -> None:
        """Store a memory, unless only its time has changed. The writer must not be `busy`."""
        if self._written and self._written._replace(time=memory.time) == memory:
            self._written = memory  # The same objects compare at once, and equal ones do not.
        elif background:
            readable = Event()
            self._readable = readable
            self._writing = self._thread.submit(self._write, memory)
            self._writing.add_done_callback(lambda _: readable.set())
        else:
            self._write(memory)

    def wait(self, seconds: float | None = None) -> None:
        """Wait until the writer is no longer `busy`, or for so long."""
        if self._writing and wait([self._writing], seconds).done:
            self._writing.result()

    def wait_until_readable(self) -> None:
        """Wait until the last write would outlast the process, or has failed. The disk may lack it still."""
        self._readable.wait()

    def close(self) -> None:
        """It leaves a file of one line."""
        self._thread.shutdown()
        if self._written and self._size > self._whole_size:
            with suppress(OSError):  # The changes are safe in the file as it is.
                write_memory(self._path, self._written)
        self._written = None

    def _write(self, memory: StoredMemory) -> None:
        try:
            old = self._written
            if old and old.job == memory.job and self._may_grow():
                self._size = append_change(self._path, old, memory, self._readable.set)
            else:
                self._size = write_memory(self._path, memory)
                self._whole_size = self._size
            self._written = memory
            trouble = ""
        except OSError as error:
            self._written = None
            trouble = f"memory cannot be stored in {self._path}: {error.strerror}"
        if trouble != self.trouble:
            self._warn(trouble or f"{self._path} is being stored again")
        self.trouble = trouble

    def _may_grow(self) -> bool:
        """Whether the file is as it was left, and has room for another change."""
        is_full = self._size - self._whole_size > max(self._whole_size, LEAST_GROWTH)
        try:
            return not is_full and self._path.stat().st_size == self._size
        except FileNotFoundError:
            return False
