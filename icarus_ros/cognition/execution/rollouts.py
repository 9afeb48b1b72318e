"""Decides when a task makes a rollout, and what follows from one that misses the goal.

Learned skills and learned rewards choose a tree for a part of the goal. Such a tree starts only if the
trees after it are predicted to finish the task, or if the planner has nothing better.
"""

from dataclasses import replace

from icarus_ros.cognition.execution.planning import Planning, digest_for_skills
from icarus_ros.cognition.execution.progress import IdleKind
from icarus_ros.cognition.execution.running_task import RunningTask
from icarus_ros.cognition.execution.situation import Situation
from icarus_ros.cognition.selection.bounds import less_slack
from icarus_ros.cognition.selection.foresight import Rollout
from icarus_ros.cognition.selection.search_cache import SearchResult
from icarus_ros.cognition.value.trees import Candidate, Tree


def trees_for_rollout(task: RunningTask, situation: Situation) -> tuple[Tree, ...] | None:
    """The trees that would go on beside a new one. None if no rollout is wanted.

    One rollout is enough for as long as one tree runs at a time, and each ends as it was predicted to.
    """
    if not task.rolls_out:
        return None
    if task.progress.idle_for(IdleKind.ROLLOUT, situation.now) >= task.settings.plan_time:
        return None
    begun = tuple(each.tree for each in task.activities if each.attempts or not each.leads)
    domain = task.predictor.compiled.domain
    if not begun and digest_for_skills(domain, situation.beliefs) == task.progress.foreseen:
        return None
    return begun


def misses_the_goal(task: RunningTask, rollout: Rollout, now: float) -> bool:
    """Whether the trees would get stuck, or outlast the task's timeout."""
    seconds = rollout.cycles / task.settings.rate
    is_late = 0 < task.given.timeout < now - task.progress.began + seconds
    return rollout.is_stuck or (is_late and not task.under_way and len(rollout.trees) > 1)


def is_the_best_left(rollout: Rollout, planning: Planning, plan: Candidate | None) -> bool:
    """Whether trees that miss the goal should run after all, now that the planner has been asked."""
    if planning.pending:
        return False
    if rollout.is_stuck:
        return plan is None and planning.gave_up
    return plan is None or plan.tree.cycles >= less_slack(rollout.cycles)


def without_new_trees(searched: SearchResult) -> SearchResult:
    return replace(searched, alternatives=replace(searched.alternatives, candidates=()))
