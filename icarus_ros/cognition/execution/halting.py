"""Decides whether a guard halts a step. One frame that denies the guard is enough."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from icarus_ros.cognition.execution.certainty import Certainty
from icarus_ros.cognition.execution.dependence import Dependence
from icarus_ros.cognition.execution.situation import Situation
from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.trees import BoundGuard
from icarus_ros.cognition.why_concept import ConceptReasons, fill
from icarus_ros.language.model import Domain

_SHOWN_OBJECTS = 3
_BECAUSE = ", because"


class GuardHalt(NamedTuple):
    """Why a guard halts a step. If it cannot be checked for want of objects, those are `unseen`."""

    reason: str
    unseen: tuple[str, ...] = ()


def find_halt(
    guards: Sequence[BoundGuard], predictor: Predictor, situation: Situation
) -> GuardHalt | None:
    """The first guard that cannot be checked, is believed false, or is false in the newest frame."""
    if not guards:
        return None
    compiled = predictor.compiled
    certainty = Certainty(situation, predictor).for_guard()
    states = (situation.beliefs, _as_in_newest_frame(predictor, situation))
    for guard in guards:
        if situation.stale and _reads_percepts(guard, compiled.domain):
            return _unchecked(guard, situation.stale)
        unseen = certainty.awaited_by_guard(guard)
        if unseen:
            cause = "; ".join(map(situation.scene.state, unseen[:_SHOWN_OBJECTS]))
            return _unchecked(guard, cause, unseen)
        for state in states:
            if not compiled.skills.guard_holds(*guard, state):
                return GuardHalt(_why_false(guard, state, compiled.domain))
        silent = _dependence_of(guard, compiled.domain).without_readings(situation.scene)
        if silent:
            cause = "; ".join(list(silent.values())[:_SHOWN_OBJECTS])
            return _unchecked(guard, cause, list(silent))
        for unsure in situation.memory.unsure_in(compiled.domain):
            worked = compiled.inference.predict(situation.beliefs, dict(unsure.effects))
            if not compiled.skills.guard_holds(*guard, worked):
                return _unchecked(guard, str(unsure))
    return None


def _as_in_newest_frame(predictor: Predictor, situation: Situation) -> Beliefs:
    """What would be believed with no debouncing."""
    beliefs = situation.beliefs
    flips = {fact: fact not in beliefs for fact in situation.debouncer.disputed(situation.scene)}
    return Beliefs(beliefs.scene, predictor.compiled.inference.predict(beliefs, flips).relations)


@lru_cache(maxsize=256)
def _dependence_of(guard: BoundGuard, domain: Domain) -> Dependence:
    dependence = Dependence(domain)
    dependence.add_conditions(guard.conditions, guard.bindings)
    return dependence


def _reads_percepts(guard: BoundGuard, domain: Domain) -> bool:
    concepts = [literal.name for literal in guard.conditions.literals]
    return any(body.percepts for body in domain.definitions(concepts))


def _unchecked(guard: BoundGuard, cause: str, unseen: Sequence[str] = ()) -> GuardHalt:
    conditions = guard.conditions
    texts = [str(fill(literal, guard.bindings)) for literal in conditions.positives]
    texts += [f"(not {fill(literal, guard.bindings)})" for literal in conditions.negatives]
    return GuardHalt(f"{' '.join(texts)} cannot be checked, {cause}", tuple(unseen))


def _why_false(guard: BoundGuard, state: Beliefs, domain: Domain) -> str:
    """The literal that fails, and the first cause at the bottom of its chain of reasons."""
    first, *rest = ConceptReasons(domain, state).obstacle(guard.conditions, guard.bindings)
    causes = [line.strip() for line in rest if not line.endswith(_BECAUSE)]
    return ", ".join([first.removesuffix(_BECAUSE), *causes[:1]])
