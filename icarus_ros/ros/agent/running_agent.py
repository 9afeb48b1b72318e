"""The agent at work on a node. Callbacks only store; one timer drains, steps, submits and publishes."""

import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from rclpy.node import Node
from rclpy.task import Future

from icarus_ros.assembly import Assembly, Setup
from icarus_ros.bags.types import make
from icarus_ros.cognition.attempts import Attempt
from icarus_ros.cognition.cycle import (
    Assign,
    Cycle,
    Ending,
    Pause,
    Quit,
    Reload,
    Request,
    Snapshot,
    Withdraw,
)
from icarus_ros.errors import IcarusError
from icarus_ros.explanation.narration import Narrator
from icarus_ros.explanation.why_skill import Explainer
from icarus_ros.language.domain import load_domain
from icarus_ros.language.task import read_facts, restate
from icarus_ros.learning.experience import Experience
from icarus_ros.messages.conversion import ATTEMPT, CYCLE, attempt_message
from icarus_ros.recall import UNKNOWN, Recall
from icarus_ros.replay.journal import Journal
from icarus_ros.ros.agent.action_routes import make_routes
from icarus_ros.ros.agent.actuator import make_actuator
from icarus_ros.ros.agent.diagnostics import Diagnostics
from icarus_ros.ros.agent.percept_source import PerceptSource
from icarus_ros.ros.agent.previews import make_previews
from icarus_ros.ros.agent.recorder import Recorder
from icarus_ros.ros.agent.startup import Startup
from icarus_ros.ros.agent.task_server import MAX_CHARACTERS, TaskServer
from icarus_ros.ros.interfaces import HISTORY, STREAM
from icarus_ros.ros.shared_clock import SHARED

STOP_SECONDS = 2.0
WHY_EXPANSIONS = 2000


