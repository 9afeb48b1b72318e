"""Reads a rosbag2 sqlite3 file, whole or damaged.

The `rosbags` reader would refuse a cut-off file, and pass over a write-ahead log in silence.
"""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from icarus_ros.bags.storage import Complain, Select, Stored, Topic, written_size

MAGIC = b"SQLite format 3\0"


def read_sqlite(path: Path, select: Select, complain: Complain) -> Iterator[Stored]:
    """The wanted messages, in the order recorded. The file is never written to."""
    with ExitStack() as stack:
        address = f"{path.resolve().as_uri()}?immutable=1"
        logs = [log for suffix in ("-wal", "-journal") if (log := Path(f"{path}{suffix}")).exists()]
        sound = _sound_size(path)
        if logs or sound:  # Applying a log or trimming changes the file, so that is done to a copy.
            copy = Path(stack.enter_context(TemporaryDirectory())) / path.name
            for file in (path, *logs):
                shutil.copyfile(file, copy.with_name(file.name))
            address = copy.as_uri()
            if sound and not logs:
                os.truncate(copy, sound)
                complain(
                    f"cut off or damaged; read the first {sound:,} of its {path.stat().st_size:,} bytes"
                )
        db = stack.enter_context(closing(sqlite3.connect(address, uri=True)))
        db.execute(
            "PRAGMA writable_schema = ON"
        )  # Lets SQLite open a file shorter than it should be.
        wanted = {number: topic for number, topic in _topics(db).items() if select(topic)}
        marks = ",".join("?" * len(wanted))
        query = f"SELECT topic_id, timestamp, data FROM messages WHERE topic_id IN ({marks}) ORDER BY id"
        try:
            for number, time, data in db.execute(query, list(wanted)):
                yield wanted[number], time, data
        except sqlite3.DatabaseError:
            if logs or not sound:
                complain("cut off or damaged; read the messages before that point")


def _sound_size(path: Path) -> int | None:
    """Where the whole pages of a cut-off file end. SQLite would fill a part of one with zeros."""
    with path.open("rb") as file:
        header = file.read(32).ljust(32, b"\0")
    page = int.from_bytes(header[16:18], "big")
    page = page if page > 1 else 2**16
    if path.stat().st_size >= page * int.from_bytes(header[28:32], "big"):
        return None
    return max(1, written_size(path) // page) * page


def _topics(db: sqlite3.Connection) -> dict[int, Topic]:
    tables = {name for (name,) in db.execute("SELECT name FROM sqlite_master")}
    definitions = {}
    counts = {}
    if "message_definitions" in tables:
        definitions = dict(
            db.execute("SELECT topic_type, encoded_message_definition FROM message_definitions")
        )
    with suppress(sqlite3.DatabaseError):  # Damage is reported when the messages are read.
        counts = dict(db.execute("SELECT topic_id, count(*) FROM messages GROUP BY topic_id"))
    return {
        number: Topic(name, type_name, definitions.get(type_name, ""), counts.get(number, 0))
        for number, name, type_name in db.execute("SELECT id, name, type FROM topics")
    }
