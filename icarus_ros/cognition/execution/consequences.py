"""What a verdict does to memory, to the step's tree, and to the task's retries.

| The attempt             | Memory                  | Its tree             | Its step          |
| succeeded               | its effects and answer  | moves on             | is forgiven       |
| failed                  | its `:on-failure`       | tries again          | gets a strike     |
| met an outage           |                         | tries again, later   |                   |
| else was rejected, lost |                         | tries again          | gets a strike     |
| may have worked         | the question if it did  | no longer applies    | is set aside      |
| was halted or cancelled |                         | tries again          |                   |
| was preempted           |                         | is dropped           |                   |

An action also strands the resources that its robot may still be in: see `stranding.py`.
An optional step's tree moves on, where another would try again after a strike.
A tree that is preempted for a more urgent task is kept. `steps_to_call_off` has what follows for other steps.
"""

from dataclasses import replace
from functools import partial

from icarus_ros.cognition.attempts import Status, Verdict
from icarus_ros.cognition.execution.activity import Activity
from icarus_ros.cognition.execution.outages import Outage
from icarus_ros.cognition.execution.retries import SetAside, Strike
from icarus_ros.cognition.execution.running_step import RunningStep
from icarus_ros.cognition.execution.running_task import RunningTask
from icarus_ros.cognition.execution.situation import Situation
from icarus_ros.cognition.execution.skipped_subskills import stays_skipped
from icarus_ros.cognition.execution.stranding import (
    free_after_success,
    in_zones,
    strand_kept_zones,
    stranded_by,
)
from icarus_ros.cognition.memory import AgentMemory
from icarus_ros.cognition.value.compiled_domain import grounded
from icarus_ros.cognition.value.trees import PLAN, Tree, stands_alone
from icarus_ros.language.model import Fact, Literal

_CALLED_OFF = (Verdict.CANCELLED, Verdict.PREEMPTED)


def take_verdict(
    step: RunningStep, memory: AgentMemory, now: float, situation: Situation | None
) -> None:
    """A cycle that has no beliefs has no `situation`."""
    task = step.task
    tracker = step.tracker
    attempt = tracker.attempt
    # A learner would blame a rejection on its own choice.
    task.chooser.observe(replace(attempt, verdict=Verdict.LOST) if tracker.met_outage else attempt)
    if attempt.verdict in (Verdict.SUCCEEDED, Verdict.FAILED):
        task.retries.outages.pop(step.address, None)
    if attempt.verdict is Verdict.SUCCEEDED:
        _succeed(step, memory, now, situation)
    else:
        _fall_short(step, memory, now, situation)
    memory.change(tracker.state.answer)
    mishap = _mishap(step, memory)
    if mishap or task.progress.last_mishap.startswith(attempt.step):
        task.progress.last_mishap = mishap


def take_late_verdict(
    step: RunningStep,
    verdict: Verdict,
    memory: AgentMemory,
    now: float,
    situation: Situation | None,
) -> None:
    """A step was lost, but now its server has answered. Only two answers settle what it did."""
    if verdict not in (Verdict.SUCCEEDED, Verdict.REJECTED):
        return
    task = step.task
    attempt = step.tracker.attempt
    unsure = next((each for each in memory.unsure if each.attempt == attempt.id), None)
    if unsure:
        memory.settle(unsure)
        task.retries.take_back(str(unsure))
    if verdict is Verdict.SUCCEEDED:
        task.retries.outages.pop(step.address, None)
        _succeed(step, memory, now, situation)
        memory.change(step.tracker.state.answer)
    elif unsure:  # Being set aside had spared it a strike.
        tries = task.tries_of(step.primitive)
        task.suffer(
            Strike(step.primitive.identity, f"{attempt.step} was refused too late", tries), now
        )


def strand(step: RunningStep, memory: AgentMemory) -> None:
    """An action is over, and has not succeeded.

    If its server never began it, nothing is stranded. If that ran it to the end, only what its tree keeps is.
    """
    attempt = step.tracker.attempt
    end = step.tracker.state.end
    if end in (Status.REJECTED, Status.UNSENT):
        return
    ending = "failed" if attempt.verdict is Verdict.FAILED else f"was {attempt.verdict.value}"
    stranded = list(stranded_by(step, f"it {ending}: {attempt.reason}"))
    if end is Status.SUCCEEDED:
        stranded = [each for each in stranded if not each.attempt]
    if attempt.verdict is not Verdict.LOST:
        stranded = in_zones(stranded, step)
    memory.keep_stranded([*memory.stranded, *stranded])


def steps_to_call_off(step: RunningStep, tree: Tree) -> list[str]:
    """The attempts that must not go on after a step's verdict. `tree` is its activity's from before that.

    If a member of a `:together` fails, the others are cancelled. So are all of a tree that is given up.
    A plan's steps need no tree around them.
    """
    attempt = step.tracker.attempt
    if attempt.verdict is Verdict.SUCCEEDED or tree.decomposition is PLAN:
        return []
    others = [each.attempt for each in tree.front_steps() if each.attempt not in ("", attempt.id)]
    given_up = [other for other in others if step.task.activity_of(other) is None]
    is_excused = attempt.verdict in (*_CALLED_OFF, Verdict.HALTED) or step.tracker.met_outage
    return given_up if is_excused or step.primitive.decomposition.optional else others


def remember(task: RunningTask, completed: list[Tree], memory: AgentMemory) -> None:
    """Store the remembered effects of some high-level skills that have ended."""
    compiled = task.predictor.compiled
    for skill in completed:
        memory.change(compiled.remembered_changes(skill.decomposition, skill.objects, {}))


