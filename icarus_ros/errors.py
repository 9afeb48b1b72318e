"""The errors that icarus_ros reports to its users."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from difflib import get_close_matches

_MOST_COMPARED = 100  # Characters of a name. Comparing spellings takes quadratic time.
_MOST_LISTED = 25  # Valid names in one message.
_NEAR = 0.8  # How alike, from 0 to 1, a near miss is to the name that was meant.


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
    close = get_close_matches(name[:_MOST_COMPARED], sorted(valid), n=1)
    return close[0] if close else ""


def near_misses(what: str, given: Iterable[str], valid: Collection[str]) -> list[str]:
    """A complaint for each given name that is not valid, but so like one that it was meant for it."""
    valid_by_bare_name = {_bare(name): name for name in valid}
    complaints = []
    for name in sorted(set(given).difference(valid)):
        # However it is put, a wish for a dry run must not go unheard.
        asks_for_dry_run = re.search(r"(?<![a-z])dry", name.casefold())
        bare_name = "dryrun" if asks_for_dry_run else _bare(name)
        close = get_close_matches(bare_name, valid_by_bare_name, n=1, cutoff=_NEAR)
        if close:
            meant = valid_by_bare_name[close[0]]
            complaints.append(f"unknown {what} '{name}'; did you mean '{meant}'?")
    return complaints


def _bare(name: str) -> str:
    """A name without capitals, punctuation, or a last word of `file` or `path`."""
    return re.sub(r"[\W_]|(?<=[_-])(file|path)$", "", name[:_MOST_COMPARED].casefold())


def unknown(what: str, name: str, valid: Iterable[str]) -> str:
    """Say that `name` is no known `what`, with the likely one or else the valid ones."""
    return f"unknown {what} '{name}'; {suggestion(name, valid)}"


def suggestion(name: str, valid: Iterable[str]) -> str:
    """What to write in place of `name`: the likely name, or else the valid ones."""
    names = sorted(valid)
    if not names:
        return "there are none"
    likely = likeliest(name, names)
    if likely:
        return f"did you mean '{likely}'?"
    if len(names) > _MOST_LISTED:
        names = [*names[:_MOST_LISTED], "..."]
    return f"expected one of: {', '.join(names)}"
