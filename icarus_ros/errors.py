"""The errors that icarus_ros reports to its users."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from difflib import get_close_matches


class IcarusError(Exception):
    """The root of every error whose message is meant for a user."""


@dataclass(frozen=True, order=True)
class Place:
    """Where something was written. Lines and columns count from 1; line 0 is the whole source."""

    source: str
    line: int = 0
    column: int = 0

    def __str__(self) -> str:
        return f"{self.source}:{self.line}:{self.column}" if self.line else self.source


@dataclass(frozen=True, order=True)
class Problem:
    """One thing wrong with a user's input."""

    place: Place
    cause: str

    def __str__(self) -> str:
        return f"{self.place}: {self.cause}"


class InputError(IcarusError):
    """Input that cannot be used, with every problem found in it."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = sorted(set(problems))

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


def refuse(place: Place, cause: str) -> InputError:
    """The error for a single problem."""
    return InputError(Problem(place, cause))


def likeliest(name: str, valid: Iterable[str]) -> str:
    """The valid name that `name` may be a misspelling of, or nothing."""
    return "".join(get_close_matches(name[:100], sorted(valid), n=1))


def near_misses(what: str, given: Iterable[str], valid: Collection[str]) -> list[str]:
    """A complaint for each given name that is not valid, but so like one that it was meant for it."""

    def bare(name: str) -> str:
        return re.sub(r"[\W_]|(?<=[_-])(file|path)$", "", name[:100].casefold())

    spelled = {bare(name): name for name in valid}
    slips = []
    for name in sorted(set(given).difference(valid)):
        # However it is put, a wish for a dry run must not go unheard.
        meant = "dryrun" if re.search(r"(?<![a-z])dry", name.casefold()) else bare(name)
        if close := get_close_matches(meant, spelled, n=1, cutoff=0.8):
            slips.append(f"unknown {what} '{name}'; did you mean '{spelled[close[0]]}'?")
    return slips


def unknown(what: str, name: str, valid: Iterable[str]) -> str:
    """Say that `name` is no known `what`, with the likely one or else the valid ones."""
    names = sorted(valid)
    if likely := likeliest(name, names):
        return f"unknown {what} '{name}'; did you mean '{likely}'?"
    listed = ", ".join(names[:25]) + (", ..." if len(names) > 25 else "")
    return f"unknown {what} '{name}'; " + (
        f"expected one of: {listed}" if names else "there are none"
    )
