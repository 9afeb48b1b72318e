"""Follows how a run's beliefs change, and tells which losses no step accounts for."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from icarus_ros.language.expressions import Variable
from icarus_ros.language.hands import needs_empty_hand
from icarus_ros.language.model import Decomposition, Domain, Literal, Term
from icarus_ros.language.text import fold, words_of
from icarus_ros.replay.unlisted import changed_texts
from icarus_ros.view.heard_cycle import HeardCycle


@dataclass(frozen=True, slots=True)
class BeliefChange:
    """What the cycle at `index` has gained and lost, and the `steps` that were in flight before it."""

    index: int
    position: float
    gained: Sequence[str]
    lost: Sequence[str]
    steps: Sequence[str]


def change_between(
    before: Sequence[str], cycle: HeardCycle, steps: Sequence[str]
) -> BeliefChange | None:
    """A name that is only spelt otherwise makes no change."""
    after = cycle.message.beliefs
    unlisted = changed_texts(cycle.inputs)
    if before == after and not any(unlisted):
        return None
    gained = {fold(text): text for text in [*set(after).difference(before), *unlisted.gained]}
    lost = {fold(text): text for text in [*set(before).difference(after), *unlisted.lost]}
    if gained.keys() == lost.keys():
        return None
    return BeliefChange(
        cycle.index,
        cycle.position,
        sorted(gained[key] for key in gained.keys() - lost.keys()),
        sorted(lost[key] for key in lost.keys() - gained.keys()),
        steps,
    )


def unexplained_losses(change: BeliefChange, domain: Domain) -> list[str]:
    """The perceived beliefs that the world has taken away. Only steps and users change memory."""
    unexplained = []
    for belief in change.lost:
        name, *objects = words_of(belief)
        concept = domain.concepts.get(name)
        if concept is None or concept.derived or name in domain.remembered:
            continue
        if not any(_accounts_for(domain, step, name, objects) for step in change.steps):
            unexplained.append(belief)
    return unexplained


def _accounts_for(domain: Domain, step: str, concept: str, objects: Sequence[str]) -> bool:
    name, *arguments = words_of(step)
    skill = domain.skills.get(name)
    return any(
        _Effects(each, arguments, domain).may_end(concept, objects)
        for each in (skill.decompositions if skill else ())
        if each.action and len(each.parameters) == len(arguments)
    )


class _Effects:
    """What a step says that it does. A variable that is no parameter may stand for any object."""

    def __init__(self, skill: Decomposition, arguments: Sequence[str], domain: Domain) -> None:
        self._skill = skill
        self._domain = domain
        self._bindings = dict(zip(skill.parameters, arguments, strict=True))

    def may_end(self, concept: str, objects: Sequence[str]) -> bool:
        """A step ends what it deletes, and any belief about an object that it moves or removes.

        To move an object, it fills a hand, even if that is empty again by the step's end.
        """
        skill = self._skill
        effects = [*skill.predicted, *skill.on_failure]
        effects += [effect for each in skill.whenever for effect in each.effects]
        deleted = [*skill.clears, *(literal for literal, holds in effects if not holds)]
        if self._any_is(deleted, concept, objects):
            return True
        if skill.handles and needs_empty_hand(self._domain.concepts[concept]):
            return True
        if self._any_is(skill.adds, concept, objects):
            return False
        if any(
            self._may_be(term, name) for term in skill.handles + skill.removes for name in objects
        ):
            return True
        # An effect on a derived concept comes about through those that define it.
        defined = [name for name in skill.affects if self._is_defined_by_others(name)]
        is_about_step = not objects or not set(objects).isdisjoint(self._bindings.values())
        return is_about_step and concept in self._domain.underlying(defined)

    def _is_defined_by_others(self, name: str) -> bool:
        return name in self._domain.concepts and self._domain.concepts[name].derived

    def _any_is(self, literals: Iterable[Literal], concept: str, objects: Sequence[str]) -> bool:
        return any(
            each.name == concept and all(map(self._may_be, each.terms, objects))
            for each in literals
        )

    def _may_be(self, term: Term, name: str) -> bool:
        return (
            self._bindings.get(term, name) == name if isinstance(term, Variable) else term == name
        )
