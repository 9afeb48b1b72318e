"""The agent at work on a node. Callbacks only store; one timer drains, steps, submits and publishes."""

import logging
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from rclpy.node import Node

from icarus_ros.bags.types import make
from icarus_ros.cognition.agent import Agent
from icarus_ros.cognition.cycle import Assign, Cycle, Ending, Quit, Reload, Request, Withdraw
from icarus_ros.errors import IcarusError
from icarus_ros.explanation.narration import Narrator
from icarus_ros.explanation.why_skill import Witness
from icarus_ros.language.domain import load_domain
from icarus_ros.language.task import restate
from icarus_ros.learning.background import Keeper
from icarus_ros.learning.choosers.catalogue import Schooling
from icarus_ros.learning.estimates import estimate
from icarus_ros.learning.experience import Experience, new_run_id
from icarus_ros.learning.experience_writer import Safekeeping
from icarus_ros.messages.conversion import ATTEMPT, CYCLE, attempt_message
from icarus_ros.replay.journal import Journal
from icarus_ros.ros.action_routes import make_routes
from icarus_ros.ros.actuator import make_actuator
from icarus_ros.ros.diagnostics import Health
from icarus_ros.ros.interfaces import HISTORY, STREAM
from icarus_ros.ros.percept_source import Senses
from icarus_ros.ros.recorder import Recorder
from icarus_ros.ros.startup import Briefing
from icarus_ros.ros.task_server import TaskServer

STOP_SECONDS = 2.0
WHY_EXPANSIONS = 2000


class Executive:
    """Runs the cycle at a fixed rate on ROS time. `ended` is told of each task's end."""

    def __init__(self, node: Node, briefing: Briefing, ended: Callable[[Ending], None]) -> None:
        self._node, self._briefing, self._ended = node, briefing, ended
        mission, log = briefing.mission, node.get_logger()
        experience = Experience(briefing.experience)
        file = Safekeeping(experience, log.error)
        estimates, samples = estimate(experience.attempts(briefing.origin), mission.settings)
        known = sum(tally.attempts for tally in estimates.tallies.values())
        kept = f"{known} attempts known from {briefing.experience}"
        log.info(
            f"domain {mission.domain.source}; "
            + (kept if briefing.experience else "no experience is kept")
        )
        self._recorder = Recorder(node, briefing.record)
        self._schooling = Schooling(
            mission.domain, mission.settings, experience, time.time_ns(), briefing.origin
        )
        self._keeper = Keeper(file, samples, log.error)
        self.agent = Agent(
            mission.domain,
            estimates,
            mission.settings,
            new_run_id(),
            briefing.origin,
            self._schooling.chooser,
            briefing.robot.expected,
        )
        self._requests: list[Request] = [Assign("start-up", mission.task)] if mission.task else []
        self._last: Cycle | None = None
        self._narrator = Narrator()
        self._journal = Journal(self.agent, estimates, make, briefing.robot.perception.frame)
        self._senses = Senses(node, briefing.robot.perception, mission.settings, self._recorder)
        self._actuator = make_actuator(node, make_routes(briefing.robot, mission.domain))
        self.tasks = TaskServer(node, lambda: self.agent.knowledge.domain, self.ask)
        self._publish_cycle = self._recorder.publisher("~/cycle", CYCLE, STREAM)
        self._publish_attempt = self._recorder.publisher("~/attempts", ATTEMPT, HISTORY)
        self._health = Health(
            node, mission.settings, self._senses.inbox, self._actuator, self._tick
        )
        self._timer = node.create_timer(1 / mission.settings.rate, self._tick)

    @property
    def moving(self) -> bool:
        """Whether a server may be working on a goal of ours."""
        return self.agent.flight is not None and self.agent.flight.execution.busy

    def ask(self, request: Request) -> None:
        self._requests.append(request)

    def interrupt_others(self) -> list[str]:
        """Cancel what other clients have set the robot to do. Returns the servers concerned."""
        return [] if self.agent.settings.dry_run else self._actuator.interrupt_others()

    def reload(self) -> str:
        """Read the domain's file again. Raises `InputError`, and changes nothing, if it will not do."""
        domain = load_domain(Path(self.agent.knowledge.domain.source))
        make_routes(self._briefing.robot, domain)
        if self.agent.pursuit:
            restate(self.agent.pursuit.task, domain)
        self.ask(Reload(domain))
        return f"{domain.source} takes over once nothing is in flight"

    def why(self, question: str) -> str:
        """It may take seconds, so it is not for the cycle's own process."""
        if self._last is None:
            raise IcarusError("no cycle has run yet")
        witness = replace(Witness.of(self.agent, self._last.beliefs), effort=WHY_EXPANSIONS)
        answer, stale = witness.answer(question), self.agent.why_stale(self._last.snapshot)
        return f"{answer}\nbut {stale}" if stale else answer

    def close(self, spin_once: Callable[[], None]) -> None:
        """Cancel the goal in flight and give its server a moment to stop, even if ROS time has."""
        self._timer.cancel()
        self._health.close()
        self.tasks.refusal = "the agent is shutting down"
        waiting = [request.id for request in self._requests if isinstance(request, Assign)]
        self._requests += map(
            Withdraw, [self.agent.pursuit.id, *waiting] if self.agent.pursuit else waiting
        )
        deadline = time.monotonic() + STOP_SECONDS
        try:
            while self.moving and time.monotonic() < deadline:
                self._tick()
                for _ in range(10):
                    spin_once()
            self.ask(Quit())
            self._tick()
            for _ in range(20):  # Lets the last results and records go out.
                spin_once()
        finally:
            self._actuator.cancel_all()  # Even if it is a fault in the cycle that stops the node.
            self._keeper.close()
            self._recorder.close()

    def _tick(self) -> None:
        began, settings = time.perf_counter(), self.agent.settings
        snapshot = self._senses.snapshot(self._node.get_clock().now().nanoseconds / 1e9)
        if self._health.faults:
            snapshot = replace(
                snapshot, trouble="; ".join(filter(None, [*self._health.faults, snapshot.trouble]))
            )
        requests, self._requests = [*self._requests, *self._keeper.revisions()], []
        deadline = began + settings.search_budget / settings.rate
        cycle = self.agent.step(
            snapshot, self._actuator.drain(), requests, lambda _: time.perf_counter() < deadline
        )
        for command in cycle.commands:
            self._actuator.submit(command)
        self._senses.notice(cycle)
        self._last = cycle
        self._publish(cycle, time.perf_counter() - began)
        self._health.note(cycle, time.perf_counter() - began)

    def _publish(self, cycle: Cycle, compute_seconds: float) -> None:
        if (learned := self._schooling.news()) or cycle.attempts:
            self._keeper.keep(cycle.attempts, self._schooling.name, learned)
        for attempt in cycle.attempts:
            self._publish_attempt(attempt_message(make, attempt))
        self._publish_cycle(self._journal.message(cycle, compute_seconds))
        self.tasks.report(cycle)
        for level, line in self._narrator.tell(cycle):
            # rclpy ties a severity to each calling line, so these cannot be one call.
            if level >= logging.WARNING:
                self._node.get_logger().warning(line)
            else:
                self._node.get_logger().info(line)
        for ending in cycle.endings:
            self._ended(ending)
