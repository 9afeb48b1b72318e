"""The experience file: every attempt, once, in SQLite."""

import math
import os
import sqlite3
import time
import uuid
from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import orjson

from icarus_ros.cognition.attempts import Attempt, Verdict
from icarus_ros.errors import Place, refuse
from icarus_ros.language.limits import MAX_FEATURE, MAX_SECONDS
from icarus_ros.language.percepts import Percept
from icarus_ros.learning import totals
from icarus_ros.learning.tally import Tally

FORMAT_VERSION = 1
APPLICATION_ID = int.from_bytes(b"ICAR", "big")
REAL = "real"
SIMULATED = "simulated"
NO_PHYSICS = "no-physics"
ORIGINS = (REAL, SIMULATED, NO_PHYSICS)  # The most real first.
LOCK_SECONDS = 60.0  # How long another process may keep the file locked.
_BRIEF_LOCK_SECONDS = 0.1  # The same, for work that can be left to another time.
PAGE = 2000  # Attempts that are read at once.

Learned = tuple[Hashable, float, int]
"""An entry of a learner's table: its key (a tuple of strings), its value, and how often it was updated."""

_VALUES = """
CREATE TABLE learned (
    learner TEXT NOT NULL,
    key     TEXT NOT NULL,  -- JSON: [part, ...]
    value   REAL NOT NULL,
    updates INTEGER NOT NULL,
    PRIMARY KEY (learner, key)
) WITHOUT ROWID"""
# Of two values for one key, the better trained stays, whichever came first.
_MERGE = """
INSERT INTO learned VALUES (?,?,?,?)
ON CONFLICT DO UPDATE SET value = excluded.value, updates = excluded.updates
WHERE (excluded.updates, excluded.value) > (updates, value)"""
_SCHEMA = """
CREATE TABLE attempts (
    id             TEXT PRIMARY KEY,
    skill          TEXT NOT NULL,
    decomposition  TEXT NOT NULL,
    arguments      TEXT NOT NULL,  -- JSON: [name, ...]
    objects        TEXT NOT NULL,  -- JSON: [[kind, name, {attribute: value, or null if not finite}], ...]
    features       TEXT NOT NULL,  -- JSON: {name: value}
    prior_success  REAL NOT NULL,
    prior_duration REAL NOT NULL,
    prior_weight   REAL NOT NULL,
    origin         TEXT NOT NULL,
    verdict        TEXT NOT NULL,
    reason         TEXT NOT NULL,
    started        REAL NOT NULL,
    ended          REAL NOT NULL
)"""
_INSERT = "INSERT INTO attempts VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?) ON CONFLICT DO NOTHING"
_NEXT_PAGE = """
SELECT * FROM attempts WHERE id > ? AND origin = coalesce(?, origin) ORDER BY id LIMIT ?"""


def new_run_id() -> str:
    """A name that no other run has, and that sorts after those of earlier runs."""
    return f"{time.time_ns() // 1_000_000:012x}{uuid.uuid4().hex[:12]}"


def flaw(attempt: Attempt) -> str:
    """Why an attempt from elsewhere must not be stored, or nothing if it is sound."""
    if not (attempt.id and attempt.skill and attempt.decomposition):
        return "it has no id, skill or decomposition"
    if attempt.origin not in ORIGINS:
        return f"its origin is neither of {', '.join(ORIGINS)}"
    if not 0 <= attempt.end - attempt.start <= 100 * MAX_SECONDS:
        return "its start and end make no duration"
    duration = attempt.prior_duration
    weight = attempt.prior_weight
    if not (0 < attempt.prior_success <= 1 and 0 < duration <= MAX_SECONDS and 0 < weight <= 1e6):
        return "its priors are out of range"
    if not all(abs(value) < MAX_FEATURE for value in attempt.features.values()):
        return "one of its features is no usable number"
    return ""


def is_experience_file(path: Path) -> bool:
    """Whether a file says that it is one, whatever its format version."""
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return False
    application, _ = _header(path)
    return application == APPLICATION_ID


