"""Picks the tree that a task should go on with: the leading one, a rival, or a plan.

It changes nothing in the task. Only the search's cache, and a chooser that learns, keep anything.
"""

from dataclasses import dataclass, replace

from icarus_ros.cognition.execution.activity import Activity
from icarus_ros.cognition.execution.beside import (
    is_stalled,
    runs_beside_leading,
    stays_put,
    tree_beside_stalled,
    tree_to_begin,
)
from icarus_ros.cognition.execution.delays import due_after_waits
from icarus_ros.cognition.execution.guard_mending import find_mender
from icarus_ros.cognition.execution.needless_skills import Needless, find_needless
from icarus_ros.cognition.execution.other_work import other_work
from icarus_ros.cognition.execution.planning import Planning
from icarus_ros.cognition.execution.rollouts import (
    is_the_best_left,
    misses_the_goal,
    trees_for_rollout,
    without_new_trees,
)
from icarus_ros.cognition.execution.running_task import RunningTask
from icarus_ros.cognition.execution.situation import Situation
from icarus_ros.cognition.execution.stranding import has_yet_to_leave
from icarus_ros.cognition.execution.wait_planning import (
    early_part,
    state_after_waits,
    state_to_replan_from,
)
from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.selection.plans import may_be_beaten
from icarus_ros.cognition.selection.search import Restriction, at_most
from icarus_ros.cognition.selection.search_cache import SearchResult
from icarus_ros.cognition.value.hold_ups import is_held_up, runs_through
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
    displaces_leading: bool = False
    """Whether a rival is chosen though that applies. One that is held up is only put off."""
    beside_leading: bool = False
    """Or else whether the choice runs beside it, so that it keeps all that it has."""
    extension: Candidate | None = None
    """A plan to follow the steps of an old one that are still in flight."""
    planning: Planning | None = None
    """The task's new dealings with the planner, if they change."""


def search(task: RunningTask, situation: Situation) -> SearchResult:
    """The trees that apply now, best first, and what remains of the leading one."""
    return task.searches.look(
        task.predictor,
        situation.beliefs,
        (),
        task.leading_tree,
        situation.allowance,
        restriction(task, situation),
        trees_for_rollout(task, situation),
    )


def restriction(task: RunningTask, situation: Situation) -> Restriction | None:
    """What a new tree must heed. It may take the leading one's place, unless that stays put."""
    if not task.overlaps:
        delays = due_after_waits(task, situation) if task.chooses_by_value else None
        return delays if delays and delays.due else None
    others = other_work(task, situation, None if stays_put(task, situation) else task.leading)
    return others if others.in_flight or others.trees else None


def select(task: RunningTask, searched: SearchResult, situation: Situation) -> Selection:
    """Trees that are foreseen to miss the goal are left out until the planner has had its turn."""
    rollout = searched.rollout
    if rollout is None or not misses_the_goal(task, rollout, situation.now):
        return _select(task, searched, situation)
    selection = replace(_select(task, without_new_trees(searched), situation), searched=searched)
    if selection.planning and is_the_best_left(rollout, selection.planning, selection.choice):
        choice, last_resort = _choose(task, searched)
        selection.choice = choice or last_resort
    return selection


def _select(task: RunningTask, searched: SearchResult, situation: Situation) -> Selection:
    """The chooser picks among the trees. A plan is wanted only if it picks none, or a poor one.

    A tree that would have to wait for a guard or a server is only the last resort.
    """
    running = searched.alternatives.running
    choice, last_resort = _choose(task, searched)
    if task.overlaps:
        if choice and task.leading is None:
            choice = tree_to_begin(task, choice, situation)
        selection = _select_beside(task, choice, searched, situation)
        if selection:
            return selection
    if choice is None and last_resort is None and not situation.acting:
        stepless = find_stepless(task, searched)
        if stepless:
            return Selection(searched, stepless=stepless)
    if choice is None and last_resort and not situation.acting:
        choice = find_mender(task, last_resort, searched.alternatives.state)

    planning = task.planning.dropped()
    if not situation.acting and _needs_plan(task, choice, searched):
        may_hope = choice is None and last_resort is None
        planning, plan = _plan(task, situation, may_hope)
        if planning.pending:
            choice = None
            if last_resort and not is_held_up(task.predictor, last_resort.tree, situation.beliefs):
                last_resort = None  # Its first steps can wait for the planner's answer.
        elif plan and not runs_through(task.predictor, plan.tree, situation.beliefs):
            last_resort = last_resort or plan
        elif plan and (choice is None or plan.value > choice.value):
            choice = plan

    choice = choice or last_resort
    displaces = running is not None and choice is not running
    keeps = running is not None and (running is choice or running is last_resort)
    return Selection(
        searched, choice, drops_leading=not keeps, displaces_leading=displaces, planning=planning
    )


