"""Keeps other robots out of the resources in which one may have stopped, until that is known to be safe.

An action that ends strands the zones that its robot may still be in. They are stranded at once, and not
when its tree is given up, so it makes no difference how that comes about. After a lost step or a crash
nothing is known, so all resources are stranded. A step with no `:uses` strands nothing of its own.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import product

from icarus_ros.cognition.execution.activity import Activity
from icarus_ros.cognition.execution.awaited import Awaited
from icarus_ros.cognition.execution.certainty import Certainty
from icarus_ros.cognition.execution.halting import Halt
from icarus_ros.cognition.execution.keeping import kept_for
from icarus_ros.cognition.execution.missing_values import MissingValues
from icarus_ros.cognition.execution.running_step import RunningStep
from icarus_ros.cognition.execution.situation import Situation
from icarus_ros.cognition.execution.zones import (
    is_carried_out_by,
    robot_of,
    sure_robot_of,
    zones_of,
)
from icarus_ros.cognition.memory import AgentMemory
from icarus_ros.cognition.stranded import Stranded
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.resources import (
    NO_RESOURCES,
    WHOLE_ROBOT,
    Resources,
    declared_resources,
    in_common,
)
from icarus_ros.cognition.value.trees import PLAN, Tree
from icarus_ros.language.model import Domain, Fact, Literal
from icarus_ros.language.text import fold
from icarus_ros.language.value_facts import subject_of, value_fact


def stranded_by(step: RunningStep, reason: str) -> Iterator[Stranded]:
    """What stays taken if nothing more is heard of an action in flight."""
    used = declared_resources(step.primitive) - WHOLE_ROBOT
    mover = sure_robot_of(step.primitive, step.task.predictor)
    text = step.start.step
    if used:
        own = frozenset({_name_of(step.primitive)})
        yield Stranded(text, reason, used, mover, own, step.start.attempt, _signs_of_end(step))
    activity = step.task.activity_of(step.start.attempt)
    if activity:
        _, rest = activity.tree.with_attempt_first(step.start.attempt).after_first_step()
        kept = kept_for(rest, activity.kept | used, step.task.predictor) | (activity.kept - used)
        yield from _kept_by(activity, kept, text, reason, mover)


def stranded_between_actions(
    activity: Activity, predictor: Predictor, reason: str
) -> Iterator[Stranded]:
    """What stays taken if a tree with no action in flight is heard of no more."""
    step = activity.first_step
    if step:
        text = str(Literal(*activity.tree.instance))
        yield from _kept_by(activity, activity.kept, text, reason, sure_robot_of(step, predictor))


def in_zones(stranded: Iterable[Stranded], step: RunningStep) -> list[Stranded]:
    """Only the zones of what a step strands. A robot is not in its own way."""
    predictor = step.task.predictor
    zones = zones_of(step.primitive, predictor)
    if not zones:
        return []
    robot = robot_of(step.primitive, predictor)
    return [replace(each, resources=each.resources & zones, mover=robot) for each in stranded]


def strand_kept_zones(step: RunningStep, activity: Activity, memory: AgentMemory) -> None:
    """A step has succeeded. Its robot may still be in the zones that its tree keeps for the next one."""
    kept = _kept_by(activity, activity.kept, step.start.step, "its tree has not ended", mover="")
    memory.keep_stranded([*memory.stranded, *in_zones(kept, step)])


def has_yet_to_leave(activity: Activity, memory: AgentMemory) -> bool:
    """Whether a tree has taken its robot into a resource, which only its later steps will free."""
    kept = [each.resources for each in memory.stranded if not each.attempt]
    return any(not activity.kept.isdisjoint(resources) for resources in kept)


def would_shut_out(stopped: Iterable[Tree], steps: Iterable[Tree], predictor: Predictor) -> bool:
    """Whether one of some steps needs a zone in which another robot would be, if that were `stopped`."""
    return any(
        in_common(declared_resources(step), zones_of(other, predictor))
        and not is_carried_out_by(step, robot_of(other, predictor), predictor)
        for other, step in product(stopped, steps)
    )


def find_stranded(step: Tree, predictor: Predictor, memory: AgentMemory) -> Halt | None:
    """Why a step must wait for resources in which another robot may have stopped, if it must."""
    for stranded in memory.stranded:
        used = declared_resources(step)
        shared = in_common(used, stranded.resources)
        if used:  # Any of them may be an old one under a new name.
            shared |= _no_longer_named(stranded, predictor.compiled.domain)
        if shared and not _is_open_to(step, stranded, predictor):
            return Halt(stranded.in_words(shared), Awaited(resources=tuple(sorted(shared))))
    return None


def free_after_success(step: RunningStep, activity: Activity | None, memory: AgentMemory) -> None:
    """A step has come to its end, and its activity has moved on. What that still keeps stays stranded.

    A wait moves nothing, so it does not bring a robot out of where an action has stopped.
    """
    if not memory.stranded:
        return
    changed = {subject_of(fact) for fact, _ in _signs_of_end(step)}
    kept = _for_safety(activity, activity.kept) if activity else NO_RESOURCES
    left = []
    for stranded in memory.stranded:
        if _is_open_to(step.primitive, stranded, step.task.predictor):
            used = in_common(declared_resources(step.primitive), stranded.resources)
            if not stranded.attempt:
                stranded = replace(stranded, resources=stranded.resources - (used - kept))
            elif step.acts:
                stranded = replace(stranded, resources=stranded.resources - used)
        if any(subject_of(fact) in changed for fact, _ in stranded.effects):
            stranded = replace(stranded, effects=())  # They may be this step's work now.
        left.append(stranded)
    memory.keep_stranded(left)


def free_after_skip(
    activity: Activity, rest: Tree | None, predictor: Predictor, memory: AgentMemory
) -> None:
    """Only the `rest` of a tree is needed. What it kept for its other steps is free, as if they had run."""
    freed = activity.kept - kept_for(rest, activity.kept, predictor)
    if not freed:
        return
    steps = set(map(_name_of, activity.tree.steps()))
    left = []
    for stranded in memory.stranded:
        was_kept = not stranded.attempt and steps <= stranded.own_steps
        left.append(
            replace(stranded, resources=stranded.resources - freed) if was_kept else stranded
        )
    memory.keep_stranded(left)


def free_what_has_ended(predictor: Predictor, situation: Situation) -> None:
    """A step whose effects are perceived has come to its end, as a verdict would say too."""
    memory = situation.memory
    if memory.stranded:
        memory.keep_stranded(
            each for each in memory.stranded if not _are_seen(each.effects, predictor, situation)
        )


def _no_longer_named(stranded: Stranded, domain: Domain) -> Resources:
    """The stranded resources that were words in a `:uses`, until an edit of the domain."""
    words = {each for skill in domain.decompositions for each in skill.uses or ()}
    objects = {name for step in stranded.own_steps for name in step.strip("()").split()[1:]}
    beliefs = {name for name in stranded.resources if name.startswith("(")}
    return stranded.resources - words - objects - beliefs


def _kept_by(
    activity: Activity, kept: Resources, step: str, reason: str, mover: str
) -> Iterator[Stranded]:
    resources = _for_safety(activity, kept)
    if resources:
        steps = [*map(fold, activity.done), *map(_name_of, activity.tree.steps())]
        yield Stranded(step, reason, resources, mover, frozenset(steps))


def _for_safety(activity: Activity, kept: Resources) -> Resources:
    """Those of some kept resources that a robot may be in. A plan's steps rely on their conditions alone."""
    return NO_RESOURCES if activity.tree.decomposition is PLAN else kept - WHOLE_ROBOT


