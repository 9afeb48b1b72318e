"""Decides, while an action is in flight, whether a better tree should cut it short. It changes nothing."""

from dataclasses import replace

from icarus_ros.cognition.execution.activity import Activity
from icarus_ros.cognition.execution.beside import search_aside
from icarus_ros.cognition.execution.certainty import Certainty
from icarus_ros.cognition.execution.decisions import Idle, Preempt
from icarus_ros.cognition.execution.other_work import other_work
from icarus_ros.cognition.execution.progress import IdleKind
from icarus_ros.cognition.execution.running_step import RunningStep
from icarus_ros.cognition.execution.running_task import RunningTask
from icarus_ros.cognition.execution.selecting import Selection, foresee, restriction
from icarus_ros.cognition.execution.situation import Situation
from icarus_ros.cognition.execution.starting import awaiting_users_word, halt_of, why_unsendable
from icarus_ros.cognition.execution.stranding import would_shut_out
from icarus_ros.cognition.selection.choice import Alternatives
from icarus_ros.cognition.selection.preemption import find_preemptor
from icarus_ros.cognition.value.trees import Candidate


def weigh_rivals(
    task: RunningTask, step: RunningStep, situation: Situation
) -> tuple[Idle | Preempt, Selection]:
    """For a step that runs alone. Only an `:interruptible` one is cut short."""
    carry_on = Idle(step.why_idle)
    if not (step.primitive.decomposition.interruptible and step.tracker.busy):
        return carry_on, Selection(foresee(task, situation))

    searched = task.searches.look(
        task.predictor,
        situation.beliefs,
        (),
        None,
        situation.allowance,
        restriction(task, situation),
    )
    leading = task.leading
    decision = _cut_short(task, leading, searched.alternatives, situation) if leading else None
    return decision or carry_on, Selection(searched)


def weigh_rivals_of_each(
    task: RunningTask, actions: list[RunningStep], situation: Situation
) -> Idle | Preempt | None:
    """For steps that overlap. A rival may take the place of one activity, and must fit beside the rest."""
    with_servers = {step.start.attempt for step in actions if step.tracker.busy}
    called_off = {each.attempt for each in situation.in_flight if each.called_off}
    if called_off:  # It may be making room for the rival already.
        return None
    for activity in task.activities:
        if with_servers.isdisjoint(activity.attempts) or not activity.is_interruptible:
            continue
        others = other_work(task, situation, activity)
        own_steps = situation.steps_of(activity)
        steps = [each for each in others.in_flight if each not in own_steps]
        searched = search_aside(task, activity, replace(others, in_flight=tuple(steps)), situation)
        decision = _cut_short(task, activity, searched.alternatives, situation)
        if decision:
            return decision
    return None


def _cut_short(
    task: RunningTask, activity: Activity, alternatives: Alternatives, situation: Situation
) -> Idle | Preempt | None:
    """None unless there is a better rival that could start at once."""
    steps = situation.steps_of(activity)
    cycles_spent = (situation.now - steps[0].began) * task.settings.rate
    tree = activity.tree.with_attempt_first(steps[0].attempt)
    rival = find_preemptor(alternatives, tree, cycles_spent)
    if rival is None or would_shut_out(activity.in_flight, rival.steps, task.predictor):
        return None
    set_aside = awaiting_users_word(task, rival, situation)
    if set_aside:
        return Idle("", setback=set_aside)
    if not _could_start(task, rival, situation):
        return None

    # The rival must stay ahead for as long as it takes to confirm a belief.
    if task.progress.idle_for(IdleKind.RIVAL, situation.now) <= task.settings.confirm_seconds:
        return Idle("", IdleKind.RIVAL)
    return Preempt(f"{situation.scene.show(rival.tree.instance)} is worth more", activity.attempts)


def _could_start(task: RunningTask, rival: Candidate, situation: Situation) -> bool:
    if why_unsendable(task, rival.steps[0], situation) or halt_of(task, rival, situation):
        return False
    certainty = Certainty(situation, task.predictor)
    return certainty.must_see(rival) is None and certainty.confirms_start(rival)