def select_at_goal(task: RunningTask, situation: Situation) -> Selection:
    """A goal can come true half-way through a tree. The tree goes on while the rest is worth doing."""
    planning = task.planning.dropped()
    leading = task.leading
    if leading:
        tree = leading.tree
        searched = task.searches.look(task.predictor, situation.beliefs, (), tree, at_most(0))
        rest = searched.alternatives.running
        if rest and _is_worth_finishing(leading, rest.value, situation):
            return Selection(choice=rest, planning=planning)
    makes_room = leading is not None and others_would_gain(task, situation)
    return Selection(drops_leading=makes_room, planning=planning)


def others_would_gain(task: RunningTask, situation: Situation) -> bool:
    """Whether an activity that does not lead is worth finishing, and has time to go on."""
    soon = situation.now - task.progress.began + LAST_CYCLES / task.settings.rate
    if 0 < task.given.timeout <= soon:
        return False
    others = [activity for activity in task.activities if activity is not task.leading]
    return any(
        _is_worth_finishing(activity, task.value_of(activity, situation.beliefs), situation)
        for activity in others
    )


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


def _is_worth_finishing(activity: Activity, value: float | None, situation: Situation) -> bool:
    """The rest of a tree must gain something, or bring its robot out of a zone at no loss."""
    if value is None:
        return False
    return value > 0 or (value == 0 and has_yet_to_leave(activity, situation.memory))


def _select_beside(
    task: RunningTask, choice: Candidate | None, searched: SearchResult, situation: Situation
) -> Selection | None:
    """A tree to run beside the leading one, or a plan to follow the steps in flight, if either is due."""
    running = searched.alternatives.running
    if running and is_stalled(task, situation):
        beside = tree_beside_stalled(task, searched.alternatives.candidates, situation)
        return Selection(searched, beside or running, beside_leading=beside is not None)
    if choice:
        is_rival = running is not None and choice is not running
        fits = is_rival and runs_beside_leading(task, choice, situation)
        return Selection(searched, choice, beside_leading=True) if fits else None
    later = state_to_replan_from(task, situation.beliefs)
    if later is None:
        return None
    planning, plan = _plan_from(task, later, situation.now)
    is_better = plan is not None and runs_through(task.predictor, plan.tree, later)
    return Selection(searched, planning=planning, extension=plan if is_better else None)


def _choose(task: RunningTask, searched: SearchResult) -> tuple[Candidate | None, Candidate | None]:
    """The chooser's pick if nothing holds that up, and the tree to wait with if there is one."""
    alternatives = replace(searched.alternatives, faltered=task.progress.faltered)
    predictor = task.predictor
    running = alternatives.running
    state = alternatives.state
    held_up = None
    if running and task.chooses_by_value and is_held_up(predictor, running.tree, state):
        held_up = running
        alternatives = replace(alternatives, running=None)
    pick = task.chooser.choose(alternatives)
    if pick is None or pick is running or not task.chooses_by_value:
        return pick, held_up
    if runs_through(predictor, pick.tree, state):
        return pick, held_up
    if alternatives.running:
        return running, None
    return None, held_up or pick


def _plan(
    task: RunningTask, situation: Situation, may_hope: bool
) -> tuple[Planning, Candidate | None]:
    """Consult the planner. During a wait it is asked only for what the waiting trees will leave undone."""
    predictor = task.predictor
    beliefs = situation.beliefs
    if not task.under_way:
        return task.planning.consulted(predictor, task.given, beliefs, situation.now, may_hope)
    planning, plan = _plan_from(task, state_after_waits(task, beliefs), situation.now)
    return planning, early_part(task, plan, beliefs) if plan else None


def _plan_from(
    task: RunningTask, later: Beliefs | None, now: float
) -> tuple[Planning, Candidate | None]:
    """A plan from the state that the steps in flight will leave."""
    if later is None or task.predictor.rewards.goal.holds(later):
        return task.planning.dropped(), None
    return task.planning.consulted(task.predictor, task.given, later, now, False)


def _needs_plan(task: RunningTask, choice: Candidate | None, searched: SearchResult) -> bool:
    if not task.may_plan:
        return False
    if not searched.search.finished and task.planning.asked is None:  # Skills come first.
        return False
    state = searched.alternatives.state
    if task.predictor.rewards.goal.holds(state):
        return False
    if choice is None:
        return True
    begins_tree = searched.alternatives.running is None and not task.under_way
    return begins_tree and may_be_beaten(task.predictor, task.given, choice, state)
