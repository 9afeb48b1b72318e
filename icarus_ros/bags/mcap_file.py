"""Reads an MCAP file, whole or damaged."""

import io
import struct
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import closing
from itertools import accumulate
from pathlib import Path
from typing import BinaryIO, NamedTuple

from rosbags.rosbag2.storage_mcap import McapReader

from icarus_ros.bags.storage import Complain, Select, Stored, Topic, written_size

MAGIC = b"\x89MCAP0\r\n"

# The kinds of record that matter here.
_FOOTER = 0x02
_CHUNK = 0x06
_DATA_END = 0x0F

_FRAME = struct.Struct("<BQ")
"""What begins each record: its kind and its length."""

_PLAIN_CHUNK = struct.Struct("<28xI8x")
"""The head of a chunk. Its one field of interest is the length of its compression's name."""

ENDING = _FRAME.pack(_DATA_END, 4) + bytes(4) + _FRAME.pack(_FOOTER, 20) + bytes(20) + MAGIC
"""What makes a run of whole records a valid file, without an index."""


class _Span(NamedTuple):
    """The bytes of a file from `start` up to `end`."""

    start: int
    end: int


def read_mcap(path: Path, select: Select, complain: Complain) -> Iterator[Stored]:
    """The wanted messages. The library reads only whole files, so it is shown the whole part."""
    reader = McapReader(path)
    try:
        reader.open()
    except Exception:  # Damage can surface as nearly any error.
        reader = _salvage(path, complain)
    with closing(reader):
        topics = {
            each.id: Topic(each.topic, each.msgtype, each.msgdef.data, each.msgcount)
            for each in reader.connections
        }
        wanted = [connection for connection in reader.connections if select(topics[connection.id])]
        if not wanted:
            return
        read = reader.messages if reader.chunks else reader.messages_scan
        left = sum(connection.msgcount for connection in wanted)
        for connection, time, data in read(wanted):
            left -= 1
            yield topics[connection.id], time, data
        if left > 0:
            complain(f"damaged; {left:,} of the messages that it lists could not be found")


def _salvage(path: Path, complain: Complain) -> McapReader:
    """An open reader of the sound part of a damaged file."""
    size = path.stat().st_size
    with path.open("rb") as file:
        spans = [_Span(0, len(MAGIC)), *_whole_records(file, len(MAGIC), written_size(path))]
    view = _View(path, spans)
    reader = McapReader(view)  # type: ignore[arg-type]
    try:
        reader.open()
    except Exception:  # A record is whole but wrong inside; keep those before it.
        wrong = view.span_at(view.reached - 1)
        spans = spans[:wrong]
        reader = McapReader(_View(path, spans))  # type: ignore[arg-type]
        reader.open()
    complain(f"cut off or damaged; read the first {spans[-1].end:,} of its {size:,} bytes")
    return reader


def _whole_records(file: BinaryIO, start: int, size: int) -> Iterator[_Span]:
    """The data records up to a cut, and those inside an uncompressed chunk that it falls in."""
    while start + _FRAME.size <= size:
        file.seek(start)
        kind, length = _FRAME.unpack(file.read(_FRAME.size))
        end = start + _FRAME.size + length
        if kind in (0, _FOOTER, _DATA_END):
            return
        if end <= size:
            yield _Span(start, end)
            start = end
        elif kind == _CHUNK and _is_plain_chunk(file.read(_PLAIN_CHUNK.size)):
            start = file.tell()
        else:
            return


def _is_plain_chunk(head: bytes) -> bool:
    if len(head) < _PLAIN_CHUNK.size:
        return False
    (compression_length,) = _PLAIN_CHUNK.unpack(head)
    return bool(compression_length == 0)


class _View(io.RawIOBase):
    """Spans of a file followed by `ENDING`. It stands in for a path, and for what that opens."""

    def __init__(self, path: Path, spans: list[_Span]) -> None:
        self.reached = 0
        """Where the last read ended."""
        self._file = path.open("rb")
        self._spans = spans
        self._starts = [0, *accumulate(span.end - span.start for span in spans)]
        """Where in the view each span begins, and then `ENDING`."""
        self._size = self._starts[-1] + len(ENDING)
        self._position = 0

    def open(self, mode: str) -> "_View":
        return self

    def span_at(self, position: int) -> int:
        return bisect_right(self._starts, position) - 1

    def read(self, size: int = -1) -> bytes:
        left = self._size - self._position
        wanted = left if size < 0 else min(size, left)
        parts = []
        while wanted > 0:
            part = self._read_within_span(wanted)
            self._position += len(part)
            self.reached = self._position
            if not part:  # The file has shrunk.
                break
            parts.append(part)
            wanted -= len(part)
        return b"".join(parts)

    def _read_within_span(self, most: int) -> bytes:
        index = self.span_at(self._position)
        offset = self._position - self._starts[index]
        if index == len(self._spans):
            return ENDING[offset : offset + most]
        span = self._spans[index]
        start = span.start + offset
        self._file.seek(start)
        return self._file.read(min(most, span.end - start))

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        origins = {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self._size}
        self._position = origins[whence] + offset
        return self._position

    def tell(self) -> int:
        return self._position

    def close(self) -> None:
        self._file.close()
        super().close()
