"""Decides, while an action is in flight, whether a better tree should cut it short. It changes nothing."""

from icarus_ros.cognition.execution.certainty import Certainty
from icarus_ros.cognition.execution.decisions import Idle, Preempt
from icarus_ros.cognition.execution.progress import IdleKind
from icarus_ros.cognition.execution.running_step import RunningStep
from icarus_ros.cognition.execution.running_task import RunningTask
from icarus_ros.cognition.execution.selecting import Selection, foresee
from icarus_ros.cognition.execution.situation import Situation
from icarus_ros.cognition.execution.starting import awaiting_users_word, halt_of
from icarus_ros.cognition.selection.preemption import find_preemptor
from icarus_ros.cognition.value.trees import Candidate


def weigh_rivals(
    task: RunningTask, step: RunningStep, situation: Situation
) -> tuple[Idle | Preempt, Selection]:
    """Only an `:interruptible` step is cut short, and only for a rival that could start at once."""
    carry_on = Idle(step.why_idle)
    if not (step.primitive.decomposition.interruptible and step.tracker.busy):
        return carry_on, Selection(foresee(task, situation))

    searched = task.searches.look(task.predictor, situation.beliefs, (), None, situation.allowance)
    selection = Selection(searched)
    tree = task.leading_tree
    cycles_spent = (situation.now - step.tracker.attempt.start) * task.settings.rate
    rival = find_preemptor(searched.alternatives, tree, cycles_spent) if tree else None
    if rival is None:
        return carry_on, selection
    set_aside = awaiting_users_word(task, rival, situation)
    if set_aside or not _could_start(task, rival, situation):
        return Idle(step.why_idle, setback=set_aside), selection

    # The rival must stay ahead for as long as it takes to confirm a belief.
    if task.progress.idle_for(IdleKind.RIVAL, situation.now) <= task.settings.confirm_seconds:
        return Idle(step.why_idle, IdleKind.RIVAL), selection
    return Preempt(f"{situation.scene.show(rival.tree.instance)} is worth more", step), selection


def _could_start(task: RunningTask, rival: Candidate, situation: Situation) -> bool:
    action = rival.steps[0].decomposition.action
    if action is None or action.name in task.retries.unsendable(situation):
        return False
    if halt_of(task, rival, situation):
        return False
    certainty = Certainty(situation, task.predictor)
    return certainty.must_see(rival) is None and certainty.confirms_start(rival)
