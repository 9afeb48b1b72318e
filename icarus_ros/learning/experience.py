"""The experience file: every attempt, once, in SQLite."""

import json
import sqlite3
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from icarus_ros.cognition.records import Attempt, Verdict
from icarus_ros.errors import Place, refuse
from icarus_ros.language.percepts import Percept

FORMAT_VERSION = 1
APPLICATION_ID = int.from_bytes(b"ICAR", "big")
LOCK_SECONDS = 60.0
PAGE = 2000

_SCHEMA = """
CREATE TABLE attempts (
    id             TEXT PRIMARY KEY,
    skill          TEXT NOT NULL,
    decomposition  TEXT NOT NULL,
    arguments      TEXT NOT NULL,  -- JSON: [name, ...]
    objects        TEXT NOT NULL,  -- JSON: [[kind, name, {attribute: value}], ...]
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


def new_run_id() -> str:
    """A name that no other run has, and that sorts after those of earlier runs."""
    return f"{time.time_ns() // 1_000_000:012x}{uuid.uuid4().hex[:12]}"


class Experience:
    """An open experience file. Several processes may have the same one open.

    With no path it lives in memory. A file that is not ours, or is newer, is never written to.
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
                path or ":memory:", LOCK_SECONDS, isolation_level=None, check_same_thread=False
            )
            if create and self._blank():
                with self._transaction():
                    if self._blank():  # Another process may have won the lock.
                        self._db.execute(_SCHEMA)
                        self._db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
                        self._db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")

    def __enter__(self) -> "Experience":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._db.close()

    def add(self, attempts: Iterable[Attempt]) -> int:
        """Store those that are not there yet, all or none. Returns how many were new."""
        rows = [_row(attempt) for attempt in attempts]
        with self._explaining(), self._transaction():
            statement = (
                "INSERT INTO attempts VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?) ON CONFLICT DO NOTHING"
            )
            return max(0, self._db.executemany(statement, rows).rowcount)

    def attempts(self, origin: str | None = None) -> Iterator[Attempt]:
        """The attempts in the order of their ids. No lock is held while the caller works."""
        statement = "SELECT * FROM attempts WHERE id > ? AND origin = coalesce(?, origin) ORDER BY id LIMIT ?"
        last = ""
        with self._explaining():
            while not self._blank() and (
                rows := self._db.execute(statement, (last, origin, PAGE)).fetchall()
            ):
                yield from map(_attempt, rows)
                last = rows[-1][0]

    def _blank(self) -> bool:
        return not self._db.execute("PRAGMA user_version").fetchone()[0]

    def _check_header(self, path: Path, create: bool) -> None:
        """Look before SQLite does: merely opening a database can write to it."""
        if create and not path.exists():
            return
        with path.open("rb") as file:
            header = file.read(72)
        version, application = (
            int.from_bytes(header[60:64], "big"),
            int.from_bytes(header[68:72], "big"),
        )
        if header and (
            not header.startswith(b"SQLite format 3\0") or application != APPLICATION_ID
        ):
            raise refuse(self._place, "this is not an icarus_ros experience file")
        if version > FORMAT_VERSION:
            cause = (
                f"this file has format {version}, and this icarus_ros reads up to {FORMAT_VERSION}"
            )
            raise refuse(self._place, f"{cause}; upgrade icarus_ros")

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        self._db.execute("BEGIN IMMEDIATE")
        with self._db:
            yield

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise refuse(
                self._place, f"cannot open the experience file: {error.strerror}"
            ) from None
        except (sqlite3.Error, ValueError) as error:
            raise refuse(self._place, f"cannot use the experience file: {error}") from None


_encode = json.JSONEncoder(separators=(",", ":"), sort_keys=True).encode


def _row(a: Attempt) -> tuple[Any, ...]:
    objects = [(percept.kind, percept.name, percept.attributes) for percept in a.objects]
    return (
        *(
            a.id,
            a.skill,
            a.decomposition,
            _encode(a.arguments),
            _encode(objects),
            _encode(a.features),
        ),
        *(a.prior_success, a.prior_duration, a.prior_weight),
        *(a.origin, a.verdict.value, a.reason, a.start, a.end),
    )


def _attempt(row: tuple[Any, ...]) -> Attempt:
    fields = list(row)
    arguments, objects, features = map(json.loads, row[3:6])
    fields[3:6] = tuple(arguments), tuple(Percept(*percept) for percept in objects), features
    fields[10] = Verdict(row[10])
    return Attempt(*fields)
