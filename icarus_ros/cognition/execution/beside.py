"""Second thoughts about a chosen tree, in a task whose steps may overlap. Only caches are changed."""

from collections.abc import Sequence
from dataclasses import replace

from icarus_ros.cognition.execution.activity import Activity
from icarus_ros.cognition.execution.decisions import Go
from icarus_ros.cognition.execution.delays import Delays, DueTree, cycles_left
from icarus_ros.cognition.execution.other_work import OtherWork, other_work
from icarus_ros.cognition.execution.progress import IdleKind
from icarus_ros.cognition.execution.running_task import RunningTask
from icarus_ros.cognition.execution.situation import Situation
from icarus_ros.cognition.execution.starting import start_first_step, why_unsendable
from icarus_ros.cognition.execution.stranding import has_yet_to_leave
from icarus_ros.cognition.execution.work_sharing import WorkSharing
from icarus_ros.cognition.selection.search import at_most
from icarus_ros.cognition.selection.search_cache import SearchCache, SearchResult
from icarus_ros.cognition.value.hold_ups import runs_through
from icarus_ros.cognition.value.resources import in_common, resources_of
from icarus_ros.cognition.value.trees import Candidate

_SIDE_EXPANSIONS = 2000
"""The limit of a search beside the cycle's own. Only that one can pause, and go on in the next cycle."""


def stays_put(task: RunningTask, situation: Situation) -> bool:
    """Whether other work must go beside the leading activity, and cannot take its place.

    That is so if it cannot go on just now, or if its robot must first come out of a zone.
    """
    leading = task.leading
    memory = situation.memory
    if leading and leading.kept:
        if has_yet_to_leave(leading, memory) or task.held_up_step(leading, situation.beliefs):
            return True
        has_stopped_inside = not leading.kept.isdisjoint(memory.stranded_resources)
        if has_stopped_inside and (task.value_of(leading, situation.beliefs) or 0.0) > 0:
            return True
    return is_stalled(task, situation)


def is_stalled(task: RunningTask, situation: Situation) -> bool:
    """Whether the leading activity waits for a server or an object, and is not yet held up by that."""
    leading = task.leading
    step = leading.first_step if leading else None
    if leading is None or step is None or step.decomposition.uses is None:
        return False
    held = task.progress.held_back.get(step.identity)
    waits = held is not None and held.kind in (IdleKind.SERVER, IdleKind.UNSEEN)
    return waits and not task.held_up_step(leading, situation.beliefs)


def tree_beside_stalled(
    task: RunningTask, candidates: Sequence[Candidate], situation: Situation
) -> Candidate | None:
    """The best new tree that can start at once. The search has heeded the stalled one."""
    if task.one_activity:
        return None
    others = other_work(task, situation, None)
    for candidate in candidates:
        is_free = candidate.value > 0 and runs_through(
            task.predictor, candidate.tree, situation.beliefs
        )
        if is_free and isinstance(start_first_step(task, candidate, situation, others), Go):
            return candidate
    return None


def runs_beside_leading(task: RunningTask, rival: Candidate, situation: Situation) -> bool:
    """Whether a rival needs nothing that the leading activity keeps, and leaves that its work."""
    if task.leading is None or task.one_activity:
        return False
    if task.held_up_step(task.leading, situation.beliefs):
        return stays_put(task, situation)  # The search has heeded it then.
    return not other_work(task, situation, None).refusal(rival.tree, situation.beliefs)


def tree_to_begin(task: RunningTask, best: Candidate, situation: Situation) -> Candidate | None:
    """The best new tree, or one as good that shares the work better. None if it is better to wait."""
    others = other_work(task, situation, None)
    beliefs = situation.beliefs
    if situation.acting and _delays_a_better_tree(task, best, others, situation):
        return None
    later = others.state_after(beliefs)
    if later is None or task.one_activity or best.value <= 0:
        return best
    searched = task.all_trees.look(task.predictor, later, (), None, at_most(_SIDE_EXPANSIONS))
    listed = searched.alternatives.candidates
    sharing = WorkSharing(listed, later, others, beliefs)
    if why_unsendable(task, best.steps[0], situation):  # No robot idles for another that is away.
        sendable = [each for each in listed if not why_unsendable(task, each.steps[0], situation)]
        best = sharing.in_place_of(best, sendable) or best
    best = sharing.least_shareable(best)
    return None if situation.acting and sharing.is_better_left(best) else best


def search_aside(
    task: RunningTask, activity: Activity | None, others: OtherWork, situation: Situation
) -> SearchResult:
    """The best tree beside some other work. Each activity has a search of its own."""
    if activity not in task.side_searches:
        task.side_searches[activity] = SearchCache(task.given, keep=1)
    return task.side_searches[activity].look(
        task.predictor, situation.beliefs, (), None, at_most(_SIDE_EXPANSIONS), others
    )


def _delays_a_better_tree(
    task: RunningTask, choice: Candidate, others: OtherWork, situation: Situation
) -> bool:
    """Whether a far more urgent tree waits for steps in flight, and would then wait for this one."""
    predictor = task.predictor
    searched = search_aside(task, None, replace(others, patient=True), situation)
    for best in searched.alternatives.candidates:
        wants = resources_of(best.steps[0], predictor.servers)
        in_the_way = [each for each in others.in_flight if in_common(each.resources, wants)]
        if in_the_way:
            due_in = max(cycles_left(each, predictor, situation) for each in in_the_way)
            due = DueTree(best.tree.instance, wants, due_in, best.tree.cycles, best.tree.change)
            return bool(Delays((due,), predictor.servers).refusal(choice.tree, situation.beliefs))
    return False
