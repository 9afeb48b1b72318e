"""Copies out what a cycle leaves under way, for those who watch the agent."""

from icarus_ros.cognition.cycle import ActivityReport, Snapshot, WaitingStep
from icarus_ros.cognition.execution.running_task import RunningTask
from icarus_ros.cognition.execution.supervisor import Supervisor
from icarus_ros.cognition.execution.suspending import holds_something
from icarus_ros.cognition.execution.task_queue import TaskQueue
from icarus_ros.cognition.memory import AgentMemory
from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.value.resources import NO_RESOURCES, WHOLE_ROBOT


def activity_reports(
    task: RunningTask | None, supervisor: Supervisor, scene: Scene
) -> tuple[ActivityReport, ...]:
    """Those that hold something come first, then those in a wait, and then those that are ready."""
    reports = []
    for key, step in supervisor.steps.items():
        activity = task.activity_of(key) if task else None
        reports.append(
            ActivityReport(
                skill=scene.show(activity.tree.instance) if activity else "",
                done=activity.done if activity else (),
                resources=step.resources,
                step=step.start,
                unjudged=None if step.tracker.judged else step.tracker.attempt,
                uses=step.uses,
            )
        )
    for activity in task.activities if task else ():
        if task and not activity.attempts:
            skill = scene.show(activity.tree.instance)
            held = WHOLE_ROBOT if activity.leads and not task.overlaps else activity.kept
            reports.append(ActivityReport(skill, activity.done, held))
    return tuple(sorted(reports, key=lambda report: not report.resources))


def waiting_steps(
    task: RunningTask | None, queue: TaskQueue, snapshot: Snapshot, memory: AgentMemory
) -> tuple[WaitingStep, ...]:
    if task is None:
        return ()
    waiting = [
        WaitingStep(each.step, each.skill, each.reason) for each in task.progress.held_back.values()
    ]
    if queue.outranks(task):
        holding = [each for each in task.activities if holds_something(each, snapshot)]
        skills = " and ".join(sorted({snapshot.scene.show(each.tree.instance) for each in holding}))
        if skills:
            urgent = f"the urgent task to {queue.waiting[0].task}"
            kept = NO_RESOURCES.union(*(each.kept for each in holding))
            reasons = [f"waiting for {skills} to free its resources"]
            reasons += [
                each.in_words(each.resources & kept)
                for each in memory.stranded
                if each.resources & kept
            ]
            waiting.append(WaitingStep(urgent, "", "; ".join(dict.fromkeys(reasons))))
    return tuple(waiting)