class RunningAgent:
    """Runs the cycle at a fixed rate on ROS time. `ended` is told of each task's end."""

    def __init__(self, node: Node, startup: Startup, ended: Callable[[Ending], None]) -> None:
        self._node = node
        self._startup = startup
        self._ended = ended
        mission = startup.mission
        log = node.get_logger()
        self._experience = Experience(startup.experience)
        setup = Setup(mission.domain, mission.settings, startup.origin, startup.robot.expected)
        self._recall = Recall(
            startup.experience,
            startup.job,
            mission.domain,
            startup.forget,
            mission.settings.dry_run,
            log.info,
            log.warning,
        )
        try:
            self._set_up(setup)
        except BaseException:  # Or the next try to configure would wait for this one's memory.
            self._recall.close()
            raise

    def _set_up(self, setup: Setup) -> None:
        node = self._node
        startup = self._startup
        mission = startup.mission
        log = node.get_logger()
        recovered = self._recall.take_recovered()
        self._recorder = Recorder(node, startup.record)
        self._assembly = Assembly(
            setup,
            self._experience,
            time.time_ns(),
            log.error,
            real_time=True,
            recovered=recovered,
        )
        self.agent, estimates = self._assembly.new_agent(), self._assembly.estimates
        known = sum(tally.attempts for tally in estimates.tallies.values())
        kept = f"{known} attempts known from {startup.experience}"
        log.info(
            f"domain {mission.domain.source}; {kept if startup.experience else 'no experience is kept'}"
        )
        self._requests: list[Request] = [Assign("start-up", mission.task)] if mission.task else []
        self._last: Cycle | None = None
        self._narrator = Narrator()
        self._held_up = False
        self._journal = Journal(self.agent, estimates, make, startup.robot.perception.frame)
        self._percepts = PerceptSource(
            node, startup.robot.perception, mission.settings, self._recorder
        )
        routes = make_routes(startup.robot, mission.domain)
        self._actuator = make_actuator(node, routes)
        self._previews = make_previews(node, routes) if mission.settings.dry_run else None
        self.tasks = TaskServer(node, lambda: self.agent.compiled.domain, self.ask)
        self._publish_cycle = self._recorder.publisher("~/cycle", CYCLE, STREAM)
        self._publish_attempt = self._recorder.publisher("~/attempts", ATTEMPT, HISTORY)
        self._publish_lost(recovered)
        self._diagnostics = Diagnostics(
            node, mission.settings, self._percepts.inbox, self._actuator, self._recall, self._tick
        )
        self._timer = node.create_timer(1 / mission.settings.rate, self._on_time)

    @property
    def moving(self) -> bool:
        """Whether a server may be working on a goal of ours."""
        return self.agent.supervisor.moving

    def ask(self, request: Request) -> None:
        self._requests.append(request)
        if isinstance(request, Pause) and request.reason:
            self._actuator.cancel_all()  # At once: the next cycle may be a long one.

    def interrupt_others(self) -> list[str]:
        """Cancel what other clients have set the robot to do. Returns the servers concerned."""
        return [] if self.agent.settings.dry_run else self._actuator.interrupt_others()

    async def tell(self, texts: Sequence[str]) -> str:
        """Returns once the facts are believed and stored. Raises `IcarusError` unless all will do."""
        if sum(map(len, texts)) + len(texts) > MAX_CHARACTERS:
            raise IcarusError(f"the facts are over the limit of {MAX_CHARACTERS:,} characters")
        facts = read_facts(texts, self.agent.compiled.domain)
        answer = self._recall.offer(facts)
        answered = Future(executor=self._node.executor)
        answer.add_done_callback(answered.set_result)
        await answered
        answer.result()
        return f"stated {sum(facts.values())}, retracted {len(facts) - sum(facts.values())}"

    def reload(self) -> str:
        """Read the domain's file again. Raises `InputError`, and changes nothing, if it will not do."""
        domain = load_domain(Path(self.agent.compiled.domain.source))
        make_routes(self._startup.robot, domain)
        if self.agent.running_task:
            restate(self.agent.running_task.task, domain)
        self.ask(Reload(domain))
        return f"{domain.source} takes over once nothing is in flight"

    def why(self, question: str) -> str:
        """It may take seconds, so it is not for the cycle's own process."""
        if self._last is None:
            raise IcarusError("no cycle has run yet")
        explainer = replace(Explainer.of(self.agent, self._last), effort=WHY_EXPANSIONS)
        answer = explainer.answer(question)
        stale = self.agent.why_stale(self._last.snapshot)
        return f"{answer}\nbut {stale}" if stale else answer

    def close(self, spin_once: Callable[[], None]) -> None:
        """Cancel the goal in flight and give its server a moment to stop, even if ROS time has."""
        self._timer.cancel()
        self._diagnostics.close()
        self.tasks.refusal = "the agent is shutting down"
        waiting = [request.id for request in self._requests if isinstance(request, Assign)]
        self._requests += map(
            Withdraw, [self.agent.running_task.id, *waiting] if self.agent.running_task else waiting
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
            self._assembly.close()
            self._experience.close()
            self._recall.close()
            self._recorder.close()

    def _on_time(self) -> None:
        """After a long cycle one is left out, or the messages that waited would pass for late."""
        began = time.monotonic()
        held_up = self._held_up
        self._held_up = False
        if not held_up:
            self._tick()
            self._held_up = time.monotonic() - began > self.agent.settings.stale_after / 2

    def _tick(self) -> None:
        began = time.perf_counter()
        settings = self.agent.settings
        snapshot = self._percepts.snapshot(self._node.get_clock().now().nanoseconds / 1e9)
        if self._diagnostics.faults:
            snapshot = replace(
                snapshot,
                trouble="; ".join(filter(None, [*self._diagnostics.faults, snapshot.trouble])),
            )
        if self._recall.needs_world and (world := self._name_simulation(snapshot)):
            self._recall.enter_world(world, snapshot.time)
        requests = [*self._requests, *self._assembly.requests()]
        self._requests = []
        deadline = began + settings.search_budget / settings.rate
        cycle = self._recall.step(
            self.agent, self._actuator, snapshot, requests, lambda _: time.perf_counter() < deadline
        )
        if recovered := self._recall.take_recovered():
            self._assembly.recover(recovered)
            self._publish_lost(recovered)
        if self._previews:
            self._previews.offer(cycle.withheld, snapshot.time)
        self._percepts.notice(cycle)
        self._last = cycle
        self._publish(cycle, time.perf_counter() - began)
        self._diagnostics.note(cycle, time.perf_counter() - began)

    def _name_simulation(self, snapshot: Snapshot) -> str | None:
        """A simulation is known by its clock's publisher, once it has begun."""
        if not snapshot.time or (
            snapshot.stamp is None and self.agent.compiled.domain.needs_percepts
        ):
            return None
        clocks = map(self._node.resolve_topic_name, ("/clock", SHARED))
        found = next(filter(None, map(self._node.get_publishers_info_by_topic, clocks)), None) or ()
        return " ".join(sorted(bytes(each.endpoint_gid).hex() for each in found)) or self.agent.run

    def _publish_lost(self, recovered: list[Attempt]) -> None:
        """Only those that the last run never saw the end of: it has published the others."""
        for attempt in recovered:
            if attempt.reason == UNKNOWN:
                self._publish_attempt(attempt_message(make, attempt))

    def _publish(self, cycle: Cycle, compute_seconds: float) -> None:
        self._assembly.attend(cycle)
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
