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
    possible_logs = [Path(f"{path}-wal"), Path(f"{path}-journal")]
    logs = [log for log in possible_logs if log.exists()]
    # A log may hold the pages that the file lacks, so a file with one is not trimmed.
    trim_to = None if logs else _sound_size(path)
    with ExitStack() as stack:
        address = f"{path.resolve().as_uri()}?immutable=1"
        if logs or trim_to:  # Applying a log or trimming changes the file, so a copy is read.
            copy = Path(stack.enter_context(TemporaryDirectory())) / path.name
            for file in (path, *logs):
                shutil.copyfile(file, copy.with_name(file.name))
            address = copy.as_uri()
            if trim_to:
                os.truncate(copy, trim_to)
                size = path.stat().st_size
                complain(f"cut off or damaged; read the first {trim_to:,} of its {size:,} bytes")
        db = stack.enter_context(closing(sqlite3.connect(address, uri=True)))
        # This lets SQLite open a file that is shorter than it should be.
        db.execute("PRAGMA writable_schema = ON")
        wanted = {number: topic for number, topic in _topics(db).items() if select(topic)}
        try:
            yield from _messages(db, wanted)
        except sqlite3.DatabaseError:
            if not trim_to:  # Otherwise the damage has been reported already.
                complain("cut off or damaged; read the messages before that point")


def _messages(db: sqlite3.Connection, topics: dict[int, Topic]) -> Iterator[Stored]:
    marks = ",".join("?" * len(topics))
    query = (
        f"SELECT topic_id, timestamp, data FROM messages WHERE topic_id IN ({marks}) ORDER BY id"
    )
    for number, time, data in db.execute(query, list(topics)):
        yield topics[number], time, data


def _sound_size(path: Path) -> int | None:
    """Where the whole pages of a cut-off file end, or None if it is not cut off.

    SQLite would fill the rest of a partial page with zeros.
    """
    with path.open("rb") as file:
        header = file.read(32).ljust(32, b"\0")
    page_size = int.from_bytes(header[16:18], "big")
    if page_size <= 1:  # This is how the largest size is written.
        page_size = 2**16
    pages = int.from_bytes(header[28:32], "big")
    if path.stat().st_size >= page_size * pages:
        return None
    whole_pages = max(1, written_size(path) // page_size)
    return whole_pages * page_size


def _topics(db: sqlite3.Connection) -> dict[int, Topic]:
    """The file's topics, by their ids."""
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