def _mishap(step: RunningStep, memory: AgentMemory) -> str:
    """What went otherwise than was predicted, in case the task then finds nothing more to do."""
    attempt = step.tracker.attempt
    skill = step.primitive.decomposition
    if attempt.verdict is Verdict.FAILED and step.primitive.identity not in step.task.retries.aside:
        return f"{attempt.step} failed: {attempt.reason}"
    if attempt.verdict is not Verdict.SUCCEEDED:
        return ""
    remembered = step.task.predictor.compiled.domain.remembered
    for fact, holds in grounded(skill.expects, skill, step.primitive.objects).items():
        if fact[0] in remembered and (fact in memory.facts) != holds:
            answered = step.tracker.answered or f"gave no answer about {Literal(*fact)}"
            return f"{attempt.step} {answered}"
    if skill.asked_quantities:  # A number is hardly ever just the expected one.
        return f"{attempt.step} {step.tracker.answered or 'gave no answer'}"
    return ""


def _succeed(
    step: RunningStep, memory: AgentMemory, now: float, situation: Situation | None
) -> None:
    task = step.task
    task.retries.forgive(step.primitive.identity)
    activity = task.activity_of(step.start.attempt)
    if step.acts:
        task.note_faltered(activity, False)
    memory.change(step.changes_in(memory))
    if activity:
        activity.done += (step.start.step,)
        _move_on(step, activity, memory, now, situation)
    free_after_success(step, activity, memory)
    if activity and activity.kept:
        strand_kept_zones(step, activity, memory)


def _move_on(
    step: RunningStep,
    activity: Activity,
    memory: AgentMemory,
    now: float,
    situation: Situation | None,
) -> None:
    still_needless = partial(stays_skipped, step, situation)
    _, *completed = step.task.move_on(activity, step.start.attempt, now, still_needless)
    remember(step.task, completed, memory)


def _fall_short(
    step: RunningStep, memory: AgentMemory, now: float, situation: Situation | None
) -> None:
    """The verdict is not success."""
    task = step.task
    tracker = step.tracker
    verdict = tracker.attempt.verdict
    activity = task.activity_of(step.start.attempt)
    if activity:
        activity.put_first(step.start.attempt)
        task.retries.note_run(activity.tree.identity, went_well_at=None)

    unsure = step.as_unsure(tracker.attempt.reason, memory) if tracker.may_have_worked else None
    if unsure:
        memory.unsure += (unsure,)
        task.suffer(SetAside(step.primitive.identity, str(unsure)), now)
    elif tracker.met_outage and task.settings.outage_time:
        _bear_outage(step, now)
        return
    elif verdict is Verdict.HALTED:
        task.planning = task.planning.uncounted()
        return
    elif verdict not in _CALLED_OFF:
        task.suffer(_strike(step), now)

    cleanup = _clean_up(step, memory) if verdict is Verdict.FAILED else {}
    if activity and verdict not in _CALLED_OFF and _goes_on_without(activity, task):
        _move_on(step, activity, memory, now, situation)
        return
    if step.acts:
        task.note_faltered(activity, True)
    if activity and verdict is Verdict.PREEMPTED and not task.suspended:
        task.drop(activity)
    elif activity and _undoes_part_of(activity.tree, step, cleanup):
        task.drop(activity)
        task.planning = task.planning.uncounted()


def _goes_on_without(activity: Activity, task: RunningTask) -> bool:
    """Whether the step in flight is optional, with no `:tries` left. A plan needs all its steps."""
    path = next(activity.tree.paths())
    step = path[0]
    has_tries_left = step.decomposition.tries and step.identity not in task.retries.aside
    return step.decomposition.optional and not (stands_alone(path) or has_tries_left)


def _strike(step: RunningStep) -> Strike:
    attempt = step.tracker.attempt
    tries = step.task.tries_of(step.primitive)
    count = "1 try" if tries == 1 else f"{tries} tries"
    reason = f"{attempt.step} after {count}, last {attempt.verdict.value}: {attempt.reason}"
    return Strike(step.primitive.identity, reason, tries)


def _bear_outage(step: RunningStep, now: float) -> None:
    """Put the next try off. Once the outage is overdue, each step that meets it is set aside."""
    task = step.task
    settings = task.settings
    attempt = step.tracker.attempt
    outages = task.retries.outages
    outage = outages.get(step.address, Outage()).after_try(attempt, now, settings)
    outages[step.address] = outage
    if outage.is_overdue:
        reason = f"{attempt.step} after an outage of {settings.outage_time:g} s: {attempt.reason}"
        task.suffer(SetAside(step.primitive.identity, reason), now)


def _clean_up(step: RunningStep, memory: AgentMemory) -> dict[Fact, bool]:
    """Apply a step's `:on-failure`. Returns what that has changed."""
    skill = step.primitive.decomposition
    wanted = grounded(skill.on_failure, skill, step.primitive.objects)
    changes = {fact: holds for fact, holds in wanted.items() if (fact in memory.facts) != holds}
    memory.change(changes)
    return changes


def _undoes_part_of(tree: Tree, step: RunningStep, changes: dict[Fact, bool]) -> bool:
    """Whether some changes undo what another skill of a tree does, so that the tree must be chosen anew."""
    if not changes or tree.decomposition is PLAN:
        return bool(changes)
    domain = step.task.predictor.compiled.domain
    others = domain.within(tree.decomposition) - {tree.decomposition, step.primitive.decomposition}
    effects = {(literal.name, holds) for skill in others for literal, holds in skill.effects}
    return any((concept, not holds) in effects for (concept, _), holds in changes.items())
