"""The file that keeps what an agent remembers, and its attempts in flight, so that both outlast a crash.

Its first line is a whole memory. While an agent runs, it adds a line for each change.
"""

import errno
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from icarus_ros.cognition.attempts import Attempt
from icarus_ros.cognition.fact_set import NO_FACTS, FactSet
from icarus_ros.cognition.memory import UnsureStep
from icarus_ros.cognition.stranded import Stranded
from icarus_ros.errors import Place, refuse
from icarus_ros.language.model import Fact
from icarus_ros.learning.experience import attempt_from_row, attempt_row
from icarus_ros.learning.jobs import Job, RobotName

FORMAT_VERSION = 4


class StoredMemory(NamedTuple):
    """What a memory file holds. Format 1 names no `job`, and has no `unsure` steps.

    `world` names a simulation, and `time` is on its clock; the real world's name is empty. The job has
    known the remembered `concepts`. `ended` has its last attempts, which may not have reached the
    experience file. `queued` has the open tasks that were given with `queue`, each as a goal of
    `~/task`. Format 3 has those in words, and no `stranded` resources.
    """

    job: Job | None = None
    world: str = ""
    time: float = 0.0
    concepts: frozenset[str] = frozenset()
    facts: FactSet = NO_FACTS
    unsure: tuple[UnsureStep, ...] = ()
    in_flight: tuple[Attempt, ...] = ()
    ended: tuple[Attempt, ...] = ()
    queued: tuple[str, ...] = ()
    stranded: tuple[Stranded, ...] = ()


def write_memory(path: Path, memory: StoredMemory) -> int:
    """Replace the file whole, and return its size once that would outlast a power cut. Raises `OSError`."""
    facts, _ = memory.facts.changes_since(NO_FACTS)
    data = {"format": FORMAT_VERSION, "job": memory.job and _write_job(memory.job), "facts": facts}
    draft = path.with_suffix(".new")
    with draft.open("wb") as file:
        size = file.write(orjson.dumps(data | _write_rest(memory)) + b"\n")
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
    _sync_folder(path.parent)
    return size


def append_change(
    path: Path, old: StoredMemory, memory: StoredMemory, on_readable: Callable[[], None]
) -> int:
    """The same as `write_memory`, for a file that holds an `old` memory of the same job.

    It calls `on_readable` before it waits for the disk. If it fails, it takes back what it has written.
    """
    stated, retracted = memory.facts.changes_since(old.facts)
    change = {"stated": stated, "retracted": retracted} | _write_rest(memory)
    unwritten = orjson.dumps(change) + b"\n"
    with path.open("r+b", buffering=0) as file:
        size = file.seek(0, os.SEEK_END)
        try:
            while unwritten:
                unwritten = unwritten[file.write(unwritten) :]
            on_readable()
            os.fsync(file.fileno())
        except OSError:
            file.truncate(size)
            raise
        return file.tell()


def read_memory(path: Path) -> StoredMemory:
    """Read a file of any format. Raises `InputError` if it is damaged or too new."""
    try:
        data = _read_lines(path.read_bytes())
        if data["format"] > FORMAT_VERSION:
            raise refuse(Place(str(path)), "this has a newer format; upgrade icarus_ros")
        if data["format"] == 1:
            data |= {"job": None, "unsure": []}
        if data["format"] <= 2:
            data |= {"queued": []}
        if data["format"] <= 3:
            data |= {"stranded": []}
        return StoredMemory(
            job=data["job"] and _read_job(data["job"]),
            world=data["world"],
            time=data["time"],
            concepts=frozenset(data["concepts"]),
            facts=FactSet.of(map(_read_fact, data["facts"])),
            unsure=tuple(map(_read_unsure, data["unsure"])),
            in_flight=_read_attempts(data["in_flight"]),
            ended=_read_attempts(data["ended"]),
            queued=tuple(data["queued"]),
            stranded=tuple(map(_read_stranded, data["stranded"])),
        )
    except (OSError, LookupError, TypeError, ValueError) as error:
        cause = f"this memory cannot be read ({error}); delete it to start with an empty memory"
        raise refuse(Place(str(path)), cause) from None


