"""Works out what a crash would leave in doubt, so that it can be stored beforehand."""

from collections.abc import Iterator, Sequence

from icarus_ros.cognition.cycle import AtStake
from icarus_ros.cognition.execution.running_step import RunningStep
from icarus_ros.cognition.execution.running_task import RunningTask
from icarus_ros.cognition.execution.stranding import stranded_between_actions, stranded_by
from icarus_ros.cognition.execution.unsure_steps import CUT_SHORT
from icarus_ros.cognition.memory import AgentMemory
from icarus_ros.cognition.stranded import Stranded

_STOPPED = "the agent stopped"


class Stakes:
    """Keeps what is at stake for as long as the steps, the trees and memory stay the same."""

    def __init__(self) -> None:
        self._grounds: object = None
        self._found = AtStake()

    def of(
        self, task: RunningTask | None, actions: Sequence[RunningStep], memory: AgentMemory
    ) -> AtStake:
        unjudged = [action for action in actions if not action.tracker.judged]
        trees = [(each.tree, each.kept) for each in task.activities] if task else []
        grounds = (task, actions, unjudged, trees, memory.facts)
        if grounds != self._grounds:
            self._grounds = grounds
            unsure = [action.as_unsure(CUT_SHORT, memory) for action in unjudged]
            stranded = tuple(_stranded_by_crash(task, actions))
            self._found = AtStake(tuple(step for step in unsure if step), stranded)
        return self._found


def _stranded_by_crash(
    task: RunningTask | None, actions: Sequence[RunningStep]
) -> Iterator[Stranded]:
    for action in actions:
        yield from stranded_by(action, _STOPPED)
    acting = {action.start.attempt for action in actions}
    for activity in task.activities if task else ():
        if task and activity.kept and acting.isdisjoint(activity.attempts):
            yield from stranded_between_actions(activity, task.predictor, _STOPPED)
