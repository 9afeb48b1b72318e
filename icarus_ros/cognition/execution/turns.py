"""Picks the activity that leads in this cycle. The activities are tried in the order of their values.

Where no steps overlap, the leader has the robot, and keeps it for as long as it can go on.

Where they do, the first activity leads that has a step which can start. If none has, and no action is in
flight, the first leads that is held back by something other than the rest. Otherwise none leads, so that
a new tree may begin.
"""

from collections.abc import Iterator
from typing import NamedTuple

from icarus_ros.cognition.execution.activity import Activity
from icarus_ros.cognition.execution.decisions import Idle
from icarus_ros.cognition.execution.keeping import kept_for
from icarus_ros.cognition.execution.needless_skills import find_needless
from icarus_ros.cognition.execution.other_work import work_beside
from icarus_ros.cognition.execution.progress import HeldBack, IdleKind
from icarus_ros.cognition.execution.running_task import RunningTask
from icarus_ros.cognition.execution.situation import Situation
from icarus_ros.cognition.execution.starting import start_first_step
from icarus_ros.cognition.execution.stranding import free_after_skip
from icarus_ros.cognition.execution.suspending import holds_something
from icarus_ros.cognition.execution.wait_planning import state_after_waits
from icarus_ros.cognition.execution.zones import main_resource
from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.value.resources import NO_RESOURCES, WHOLE_ROBOT
from icarus_ros.cognition.value.step_order import next_steps
from icarus_ros.cognition.value.trees import PLAN, Tree, score


class _Turn(NamedTuple):
    """An activity, with its tree in an order in which it could go on. `idle` is why it cannot just now."""

    activity: Activity
    tree: Tree
    idle: Idle | None = None


def pick_leader(task: RunningTask, situation: Situation) -> None:
    if task.overlaps:
        _take_turns(task, situation)
    elif any(activity.ready for activity in task.activities):
        _hand_over_robot(task, situation.beliefs)


def _hand_over_robot(task: RunningTask, beliefs: Beliefs) -> None:
    """One that is held up gets the robot only if none has it. Those that no longer apply are dropped."""
    leading = task.leading
    held_up = task.held_up_step(leading, beliefs) if leading else None
    if leading and not held_up:
        return
    for activity in [each for each in task.activities if each.ready]:
        if task.predict(activity.tree, beliefs) is None:
            task.drop(activity)
    ready = _by_value([each for each in task.activities if each.ready], task, beliefs)
    able = [each for each in ready if task.held_up_step(each, beliefs) is None]
    best = next(iter(able if leading else able or ready), None)
    if best is None:
        return
    if leading:
        leading.make_way(held_up)
    best.leads = True
    best.wait = None


def _take_turns(task: RunningTask, situation: Situation) -> None:
    for activity in list(task.activities):
        _bring_up_to_date(task, activity, situation)
    turns = [turn for each in _in_order(task, situation) for turn in _turns(task, each, situation)]
    leader = next((turn for turn in turns if turn.idle is None), None)
    if leader:
        leader.activity.tree = leader.tree
    elif not situation.acting:
        leader = _first_stalled(turns)
        if leader is None and not situation.in_flight:
            _break_deadlock(task)
    if leader:
        leader.activity.leads = True
        task.progress.faltered = leader.activity.faltered
    _note_held_back(task, turns, leader, situation)


def _bring_up_to_date(task: RunningTask, activity: Activity, situation: Situation) -> None:
    """Drop what no longer applies, and free what is no longer needed."""
    beliefs = situation.beliefs
    activity.leads = False
    waits = [step.identity for step in activity.in_flight if step.decomposition.waits]
    activity.wait = waits[0] if waits else None
    predicted = task.predict(activity.tree, beliefs)
    if activity.attempts:
        if predicted is None and activity.tree.decomposition is PLAN:
            activity.tree = activity.tree._replace(children=tuple(activity.in_flight))
    elif predicted:
        free_after_skip(activity, predicted[0], task.predictor, situation.memory)
        activity.kept = kept_for(predicted[0], activity.kept, task.predictor)
        if task.held_up_step(activity, beliefs):
            activity.kept -= WHOLE_ROBOT
    elif not _may_apply_again(task, activity, situation):
        task.drop(activity)