def _header(path: Path) -> tuple[int | None, int]:
    """A database's application id and version, read without SQLite, since opening can write."""
    with path.open("rb") as file:
        header = file.read(72)
    if not header.startswith(b"SQLite format 3\0"):
        return None, 0
    return int.from_bytes(header[68:72], "big"), int.from_bytes(header[60:64], "big")


class Experience:
    """An open experience file. Several processes may have the same one open.

    With no path it lives in memory. A file that is not ours, or is newer, is never written to.
    One that is opened for writing gets a write-ahead log, so that no reader holds up a writer.
    """

    def __init__(self, path: Path | None, *, create: bool = True) -> None:
        self.path = path
        self._place = Place(str(path or "experience"))
        with self._explaining():
            if path and create:
                path.parent.mkdir(parents=True, exist_ok=True)
            if path:
                self._check_header(path, create)
            self._db = sqlite3.connect(
                _address(path),
                LOCK_SECONDS,
                isolation_level=None,
                check_same_thread=False,
                uri=True,
            )
            if create and self._blank():
                self._create_tables()
            if path and create:
                with self._if_writable_now():
                    self._db.execute("PRAGMA journal_mode = WAL")
                    # A checkpoint after each commit keeps the file itself whole.
                    self._db.execute("PRAGMA wal_autocheckpoint = 1")

    def __enter__(self) -> "Experience":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._db.close()

    def wait_for_locks(self, seconds: float) -> None:
        """Set how long to wait while another process has the file locked."""
        self._db.execute(f"PRAGMA busy_timeout = {round(1000 * seconds)}")

    def add(
        self, attempts: Iterable[Attempt], learned: Mapping[str, Iterable[Learned]] | None = None
    ) -> int:
        """Store new attempts and what learners have `learned`, all or none. Returns how many were new."""
        rows = [attempt_row(attempt) for attempt in attempts]
        values = [
            (learner, _encode(key), value, updates)
            for learner, entries in (learned or {}).items()
            for key, value, updates in entries
            if math.isfinite(value)
        ]
        with self._explaining(), self._transaction():
            self._db.executemany(_MERGE, values)
            added = max(0, self._db.executemany(_INSERT, rows).rowcount)
            if totals.behind(self._db):
                totals.store_totals(self._db)
            return added

    def digest(self, origin: str, window: int) -> tuple[dict[str, Tally], list[Attempt]]:
        """Each decomposition's tally, and its last `window` counted attempts that have features."""
        with self._explaining():
            if self._blank():
                return {}, []
            if totals.behind(self._db):
                with self._if_writable_now(), self._transaction():  # This merely saves time.
                    totals.store_totals(self._db)
            tallies = {}
            rows = []
            with self._transaction("DEFERRED"):
                for (its_origin, key), tally in totals.totals(self._db).items():
                    if its_origin == origin:
                        tallies[key] = tally
                        rows += totals.newest_samples(self._db, origin, key, window)
            return tallies, [attempt_from_row(row) for row in rows]

    def best_attempts(self) -> Iterator[Attempt]:
        """The attempts of the most real origin that has any."""
        for origin in ORIGINS:
            first = next(self.attempts(origin), None)
            if first is not None:
                return self.attempts(origin)
        return self.attempts()

    def attempts(self, origin: str | None = None) -> Iterator[Attempt]:
        """The attempts in the order of their ids. No lock is held while the caller works."""
        last_id = ""
        with self._explaining():
            while not self._blank():
                rows = self._db.execute(_NEXT_PAGE, (last_id, origin, PAGE)).fetchall()
                if not rows:
                    return
                yield from map(attempt_from_row, rows)
                last_id, *_ = rows[-1]

    def values(self, learner: str) -> list[Learned]:
        """A learner's table."""
        statement = "SELECT key, value, updates FROM learned WHERE learner = ?"
        with self._explaining():
            if self._blank():
                return []
            rows = self._db.execute(statement, (learner,)).fetchall()
            return [
                (tuple(orjson.loads(key)), float(value), int(updates))
                for key, value, updates in rows
            ]

    def _blank(self) -> bool:
        """Whether the file has no tables yet."""
        (version,) = self._db.execute("PRAGMA user_version").fetchone()
        return not version

    def _create_tables(self) -> None:
        with self._transaction():
            if self._blank():  # Another process may have won the lock.
                self._db.execute(_SCHEMA)
                self._db.execute(_VALUES)
                self._db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
                self._db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")

    def _check_header(self, path: Path, create: bool) -> None:
        if (create and not path.exists()) or not path.stat().st_size:
            return
        application, version = _header(path)
        if application != APPLICATION_ID:
            raise refuse(self._place, "this is not an icarus_ros experience file")
        if version > FORMAT_VERSION:
            cause = (
                f"this file has format {version}, and this icarus_ros reads up to {FORMAT_VERSION}"
            )
            raise refuse(self._place, f"{cause}; upgrade icarus_ros")

    @contextmanager
    def _transaction(self, manner: str = "IMMEDIATE") -> Iterator[None]:
        self._db.execute(f"BEGIN {manner}")
        with self._db:
            yield

    @contextmanager
    def _if_writable_now(self) -> Iterator[None]:
        """Give up on the work within, quickly and quietly, if the file is locked or only readable."""
        self.wait_for_locks(_BRIEF_LOCK_SECONDS)
        with suppress(sqlite3.OperationalError):
            yield
        self.wait_for_locks(LOCK_SECONDS)

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        """Turn the errors of the file system, of SQLite and of damaged rows into an `InputError`."""
        try:
            yield
        except OSError as error:
            cause = f"cannot open the experience file: {error.strerror}"
            raise refuse(self._place, cause) from None
        except (sqlite3.Error, TypeError, ValueError) as error:
            raise refuse(self._place, f"cannot use the experience file: {error}") from None


