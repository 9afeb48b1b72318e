"""Where the agent of a scripted world stores its memory."""

from pathlib import Path

from icarus_ros.learning.memory_claim import Taken
from icarus_ros.learning.memory_file import StoredMemory

_AWAY = "memory cannot be stored: the disk has stopped"


class ScriptedDisk:
    """Keeps a memory through the agent's crashes, while it `works`. It is a `Claim` and a `Writer` in one."""

    path = Path("the world's disk")
    busy = False

    def __init__(self) -> None:
        self.works = True
        self.trouble = ""
        self._stored: StoredMemory | None = None

    def take(self) -> StoredMemory | None:
        if not self.works:
            raise Taken(_AWAY)
        self.trouble = ""
        return self._stored

    def peek(self) -> StoredMemory | None:
        return self._stored

    def write(self, memory: StoredMemory, background: bool) -> None:
        self.trouble = "" if self.works else _AWAY
        if self.works:
            self._stored = memory

    def wait(self, seconds: float | None = None) -> None:
        pass

    def wait_until_readable(self) -> None:
        pass

    def release(self) -> None:
        pass

    def close(self) -> None:
        pass
