"""Steps that may have worked: what is at stake in one, and what must wait for the user's word on it."""

from collections.abc import Sequence, Set

from icarus_ros.cognition.execution.running_task import RunningTask
from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.memory import AgentMemory, UnsureStep
from icarus_ros.cognition.value.compiled_domain import CompiledDomain
from icarus_ros.cognition.value.trees import Tree
from icarus_ros.language.expressions import quantities_in
from icarus_ros.language.model import Domain, Fact
from icarus_ros.language.value_facts import is_value_fact

CUT_SHORT = "the agent stopped while it was in flight"


def unsure_first_step(
    tree: Tree,
    own: dict[Fact, bool],
    attempt: str,
    reason: str,
    compiled: CompiledDomain,
    memory: AgentMemory,
) -> UnsureStep | None:
    """What to remember of a tree's first step if its outcome stays unknown. None if nothing is at stake.

    Its success would make its `own` changes to memory.
    """
    path = next(tree.paths())
    step = path[0]
    owner, effects = _stake(path, own, compiled, memory)
    if not effects:
        return None
    part_of = None if owner is step else owner.instance
    if part_of is None:
        for skill in tree.after_first_step()[0][1:]:
            effects |= _remembered_effects(skill, compiled, memory)
    return UnsureStep(
        attempt, step.instance, telling_effects(effects, memory.facts), reason, part_of
    )


def telling_effects(effects: dict[Fact, bool], facts: Set[Fact]) -> tuple[tuple[Fact, bool], ...]:
    """The effects that would change the `facts`, or all if none would. Beliefs come first, and gains."""
    news = [
        (fact, holds)
        for fact, holds in effects.items()
        if (fact in facts) != holds or is_value_fact(fact)
    ]
    ordered = sorted(news or effects.items())
    return tuple(sorted(ordered, key=lambda effect: (is_value_fact(effect[0]), not effect[1])))


def find_blocked_step(
    tree: Tree, beliefs: Beliefs, compiled: CompiledDomain, memory: AgentMemory
) -> tuple[Tree, UnsureStep] | None:
    """A step that must wait for an unsure one: it would do the same work, or needs it to be undone.

    Steps are compared by their effects too, so that no other skill or plan does that work over again.
    """
    for unsure in memory.unsure_in(compiled.domain):
        for path in tree.paths():
            step = path[0]
            _, effects = _stake(path, _remembered_effects(step, compiled, memory), compiled, memory)
            repeats = step.instance == unsure.step or not effects.items().isdisjoint(unsure.effects)
            if repeats or _computes_with(step, unsure, compiled.domain):
                return step, unsure
        first = next(tree.steps())
        worked = compiled.inference.predict(beliefs, dict(unsure.effects))
        if compiled.skills.measure(first.decomposition, first.objects, worked) is None:
            return first, unsure
        holds = compiled.skills.guard_holds
        if any(
            holds(*guard, beliefs) and not holds(*guard, worked) for guard in tree.first_guards()
        ):
            return first, unsure
    return None


def success_is_unsure(task: RunningTask, beliefs: Beliefs, memory: AgentMemory) -> bool:
    """Whether a task looks done, but would not be if an unsure step had worked."""
    compiled = task.predictor.compiled
    unsure = memory.unsure_in(compiled.domain)
    if not unsure or not _looks_done(task, beliefs):
        return False
    states = (compiled.inference.predict(beliefs, dict(step.effects)) for step in unsure)
    return not all(_looks_done(task, state) for state in states)


def _computes_with(step: Tree, unsure: UnsureStep, domain: Domain) -> bool:
    """Whether a step changes a quantity that is in doubt, or works anything out from what is in doubt."""
    skill = step.decomposition
    used = {quantity.ground(step.bindings) for quantity in quantities_in(*skill.computed)}
    concepts = {name for each in skill.whenever for name in each.reads | each.affects}
    return any(
        subject in used or subject[0] in domain.underlying(concepts) for subject in unsure.subjects
    )


def _looks_done(task: RunningTask, state: Beliefs) -> bool:
    if task.given.intended and not task.given.has_goal:
        call = task.given.skills[0]
        return task.predictor.compiled.skills.achieved(call.name, call.terms, state)
    return task.predictor.rewards.goal.holds(state)


def _stake(
    path: Sequence[Tree], own: dict[Fact, bool], compiled: CompiledDomain, memory: AgentMemory
) -> tuple[Tree, dict[Fact, bool]]:
    """The skill whose remembered effects say whether a step's work is done, and those effects.

    There are none for a wait, which does no work, for a step that may be repeated, nor for one that
    perception alone can judge. The skill around an optional step does not depend on it.
    """
    step = path[0]
    skill = step.decomposition
    if skill.waits or skill.repeatable:
        return step, {}
    if own or skill.optional or compiled.domain.is_judged_by_percepts(skill):
        return step, dict(own)
    for owner in path[1:]:
        effects = _remembered_effects(owner, compiled, memory)
        if effects:
            return owner, effects
    return step, {}


def _remembered_effects(
    skill: Tree, compiled: CompiledDomain, memory: AgentMemory
) -> dict[Fact, bool]:
    relations = memory.relations(compiled.domain)
    return compiled.remembered_changes(skill.decomposition, skill.objects, relations)
