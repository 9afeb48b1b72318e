"""Decides whether a task can make way for a more urgent one. It changes nothing."""

from icarus_ros.cognition.cycle import Snapshot
from icarus_ros.cognition.execution.activity import Activity
from icarus_ros.cognition.execution.running_task import RunningTask
from icarus_ros.cognition.execution.situation import Situation
from icarus_ros.cognition.execution.zones import zones_of


def can_be_suspended(task: RunningTask, situation: Situation) -> bool:
    """Each of its activities must hold nothing, or be in or just before `:interruptible` steps.

    One that keeps a stranded resource goes on first, since the other task could not have that.
    So does one whose step would strand a zone if it were cut short.
    """
    if _is_about_to_succeed(task, situation):
        return False
    stranded = situation.memory.stranded_resources
    if any(not stranded.isdisjoint(each.kept) for each in task.activities):
        return False
    in_flight = [step for each in task.activities for step in each.in_flight]
    if any(zones_of(step, task.predictor) for step in in_flight):
        return False
    holding = [each for each in task.activities if holds_something(each, situation.snapshot)]
    return all(each.is_interruptible or _is_before_interruptible(each) for each in holding)


def holds_something(activity: Activity, snapshot: Snapshot) -> bool:
    """A resource, or perhaps the object that the robot is carrying."""
    in_a_step = bool(activity.attempts) and not activity.waiting
    return in_a_step or bool(activity.kept) or bool(activity.done and snapshot.carried)


def _is_before_interruptible(activity: Activity) -> bool:
    """It would be pointless to start such steps only to cancel them."""
    steps = list(activity.tree.front_steps())
    return not activity.attempts and all(step.decomposition.interruptible for step in steps)


def _is_about_to_succeed(task: RunningTask, situation: Situation) -> bool:
    """The other task might undo its work, so it gets its result first."""
    if task.activities or task.given.maintain or not task.progress.attempts:
        return False
    if task.given.has_goal:
        return task.predictor.rewards.goal.holds(situation.beliefs)
    return task.given.intended and task.progress.carried_out
