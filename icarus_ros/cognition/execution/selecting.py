"""Picks the tree that a task should go on with: the leading one, a rival, or a plan.

It changes nothing in the task. Only the search's cache, and a chooser that learns, keep anything.
"""

from dataclasses import dataclass, replace

from icarus_ros.cognition.execution.needless_skills import Needless, find_needless
from icarus_ros.cognition.execution.planning import Planning
from icarus_ros.cognition.execution.running_task import RunningTask
from icarus_ros.cognition.execution.situation import Situation
from icarus_ros.cognition.selection.plans import may_be_beaten
from icarus_ros.cognition.selection.search import at_most
from icarus_ros.cognition.selection.search_cache import SearchResult
from icarus_ros.cognition.value.trees import Candidate

LAST_CYCLES = 5
"""In this many cycles before its timeout, a task whose goal holds no longer waits for other trees."""


@dataclass(slots=True)
class Selection:
    """What a cycle has weighed and picked. It is empty if the decision needed no search."""

    searched: SearchResult | None = None
    choice: Candidate | None = None
    """The tree whose first step should start."""
    stepless: Needless | None = None
    """Or else a skill to end, in a tree that needs no step at all."""
    drops_leading: bool = False
    """Whether the leading activity is to be given up."""
    planning: Planning | None = None
    """The task's new dealings with the planner, if they change."""


def search(task: RunningTask, situation: Situation) -> SearchResult:
    """The trees that apply now, best first, and what remains of the leading one."""
    return task.searches.look(
        task.predictor, situation.beliefs, (), task.leading_tree, situation.allowance
    )


def select(task: RunningTask, searched: SearchResult, situation: Situation) -> Selection:
    """The chooser picks among the trees. A plan is wanted only if it picks none, or a poor one."""
    alternatives = searched.alternatives
    choice = task.chooser.choose(replace(alternatives, faltered=task.progress.faltered))
    if choice is None:
        stepless = find_stepless(task, searched)
        if stepless:
            return Selection(searched, stepless=stepless)

    planning = task.planning.dropped()
    if _needs_plan(task, choice, searched):
        planning, plan = task.planning.consulted(
            task.predictor, task.given, situation.beliefs, situation.now
        )
        if planning.pending:
            choice = None
        elif plan and (choice is None or plan.value > choice.value):
            choice = plan

    if choice is None:
        # The leading activity may yet go on, if all that it lacks is a server.
        return Selection(searched, drops_leading=not task.retries.unserved, planning=planning)
    switches = choice is not alternatives.running
    return Selection(searched, choice, drops_leading=switches, planning=planning)


def select_at_goal(task: RunningTask, situation: Situation) -> Selection:
    """A goal can come true half-way through a tree. The tree goes on while the rest has a value above 0."""
    planning = task.planning.dropped()
    tree = task.leading_tree
    if tree:
        searched = task.searches.look(task.predictor, situation.beliefs, (), tree, at_most(0))
        rest = searched.alternatives.running
        if rest and rest.value > 0:
            return Selection(choice=rest, planning=planning)
    makes_room = tree is not None and others_would_gain(task, situation)
    return Selection(drops_leading=makes_room, planning=planning)


def others_would_gain(task: RunningTask, situation: Situation) -> bool:
    """Whether an activity that is in a wait, or ready after one, has a value above 0 and time to go on."""
    soon = situation.now - task.progress.began + LAST_CYCLES / task.settings.rate
    if 0 < task.given.timeout <= soon:
        return False
    others = [activity for activity in task.activities if activity is not task.leading]
    values = [activity.value(task.predictor, situation.beliefs) for activity in others]
    return any(value is not None and value > 0 for value in values)


def foresee(task: RunningTask, situation: Situation) -> SearchResult:
    """The search that would follow the success of the step in flight, made early to save time then."""
    tree = task.leading_tree
    completed, rest = tree.after_first_step() if tree else ([], None)
    return task.searches.look(
        task.predictor, situation.beliefs, completed, rest, situation.allowance
    )


def find_stepless(task: RunningTask, searched: SearchResult) -> Needless | None:
    """The first skill to end in a whole tree that needs no step, if that tree is wanted."""
    tree = searched.search.stepless
    if tree is None or not (task.given.intended or tree.change > 0):
        return None
    return find_needless(tree, task.predictor, searched.alternatives.state)


def _needs_plan(task: RunningTask, choice: Candidate | None, searched: SearchResult) -> bool:
    if not task.may_plan or task.waiting:  # A tree that waits may yet reach the goal.
        return False
    if not searched.search.finished and task.planning.asked is None:  # Skills come first.
        return False
    state = searched.alternatives.state
    if task.predictor.rewards.goal.holds(state):
        return False
    if choice is None:
        return True
    begins_tree = searched.alternatives.running is None
    return begins_tree and may_be_beaten(task.predictor, task.given, choice, state)
