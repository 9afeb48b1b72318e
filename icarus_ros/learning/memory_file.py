"""Keeps what an agent remembers, and its attempts in flight, so that both outlast a crash."""

import fcntl
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote

import orjson

from icarus_ros.cognition.attempts import Attempt
from icarus_ros.cognition.cycle import Cycle
from icarus_ros.errors import Place, refuse
from icarus_ros.language.model import Fact
from icarus_ros.learning.experience import attempt_from_row, attempt_row

FORMAT_VERSION = 1
UNKNOWN = "the agent stopped while it was in flight, so its outcome is unknown"


def memory_path(experience: Path, agent: str, domain_source: str) -> Path:
    """Each agent has one for each domain, beside its experience file."""
    owner = quote(f"{agent.strip('/').replace('/', '.')}.{Path(domain_source).stem}", safe="")
    return experience.with_name(f"{experience.stem}.{owner}.memory.json")


@dataclass(frozen=True)
class Recalled:
    """What the last run left. `facts` is None if it left no memory of this `world`.

    It has known the remembered `concepts`. `ended` has its last attempts, which may not have
    reached the experience file.
    """

    facts: frozenset[Fact] | None = None
    concepts: frozenset[str] = frozenset()
    world: str = ""
    time: float = 0.0
    in_flight: tuple[Attempt, ...] = ()
    ended: tuple[Attempt, ...] = ()


class MemoryFile:
    """A small JSON file, replaced whole and synced before the cycle that changed it has any effect.

    While another live agent has it, this one neither reads nor writes it. `report` is told of trouble.
    """

    def __init__(self, path: Path, report: Callable[[str], object]) -> None:
        self.path, self._report = path, report
        self._world: str | None = None
        self._written: object = None
        self._concepts: set[str] = set()
        self._ended: tuple[Attempt, ...] = ()
        self._trouble = ""
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            self._lock = path.with_suffix(".lock").open("w")
        except OSError as error:
            raise refuse(Place(str(path)), f"cannot keep memory here: {error.strerror}") from None
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            os.register_at_fork(after_in_child=self._lock.close)  # A planner may outlive us.
            self.taken = False
        except OSError:
            self.taken = True
        self.recalled = Recalled() if self.taken or not path.exists() else self._read()

    def facts_of(self, world: str, now: float) -> frozenset[Fact] | None:
        """What is remembered of a world, and from now on kept. A simulation has its own name and clock."""
        self._world, old = world, self.recalled
        if old.world != world or (world and now < old.time):
            return None
        self._concepts |= old.concepts
        return old.facts

    def know(self, concepts: Iterable[str]) -> None:
        self._concepts.update(concepts)

    def keep(self, cycle: Cycle) -> None:
        self._ended = cycle.attempts or self._ended
        state = cycle.remembered, [attempt.id for attempt in (*cycle.in_flight, *self._ended)]
        if self.taken or self._world is None or (state == self._written and not cycle.attempts):
            return
        try:
            self._write(cycle)
            self._written, trouble = state, ""
        except OSError as error:
            trouble = f"{self.path}: memory is not being stored: {error.strerror}"
        if trouble != self._trouble:
            self._report(trouble or f"{self.path} is being stored again")
        self._trouble = trouble

    def close(self) -> None:
        self._lock.close()

    def _write(self, cycle: Cycle) -> None:
        data = {
            "format": FORMAT_VERSION,
            "world": self._world,
            "time": cycle.snapshot.time,
            "facts": sorted(cycle.remembered),
            "concepts": sorted(self._concepts),
            "in_flight": list(map(attempt_row, cycle.in_flight)),
            "ended": list(map(attempt_row, self._ended)),
        }
        with (draft := self.path.with_suffix(".new")).open("wb") as file:
            file.write(orjson.dumps(data))
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self.path)

    def _read(self) -> Recalled:
        try:
            data = orjson.loads(self.path.read_bytes())
            if data["format"] > FORMAT_VERSION:
                raise refuse(Place(str(self.path)), "this has a newer format; upgrade icarus_ros")
            return Recalled(
                frozenset((name, tuple(row)) for name, row in data["facts"]),
                frozenset(data["concepts"]),
                data["world"],
                data["time"],
                tuple(replace(a, reason=UNKNOWN) for a in _attempts(data["in_flight"])),
                _attempts(data["ended"]),
            )
        except (OSError, LookupError, TypeError, ValueError) as error:
            cause = f"this memory cannot be read ({error}); delete it to start afresh"
            raise refuse(Place(str(self.path)), cause) from None


def _attempts(rows: Iterable[list[object]]) -> tuple[Attempt, ...]:
    return tuple(attempt_from_row(tuple(row)) for row in rows)
