"""Decides what a task does next, unless an action has the whole robot. It changes nothing.

The rules are tried from the top, and the first that applies decides.
"""

from dataclasses import replace

from icarus_ros.cognition.execution import task_outcome
from icarus_ros.cognition.execution.claims import doubt_of_facts
from icarus_ros.cognition.execution.decisions import Decision, Go, Idle, Skip
from icarus_ros.cognition.execution.needless_skills import Needless, find_needless, grounds_of
from icarus_ros.cognition.execution.other_work import OtherWork, work_beside
from icarus_ros.cognition.execution.progress import IdleKind
from icarus_ros.cognition.execution.running_task import RunningTask
from icarus_ros.cognition.execution.selecting import (
    Selection,
    find_stepless,
    search,
    select,
    select_at_goal,
)
from icarus_ros.cognition.execution.situation import Situation
from icarus_ros.cognition.execution.starting import start_first_step
from icarus_ros.cognition.execution.unsure_steps import success_is_unsure
from icarus_ros.cognition.selection.search_cache import SearchResult
from icarus_ros.cognition.value.resources import NO_RESOURCES
from icarus_ros.cognition.value.step_order import next_steps
from icarus_ros.cognition.value.trees import Candidate, score


def next_step(task: RunningTask, situation: Situation) -> tuple[Decision, Selection]:
    """What to do, and what was weighed to find that out."""
    beliefs = situation.beliefs
    if success_is_unsure(task, beliefs, situation.memory):
        reason = "it is unknown whether the task is done"
        return task_outcome.idle_or_fail(task, reason, situation.now), Selection()

    tree = task.leading_tree
    needless = find_needless(tree, task.predictor, beliefs) if tree else None
    if needless:
        return _skip(task, needless, situation), Selection()

    if tree and tree.under_way:
        # It has no rivals, and `turns.py` has put a step first that can start.
        further = score(tree, task.settings)
        others = work_beside(task, situation, task.leading)
        return start_first_step(task, further, situation, others), Selection(choice=further)

    if task.predictor.rewards.goal.holds(beliefs):
        selection = select_at_goal(task, situation)
        if selection.choice:
            others = work_beside(task, situation, task.leading)
            return _start(task, selection.choice, situation, others), selection
        return task_outcome.at_goal(task, situation), selection

    impossible = task_outcome.of_impossible_goal(task, situation)
    if impossible:
        return impossible, Selection()

    may_not_begin = task.one_activity or (situation.giving_way and tree is None)
    if may_not_begin and task.under_way:
        return task_outcome.while_waiting(task, situation), Selection()

    searched = search(task, situation)
    if searched.rollout and not searched.rollout.finished:
        reason = "checking that the learned skills can reach the goal"
        return Idle(reason, IdleKind.ROLLOUT), Selection(searched)
    if task.given.intended and not task.given.has_goal:
        done = _finish_intention(task, searched, situation)
        if done:
            return done, Selection(searched)

    selection = select(task, searched, situation)
    own = None if selection.beside_leading else task.leading
    others = work_beside(task, situation, own) if selection.choice else None
    if selection.choice and others:
        selection.choice = _with_first_that_can_start(task, selection.choice, situation, others)
    return _follow(task, searched, selection, situation, others), selection


def _with_first_that_can_start(
    task: RunningTask, choice: Candidate, situation: Situation, others: OtherWork | None
) -> Candidate:
    """A new plan or `:together` may begin with any step that needs no order."""
    beliefs = situation.beliefs
    kept = others.own_kept if others else NO_RESOURCES
    steps = (
        [] if choice.tree.begun else list(next_steps(task.predictor, choice.tree, beliefs, kept))
    )
    if len(steps) < 2:
        return choice
    predicted = task.predict(choice.tree, beliefs)
    for step in steps:
        reordered = replace(choice, tree=choice.tree.with_first(step))
        again = task.predict(reordered.tree, beliefs)
        if not (predicted and again and again[1].key == predicted[1].key):
            continue
        if isinstance(start_first_step(task, reordered, situation, others), Go):
            return choice if step is steps[0] else reordered
    return choice


def _follow(
    task: RunningTask,
    searched: SearchResult,
    selection: Selection,
    situation: Situation,
    others: OtherWork | None,
) -> Decision:
    """Start the tree that was chosen, or else say why there is none."""
    if selection.stepless:
        return _skip(task, selection.stepless, situation)
    planning = selection.planning or task.planning
    choice = selection.choice
    if choice is None:
        if task.under_way or situation.acting:
            return task_outcome.while_waiting(task, situation)
        if planning.pending:
            return Idle("planning", IdleKind.PENDING)
        return task_outcome.with_no_work(task, searched, planning.failure, situation)

    if not task.progress.attempts:
        unknown = task.goal_checks.unknown_objects(situation.beliefs, choice)
        if unknown:
            return task_outcome.idle_or_fail(task, unknown, situation.now)
    # A tree may begin with a skill that needs no step, and that has to end before any starts.
    needless = find_needless(choice.tree, task.predictor, situation.beliefs)
    if needless:
        return _skip(task, needless, situation)
    if planning.pending:  # The choice is held up, and the task must not end before the answer.
        return start_first_step(task, choice, situation, others)
    return _start(task, choice, situation, others)


def _start(
    task: RunningTask, choice: Candidate, situation: Situation, others: OtherWork | None
) -> Decision:
    decision = start_first_step(task, choice, situation, others)
    if isinstance(decision, Idle) and decision.kind is IdleKind.SERVER and not decision.setback:
        return task_outcome.with_no_server(task, decision, situation.now)
    return decision


def _finish_intention(
    task: RunningTask, searched: SearchResult, situation: Situation
) -> Decision | None:
    """None while the intended skill still needs a step."""
    ended = task_outcome.of_carried_out_intention(task)
    if ended:
        return ended
    if searched.alternatives.running is None:
        stepless = find_stepless(task, searched)
        if stepless:
            return _skip(task, stepless, situation)
    return task_outcome.of_needless_intention(task, searched, situation)


def _skip(task: RunningTask, needless: Needless, situation: Situation) -> Decision:
    """A skill is done with no more steps, once the beliefs that say so are beyond doubt."""
    claim = f"{situation.scene.show(needless.skill.instance)} is done"
    doubt = doubt_of_facts(task, situation, claim, grounds_of(needless.skill, task.predictor))
    if doubt:
        return task_outcome.in_doubt(task, doubt, situation.now)
    return Skip(claim, needless)
