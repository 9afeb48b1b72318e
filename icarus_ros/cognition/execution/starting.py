"""Decides whether the first step of a chosen tree may start now. It changes nothing.

The tree's conditions hold. What may still hold the step back is here, in order.
"""

from dataclasses import replace

from icarus_ros.cognition.addresses import call_of
from icarus_ros.cognition.execution.certainty import Certainty, MustSee, starting_skills
from icarus_ros.cognition.execution.circles import Runs, hopes, why_in_vain
from icarus_ros.cognition.execution.decisions import Go, Idle
from icarus_ros.cognition.execution.halting import Halt, find_halt, find_unknown_condition
from icarus_ros.cognition.execution.missing_values import asked_by
from icarus_ros.cognition.execution.other_work import OtherWork
from icarus_ros.cognition.execution.outages import Outage
from icarus_ros.cognition.execution.progress import IdleKind
from icarus_ros.cognition.execution.retries import SetAside, Strike, Unchecked, Unserved
from icarus_ros.cognition.execution.running_step import prepare
from icarus_ros.cognition.execution.running_task import RunningTask
from icarus_ros.cognition.execution.situation import Situation
from icarus_ros.cognition.execution.stranding import find_stranded
from icarus_ros.cognition.execution.unsure_steps import find_blocked_step
from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.value.trees import PLAN, Candidate, Tree
from icarus_ros.language.model import Literal

OPTIONAL_WAIT = 1.0
"""Seconds for which an optional step waits for its server, which may not have been discovered yet."""

_SETTLING = "waiting for beliefs to settle"
_SETTING_ASIDE = "a step cannot be used"


def start_first_step(
    task: RunningTask, choice: Candidate, situation: Situation, others: OtherWork | None
) -> Go | Idle:
    """`others` is the work beside the tree's own activity, or beside the one whose place it takes."""
    step = choice.steps[0]
    text = situation.scene.show(step.instance)

    if others:
        obstacle = others.obstacle(choice.tree, others.own_kept, situation.beliefs)
        if obstacle:
            return Idle(obstacle.reason, IdleKind.BUSY, wants=obstacle.wants, cause=obstacle.cause)

    set_aside = awaiting_users_word(task, choice, situation) or _past_a_guard(task, choice, text)
    if set_aside:
        return Idle(set_aside.reason, setback=set_aside, cause=_SETTING_ASIDE)

    halt = halt_of(task, choice, situation)
    if halt:
        return _wait_in_halt(task, step, halt, situation.now)

    certainty = Certainty(situation, task.predictor)
    must_see = certainty.must_see(choice)
    if must_see:
        return _wait_to_see(task, step, must_see, situation)

    running = prepare(task, step, situation)
    if running is None:
        reason = f"{text}: an argument of its action is undefined"
        strike = Strike(step.identity, reason, task.tries_of(step))
        return Idle(reason, setback=strike, cause=_SETTING_ASIDE)

    if task.settings.dry_run:
        reason = _would_start(choice, situation.scene)
        return Idle(reason, IdleKind.DRY_RUN, withheld=running.start, cause="this is a dry run")

    if why_unsendable(task, step, situation):
        return _wait_for_server(task, step, situation)

    if not certainty.confirms_start(choice):
        return Idle(f"{_SETTLING} before {text}", cause=_SETTLING)

    tree = choice.tree
    runs = _runs_with(task, choice, situation)
    repeated = [(tree, runs)] if runs else _recursions(task, tree)
    for skill, record in repeated:
        if record.in_vain and _may_yet_come_true(task, skill, situation.now):
            reason = f"waiting to see what {situation.scene.show(skill.instance)} has done"
            return Idle(reason, cause=_SETTLING)
        if record.in_vain >= task.tries_of(skill) and skill.decomposition is not PLAN:
            reason = why_in_vain(skill, record, task.predictor.compiled.domain, situation.beliefs)
            return Idle(reason, setback=SetAside(skill.identity, reason), cause=_SETTING_ASIDE)

    return Go(tree, running, runs)


def why_unsendable(task: RunningTask, step: Tree, situation: Situation) -> str:
    return task.retries.why_unsendable(call_of(step.decomposition, step.objects), situation)


def halt_of(task: RunningTask, choice: Candidate, situation: Situation) -> Halt | None:
    """Why a tree's first step must wait for a stranded resource, a guard or a value, if it must."""
    predictor = task.predictor
    step = choice.steps[0]
    guards = choice.tree.first_guards() if predictor.compiled.domain.has_guards else []
    return (
        find_stranded(step, predictor, situation.memory)
        or find_halt(step, guards, predictor, situation)
        or find_unknown_condition(choice.tree, predictor, situation)
    )


def awaiting_users_word(
    task: RunningTask, choice: Candidate, situation: Situation
) -> SetAside | None:
    """A step of the tree that must not run until the user says whether an earlier one has worked."""
    compiled = task.predictor.compiled
    blocked = find_blocked_step(choice.tree, situation.beliefs, compiled, situation.memory)
    if blocked is None:
        return None
    step, unsure = blocked
    return SetAside(step.identity, str(unsure))