def _read_lines(text: bytes) -> Any:
    """The data of a whole memory, with every change made to it."""
    with suppress(ValueError):  # With no changes, it may have been laid out in several lines.
        return orjson.loads(text)
    first, *changes = text.removesuffix(b"\n").split(b"\n")
    data = orjson.loads(first)
    facts = set(map(_read_fact, data["facts"]))
    for number, line in enumerate(changes, 1):
        try:
            change = orjson.loads(line)
        except ValueError:
            if number < len(changes):
                raise
            break  # A crash has cut the last line short. Nothing has relied on it.
        facts.difference_update(map(_read_fact, change["retracted"]))
        facts.update(map(_read_fact, change["stated"]))
        data |= change
    return data | {"facts": facts}


def _write_rest(memory: StoredMemory) -> dict[str, Any]:
    """All but the job and the facts, which may be large."""
    return {
        "world": memory.world,
        "time": memory.time,
        "concepts": sorted(memory.concepts),
        "unsure": list(map(_write_unsure, memory.unsure)),
        "in_flight": list(map(attempt_row, memory.in_flight)),
        "ended": list(map(attempt_row, memory.ended)),
        "queued": memory.queued,
        "stranded": list(map(_write_stranded, memory.stranded)),
    }


def _write_unsure(step: UnsureStep) -> dict[str, Any]:
    return {
        "attempt": step.attempt,
        "step": step.step,
        "effects": step.effects,
        "reason": step.reason,
        "part_of": step.part_of,
    }


def _read_unsure(data: dict[str, Any]) -> UnsureStep:
    return UnsureStep(
        attempt=data["attempt"],
        step=_read_fact(data["step"]),
        effects=_read_effects(data["effects"]),
        reason=data["reason"],
        part_of=data["part_of"] and _read_fact(data["part_of"]),
    )


def _write_stranded(stranded: Stranded) -> dict[str, Any]:
    return {
        "step": stranded.step,
        "reason": stranded.reason,
        "resources": sorted(stranded.resources),
        "mover": stranded.mover,
        "own_steps": sorted(stranded.own_steps),
        "attempt": stranded.attempt,
        "effects": stranded.effects,
    }


def _read_stranded(data: dict[str, Any]) -> Stranded:
    return Stranded(
        step=data["step"],
        reason=data["reason"],
        resources=frozenset(data["resources"]),
        mover=data["mover"],
        own_steps=frozenset(data["own_steps"]),
        attempt=data["attempt"],
        effects=_read_effects(data["effects"]),
    )


def _read_effects(data: list[Any]) -> tuple[tuple[Fact, bool], ...]:
    return tuple((_read_fact(fact), holds) for fact, holds in data)


def _sync_folder(path: Path) -> None:
    """A file's new name is on the disk only once its folder is."""
    folder = os.open(path, os.O_RDONLY)
    try:
        os.fsync(folder)
    except OSError as error:
        if error.errno != errno.EINVAL:  # Some network file systems cannot sync a folder.
            raise
    finally:
        os.close(folder)


def _write_job(job: Job) -> dict[str, Any]:
    return {
        "agent": job.robot.name,
        "network": job.robot.network,
        "simulated": job.robot.simulated,
        "files": job.files,
        "named": job.named,
        "contents": job.contents,
        "facts": sorted(job.facts),
        "concepts": sorted(job.concepts),
        "skills": sorted(job.skills),
        "actions": sorted(job.actions),
    }


def _read_job(data: dict[str, Any]) -> Job:
    return Job(
        RobotName(data["agent"], data["network"], data["simulated"]),
        files=tuple(data["files"]),
        named=data["named"],
        contents=data["contents"],
        facts=frozenset(map(_read_fact, data["facts"])),
        concepts=frozenset(data["concepts"]),
        skills=frozenset(data["skills"]),
        actions=frozenset(data["actions"]),
    )


def _read_fact(data: list[Any]) -> Fact:
    name, row = data
    return name, tuple(row)


def _read_attempts(rows: Iterable[list[object]]) -> tuple[Attempt, ...]:
    return tuple(attempt_from_row(tuple(row)) for row in rows)