def _may_apply_again(task: RunningTask, activity: Activity, situation: Situation) -> bool:
    """Whether a tree would apply once the trees in flight have ended. They may be half-way now."""
    later = state_after_waits(task, situation.beliefs) if situation.acting else None
    return later is not None and task.predictor.repredict(activity.tree, later) is not None


def _in_order(task: RunningTask, situation: Situation) -> list[Activity]:
    """By their values. While a more urgent task waits, only those that hold something go on."""
    activities = task.activities
    if situation.giving_way:
        activities = [each for each in activities if holds_something(each, situation.snapshot)]
    return _by_value(activities, task, situation.beliefs)


def _by_value(activities: list[Activity], task: RunningTask, beliefs: Beliefs) -> list[Activity]:
    if len(activities) < 2:
        return activities
    return sorted(activities, key=lambda each: -(task.value_of(each, beliefs) or 0.0))


def _turns(task: RunningTask, activity: Activity, situation: Situation) -> Iterator[_Turn]:
    """One for each of an activity's steps whose turn has come."""
    beliefs = situation.beliefs
    predicted = task.predict(activity.tree, beliefs)
    is_stopping = any(step.called_off for step in situation.steps_of(activity))
    if predicted is None or is_stopping:
        return
    tree, outcome = predicted
    if not tree.cycles or find_needless(activity.tree, task.predictor, beliefs):
        yield _Turn(activity, activity.tree)
        return
    if activity.attempts and _is_past_its_goal(task, tree, situation):
        return
    # A step that needs a stranded resource gets its turn, so that it can say how to free that.
    kept = activity.kept - situation.memory.stranded_resources
    steps = list(next_steps(task.predictor, tree, beliefs, kept))
    others = work_beside(task, situation, activity) if steps else None
    for step in steps:
        reordered = tree.with_first(step)
        decision = start_first_step(task, score(reordered, task.settings), situation, others)
        idle = decision if isinstance(decision, Idle) and not decision.withheld else None
        is_busy = idle is not None and idle.kind is IdleKind.BUSY
        again = task.predict(reordered, beliefs) if not is_busy else None
        if is_busy or (again and again[1].key == outcome.key):
            yield _Turn(activity, reordered, idle)


def _is_past_its_goal(task: RunningTask, tree: Tree, situation: Situation) -> bool:
    is_reached = task.predictor.rewards.goal.holds(situation.beliefs)
    return is_reached and score(tree, task.settings).value <= 0


def _first_stalled(turns: list[_Turn]) -> _Turn | None:
    for turn in turns:
        if turn.idle and turn.idle.kind is not IdleKind.BUSY and not turn.activity.attempts:
            return turn
    return None


def _break_deadlock(task: RunningTask) -> None:
    """`deadlocks.py` foresees all but those that a reload brings about, or a change in a tree's steps."""
    keeping = [activity for activity in task.activities if activity.kept]
    if keeping:
        keeping[-1].kept = NO_RESOURCES


def _note_held_back(
    task: RunningTask, turns: list[_Turn], leader: _Turn | None, situation: Situation
) -> None:
    """The leader's own setback comes with the cycle's decision."""
    now = situation.now
    held_back = {}
    for turn in turns:
        idle = turn.idle
        if idle is None:
            continue
        step = next(turn.tree.steps())
        earlier = task.progress.held_back.get(step.identity)
        since = earlier.since if earlier and earlier.kind is idle.kind else now
        text = situation.scene.show(step.instance)
        skill = situation.scene.show(turn.tree.instance)
        robot = main_resource(step, task.predictor)
        held_back[step.identity] = HeldBack(
            text, skill, idle.reason, idle.kind, since, idle.wants, idle.summary, robot
        )
        if idle.setback and turn is not leader:
            task.suffer(idle.setback, now)
    task.progress.held_back = held_back
