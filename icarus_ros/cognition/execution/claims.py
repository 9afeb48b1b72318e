"""Whether a task may claim that something is done. Each function gives the doubt, or nothing."""

from collections.abc import Collection
from dataclasses import replace

from icarus_ros.cognition.execution.certainty import Certainty, Claim
from icarus_ros.cognition.execution.missing_values import Missing, MissingValues, in_words
from icarus_ros.cognition.execution.running_task import RunningTask
from icarus_ros.cognition.execution.situation import Situation
from icarus_ros.cognition.scene import Scene
from icarus_ros.language.model import Domain, Fact, Literal

EMPTY = "the scene has nothing that the task is about"


def doubt_of_goal(task: RunningTask, situation: Situation, claim: str) -> str:
    """Why it cannot be claimed that the goal holds, though that is believed."""
    certainty = _for_success(task, situation)
    goal = task.predictor.rewards.goal
    values = MissingValues(task.predictor.compiled.domain, situation.beliefs)
    wanted = (*(Literal(*fact) for fact in goal.facts), *goal.open_part.positives)
    missing = values.behind(replace(goal.open_part, positives=wanted), {})
    return (
        _blind_to(goal.gained | goal.lost, task, situation.scene, claim)
        or _waiting_to_see(certainty.awaited_by_goal(), situation, claim)
        or _waiting_for_values(missing, situation.scene, claim)
        or _unsettled(certainty, goal.holds, claim)
    )


def doubt_of_facts(
    task: RunningTask, situation: Situation, claim: str, facts: Collection[Fact]
) -> str:
    """Why a claim cannot rest on what is believed of `facts`."""
    certainty = _for_success(task, situation)
    values = MissingValues(task.predictor.compiled.domain, situation.beliefs)
    missing = values.behind_absent(fact for fact in facts if fact not in situation.beliefs)
    return (
        _blind_to([concept for concept, _ in facts], task, situation.scene, claim)
        or _waiting_to_see(certainty.awaited_by(facts), situation, claim)
        or _waiting_for_values(missing, situation.scene, claim)
        or _unsettled(certainty, certainty.as_believed(facts), claim)
    )


def doubt_of_reward(task: RunningTask, situation: Situation, claim: str) -> str:
    """Why it is unknown whether more reward could be had."""
    awaited = _for_success(task, situation).awaited_by_reward()
    return _waiting_to_see(awaited, situation, claim)


def is_empty(scene: Scene, domain: Domain) -> bool:
    return domain.needs_percepts and not scene.tables


def _for_success(task: RunningTask, situation: Situation) -> Certainty:
    signs_from = min(task.progress.asked_at, situation.now - task.settings.trust_time)
    return Certainty(situation, task.predictor).for_success(signs_from)


def _blind_to(concepts: Collection[str], task: RunningTask, scene: Scene, claim: str) -> str:
    """Every negation holds of an empty scene, and of a part of the robot that is not perceived."""
    domain = task.predictor.compiled.domain
    if is_empty(scene, domain):
        return EMPTY
    if domain.own_kinds and domain.own_kinds.isdisjoint(scene.tables):
        read = {pattern.kind for body in domain.definitions(concepts) for pattern in body.percepts}
        parts = sorted(domain.own_kinds & read)
        if parts:
            return f"waiting to see the {' or the '.join(parts)} before saying that {claim}"
    return ""


def _waiting_to_see(awaited: list[str], situation: Situation, claim: str) -> str:
    if not awaited:
        return ""
    names = ", ".join(map(situation.scene.spell, awaited))
    return f"waiting to see {names} before saying that {claim}{situation.causes(awaited)}"


def _waiting_for_values(missing: Missing, scene: Scene, claim: str) -> str:
    if not missing:
        return ""
    return f"waiting before saying that {claim}: {in_words(missing, scene)}"


def _unsettled(certainty: Certainty, holds: Claim, claim: str) -> str:
    if certainty.confirms(holds):
        return ""
    return f"waiting for beliefs to settle before saying that {claim}"
