"""Decides when a task ends by itself, and with what result. It changes nothing.

It succeeds `at_goal`, when its intention is carried out or needless, or `with_no_work` left if it has
only rewards. It fails `with_no_work` otherwise, if its goal is impossible, or if `idle_or_fail`,
`in_doubt` or `with_no_server` lasts too long. It is cancelled `in_a_dry_run`. A maintained task ends by
itself only if its goal is impossible.
"""

from icarus_ros.cognition.cycle import Result
from icarus_ros.cognition.execution import no_work
from icarus_ros.cognition.execution.claims import (
    EMPTY,
    doubt_of_facts,
    doubt_of_goal,
    doubt_of_reward,
)
from icarus_ros.cognition.execution.decisions import End, Idle
from icarus_ros.cognition.execution.progress import IdleKind
from icarus_ros.cognition.execution.running_task import RunningTask
from icarus_ros.cognition.execution.selecting import others_would_gain
from icarus_ros.cognition.execution.situation import Situation
from icarus_ros.cognition.selection.search_cache import SearchResult
from icarus_ros.language.expressions import variables


def at_goal(task: RunningTask, situation: Situation) -> End | Idle:
    """The goal is believed to hold, and no tree has a step worth starting."""
    now = situation.now
    if others_would_gain(task, situation):
        return while_waiting(task, situation) if task.under_way else Idle("changing trees")
    if not task.progress.attempts:  # A negation would hold of a misspelt name.
        unknown = task.goal_checks.unknown_objects(situation.beliefs, None)
        if unknown:
            return idle_or_fail(task, unknown, now)
    vanished = task.goal_checks.vanished_objects(situation.scene)
    if vanished:
        return in_doubt(task, vanished, now)
    if task.progress.cut_short and not task.given.maintain:
        return End(task.progress.cut_short, Result.FAILED)
    claim = "the goal holds"
    return _succeed_unless(doubt_of_goal(task, situation, claim), task, claim, now)


def of_impossible_goal(task: RunningTask, situation: Situation) -> End | None:
    contradiction = task.goal_checks.contradiction(situation.scene)
    return End(contradiction, Result.FAILED) if contradiction else None


def of_carried_out_intention(task: RunningTask) -> End | None:
    """An intention succeeds with the last step of its tree."""
    if task.progress.carried_out and not task.given.maintain:
        return End(_intention_is_done(task), Result.SUCCEEDED)
    return None


def of_needless_intention(
    task: RunningTask, searched: SearchResult, situation: Situation
) -> End | Idle | None:
    """An intention also succeeds if all that its steps would achieve holds already."""
    needless = searched.search.needless and searched.alternatives.running is None
    if not (needless or searched.fulfilled):
        return None
    call = task.given.skills[0]
    claim = _intention_is_done(task)
    calls = [(call.name, call.terms)]
    if searched.fulfilled and task.leading_tree:
        calls += task.leading_tree.grounds_for_skips()
    aims = {fact for each in calls for fact in task.predictor.compiled.skills.aims(*each)}
    return _succeed_unless(doubt_of_facts(task, situation, claim, aims), task, claim, situation.now)


def with_no_work(
    task: RunningTask, searched: SearchResult, why_no_plan: str, situation: Situation
) -> End | Idle:
    """No tree and no plan is worth starting. The task ends once that has lasted for `patience`."""
    untried = not task.progress.attempts
    if untried and situation.snapshot.hindrance:
        return Idle(situation.snapshot.hindrance)
    reason = no_work.explain(task, searched, why_no_plan, situation.beliefs)
    if _is_patient(task, task.settings.patience, situation.now) or not searched.search.finished:
        return Idle(reason, IdleKind.NO_WORK, cause="nothing is worth starting")
    reason = "; ".join([reason, *no_work.untestable_skills(task, situation.beliefs)])
    if task.given.has_goal or task.given.intended:
        return End(reason, Result.FAILED)

    # The task has only rewards. It succeeds if the agent has truly done all that it could.
    if searched.cut or no_work.is_hindered(task, situation.beliefs):
        return End(reason, Result.FAILED)
    if untried and no_work.has_nothing_to_work_on(task, situation.scene):
        return End(EMPTY, Result.FAILED)
    unknown = no_work.unknown_names(task, situation.beliefs) if untried else []
    if unknown:
        return End(f"not perceived: {', '.join(unknown)}", Result.FAILED)
    claim = "nothing is left worth doing"
    doubt = doubt_of_reward(task, situation, claim)
    if doubt:
        return in_doubt(task, doubt, situation.now)
    if no_work.has_earned_nothing(task, situation.beliefs):
        return End(f"none of the task's rewards was earned: {reason}", Result.FAILED)
    return End(claim, Result.SUCCEEDED)


def with_no_server(task: RunningTask, idle: Idle, now: float) -> End | Idle:
    """All that is left to do lacks a server. That is borne until the timeout, or else for `outage_time`."""
    limit = task.settings.outage_time
    waits_on = task.given.timeout or task.given.maintain or task.under_way or not limit
    others_had_their_turn = bool(task.retries.unserved)
    overdue = task.progress.idle_for(IdleKind.SERVER, now) >= limit
    if waits_on or not (others_had_their_turn and overdue):
        return idle
    reasons = [f"{idle.reason}; that has lasted for {limit:g} s", task.retries.describe_aside()]
    return End("; ".join(reason for reason in reasons if reason), Result.FAILED)


def in_a_dry_run(task: RunningTask, idle: Idle, now: float) -> End | Idle:
    """A step would start. A dry run can show no more, so the task ends after `patience`."""
    shown_for = task.progress.idle_for(IdleKind.DRY_RUN, now)
    if task.given.maintain or shown_for <= task.settings.patience:
        return idle
    return End(idle.reason, Result.CANCELLED)


def while_waiting(task: RunningTask, situation: Situation) -> Idle:
    """While a step is in flight, the task neither fails nor succeeds for want of something to do."""
    if situation.acting:
        return Idle("")
    waits = [step.instance for activity in task.under_way for step in activity.in_flight]
    reason = f"waiting in {' and '.join(map(situation.scene.show, waits))}"
    return Idle(reason, cause="a (*wait) has not ended")


def idle_or_fail(task: RunningTask, reason: str, now: float) -> End | Idle:
    """Something holds the task up. It fails once that has lasted for `patience`."""
    if _is_patient(task, task.settings.patience, now):
        return Idle(reason, IdleKind.NO_WORK, cause="the task cannot go on")
    return End(reason, Result.FAILED)


def in_doubt(task: RunningTask, doubt: str, now: float) -> End | Idle:
    """A success is in doubt. The task fails once that has lasted for `unseen_timeout`."""
    if _is_patient(task, task.settings.unseen_timeout, now):
        return Idle(doubt, IdleKind.NO_WORK, cause="making sure that the task is done")
    return End(f"it stayed unknown whether the task is done; {doubt}", Result.FAILED)


def _succeed_unless(doubt: str, task: RunningTask, claim: str, now: float) -> End | Idle:
    return in_doubt(task, doubt, now) if doubt else End(claim, Result.SUCCEEDED)


def _is_patient(task: RunningTask, limit: float, now: float) -> bool:
    return task.given.maintain or task.progress.idle_for(IdleKind.NO_WORK, now) < limit


def _intention_is_done(task: RunningTask) -> str:
    call = task.given.skills[0]
    return f"{call.name if variables(*call.terms) else call} is done"
