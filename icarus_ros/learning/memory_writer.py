"""Writes a memory file, and keeps track of what is safely in it."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import replace
from pathlib import Path

from icarus_ros.learning.memory_file import StoredMemory, write_memory


class MemoryWriter:
    """Writes a memory file, one write at a time, in the caller's thread or in the background.

    `trouble` says why the last write failed. `warn` is told of each new trouble, and of its end.
    """

    def __init__(self, path: Path, warn: Callable[[str], object]) -> None:
        self.trouble = ""
        self._path = path
        self._warn = warn
        self._written: StoredMemory | None = None
        self._thread = ThreadPoolExecutor(1, "memory")
        self._writing: Future[None] | None = None

    @property
    def busy(self) -> bool:
        return self._writing is not None and not self._writing.done()

    def write(self, memory: StoredMemory, background: bool) -> None:
        """Store a memory, unless only its time has changed. The writer must not be `busy`."""
        if self._written and replace(self._written, time=memory.time) == memory:
            self._written = memory  # The same objects compare at once, and equal ones do not.
        elif background:
            self._writing = self._thread.submit(self._write, memory)
        else:
            self._write(memory)

    def wait(self, seconds: float | None = None) -> None:
        """Wait until the writer is no longer `busy`, or for so long."""
        if self._writing and wait([self._writing], seconds).done:
            self._writing.result()

    def close(self) -> None:
        self._thread.shutdown()

    def _write(self, memory: StoredMemory) -> None:
        try:
            write_memory(self._path, memory)
            self._written = memory
            trouble = ""
        except OSError as error:
            self._written = None
            trouble = f"memory cannot be stored in {self._path}: {error.strerror}"
        if trouble != self.trouble:
            self._warn(trouble or f"{self._path} is being stored again")
        self.trouble = trouble