def _address(path: Path | None) -> str:
    """The URI by which SQLite opens a file."""
    if path is None:
        return ":memory:"
    uri = path.absolute().as_uri()
    # In a folder that cannot be written, SQLite could not so much as look for a log.
    sealed = not os.access(path.parent, os.W_OK) and not Path(f"{path}-wal").exists()
    return f"{uri}?immutable=1" if sealed and path.exists() else uri


def _encode(value: object) -> str:
    return orjson.dumps(value).decode()


def attempt_row(attempt: Attempt) -> tuple[Any, ...]:
    """An attempt as a row of the table `attempts`."""
    objects = [(percept.kind, percept.name, percept.attributes) for percept in attempt.objects]
    return (
        attempt.id,
        attempt.skill,
        attempt.decomposition,
        _encode(attempt.arguments),
        _encode(objects),
        _encode(attempt.features),
        attempt.prior_success,
        attempt.prior_duration,
        attempt.prior_weight,
        attempt.origin,
        attempt.verdict.value,
        attempt.reason,
        attempt.start,
        attempt.end,
    )


def attempt_from_row(row: tuple[Any, ...]) -> Attempt:
    """The attempt that `attempt_row` wrote."""
    attempt_id, skill, decomposition, arguments, objects, features = row[:6]
    prior_success, prior_duration, prior_weight, origin, verdict, reason, start, end = row[6:]
    return Attempt(
        attempt_id,
        skill,
        decomposition,
        tuple(orjson.loads(arguments)),
        tuple(_percept(*percept) for percept in orjson.loads(objects)),
        orjson.loads(features),
        prior_success,
        prior_duration,
        prior_weight,
        origin,
        Verdict(verdict),
        reason,
        start,
        end,
    )


def _percept(kind: str, name: str, attributes: dict[str, Any]) -> Percept:
    finite = {key: value for key, value in attributes.items() if value is not None}
    return Percept(kind, name, finite)
