"""Works out what cannot be sent. A server that works for someone else holds its steps' resources."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from icarus_ros.cognition.addresses import Address
from icarus_ros.cognition.attempts import Report, Unavailable
from icarus_ros.language.expressions import Variable, variables
from icarus_ros.language.model import Action, Decomposition, Domain, Fact, Literal, Term


def unavailable(reports: Iterable[Report], domain: Domain) -> dict[Address, str]:
    """Why nothing can be sent to each of some addresses."""
    notices = [report for report in reports if isinstance(report, Unavailable)]
    reasons = {notice.address: notice.reason for notice in notices}
    for notice in reversed(notices):
        if notice.occupied:
            reasons |= dict.fromkeys(_blocked_by(notice.address, domain), notice.reason)
    return reasons


@lru_cache(maxsize=256)
def _blocked_by(occupied: Address, domain: Domain) -> list[Address]:
    """Where the steps go that share a resource with a step that would go to an occupied server."""
    held = _held_by(occupied, domain)
    blocked: list[Address] = []
    for skill in domain.decompositions:
        if skill.action is None or skill.waits:
            continue
        if held is None or skill.uses is None:
            blocked.append(Address(skill.action.name))
        else:
            blocked += _sharing(skill, skill.action, held)
    return blocked


def _held_by(occupied: Address, domain: Domain) -> set[Fact] | None:
    """The resources that an address stands for. None if that may be the whole robot."""
    skills = [
        (skill, skill.action)
        for skill in domain.decompositions
        if skill.action and skill.action.name == occupied.action
    ]
    held = set()
    for skill, action in skills:
        if skill.uses is None:
            return None
        given = zip(action.arguments, occupied.arguments, strict=False)
        bindings = {term: name for term, name in given if isinstance(term, Variable) and name}
        for resource in _as_literals(skill):
            if bindings.keys() >= set(variables(*resource.terms)):
                held.add(resource.ground(bindings))
            elif not bindings:  # One server moves several things, and any of them may be moving.
                return None
    return held if skills else None


def _sharing(skill: Decomposition, action: Action, held: set[Fact]) -> Iterator[Address]:
    """The calls of a skill's action whose steps may use one of some resources."""
    for resource in _as_literals(skill):
        for name, row in sorted(held):
            if name != resource.name:
                continue
            values: dict[object, str] = dict(zip(resource.terms, row, strict=True))
            if all(values[term] == term for term in resource.terms if isinstance(term, str)):
                named = [each if isinstance(each, Variable) else None for each in action.arguments]
                yield Address(action.name, tuple(values.get(each, "") for each in named))


def _as_literals(skill: Decomposition) -> list[Literal]:
    """A skill's resources. One that is a word or an object becomes a literal with no name."""
    resources: tuple[Term | Literal, ...] = skill.uses or ()
    return [each if isinstance(each, Literal) else Literal("", (each,)) for each in resources]
