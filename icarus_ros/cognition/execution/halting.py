"""Decides whether a guard halts a step. One frame that denies the guard is enough.

A step is also halted before its start, if its conditions rest on a quantity that has no value.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from icarus_ros.cognition.execution.awaited import Awaited
from icarus_ros.cognition.execution.certainty import Certainty, starting_skills
from icarus_ros.cognition.execution.dependence import Dependence
from icarus_ros.cognition.execution.missing_values import (
    Missing,
    MissingValues,
    Values,
    asked_by,
    in_words,
)
from icarus_ros.cognition.execution.situation import Situation
from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.skill_instances import substitute
from icarus_ros.cognition.value.trees import BoundGuard, Tree
from icarus_ros.cognition.why_concept import ConceptReasons, fill
from icarus_ros.language.model import Body, Domain, Fact

_SHOWN_OBJECTS = 3
_BECAUSE = ", because"


class Halt(NamedTuple):
    """Why a step must not run. If that is for want of knowledge, what is `awaited` would settle it."""

    reason: str
    awaited: Awaited | None = None
    is_denied: bool = False
    """Whether a guard is false, and not merely unknown."""

    @property
    def cause(self) -> str:
        """What is false, unknown or taken, without the readings that say so."""
        if self.awaited and self.awaited.resources:
            return f"a robot may have stopped in {' and '.join(self.awaited.resources)}"
        return self.reason.partition(", ")[0]


def find_halt(
    step: Tree, guards: Sequence[BoundGuard], predictor: Predictor, situation: Situation
) -> Halt | None:
    """The first guard that cannot be checked, is believed false, or is false in the newest frame."""
    if not guards:
        return None
    compiled = predictor.compiled
    certainty = Certainty(situation, predictor).for_guard()
    states = _believed_and_newest(predictor, situation)
    for guard in guards:
        if situation.stale and _reads_percepts(guard, compiled.domain):
            return _unchecked(guard, situation.stale)
        unseen = certainty.awaited_by_guard(guard)
        if unseen:
            cause = "; ".join(map(situation.state, unseen[:_SHOWN_OBJECTS]))
            return _unchecked(guard, cause, Awaited(objects=tuple(unseen)))
        for state in states:
            if not compiled.skills.guard_holds(*guard, state):
                reason = why_false(guard.conditions, guard.bindings, state, compiled.domain)
                return Halt(reason, is_denied=True)
        unread = _lacks_reading(guard, compiled.domain, situation)
        if unread:
            return unread
        missing = _missing_values(guard.conditions, guard.bindings, step, compiled.domain, states)
        if missing:
            return _unchecked(guard, in_words(missing, situation.scene), Awaited(values=missing))
        for unsure in situation.memory.unsure_in(compiled.domain):
            worked = compiled.inference.predict(situation.beliefs, dict(unsure.effects))
            if not compiled.skills.guard_holds(*guard, worked):
                return _unchecked(guard, str(unsure))
    return None


def find_unknown_condition(tree: Tree, predictor: Predictor, situation: Situation) -> Halt | None:
    """Why a tree's next step waits for a value: its skills' conditions need one, or a skipped step does."""
    domain = predictor.compiled.domain
    if not domain.quantities:
        return None
    step = next(tree.steps())
    states = _believed_and_newest(predictor, situation)
    for skill in starting_skills(tree):
        conditions = skill.decomposition.start_conditions
        missing = _missing_values(conditions, skill.bindings, step, domain, states)
        if missing:
            subject = f"the conditions of {situation.scene.show(skill.instance)}"
            cause = in_words(missing, situation.scene)
            return Halt(f"{subject} cannot be checked, {cause}", Awaited(values=missing))
    return None if tree.begun else _unknown_need(tree, predictor, situation)


def _unknown_need(tree: Tree, predictor: Predictor, situation: Situation) -> Halt | None:
    """The first subskill that a new tree passes over, only because a value is missing."""
    asked = {quantity for step in tree.steps() for quantity in asked_by(step)}
    values = MissingValues(predictor.compiled.domain, situation.beliefs, asked)
    for call in _passed_over(tree):
        aims = predictor.compiled.skills.aims(*call)
        missing = values.behind_absent(fact for fact, holds in aims.items() if not holds)
        if missing:
            subject = f"whether {situation.scene.show(call)} is needed"
            cause = in_words(missing, situation.scene)
            return Halt(f"{subject} cannot be checked, {cause}", Awaited(values=missing))
    return None


def _passed_over(skill: Tree) -> Iterator[Fact]:
    """The subskills, at any depth, that have no place in a tree."""
    taken = {child.instance for child in skill.children}
    for subskill in skill.decomposition.subskills:
        call = (subskill.name, substitute(subskill, skill.bindings))
        if call not in taken:
            yield call
    for child in skill.children:
        yield from _passed_over(child)


def _missing_values(
    conditions: Body, bindings: Values, step: Tree, domain: Domain, states: Sequence[Beliefs]
) -> Missing:
    for state in states if domain.quantities else ():
        missing = MissingValues(domain, state, asked_by(step)).behind(conditions, bindings)
        if missing:
            return missing
    return ()


def _lacks_reading(guard: BoundGuard, domain: Domain, situation: Situation) -> Halt | None:
    """A guard must not hold only because the object or the attribute is absent that could deny it."""
    scene = situation.scene
    dependence = _dependence_of(guard, domain)
    absent = dependence.not_perceived(scene)
    if absent:
        cause = "; ".join(map(scene.state, absent[:_SHOWN_OBJECTS]))
        return _unchecked(guard, cause, Awaited(objects=tuple(absent)))
    lacking = dependence.lacking_attributes(situation.guarded_attributes, scene)
    if lacking:
        causes = [f"{scene.spell(name)} has no {key}" for name, key in lacking[:_SHOWN_OBJECTS]]
        return _unchecked(guard, "; ".join(causes), Awaited(attributes=tuple(lacking)))
    return None


def _believed_and_newest(predictor: Predictor, situation: Situation) -> list[Beliefs]:
    """The beliefs, and those that there would be with no debouncing if they differ."""
    beliefs = situation.beliefs
    flips = {fact: fact not in beliefs for fact in situation.debouncer.disputed(situation.scene)}
    if not flips:
        return [beliefs]
    newest = predictor.compiled.inference.predict(beliefs, flips)
    return [beliefs, Beliefs(beliefs.scene, newest.relations)]


@lru_cache(maxsize=256)
def _dependence_of(guard: BoundGuard, domain: Domain) -> Dependence:
    dependence = Dependence(domain)
    dependence.add_conditions(guard.conditions, guard.bindings)
    return dependence


def _reads_percepts(guard: BoundGuard, domain: Domain) -> bool:
    concepts = [literal.name for literal in guard.conditions.literals]
    return any(body.percepts for body in domain.definitions(concepts))


def _unchecked(guard: BoundGuard, cause: str, awaited: Awaited | None = None) -> Halt:
    text = guard_in_words(guard.conditions, guard.bindings)
    return Halt(f"{text} cannot be checked, {cause}", awaited)


def guard_in_words(conditions: Body, bindings: Values) -> str:
    texts = [str(fill(literal, bindings)) for literal in conditions.positives]
    texts += [f"(not {fill(literal, bindings)})" for literal in conditions.negatives]
    return " ".join(texts)


def why_false(conditions: Body, bindings: Values, state: Beliefs, domain: Domain) -> str:
    """The literal that fails, and the first cause at the bottom of its chain of reasons."""
    first, *rest = ConceptReasons(domain, state).obstacle(conditions, bindings)
    causes = [line.strip() for line in rest if not line.endswith(_BECAUSE)]
    return ", ".join([first.removesuffix(_BECAUSE), *causes[:1]])
