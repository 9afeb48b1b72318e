"""How much matching may cost. Past that it is refused, so that no cycle is held up for long."""

from collections.abc import Sized
from typing import NoReturn

from icarus_ros.errors import IcarusError
from icarus_ros.language.model import Body

MAX_MATCHES = 2_000_000
"""Partial matches of one definition. A test on any two of 1,000 objects takes half as many."""

MAX_BELIEFS = 100_000
"""Beliefs of one concept."""


class TooLarge(IcarusError):
    """A definition matches a scene in too many ways."""


def refuse_matches(body: Body) -> NoReturn:
    places = [pattern.place for pattern in body.percepts] + [x.place for x in body.positives]
    raise TooLarge(
        f"the definition at {min(places)} is over the limit of {MAX_MATCHES:,} partial matches"
    )


def check_beliefs(concept: str, rows: Sized) -> None:
    if len(rows) > MAX_BELIEFS:
        raise TooLarge(f"'{concept}' is over the limit of {MAX_BELIEFS:,} beliefs")
