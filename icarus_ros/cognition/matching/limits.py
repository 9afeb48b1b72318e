"""How much matching may cost. Past that it is refused, so that no cycle is held up for long."""

from collections.abc import Mapping, Sized
from typing import NoReturn

from icarus_ros.errors import IcarusError
from icarus_ros.language.model import Body

MAX_MATCHES = 2_000_000
"""Partial matches of one definition. A test on any two of 1,000 objects takes half as many."""

MAX_BELIEFS = 100_000
"""Beliefs of all concepts together, apart from the remembered ones."""


class TooLarge(IcarusError):
    """The error for a definition that matches a scene in too many ways."""


def refuse_matches(body: Body) -> NoReturn:
    """Raise `TooLarge`, with the place where the body begins."""
    places = [pattern.place for pattern in body.percepts]
    places += [literal.place for literal in body.positives]
    raise TooLarge(
        f"the definition at {min(places)} is over the limit of {MAX_MATCHES:,} partial matches"
    )


def check_beliefs(rows: Mapping[str, Sized]) -> None:
    """Raise `TooLarge`, naming the concept that has most, if there are too many."""
    if sum(map(len, rows.values())) > MAX_BELIEFS:
        most = max(rows, key=lambda concept: len(rows[concept]))
        raise TooLarge(f"'{most}' is over the limit of {MAX_BELIEFS:,} beliefs in all")
