"""Bags in the layouts that `ros2 bag record` writes, made by the `rosbags` library."""

import sqlite3
from contextlib import closing

from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from icarus_ros.bags.types import known_types, make
from icarus_ros.learning.experience import Experience
from icarus_ros.messages.conversion import attempt_message


def write_bag(path, messages, storage="mcap", compression=None):
    """`messages` are (topic, message) or (topic, type, bytes)."""
    types = known_types()
    connections = {}
    writer = Writer(path, version=9, storage_plugin=StoragePlugin[storage.upper()])
    if compression:
        writer.set_compression(CompressionMode[compression.upper()], CompressionFormat.ZSTD)
    with writer:
        for number, (topic, *rest) in enumerate(messages):
            kind, data = (
                rest
                if rest[1:]
                else (rest[0].__msgtype__, types.serialize_cdr(rest[0], rest[0].__msgtype__))
            )
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=types)
            writer.write(connections[topic], 10**9 + 10**7 * number, data)
    return path


def drop_definitions(path):
    """Make an sqlite3 bag like Humble's, or a script's: without its types' definitions."""
    with closing(sqlite3.connect(next(path.glob("*.db3")))) as db:
        db.execute("DROP TABLE message_definitions")
    return path


def among_chatter(attempts):
    for attempt in attempts:
        yield "/chatter", make("std_msgs/msg/String", data="x" * 200)
        yield "/robot/agent/attempts", attempt_message(make, attempt)


def stored(path):
    with Experience(path, create=False) as experience:
        return list(experience.attempts())
