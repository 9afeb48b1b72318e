"""Finds a job's memory file, and keeps other agents from it."""

import fcntl
import glob
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, NamedTuple
from urllib.parse import quote

from icarus_ros.errors import IcarusError, InputError, Place, refuse
from icarus_ros.language.model import Domain
from icarus_ros.learning.jobs import Job, Match, describe_edit, match
from icarus_ros.learning.memory_file import StoredMemory, read_memory
from icarus_ros.learning.memory_format_1 import match_by_contents

_SUFFIX = ".memory.json"


class Taken(IcarusError):
    """Another live agent has the memory."""


class _Found(NamedTuple):
    """A memory file under another name, and whether it is this job's."""

    path: Path
    memory: StoredMemory
    match: Match


class MemoryClaim:
    """One job's right to the file at `path`, beside the experience file.

    The file is named after the job, so an edit or a move can change its name. The job then takes over
    the file that it had before. If it is to `forget`, it need not know which that was.
    """

    def __init__(
        self,
        experience: Path,
        job: Job,
        domain: Domain,
        forget: bool,
        warn: Callable[[str], object],
    ) -> None:
        self._job = job
        self._domain = domain
        self._forget = forget
        self._warn = warn
        self._lock: IO[str] | None = None
        agent = quote(job.robot.name.strip("/").replace("/", "."), safe="")
        stem = quote(Path(domain.source).stem, safe="")
        real = experience.resolve()
        self._prefix = f"{real.stem}.{agent}."
        self.path = real.with_name(f"{self._prefix}{job.key}{_SUFFIX}")
        self._format_1_paths = {
            file.parent.resolve() / f"{file.stem}.{agent}.{stem}{_SUFFIX}"
            for file in (experience, real)
        }

    def take(self) -> StoredMemory | None:
        """Make the file ours until `release`, and return what it has. Raises `Taken` or `InputError`."""
        try:
            with ExitStack() as on_failure:
                lock = on_failure.enter_context(_lock(self.path))
                if not self.path.exists():
                    self._take_over_earlier()
                memory = read_memory(self.path) if self.path.exists() else None
                on_failure.pop_all()
        except OSError as error:
            cause = f"cannot keep memory here: {error.strerror}"
            raise refuse(Place(str(self.path)), cause) from None
        os.register_at_fork(after_in_child=lock.close)  # A planner may outlive us.
        self._lock = lock
        return memory

    def peek(self) -> StoredMemory | None:
        """What `take` would return. It changes nothing, and keeps no agent waiting."""
        path = self.path if self.path.exists() else self._find_earlier()
        return read_memory(path) if path else None

    def release(self) -> None:
        if self._lock:
            self._lock.close()

    def _take_over_earlier(self) -> None:
        earlier = self._find_earlier()
        if earlier:
            with _lock(earlier):
                shutil.move(earlier, self.path)

    def _find_earlier(self) -> Path | None:
        """The file that the job had under another name. Raises `InputError` if that cannot be known."""
        found = list(self._others())
        same = [each for each in found if each.match is Match.SAME]
        if len(same) == 1:
            return same[0].path
        # A simulation's memory is worth no question: it lasts only as long as its simulator.
        if self._forget or self._job.robot.simulated or not self._job.concepts:
            return None
        filled = [each for each in found if not _is_blank(each.memory)]
        # Several that are the same job's leave it just as unclear.
        unclear = same or [each for each in filled if each.match is Match.UNCLEAR]
        if unclear:
            candidates = " or ".join(_show(each, self._job) for each in unclear)
            raise refuse(
                Place(str(self._job)),
                f"it is unclear whether this job's memory is {candidates}; "
                f"if it is, rename that file to {self.path}; if not, start once with the parameter forget",
            )
        for each in filled:
            if each.match is Match.SIMILAR:
                self._warn(
                    f"this job starts with a new memory, since {_show(each, self._job)} is another job's; "
                    f"if they are the same job, stop the agent and rename that file to {self.path}"
                )
        return None

    def _others(self) -> Iterator[_Found]:
        for path in sorted(filter(Path.exists, self._format_1_paths)):
            memory = read_memory(path)
            yield _Found(path, memory, match_by_contents(memory, self._job, self._domain))
        for path in sorted(self.path.parent.glob(f"{glob.escape(self._prefix)}*{_SUFFIX}")):
            with suppress(InputError):  # Another job's damaged file is no reason to stop this one.
                memory = read_memory(path)
                if memory.job:
                    yield _Found(path, memory, match(memory.job, self._job))


def _lock(path: Path) -> IO[str]:
    """An open file that holds the lock on a memory until it is closed."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = path.with_suffix(".lock").open("w")
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        lock.close()
        raise Taken(f"another agent is using the memory {path}") from None
    return lock


def _is_blank(memory: StoredMemory) -> bool:
    """Whether nothing would be lost with it."""
    given = memory.job.facts if memory.job else frozenset()
    return memory.facts == given and not (memory.unsure or memory.in_flight or memory.stranded)


def _show(found: _Found, job: Job) -> str:
    """A memory's file, its job, and what tells that from this `job`."""
    earlier = found.memory.job
    if earlier is None:
        return f"{found.path} (of an earlier version)"
    edit = describe_edit(earlier, job)
    return f"{found.path} (of {earlier}, but {edit})" if edit else f"{found.path} (of {earlier})"
