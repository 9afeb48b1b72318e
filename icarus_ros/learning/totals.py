"""What an agent needs of an experience file at its start, without reading every attempt.

A large file gets a table of tallies up to some row, and an index of the attempts that have features.
Both follow from the attempts, so a reader or a writer that knows nothing of them does no harm.
"""

import sqlite3
from collections import defaultdict
from typing import Any

import orjson

from icarus_ros.learning.tally import Tally

UNSUMMED = 10_000
"""The stored totals are brought up to date once so many attempts have been added."""

Totals = dict[tuple[str, str], Tally]
"""By origin and decomposition."""

_COUNTED = "verdict IN ('succeeded', 'failed')"
_SAMPLED = f"features != '{{}}' AND {_COUNTED}"
_SCHEMA = (
    """CREATE TABLE IF NOT EXISTS totals (
    last_row INTEGER NOT NULL,  -- The rowid of the last attempt that is counted,
    last_id  TEXT NOT NULL,     -- and its id, since VACUUM may number the rows anew.
    tallies  TEXT NOT NULL      -- JSON: [[origin, decomposition, the tally's four sums as text], ...]
)""",
    f"CREATE INDEX IF NOT EXISTS samples ON attempts (origin, decomposition, id) WHERE {_SAMPLED}",
    *(
        f"CREATE TRIGGER IF NOT EXISTS totals_{change} AFTER {change} ON attempts "
        "BEGIN DELETE FROM totals; END"
        for change in ("update", "delete")
    ),
)


def totals(db: sqlite3.Connection) -> Totals:
    """Those that are stored, with the attempts since. Call it within a transaction."""
    last, stored = _stored(db)
    found = {(origin, key): Tally(*map(int, sums)) for origin, key, *sums in orjson.loads(stored)}
    statement = (
        "SELECT origin, decomposition, verdict = 'succeeded', 1e6 * (ended - started) "
        f"FROM attempts WHERE rowid > ? AND {_COUNTED}"
    )
    cursor = db.execute(statement, (last,))
    while rows := cursor.fetchmany(UNSUMMED):
        groups = defaultdict(list)
        for origin, key, succeeded, microseconds in rows:
            groups[origin, key, succeeded].append(microseconds)
        for (origin, key, succeeded), durations in groups.items():
            found[origin, key] = found.get((origin, key), Tally()).plus_many(succeeded, durations)
    return found


def behind(db: sqlite3.Connection) -> bool:
    return (db.execute("SELECT max(rowid) FROM attempts").fetchone()[0] or 0) >= _stored(db)[
        0
    ] + UNSUMMED


def store_totals(db: sqlite3.Connection) -> None:
    """Call it within a transaction that writes."""
    sums = [
        [*key, *map(str, (each.attempts, each.successes, each.microseconds, each.squares))]
        for key, each in totals(db).items()
    ]
    for statement in (*_SCHEMA, "DELETE FROM totals"):
        db.execute(statement)
    statement = "INSERT INTO totals SELECT rowid, id, ? FROM attempts ORDER BY rowid DESC LIMIT 1"
    db.execute(statement, (orjson.dumps(sums).decode(),))


def newest_samples(db: sqlite3.Connection, origin: str, key: str, count: int) -> list[Any]:
    """The rows of a decomposition's last counted attempts that have features."""
    statement = (
        f"SELECT * FROM attempts WHERE origin = ? AND decomposition = ? AND {_SAMPLED} "
        "ORDER BY id DESC LIMIT ?"
    )
    return db.execute(statement, (origin, key, count)).fetchall()


def _stored(db: sqlite3.Connection) -> tuple[int, str]:
    if not db.execute("SELECT 1 FROM sqlite_master WHERE name = 'totals'").fetchone():
        return 0, "[]"
    statement = (
        "SELECT last_row, tallies FROM totals JOIN attempts "
        "ON attempts.rowid = last_row AND attempts.id = last_id"
    )
    last, tallies = db.execute(statement).fetchone() or (0, "[]")
    return last, tallies