def _wait_to_see(task: RunningTask, step: Tree, must_see: MustSee, situation: Situation) -> Idle:
    """After `unseen_timeout`, the step that needs the objects is set aside until they are seen.

    The timer then runs on. Trees that need other unseen objects have waited just as long.
    """
    scene = situation.scene
    names = ", ".join(map(scene.spell, must_see.unseen))
    causes = situation.causes(must_see.unseen)
    reason = f"waiting to see {names} before {scene.show(step.instance)}{causes}"
    waited = task.progress.waited_for(step.identity, IdleKind.UNSEEN, situation.now)
    idle = Idle(reason, IdleKind.UNSEEN, cause="waiting to see an object")
    if waited < task.settings.unseen_timeout:
        return idle
    why = f"{scene.show(must_see.step.instance)}: {names} stayed unseen{causes}"
    return replace(idle, setback=SetAside(must_see.step.identity, why, must_see.unseen))


def _past_a_guard(task: RunningTask, choice: Candidate, text: str) -> SetAside | None:
    """A learner that picks single steps must not take one whose guard is known only to the skill above."""
    owner = choice.tree.decomposition.lost_guard
    if not owner or task.chooses_by_value:
        return None
    return SetAside(choice.tree.identity, f"by itself, {text} cannot keep the :guard of {owner}")


def _wait_in_halt(task: RunningTask, step: Tree, halt: Halt, now: float) -> Idle:
    """Other trees get their turn at once, unless a sensor may yet settle it within `unseen_timeout`."""
    reason = f"halted: {halt.reason}"
    cause = f"halted: {halt.cause}"
    awaited = halt.awaited
    if awaited is None:
        return Idle(reason, IdleKind.HALTED, cause=cause)
    remembered = task.predictor.compiled.domain.remembered
    tellable = [quantity for quantity in awaited.values if quantity[0] in remembered]
    if awaited.values:
        # A step that asks for the value may have been set aside, or have got no answer.
        parts = [reason, task.retries.describe_aside(), task.progress.last_mishap]
        parts += [
            f"tell (= {Literal(*quantity)} NUMBER) to give the value" for quantity in tellable[:1]
        ]
        reason = "; ".join(part for part in parts if part)
    needs_no_sensor = awaited.resources or tellable
    waited = task.progress.waited_for(step.identity, IdleKind.HALTED, now)
    if needs_no_sensor or waited >= task.settings.unseen_timeout:
        return Idle(reason, IdleKind.HALTED, Unchecked(step.identity, awaited), cause=cause)
    return Idle(reason, IdleKind.HALTED, cause=cause)


def _wait_for_server(task: RunningTask, step: Tree, situation: Situation) -> Idle:
    """After `accept_timeout`, the trees that can be sent get their turn."""
    predictor = task.predictor
    text = situation.scene.show(step.instance)
    reason = f"cannot start {text}: {why_unsendable(task, step, situation)}"
    waited = task.progress.waited_for(step.identity, IdleKind.SERVER, situation.now)
    address = predictor.address(step)
    idle = Idle(reason, IdleKind.SERVER, cause=f"the server of {address} is not available")
    outage = task.retries.outages.get(address, Outage())
    limit = task.settings.accept_timeout
    if step.decomposition.optional:
        limit = min(limit, OPTIONAL_WAIT)
    is_known = predictor.barred.lacks_server(step.decomposition, step.objects)
    if max(waited, outage.lasted) < limit or is_known:
        return idle
    return replace(idle, setback=Unserved(frozenset(task.retries.unsendable(situation))))


def _runs_with(task: RunningTask, choice: Candidate, situation: Situation) -> Runs | None:
    """The record of a tree that begins anew, if it is one that should not need many runs."""
    tree = choice.tree
    if tree.begun or not task.chooses_by_value:
        return None
    domain = task.predictor.compiled.domain
    awaited = [each for waiting in task.retries.unchecked.values() for each in waiting.values]
    if awaited and any(not asked_by(step).isdisjoint(awaited) for step in choice.steps):
        should_gain = True  # It may never get its answer.
    elif tree.decomposition is PLAN:  # `planning.py` counts plans. Only a hope can excuse them.
        should_gain = bool(hopes(tree, domain))
    elif task.given.maintain:  # It may go round on purpose, as a patrol does.
        should_gain = tree.change > 0
    else:
        should_gain = choice.value > 0 or bool(hopes(tree, domain))
    if not should_gain:
        return None
    runs = task.retries.runs.get(tree.identity, Runs())
    return runs.with_another(choice, task.predictor, situation.beliefs)


def _recursions(task: RunningTask, tree: Tree) -> list[tuple[Tree, Runs]]:
    """The skills that begin with the next step within a call of themselves, and that have a record."""
    runs = task.retries.runs
    if not (runs and tree.begun):
        return []
    begun = {skill.instance for skill in next(tree.paths()) if skill.begun}
    skills = [skill for skill in starting_skills(tree) if skill.instance in begun]
    return [(skill, runs[skill.identity]) for skill in skills if skill.identity in runs]


def _may_yet_come_true(task: RunningTask, tree: Tree, now: float) -> bool:
    """Whether the hopes of a tree's last run are still within `settle_time`, as a step's effects would be."""
    ended = task.retries.runs[tree.identity].went_well_at
    is_recent = ended is not None and 0 <= now - ended < task.settings.settle_time
    return is_recent and bool(hopes(tree, task.predictor.compiled.domain))


def _would_start(choice: Candidate, scene: Scene) -> str:
    first, *later = [scene.show(step.instance) for step in choice.steps]
    text = f"dry run: would start {first} of {scene.show(choice.tree.instance)}"
    if later and choice.tree.decomposition is PLAN:
        text += f", and then {' '.join(later)}"
    return text
