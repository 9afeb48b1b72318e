"""The `~/task` action: goals become requests to the agent, and endings become results."""

import uuid
from collections.abc import Callable
from typing import Any

from rclpy.action import ActionServer, CancelResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.node import Node
from rclpy.task import Future

from icarus_ros.cognition.cycle import (
    Assign,
    Cycle,
    Ending,
    Invalid,
    QueuedTask,
    Request,
    Result,
    Withdraw,
)
from icarus_ros.errors import IcarusError
from icarus_ros.language.model import Domain
from icarus_ros.language.task import Task, make_task
from icarus_ros.ros.agent.previews import Previews
from icarus_ros.ros.interfaces import find_type

MAX_CHARACTERS = 50_000
_NEAR = 5


class TaskServer:
    """Serves `~/task`. An invalid task is accepted and then aborted, since a rejection cannot say why.

    In a dry run, `previews` add the arm server's verdict to a result's reason.
    """

    def __init__(
        self,
        node: Node,
        domain: Callable[[], Domain],
        ask: Callable[[Request], None],
        previews: Previews | None,
    ) -> None:
        self._type = find_type("icarus_ros/action/Task")
        self._node = node
        self._domain = domain
        self._ask = ask
        self._open: dict[str, tuple[ServerGoalHandle, Future]] = {}
        self._told: Any = None
        self._queue: tuple[QueuedTask, ...] = ()
        self._places: dict[str, tuple[int, str]] = {}
        """What each task in the queue was last told."""
        self._previews = previews
        self.refusal = ""
        self._server = ActionServer(
            node, self._type, "~/task", self._execute, cancel_callback=self._cancel
        )

    @property
    def busy(self) -> bool:
        return bool(self._open)

    def report(self, cycle: Cycle) -> None:
        """Send the results of ended tasks, and feedback if there is news."""
        for ending in cycle.endings:
            if ending.task in self._open:
                self._open[ending.task][1].set_result(ending)
        if cycle.queue is not self._queue:
            self._tell_places(cycle)
        if cycle.task in self._open and cycle.task not in self._places:
            unmet = cycle.rewards.goal.unmet(cycle.beliefs)
            feedback = self._type.Feedback(
                skill=cycle.skill,
                step=cycle.step,
                idle=cycle.idle,
                unmet=unmet,
                steps=cycle.steps,
                waiting=[str(each) for each in cycle.waiting],
            )
            if (cycle.task, feedback) != self._told:
                self._told = cycle.task, feedback
                self._open[cycle.task][0].publish_feedback(feedback)

    def _tell_places(self, cycle: Cycle) -> None:
        """Only the first few hear of every move, or a long queue would flood its clients."""
        self._queue = cycle.queue
        told = self._places
        self._places = {}
        for ahead, queued in enumerate(cycle.queue, 1):
            idle = (
                "suspended for a more urgent task" if queued.suspended else "waiting in the queue"
            )
            self._places[queued.id] = (ahead, idle)
            is_news = queued.id not in told or (ahead <= _NEAR and told[queued.id] != (ahead, idle))
            if is_news and queued.id in self._open:
                self._told = None
                feedback = self._type.Feedback(idle=idle, ahead=ahead)
                self._open[queued.id][0].publish_feedback(feedback)

    async def _execute(self, handle: ServerGoalHandle) -> Any:
        task_id = _id(handle)
        try:
            task = self._read(handle.request)
        except IcarusError as error:
            self._node.get_logger().error(f"invalid task: {error}")
            self._ask(Invalid(str(error)))
            handle.abort()
            return self._type.Result(result="invalid", reason=str(error))
        ended = Future(executor=self._node.executor)
        self._open[task_id] = handle, ended
        self._ask(Assign(task_id, task))
        if handle.is_cancel_requested:
            self._ask(Withdraw(task_id))
        ending: Ending = await ended
        del self._open[task_id]
        if ending.result is Result.SUCCEEDED:
            handle.succeed()
        elif handle.is_cancel_requested:
            handle.canceled()
        else:
            handle.abort()
        reason = self._previews.with_verdict(ending) if self._previews else ending.reason
        return self._type.Result(
            result=ending.result.value,
            reason=reason,
            attempts=ending.attempts,
            seconds=ending.seconds,
        )

    def _cancel(self, handle: ServerGoalHandle) -> CancelResponse:
        self._ask(Withdraw(_id(handle)))
        return CancelResponse.ACCEPT

    def _read(self, goal: Any) -> Task:
        if self.refusal:
            raise IcarusError(self.refusal)
        texts = [*goal.goal, goal.intention, *goal.skills, *(each.belief for each in goal.rewards)]
        if sum(map(len, texts)) + len(texts) > MAX_CHARACTERS:
            raise IcarusError(f"the task is over the limit of {MAX_CHARACTERS:,} characters")
        return make_task(
            self._domain(),
            goal=goal.goal,
            intention=goal.intention,
            skills=goal.skills,
            rewards={reward.belief: reward.amount for reward in goal.rewards},
            maintain=goal.maintain,
            timeout=goal.timeout,
            queue=goal.queue,
            priority=goal.priority,
        )


def _id(handle: ServerGoalHandle) -> str:
    return uuid.UUID(bytes=bytes(handle.goal_id.uuid)).hex
