"""Adds to a reason what the user must mend, unless the reason tells of it already."""

from collections.abc import Iterable, Sequence

from icarus_ros.cognition.memory import UnsureStep

_SHOWN_UNSURE = 3


def with_trouble(reason: str, trouble: str) -> str:
    """`trouble` is perception's."""
    return _with(reason, dict.fromkeys(trouble.split("; ")))


def with_memory_trouble(reason: str, held: str, unsure: Sequence[UnsureStep]) -> str:
    """`held` is why memory cannot be stored."""
    return _with(reason, [held, *map(str, unsure[:_SHOWN_UNSURE])])


def _with(reason: str, troubles: Iterable[str]) -> str:
    return "; ".join([reason, *(trouble for trouble in troubles if trouble not in reason)])