def _is_open_to(step: Tree, stranded: Stranded, predictor: Predictor) -> bool:
    is_same_mover = is_carried_out_by(step, stranded.mover, predictor)
    return is_same_mover or _name_of(step) in stranded.own_steps


def _name_of(step: Tree) -> str:
    """With all its objects, since one that is no parameter may be the arm. An edit changes its identity."""
    return str(Literal(step.decomposition.name, step.objects))


def _signs_of_end(step: RunningStep) -> tuple[tuple[Fact, bool], ...]:
    """What would be perceived once a step has worked. Nothing, if that held before it."""
    if step.tracker.state.met_at_start:
        return ()
    targets = [(value_fact(move.quantity, move.target), True) for move in step.workings.moves]
    return tuple(step.effects.items() or targets)


def _are_seen(
    effects: Iterable[tuple[Fact, bool]], predictor: Predictor, situation: Situation
) -> bool:
    beliefs = situation.beliefs
    wanted = dict(effects)
    if not wanted or any(name not in beliefs.relations for name, _ in wanted):
        return False
    if any((fact in beliefs) != holds for fact, holds in wanted.items()):
        return False
    certainty = Certainty(situation, predictor)
    subjects = [subject_of(fact) for fact in wanted]
    absent = [fact for fact, holds in wanted.items() if not holds]
    values = MissingValues(predictor.compiled.domain, beliefs)
    if certainty.awaited_by(subjects) or values.behind_absent(absent):
        return False
    return certainty.confirms(certainty.as_believed(wanted))
