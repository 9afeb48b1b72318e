"""Orders the parts of a body so that matching it does little work."""

from collections.abc import Iterable
from dataclasses import dataclass

from icarus_ros.language.expressions import Expression, Variable, variables
from icarus_ros.language.model import Body, Literal, Pattern


@dataclass(frozen=True)
class Perceive:
    """A step that finds the objects that fit a pattern, or looks up its subject if that is known."""

    pattern: Pattern


@dataclass(frozen=True)
class Join:
    """A step that finds the beliefs that fit a literal, through an index on its known arguments."""

    literal: Literal


@dataclass(frozen=True)
class Exclude:
    """A step that goes on only if no belief fits a literal."""

    literal: Literal


@dataclass(frozen=True)
class Check:
    """A step that goes on only if a test holds."""

    test: Expression


Step = Perceive | Join | Exclude | Check

# How many matches a step is likely to add, from fewest to most.
_FILTER = 0  # It can only discard matches.
_INDEXED = 1  # It looks beliefs up by some of their arguments.
_BELIEFS = 2  # It goes through all beliefs of a concept.
_OBJECTS = 3  # It goes through all objects of a kind.
_NOT_YET = 4  # It cannot run until more variables have values.


def plan(
    body: Body, given: Iterable[Variable], as_written: bool = False, first: Step | None = None
) -> list[Step]:
    """The steps that match `body` once the `given` variables have values.

    Greedily: a step that can only discard matches runs as soon as it can, and otherwise the one
    that is likely to add the fewest. `as_written`, it begins with the first literal, as a reader would.
    A `first` step runs before any other that can add matches.
    """
    known = set(given)
    knowable = known | body.bound
    waiting: list[Step] = [
        *map(Check, body.tests),
        *map(Join, body.positives),
        *map(Exclude, body.negatives),
        *map(Perceive, body.percepts),
    ]
    subjects = {pattern.subject for pattern in body.percepts}

    def unknown(*terms: Expression) -> set[Variable]:
        return (set(variables(*terms)) & knowable) - known

    def fan_out(step: Step) -> tuple[int, int]:
        """The step's rank, and a number that breaks ties within that rank. Lower runs sooner."""
        match step:
            case Check(test):
                return (_NOT_YET if unknown(test) else _FILTER), 0
            case Exclude(literal):
                return (_NOT_YET if unknown(*literal.terms) else _FILTER), 0
            case Join(literal):
                new = unknown(*literal.terms)
                if not new:
                    return _FILTER, 0
                if len(new) < len(literal.terms):
                    return _INDEXED, len(new)
                return _BELIEFS, 0 if as_written else -len(new)
            case Perceive(pattern):
                if not unknown(pattern.subject):
                    return _FILTER, 0
                values = [value for _, value in pattern.attributes]
                narrowing = [value for value in values if not unknown(value) or value in subjects]
                return _OBJECTS, -len(narrowing)

    steps = []
    while waiting:
        step = min(waiting, key=fan_out)
        rank, _ = fan_out(step)
        if first in waiting and rank > _FILTER:
            step = first
        waiting.remove(step)
        steps.append(step)
        if isinstance(step, Join):
            known.update(variables(*step.literal.terms))
        elif isinstance(step, Perceive):
            known.update(step.pattern.variables)
    return steps


def beginnings(steps: list[Step], given: Iterable[Variable]) -> list[Join | Perceive]:
    """If a plan begins by going through all of a concept's beliefs: that step, and those that could instead.

    Each of the others gives a value to one of its variables, so that an index finds the beliefs.
    """
    known = set(given)
    adding = [
        step for step in steps if isinstance(step, Join | Perceive) and _variables_of(step) - known
    ]
    if not adding or not isinstance(adding[0], Join):
        return []
    scanned = _variables_of(adding[0])
    if not scanned.issuperset(adding[0].literal.terms) or not scanned.isdisjoint(known):
        return []
    return [step for step in adding if not scanned.isdisjoint(_variables_of(step))]


def _variables_of(step: Join | Perceive) -> set[Variable]:
    if isinstance(step, Join):
        return set(variables(*step.literal.terms))
    return set(step.pattern.variables)
