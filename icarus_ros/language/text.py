"""What every kind of file shares: how it is read, and what a name or a number looks like."""

import math
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from icarus_ros.errors import Place, refuse

MAX_BYTES = 1_000_000
MAX_NESTING = 40
SHOWN_LITERALS = 20
"""A line for a person to read has at most so many of a goal's."""

LINE_END = re.compile(r"\r\n?|\n")
_NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?", re.IGNORECASE | re.ASCII)


def read_text(path: Path, limit: int = MAX_BYTES) -> str:
    """The UTF-8 text of a file that a user wrote."""
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
        if len(data) > limit:
            raise refuse(Place(str(path)), f"the file is over the limit of {limit:,} bytes")
        return data.decode("utf-8-sig")
    except OSError as error:
        raise refuse(Place(str(path)), f"cannot read the file: {error.strerror}") from None
    except UnicodeDecodeError as error:
        lines = error.object[: error.start].split(b"\n")
        place = Place(str(path), len(lines), len(lines[-1]) + 1)
        raise refuse(place, "this is not UTF-8 text; save the file as UTF-8") from None


@lru_cache(maxsize=8192)
def fold(name: str) -> str:
    """The form in which names are compared: letter case and how accents are encoded do not count."""
    return unicodedata.normalize("NFC", name.casefold())


def words_of(shown: str) -> list[str]:
    """The folded words of a belief, a step or an action, as it is shown in parentheses."""
    return fold(shown[1:-1]).split(" ")


def abridged(texts: Sequence[str], most: int) -> list[str]:
    """The first few texts, and then how many more there are."""
    rest = [f"and {len(texts) - most} more"] if len(texts) > most else []
    return [*texts[:most], *rest]


def as_name(value: str | float) -> str:
    """An attribute's value as the name of an object, so that `holds 1` can mean the block `1`."""
    if isinstance(value, str):
        return fold(value)
    return str(int(value)) if float(value).is_integer() else repr(float(value))


def as_number(text: str, place: Place) -> float | None:
    """The number that `text` spells, or None if it spells none."""
    if not _NUMBER.fullmatch(text):
        return None
    number = float(text)
    if not math.isfinite(number):
        raise refuse(place, f"the number {text} is too large")
    return number
