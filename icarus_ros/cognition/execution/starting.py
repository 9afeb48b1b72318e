"""Decides whether the first step of a chosen tree may start now. It changes nothing.

The robot is free, and the tree's conditions hold. What may still hold the step back is here, in order.
"""

from icarus_ros.cognition.execution.certainty import Certainty, MustSee
from icarus_ros.cognition.execution.decisions import Go, Idle
from icarus_ros.cognition.execution.progress import IdleKind
from icarus_ros.cognition.execution.retries import SetAside, Strike, Unserved
from icarus_ros.cognition.execution.running_step import prepare
from icarus_ros.cognition.execution.running_task import RunningTask
from icarus_ros.cognition.execution.situation import Situation
from icarus_ros.cognition.execution.unsure_steps import find_blocked_step
from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.value.trees import PLAN, Candidate


def start_first_step(task: RunningTask, choice: Candidate, situation: Situation) -> Go | Idle:
    step = choice.steps[0]
    text = situation.scene.show(step.instance)

    set_aside = awaiting_users_word(task, choice, situation)
    if set_aside:
        return Idle(set_aside.reason, setback=set_aside)

    certainty = Certainty(situation, task.predictor)
    must_see = certainty.must_see(choice)
    if must_see:
        return _wait_to_see(task, text, must_see, situation)

    running = prepare(task, step, situation)
    if running is None:
        reason = f"{text}: an argument of its action is undefined"
        return Idle(reason, setback=Strike(step.identity, reason))

    if task.settings.dry_run:
        return Idle(_would_start(choice, situation.scene), withheld=running.start)

    if running.start.action in situation.unavailable:
        return _wait_for_server(task, text, running.start.action, situation)

    if not certainty.confirms_start(choice):
        return Idle(f"waiting for beliefs to settle before {text}")

    return Go(choice.tree, running)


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


def _wait_to_see(task: RunningTask, text: str, must_see: MustSee, situation: Situation) -> Idle:
    """After `unseen_timeout`, the step that needs the objects is set aside until they are seen.

    The timer then runs on. Trees that need other unseen objects have waited just as long.
    """
    scene = situation.scene
    names = ", ".join(map(scene.spell, must_see.unseen))
    causes = scene.causes(must_see.unseen)
    reason = f"waiting to see {names} before {text}{causes}"
    if task.progress.idle_for(IdleKind.UNSEEN, situation.now) < task.settings.unseen_timeout:
        return Idle(reason, IdleKind.UNSEEN)
    why = f"{scene.show(must_see.step.instance)}: {names} stayed unseen{causes}"
    return Idle(reason, IdleKind.UNSEEN, SetAside(must_see.step.identity, why, must_see.unseen))


def _wait_for_server(task: RunningTask, text: str, action: str, situation: Situation) -> Idle:
    """After `accept_timeout`, the trees that can be sent get their turn."""
    reason = f"cannot start {text}: {situation.unavailable[action]}"
    if task.progress.idle_for(IdleKind.SERVER, situation.now) < task.settings.accept_timeout:
        return Idle(reason, IdleKind.SERVER)
    return Idle(reason, setback=Unserved(text, situation.unavailable))


def _would_start(choice: Candidate, scene: Scene) -> str:
    first, *later = [scene.show(step.instance) for step in choice.steps]
    text = f"dry run: would start {first} of {scene.show(choice.tree.instance)}"
    if later and choice.tree.decomposition is PLAN:
        text += f", and then {' '.join(later)}"
    return text
