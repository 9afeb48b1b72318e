"""Orders the parts of a body so that matching it does little work."""

from collections.abc import Iterable
from dataclasses import dataclass

from icarus_ros.language.expressions import Expression, Variable, variables
from icarus_ros.language.model import Body, Literal, Pattern


@dataclass(frozen=True)
class Perceive:
    """Find the objects that fit a pattern, or look up its subject if that is known."""

    pattern: Pattern


@dataclass(frozen=True)
class Join:
    """Find the beliefs that fit a literal, through an index on its known arguments."""

    literal: Literal


@dataclass(frozen=True)
class Exclude:
    """Go on only if no belief fits a literal."""

    literal: Literal


@dataclass(frozen=True)
class Check:
    """Go on only if a test holds."""

    test: Expression


Step = Perceive | Join | Exclude | Check


def plan(body: Body, given: Iterable[Variable], as_written: bool = False) -> list[Step]:
    """The steps that match `body` once the `given` variables have values.

    Greedily: a step that can only discard matches runs as soon as it can, and otherwise the one
    that is likely to add the fewest. `as_written`, it begins with the first literal, as a reader would.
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
        match step:
            case Check(test):
                return (_NOT_YET if unknown(test) else _FILTER), 0
            case Exclude(literal):
                return (_NOT_YET if unknown(*literal.terms) else _FILTER), 0
            case Join(literal):
                if not (new := unknown(*literal.terms)):
                    return _FILTER, 0
                if len(new) < len(literal.terms):
                    return _INDEXED, len(new)
                return _BELIEFS, 0 if as_written else -len(new)
            case Perceive(pattern):
                if not unknown(pattern.subject):
                    return _FILTER, 0
                values = [value for _, value in pattern.attributes]
                return _OBJECTS, -sum(not unknown(value) or value in subjects for value in values)

    steps = []
    while waiting:
        step = min(waiting, key=fan_out)
        waiting.remove(step)
        steps.append(step)
        if isinstance(step, Join):
            known.update(variables(*step.literal.terms))
        elif isinstance(step, Perceive):
            known.update(step.pattern.variables)
    return steps


_FILTER, _INDEXED, _BELIEFS, _OBJECTS, _NOT_YET = range(5)
