"""Finds out why a task has nothing worth starting."""

from collections.abc import Set
from contextlib import suppress
from dataclasses import replace

from icarus_ros.cognition.execution.claims import is_empty
from icarus_ros.cognition.execution.missing_values import MissingValues, in_words
from icarus_ros.cognition.execution.running_task import RunningTask
from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.matching.limits import TooLarge
from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.selection.plans import plannable
from icarus_ros.cognition.selection.search import Search, at_most
from icarus_ros.cognition.selection.search_cache import SearchResult
from icarus_ros.errors import likeliest
from icarus_ros.language.expressions import variables
from icarus_ros.language.model import Decomposition, Domain, Literal, terms_of
from icarus_ros.language.text import SHOWN_LITERALS, abridged

_SHOWN = 3
_SECOND_LOOK = 1000
"""The expansions that a search may have, to see what setting steps aside has cost."""


def explain(task: RunningTask, searched: SearchResult, why_no_plan: str, beliefs: Beliefs) -> str:
    """All that the user should know, in one line. What has happened comes before what follows from it."""
    scene = beliefs.scene
    unmet = task.predictor.rewards.goal.unmet(beliefs)
    absent = _absent_goal_objects(task, beliefs)
    needed = [name for name in absent if name in task.goal_checks.needed_objects]
    if task.given.intended:
        needed += [name for name in unknown_names(task, beliefs) if name not in needed]
    misspelt = task.goal_checks.unknown_words(beliefs)
    unserved = ", ".join(sorted(map(str, task.retries.unserved)))
    reasons = [
        task.retries.describe_aside(),
        task.progress.last_mishap,
        misspelt,
        _not_perceived(needed, scene),
        f"cannot send {unserved}" if unserved else "",
        why_no_plan,
        _why_no_tree(task, searched, scene),
        f"still wanted: {' '.join(abridged(unmet, SHOWN_LITERALS))}" if unmet else "",
        ", ".join(task.predictor.rewards.goal.present_values(beliefs)),
        _not_perceived([name for name in absent if name not in needed], scene),
        scene.causes(sorted(scene.missing)).removeprefix(": "),
        f"not every tree was tried, as {searched.cut}" if searched.cut else "",
    ]
    return "; ".join(reason for reason in reasons if reason)


def untestable_skills(task: RunningTask, beliefs: Beliefs) -> list[str]:
    """The first few skills that do not apply for want of a value in their own `:tests`, in words."""
    domain = task.predictor.compiled.domain
    values = MissingValues(domain, beliefs)
    found = []
    for skill in _usable_skills(task):
        with suppress(TooLarge):  # Here no caller narrows the skill's objects.
            missing = values.in_tests(skill.start_conditions)
            if missing:
                cause = in_words(missing[:_SHOWN], beliefs.scene)
                found.append(f"the :tests of {skill.name} cannot be checked, {cause}")
    return list(dict.fromkeys(found))[:_SHOWN]


def is_hindered(task: RunningTask, beliefs: Beliefs) -> bool:
    """Whether something would be worth doing, had it not been set aside."""
    predictor = task.predictor
    if not predictor.barred.aside:
        return False
    unhindered = replace(predictor, barred=replace(predictor.barred, aside=frozenset()))
    search = Search(unhindered, task.given.skills, beliefs, keep=1)
    search.advance(at_most(_SECOND_LOOK))
    return not search.complete or any(candidate.value > 0 for candidate in search.candidates)


def has_nothing_to_work_on(task: RunningTask, scene: Scene) -> bool:
    """Whether the scene is empty, or lacks the kinds of object that every reward is about."""
    domain = task.predictor.compiled.domain
    if is_empty(scene, domain):
        return True
    ranges = task.predictor.rewards.ranges(scene)
    paying = {concept for concept, (_, most) in ranges.items() if most > 0}
    return bool(paying) and paying.isdisjoint(domain.possible(scene.tables.keys()))


def unknown_names(task: RunningTask, beliefs: Beliefs) -> list[str]:
    """The names in the task's calls that nothing perceived or believed has."""
    constants = task.predictor.compiled.domain.constants
    known = constants.union(*beliefs.scene.objects.values())
    names = [term for term in terms_of(*task.given.skills) if isinstance(term, str)]
    return [name for name in names if not (name in known or beliefs.mentions(name))]


def has_earned_nothing(task: RunningTask, beliefs: Beliefs) -> bool:
    """Whether the task offers rewards of its own, and none is being paid."""
    offered = [literal for literal, amount in task.given.rewards if amount > 0]
    return bool(offered) and not any(_holds(literal, beliefs) for literal in offered)


def _usable_skills(task: RunningTask) -> list[Decomposition]:
    """Those that a task's trees or plans may have. With a goal, only those that could bring that nearer."""
    domain = task.predictor.compiled.domain
    offered = [
        each for call in task.given.skills for each in domain.skills[call.name].decompositions
    ]
    planned = list(plannable(domain, task.given)) if task.may_plan else []
    families = [domain.within(skill) for skill in (*offered, *planned)]
    if task.given.has_goal and not task.given.intended:
        goal = task.predictor.rewards.goal
        families = _bearing_on(goal.gained | goal.lost, families, domain)
    return [skill for skill in domain.decompositions if any(skill in each for each in families)]


def _bearing_on(
    concepts: Set[str], families: list[set[Decomposition]], domain: Domain
) -> list[set[Decomposition]]:
    """The families of skills that change some concepts, or else what the skills of such a family need."""
    wanted = domain.underlying(concepts)
    while True:
        found = [each for each in families if any(wanted & skill.affects for skill in each)]
        needs = [skill.start_conditions.reads for family in found for skill in family]
        more = domain.underlying(wanted.union(*needs))
        if more == wanted:
            return found
        wanted = more


def _why_no_tree(task: RunningTask, searched: SearchResult, scene: Scene) -> str:
    if task.chooser.candidates_needed == 0:  # A learner that chooses with no search.
        hint = "; with epsilon at 0 it may not have learned this situation"
        return "the learner finds nothing to do" + ("" if task.settings.epsilon else hint)
    candidates = searched.alternatives.candidates
    if searched.rollout and searched.rollout.is_stuck:
        unmet = task.predictor.rewards.goal.unmet(searched.rollout.state)
        return f"the skills would get stuck before {' '.join(unmet[:_SHOWN])}"
    if candidates:
        best = scene.show(candidates[0].tree.instance)
        return f"nothing is worth doing: the best, {best}, has no value above 0"
    wanted = [str(call) if task.given.intended else call.name for call in task.given.skills]
    return f"no instance of {' or '.join(wanted) or 'any skill'} applies"


def _not_perceived(absent: list[str], scene: Scene) -> str:
    if not absent:
        return ""
    likely = likeliest(absent[0], [key for keys in scene.objects.values() for key in keys])
    hint = f" (did you mean '{scene.spell(likely)}'?)" if likely else ""
    return f"not perceived: {', '.join(absent)}{hint}"


def _absent_goal_objects(task: RunningTask, beliefs: Beliefs) -> list[str]:
    """The objects of unmet goal facts that would have to be perceived, and are not."""
    perceivable = task.predictor.compiled.domain.perceivable
    unmet = [fact for fact in task.given.goal if fact not in beliefs]
    names = {name for concept, row in unmet if perceivable(concept) for name in row}
    return sorted(name for name in names if name not in beliefs.scene)


def _holds(literal: Literal, beliefs: Beliefs) -> bool:
    if variables(*literal.terms):
        return bool(beliefs[literal.name])
    return literal.ground({}) in beliefs
