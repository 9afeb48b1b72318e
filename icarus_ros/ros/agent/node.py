"""The agent as a lifecycle node.

Its files are read and checked when it is made. Configured, it perceives and publishes but is
paused; active, it takes tasks and acts.
"""

import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from rclpy.action import ActionClient, ActionServer
from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from std_srvs.srv import Trigger

from icarus_ros.cognition.cycle import Ending, Pause, Result
from icarus_ros.errors import IcarusError
from icarus_ros.ros.agent.goal_watch import shared_watch
from icarus_ros.ros.agent.questions import answer_aside
from icarus_ros.ros.agent.running_agent import RunningAgent
from icarus_ros.ros.agent.startup import read_startup
from icarus_ros.ros.interfaces import find_type
from icarus_ros.ros.parameters import check_unknown
from icarus_ros.ros.process import run_node
from icarus_ros.ros.shared_clock import listen_to_shared_clock

_ENTITIES = ("timer", "subscription", "publisher", "client", "service")
_INACTIVE = "the node is not active"
READY = "ready for tasks"


class AgentNode(LifecycleNode):  # type: ignore[misc]
    """The node `agent`: its lifecycle and its services. A `RunningAgent` does the work."""

    def __init__(self, **options: Any) -> None:
        super().__init__("agent", **options)
        self.exit_code: int | None = None
        self.executive: RunningAgent | None = None
        self._startup = read_startup(self)
        self._first_bag = self._startup.record and self._startup.record.absolute()
        check_unknown(self)
        self._active = False
        self._paused = False
        self._asked = False
        """Whether a question is being answered."""
        self._failure: IcarusError | None = None
        for name, act in (
            ("pause", self._halt),
            ("resume", partial(self._pause, False)),
            ("reload", RunningAgent.reload),
        ):
            self.create_service(Trigger, f"~/{name}", partial(self._serve, act))
        self.create_service(
            find_type("icarus_ros/srv/Why"),
            "~/why",
            self._why,
            callback_group=MutuallyExclusiveCallbackGroup(),
        )
        self.create_service(
            find_type("icarus_ros/srv/Tell"),
            "~/tell",
            self._tell,
            callback_group=MutuallyExclusiveCallbackGroup(),
        )
        listen_to_shared_clock(self)
        self._guard_transitions()
        self._lasting = {kind: list(getattr(self, f"{kind}s")) for kind in _ENTITIES}
        if self._startup.autostart:
            self.trigger_configure()
            if self._failure:
                raise self._failure
            self.trigger_activate()

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        try:
            self.executive = RunningAgent(self, self._startup, self._task_ended)
        except Exception as error:  # rclpy would swallow it.
            self._failure = IcarusError(str(error))
            self.get_logger().error(f"cannot configure: {error}")
            self._destroy_entities()
            return TransitionCallbackReturn.FAILURE
        return self._set_active(False)

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.get_logger().info(READY)
        return self._set_active(True)

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        return self._set_active(False)

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        if self.executive and (self.executive.moving or self.executive.tasks.busy or self._asked):
            self.get_logger().error("cannot clean up while a goal, a task or a question is open")
            return TransitionCallbackReturn.FAILURE
        self.wind_down(lambda: None)
        self._destroy_entities()
        # A task given at start-up is given once, and memory is cleared once.
        mission = replace(self._startup.mission, task=None)
        self._startup = replace(
            self._startup, mission=mission, forget=False, record=self._next_bag()
        )
        return TransitionCallbackReturn.SUCCESS

    def on_shutdown(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.exit_code = 0
        return TransitionCallbackReturn.SUCCESS

    def wind_down(self, spin_once: Callable[[], None]) -> None:
        executive = self.executive
        self.executive = None
        if executive:
            executive.close(spin_once)

    def _set_active(self, active: bool) -> TransitionCallbackReturn:
        self._active = active
        if self.executive:
            self.executive.tasks.refusal = "" if active else _INACTIVE
            self._pause(self._paused, self.executive)
        return TransitionCallbackReturn.SUCCESS

    def _halt(self, executive: RunningAgent) -> str:
        others = ", ".join(executive.interrupt_others())
        also = f"; also cancelling the goals of other clients on {others}" if others else ""
        return self._pause(True, executive) + also

    def _pause(self, paused: bool, executive: RunningAgent) -> str:
        self._paused = paused
        unless_paused = "" if self._active else _INACTIVE
        reason = "paused" if paused else unless_paused
        executive.ask(Pause(reason))
        return reason or "resumed"

    def _serve(self, act: Callable[[RunningAgent], str], _: Any, response: Any) -> Any:
        try:
            response.message = act(self._configured())
            response.success = True
        except IcarusError as error:
            response.message = str(error)
            self.get_logger().error(response.message)
        return response

    async def _why(self, request: Any, response: Any) -> Any:
        try:
            self._asked = True
            answer = partial(self._configured().why, request.question)
            response.answer = await answer_aside(self, answer)
            response.success = True
        except IcarusError as error:
            response.answer = str(error)
        self._asked = False
        return response

    async def _tell(self, request: Any, response: Any) -> Any:
        try:
            response.message = await self._configured().tell(request.facts)
            response.success = True
        except IcarusError as error:
            response.message = str(error)
        return response

    def _next_bag(self) -> Path | None:
        """The folder for the recording after a cleanup: `record` with the first free number added."""
        first = self._first_bag
        if first is None:
            return None
        folders = (first.with_name(f"{first.name}_{number}") for number in count(2))
        return next(folder for folder in folders if not folder.exists())

    def _configured(self) -> RunningAgent:
        if self.executive is None:
            raise IcarusError("the node is not configured")
        return self.executive

    def _guard_transitions(self) -> None:
        """rclpy refuses a transition that does not apply if it is named, but dies of its id."""
        service = self._service_change_state
        change = service.callback

        def guarded(request: Any, response: Any) -> Any:
            available = [transition[0] for transition in self._state_machine.available_transitions]
            applies = request.transition.label or request.transition.id in available
            return change(request, response) if applies else response

        service.callback = guarded

    def _task_ended(self, ending: Ending) -> None:
        is_dry_run = self._startup.mission.settings.dry_run
        is_done = is_dry_run or ending.result in (Result.SUCCEEDED, Result.FAILED)
        if self._startup.exit_when_done and is_done:
            self.exit_code = int(ending.result is Result.FAILED)

    def _destroy_entities(self) -> None:
        """All that configuring added to the node."""
        for waitable in list(self.waitables):
            if isinstance(waitable, ActionClient | ActionServer):
                waitable.destroy()
        for kind, lasting in self._lasting.items():
            for entity in [e for e in getattr(self, f"{kind}s") if e not in lasting]:
                getattr(self, f"destroy_{kind}")(entity)


def main() -> None:
    sys.exit(run_node(AgentNode, shared_watch().show_life))


if __name__ == "__main__":
    main()
