"""The agent as a node. Callbacks only store; one timer drains, steps, submits and publishes."""

import logging
import sys
import time
from collections.abc import Callable
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.node import Node

from icarus_ros.cognition.agent import Agent
from icarus_ros.cognition.narration import Narrator
from icarus_ros.cognition.records import Assign, Cycle, Quit, Request, Result, Withdraw
from icarus_ros.learning.estimates import estimate
from icarus_ros.learning.experience import Experience, new_run_id
from icarus_ros.learning.keeper import Keeper
from icarus_ros.messages import ATTEMPT, CYCLE, attempt_message
from icarus_ros.move import MOVE
from icarus_ros.replay.journal import Journal
from icarus_ros.ros.actuator import RosActuator, move_route
from icarus_ros.ros.briefing import read_briefing
from icarus_ros.ros.interfaces import HISTORY, STREAM, make
from icarus_ros.ros.parameters import warn_of_unknown
from icarus_ros.ros.recorder import Recorder
from icarus_ros.ros.running import run_node
from icarus_ros.ros.senses import PerceptTopic
from icarus_ros.ros.task_server import TaskServer

WATCH_SECONDS = 2.0
STOP_SECONDS = 2.0


class AgentNode(Node):  # type: ignore[misc]
    """Runs the cycle at a fixed rate on ROS time."""

    def __init__(self, **options: Any) -> None:
        super().__init__("agent", **options)
        self.exit_code: int | None = None
        self._briefing = briefing = read_briefing(self)
        warn_of_unknown(self)
        mission, log = briefing.mission, self.get_logger()
        experience = Experience(briefing.experience)
        estimates, samples = estimate(experience.attempts(briefing.origin), mission.settings)
        known = sum(tally.attempts for tally in estimates.tallies.values())
        log.info(
            f"domain {mission.domain.source}; {known} attempts known from {briefing.experience}"
        )
        self._keeper = Keeper(experience, samples, log.error)
        self._recorder = Recorder(self, briefing.record)
        self.agent = Agent(
            mission.domain, estimates, mission.settings, new_run_id(), briefing.origin
        )
        self._requests: list[Request] = [Assign("start-up", mission.task)] if mission.task else []
        self._narrator = Narrator()
        self._senses = PerceptTopic(self, self._recorder)
        self._actuator = RosActuator(self, {MOVE: move_route(briefing.frame)})
        self._tasks = TaskServer(self, lambda: self.agent.knowledge.domain, self._requests.append)
        self._journal = Journal(self.agent, estimates, make)
        self._publish_cycle = self._recorder.publisher("~/cycle", CYCLE, STREAM)
        self._publish_attempt = self._recorder.publisher("~/attempts", ATTEMPT, HISTORY)
        self._timer = self.create_timer(1 / mission.settings.rate, self._tick)
        self._watched = -1
        self.create_timer(
            WATCH_SECONDS, self._watch_clock, clock=Clock(clock_type=ClockType.STEADY_TIME)
        )

    def wind_down(self, spin_once: Callable[[], None]) -> None:
        """Cancel the goal in flight and give its server a moment to stop, even if ROS time has."""
        self._timer.cancel()
        self._requests[:] = [Withdraw(self.agent.pursuit.id)] if self.agent.pursuit else []
        deadline = time.monotonic() + STOP_SECONDS
        while (
            self.agent.flight and self.agent.flight.execution.busy and time.monotonic() < deadline
        ):
            self._tick()
            for _ in range(10):
                spin_once()
        self._requests.append(Quit())
        self._tick()
        for _ in range(20):  # Lets the last results and records go out.
            spin_once()
        self._keeper.close()
        self._recorder.close()

    def _tick(self) -> None:
        began = time.perf_counter()
        snapshot = self._senses.snapshot(self.get_clock().now().nanoseconds / 1e9)
        deadline = began + self.agent.settings.search_budget / self.agent.settings.rate
        requests = [*self._requests, *self._keeper.revisions()]
        cycle = self.agent.step(
            snapshot, self._actuator.drain(), requests, lambda _: time.perf_counter() < deadline
        )
        self._requests.clear()
        for command in cycle.commands:
            self._actuator.submit(command)
        self._publish(cycle, time.perf_counter() - began)

    def _publish(self, cycle: Cycle, compute_seconds: float) -> None:
        if cycle.attempts:
            self._keeper.keep(cycle.attempts)
        for attempt in cycle.attempts:
            self._publish_attempt(attempt_message(make, attempt))
        self._publish_cycle(self._journal.message(cycle, compute_seconds))
        self._tasks.report(cycle)
        for level, line in self._narrator.tell(cycle):
            # rclpy ties a severity to each calling line, so these cannot be one call.
            if level >= logging.WARNING:
                self.get_logger().warning(line)
            else:
                self.get_logger().info(line)
        for ending in cycle.endings:
            if self._briefing.exit_when_done and ending.result in (Result.SUCCEEDED, Result.FAILED):
                self.exit_code = int(ending.result is Result.FAILED)

    def _watch_clock(self) -> None:
        now = self.get_clock().now().nanoseconds
        if now == self._watched:
            state = (
                "has stopped"
                if now
                else "has not started: use_sim_time is on, but nothing publishes it"
            )
            self.get_logger().warning(f"idle: the ROS clock {state}", throttle_duration_sec=30)
        self._watched = now


def main() -> None:
    sys.exit(run_node(AgentNode))


if __name__ == "__main__":
    main()
