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
    """The stored totals, plus the attempts since. Call it within a transaction."""
    last_row, stored = _stored(db)
    found: Totals = {}
    for origin, key, *sums in orjson.loads(stored):
        found[origin, key] = Tally(*map(int, sums))
    statement = (
        "SELECT origin, decomposition, verdict = 'succeeded', 1e6 * (ended - started) "
        f"FROM attempts WHERE rowid > ? AND {_COUNTED}"
    )
    cursor = db.execute(statement, (last_row,))
    while True:
        rows = cursor.fetchmany(UNSUMMED)
        if not rows:
            return found
        groups = defaultdict(list)
        for origin, key, succeeded, microseconds in rows:
            groups[origin, key, succeeded].append(microseconds)
        for (origin, key, succeeded), durations in groups.items():
            tally = found.get((origin, key), Tally())
            found[origin, key] = tally.plus_many(succeeded, durations)


def behind(db: sqlite3.Connection) -> bool:
    """Whether it is time to bring the stored totals up to date."""
    (newest_row,) = db.execute("SELECT coalesce(max(rowid), 0) FROM attempts").fetchone()
    last_counted_row, _ = _stored(db)
    return bool(newest_row - last_counted_row >= UNSUMMED)


def store_totals(db: sqlite3.Connection) -> None:
    """Bring the stored totals up to date. Call it within a transaction that writes."""
    tallies = []
    for (origin, key), tally in totals(db).items():
        sums = (tally.attempts, tally.successes, tally.microseconds, tally.squares)
        tallies.append([origin, key, *map(str, sums)])  # As text, since they can outgrow 64 bits.
    for statement in (*_SCHEMA, "DELETE FROM totals"):
        db.execute(statement)
    statement = "INSERT INTO totals SELECT rowid, id, ? FROM attempts ORDER BY rowid DESC LIMIT 1"
    db.execute(statement, (orjson.dumps(tallies).decode(),))


def newest_samples(db: sqlite3.Connection, origin: str, key: str, count: int) -> list[Any]:
    """The rows of a decomposition's last counted attempts that have features."""
    statement = (
        f"SELECT * FROM attempts WHERE origin = ? AND decomposition = ? AND {_SAMPLED} "
        "ORDER BY id DESC LIMIT ?"
    )
    return db.execute(statement, (origin, key, count)).fetchall()


def _stored(db: sqlite3.Connection) -> tuple[int, str]:
    """The last row that the stored totals count, and their JSON."""
    if not db.execute("SELECT 1 FROM sqlite_master WHERE name = 'totals'").fetchone():
        return 0, "[]"
    statement = (
        "SELECT last_row, tallies FROM totals JOIN attempts "
        "ON attempts.rowid = last_row AND attempts.id = last_id"
    )
    last, tallies = db.execute(statement).fetchone() or (0, "[]")
    return last, tallies
