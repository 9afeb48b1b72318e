"""What a review finds."""

from dataclasses import dataclass

from icarus_ros.language.model import Decomposition, Literal, Pattern
from icarus_ros.revision.lifting import ANY
from icarus_ros.revision.quantities import unused_variable
from icarus_ros.revision.recorded_attempts import BagPosition

FEWEST = 5
"""Attempts that must speak for a change to what an author wrote."""

SURE = 0.95
"""The chance that such a change is right must be at least this."""


@dataclass(frozen=True)
class Finding:
    """An `item` to add to one of a skill's fields, or to remove from it. Only a `sure` one is made.

    `count` of so many attempts (`of`) speak for it, as `evidence` puts in words; one is at `moment`.
    A test may need a `pattern` too.
    """

    field: str
    item: str
    remove: bool
    sure: bool
    count: int
    of: int
    evidence: str
    moment: BagPosition
    pattern: Pattern | None = None


@dataclass(frozen=True)
class Review:
    """What the attempts say about one primitive decomposition. `notes` say what they leave open."""

    skill: Decomposition
    attempts: int
    worked: int
    findings: tuple[Finding, ...]
    notes: tuple[str, ...]
    keeps_experience: bool

    @property
    def changes(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.sure]


def written(literal: Literal, skill: Decomposition) -> str:
    """A lifted literal, as it may stand in a skill."""
    free = unused_variable("?other", skill)
    terms = tuple(free if term == ANY else term for term in literal.terms)
    return str(Literal(literal.name, terms))
