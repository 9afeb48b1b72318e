"""What the readers of a bag's files have in common."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

_BLOCK = 2**16
"""The bytes that are read at a time."""

_MOST_OWN_ZEROS = 64
"""A file that ends in no more zeros is taken to have been written so."""


class Topic(NamedTuple):
    """A topic in one file, with its type's definition if the file embeds that."""

    name: str
    type: str
    definition: str
    messages: int


Stored = tuple[Topic, int, bytes]
"""A serialised message, with its topic and the nanosecond at which it was recorded."""

Select = Callable[[Topic], bool]
"""A function that is shown each of a file's topics once, and says whether its messages are wanted."""

Complain = Callable[[str], None]
"""A function that is told what could not be read."""

Read = Callable[[Path, Select, Complain], Iterator[Stored]]


def written_size(path: Path) -> int:
    """A file's size, less the run of zeros that a power loss can leave in place of its end."""
    size = path.stat().st_size
    end = size
    with path.open("rb") as file:
        while end:
            start = max(0, end - _BLOCK)
            file.seek(start)
            kept = file.read(end - start).rstrip(b"\0")
            end = start + len(kept)
            if kept:
                break
    return end if size - end > _MOST_OWN_ZEROS else size
