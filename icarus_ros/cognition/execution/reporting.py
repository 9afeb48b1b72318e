"""Copies out what a cycle leaves under way, for those who watch the agent."""

from icarus_ros.cognition.cycle import ActivityReport
from icarus_ros.cognition.execution.running_task import RunningTask
from icarus_ros.cognition.execution.supervisor import Supervisor
from icarus_ros.cognition.execution.unsure_steps import CUT_SHORT
from icarus_ros.cognition.memory import AgentMemory, UnsureStep
from icarus_ros.cognition.scene import Scene


def activity_reports(
    task: RunningTask | None, supervisor: Supervisor, scene: Scene
) -> tuple[ActivityReport, ...]:
    """Those that hold the robot come first, then those in a wait, and then those that are ready."""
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
            )
        )
    for activity in task.activities if task else ():
        if not activity.attempt:
            skill = scene.show(activity.tree.instance)
            reports.append(ActivityReport(skill, activity.done, activity.resources))
    return tuple(sorted(reports, key=lambda report: not report.resources))


def at_stake(supervisor: Supervisor, memory: AgentMemory) -> UnsureStep | None:
    """What a crash would leave unsure."""
    action = supervisor.action
    if action is None or action.tracker.judged:
        return None
    return action.as_unsure(CUT_SHORT, memory)
