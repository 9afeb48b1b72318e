"""Reads an MCAP file, whole or damaged."""

import io
import struct
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import closing
from itertools import accumulate
from pathlib import Path
from typing import BinaryIO

from rosbags.rosbag2.storage_mcap import McapReader

from icarus_ros.bags.storage import Complain, Select, Stored, Topic, written_size

MAGIC = b"\x89MCAP0\r\n"
_FOOTER = 0x02
_CHUNK = 0x06
_DATA_END = 0x0F
_FRAME = struct.Struct("<BQ")
_PLAIN_CHUNK = struct.Struct("<28xI8x")  # Its one field of interest is the compression's length.
ENDING = _FRAME.pack(_DATA_END, 4) + bytes(4) + _FRAME.pack(_FOOTER, 20) + bytes(20) + MAGIC
"""What makes a run of whole records a valid file, without an index."""

Span = tuple[int, int]


def read_mcap(path: Path, select: Select, complain: Complain) -> Iterator[Stored]:
    """The wanted messages. The library reads only whole files, so it is shown the whole part."""
    reader = McapReader(path)
    try:
        reader.open()
    except Exception:  # Damage can surface as nearly any error.
        reader = _salvage(path, complain)
    with closing(reader):
        topics = {
            c.id: Topic(c.topic, c.msgtype, c.msgdef.data, c.msgcount) for c in reader.connections
        }
        wanted = [connection for connection in reader.connections if select(topics[connection.id])]
        if wanted:
            read = reader.messages if reader.chunks else reader.messages_scan
            left = sum(connection.msgcount for connection in wanted)
            for connection, time, data in read(wanted):
                left -= 1
                yield topics[connection.id], time, data
            if left > 0:
                complain(f"damaged; {left:,} of the messages that it lists could not be found")


def _salvage(path: Path, complain: Complain) -> McapReader:
    size = path.stat().st_size
    with path.open("rb") as file:
        spans = [(0, len(MAGIC)), *_whole_records(file, len(MAGIC), written_size(path))]
    reader = McapReader(view := _View(path, spans))  # type: ignore[arg-type]
    try:
        reader.open()
    except Exception:  # A record is whole but wrong inside; keep those before it.
        spans = spans[: view.span_at(view.reached - 1)]
        reader = McapReader(_View(path, spans))  # type: ignore[arg-type]
        reader.open()
    complain(f"cut off or damaged; read the first {spans[-1][1]:,} of its {size:,} bytes")
    return reader


def _whole_records(file: BinaryIO, start: int, size: int) -> Iterator[Span]:
    """The data records up to a cut, and those inside an uncompressed chunk that it falls in."""
    while start + _FRAME.size <= size:
        file.seek(start)
        kind, length = _FRAME.unpack(file.read(_FRAME.size))
        end = start + _FRAME.size + length
        if kind in (0, _FOOTER, _DATA_END):
            return
        if end <= size:
            yield start, end
            start = end
            continue
        head = file.read(_PLAIN_CHUNK.size)
        if kind != _CHUNK or len(head) < _PLAIN_CHUNK.size or _PLAIN_CHUNK.unpack(head) != (0,):
            return
        start = file.tell()


class _View(io.RawIOBase):
    """Spans of a file followed by `ENDING`. It stands in for a path, and for what that opens."""

    def __init__(self, path: Path, spans: list[Span]) -> None:
        self._file = path.open("rb")
        self._spans = spans
        self._starts = [0, *accumulate(end - start for start, end in spans)]
        self._position = self.reached = 0

    def open(self, mode: str) -> "_View":
        return self

    def span_at(self, position: int) -> int:
        return bisect_right(self._starts, position) - 1

    def read(self, size: int = -1) -> bytes:
        left = self._starts[-1] + len(ENDING) - self._position
        size = left if size < 0 else min(size, left)
        parts = []
        while size > 0:
            index = self.span_at(self._position)
            offset = self._position - self._starts[index]
            if index == len(self._spans):
                parts.append(ENDING[offset : offset + size])
            else:
                start, end = self._spans[index]
                self._file.seek(start + offset)
                parts.append(self._file.read(min(size, end - start - offset)))
            size -= len(parts[-1]) or size
            self._position = self.reached = self._position + len(parts[-1])
        return b"".join(parts)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._starts[-1] + len(ENDING))[whence]
        return self._position

    def tell(self) -> int:
        return self._position

    def close(self) -> None:
        self._file.close()
        super().close()
