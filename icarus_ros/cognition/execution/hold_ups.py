"""Says why each resource does no work after a cycle, for those who add up where the time goes."""

from collections.abc import Iterator

from icarus_ros.cognition.cycle import HoldUp, HoldUpKind
from icarus_ros.cognition.execution.decisions import Decision, End, Idle
from icarus_ros.cognition.execution.executor import Executor
from icarus_ros.cognition.execution.progress import IdleKind
from icarus_ros.cognition.execution.running_task import RunningTask
from icarus_ros.cognition.execution.selecting import Selection
from icarus_ros.cognition.execution.zones import main_resource
from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.value.resources import WHOLE_ROBOT

(_ROBOT,) = WHOLE_ROBOT
_KINDS = {
    IdleKind.BUSY: HoldUpKind.WAIT,
    IdleKind.UNSEEN: HoldUpKind.WAIT,
    IdleKind.HALTED: HoldUpKind.HALT,
    IdleKind.SERVER: HoldUpKind.OUTAGE,
}


def hold_ups(
    executor: Executor, decision: Decision, selection: Selection, scene: Scene, is_stale: bool
) -> tuple[HoldUp, ...]:
    """The whole robot has one whenever no action is in flight."""
    kind = _kind_of(decision, is_stale or bool(executor.held))
    found = [] if executor.supervisor.actions else [_of_agent(executor, decision, kind)]
    task = executor.task
    if task and task.overlaps:
        if isinstance(decision, Idle) and decision.kind is IdleKind.STANDSTILL:
            found += _of_standstill(task, kind, decision.summary, scene)
        else:
            found += _of_steps(task, decision, selection, scene)
    found += _of_kept_resources(executor)
    return tuple(found)


def _of_agent(executor: Executor, decision: Decision, kind: HoldUpKind) -> HoldUp:
    if isinstance(decision, Idle) and decision.summary:
        return HoldUp(_ROBOT, kind, decision.summary)
    if executor.task is None:
        cause = "changing tasks" if executor.queue.waiting else "there is no task"
    elif isinstance(decision, End):  # The task is maintained.
        cause = "the task is done for now"
    else:
        cause = "between two steps"
    return HoldUp(_ROBOT, HoldUpKind.IDLE, cause)


def _kind_of(decision: Decision, is_out: bool) -> HoldUpKind:
    """A standstill is an outage if the senses or the disk are out. Otherwise it is a wait, as in a pause."""
    if not isinstance(decision, Idle):
        return HoldUpKind.IDLE
    if decision.kind is IdleKind.STANDSTILL:
        return HoldUpKind.OUTAGE if is_out else HoldUpKind.WAIT
    return _KINDS.get(decision.kind, HoldUpKind.IDLE)


def _of_standstill(
    task: RunningTask, kind: HoldUpKind, cause: str, scene: Scene
) -> Iterator[HoldUp]:
    """The next steps of all the trees under way."""
    for activity in task.activities:
        for step in activity.tree.front_steps():
            robot = main_resource(step, task.predictor)
            if robot and not step.attempt:
                yield HoldUp(robot, kind, cause, scene.show(step.instance))


def _of_steps(
    task: RunningTask, decision: Decision, selection: Selection, scene: Scene
) -> Iterator[HoldUp]:
    """The steps of the trees under way that are held back, and the first of a new tree."""
    for held in task.progress.held_back.values():
        if held.robot:
            yield HoldUp(held.robot, _KINDS.get(held.kind, HoldUpKind.WAIT), held.cause, held.step)
    steps = selection.choice.steps if selection.choice else ()
    if steps and isinstance(decision, Idle) and decision.kind in _KINDS:
        robot = main_resource(steps[0], task.predictor)
        if robot:
            yield HoldUp(
                robot, _KINDS[decision.kind], decision.summary, scene.show(steps[0].instance)
            )


def _of_kept_resources(executor: Executor) -> Iterator[HoldUp]:
    for step in executor.supervisor.actions:
        if step.tracker.judged:
            cause = "its server has not ended a step that is over"
            for resource in sorted(step.uses):
                yield HoldUp(resource, HoldUpKind.KEPT, cause, step.start.step)
    for stranded in executor.memory.stranded:
        for resource in sorted(stranded.resources):
            yield HoldUp(
                resource, HoldUpKind.KEPT, "a stopped step has left it taken", stranded.step
            )
