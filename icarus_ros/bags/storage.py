"""What the readers of a bag's files have in common."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple


class Topic(NamedTuple):
    """A topic in one file, with its type's definition if the file embeds that."""

    name: str
    type: str
    definition: str
    messages: int


Stored = tuple[Topic, int, bytes]
"""A serialised message, with its topic and the nanosecond at which it was recorded."""

Select = Callable[[Topic], bool]
"""Is shown each of a file's topics once, and says whether its messages are wanted."""

Complain = Callable[[str], None]
Read = Callable[[Path, Select, Complain], Iterator[Stored]]


def written_size(path: Path) -> int:
    """A file's size, less the run of zeros that a power loss can leave in place of its end."""
    size = end = path.stat().st_size
    with path.open("rb") as file:
        while end:
            file.seek(start := max(0, end - 2**16))
            kept = len(file.read(end - start).rstrip(b"\0"))
            end = start + kept
            if kept:
                break
    return end if size - end > 64 else size
