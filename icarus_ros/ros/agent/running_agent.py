"""The agent at work on a node. Callbacks only store what has come, and say that it has."""

import logging
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from rclpy.node import Node
from rclpy.task import Future

from icarus_ros.assembly import Assembly, Pace, Setup
from icarus_ros.cognition.cycle import Assign, Cycle, Ending, Pause, Reload, Request, Snapshot
from icarus_ros.errors import IcarusError
from icarus_ros.explanation.narration import narrating
from icarus_ros.language.domain import load_domain
from icarus_ros.language.task import read_told, restate
from icarus_ros.learning.experience import REAL, Experience
from icarus_ros.messages.conversion import ATTEMPT, CYCLE, attempt_message
from icarus_ros.pacing import Pacing
from icarus_ros.recall import MemoryOptions
from icarus_ros.replay.journal import Journal
from icarus_ros.robot.hardware import counts_as_real
from icarus_ros.ros.agent.action_routes import make_routes
from icarus_ros.ros.agent.actuator import NodeActuator
from icarus_ros.ros.agent.cycle_timers import CycleTimers
from icarus_ros.ros.agent.diagnostics import Diagnostics
from icarus_ros.ros.agent.mock_watch import MockWatch
from icarus_ros.ros.agent.named_servers import servers_of
from icarus_ros.ros.agent.percept_source import PerceptSource
from icarus_ros.ros.agent.previews import make_previews
from icarus_ros.ros.agent.recorder import Recorder
from icarus_ros.ros.agent.startup import Startup
from icarus_ros.ros.agent.task_server import MAX_CHARACTERS, TaskServer
from icarus_ros.ros.interfaces import HISTORY, STREAM
from icarus_ros.ros.node_time import time_on
from icarus_ros.ros.serialising import make
from icarus_ros.ros.shared_clock import SHARED
from icarus_ros.runtime import Observer, Runtime

WHY_EXPANSIONS = 2000
_SPINS_AT_SHUTDOWN = 10
"""Between two cycles, for servers' answers to come in. Twice as many let the last results go out."""


class RunningAgent:
    """A `Runtime` on a node: it runs on ROS time, and its cycles are published.

    `ended` is told of each task's end.
    """

    def __init__(self, node: Node, startup: Startup, ended: Callable[[Ending], None]) -> None:
        self._node = node
        self._startup = startup
        self._ended = ended
        self._began = 0.0
        """When the present cycle did, on the performance counter."""
        # A failure closes the files, or the next try would wait for this one's memory.
        with ExitStack() as stack:
            self._open_files(stack)
            self._connect()
            self._files = stack.pop_all()
        if startup.mission.task:
            self.ask(Assign("start-up", startup.mission.task))

    @property
    def moving(self) -> bool:
        return self._runtime.moving

    def ask(self, request: Request) -> None:
        self._runtime.ask(request)
        self._hurry()
        if isinstance(request, Pause) and request.reason:
            self._actuator.cancel_all()  # At once: the next cycle may have to wait.
        if isinstance(request, Assign):
            self._percepts.refresh()

    def interrupt_others(self) -> list[str]:
        """Cancel what other clients have set the robot to do. Returns the servers concerned."""
        return [] if self.agent.settings.dry_run else self._actuator.interrupt_others()

    async def tell(self, texts: Sequence[str]) -> str:
        """Returns once the facts are believed and stored. Raises `IcarusError` unless all will do."""
        if sum(map(len, texts)) + len(texts) > MAX_CHARACTERS:
            raise IcarusError(f"the facts are over the limit of {MAX_CHARACTERS:,} characters")
        facts = read_told(texts, self.agent.compiled.domain)
        answer = self._recall.offer(facts)
        answered = Future(executor=self._node.executor)
        answer.add_done_callback(answered.set_result)
        self._hurry()
        await answered
        answer.result()
        return f"stated {sum(facts.values())}, retracted {len(facts) - sum(facts.values())}"

    def reload(self) -> str:
        """Read the domain's file again. Raises `InputError`, and changes nothing, if it will not do."""
        domain = load_domain(Path(self.agent.compiled.domain.source))
        make_routes(self._startup.robot, domain)
        executor = self.agent.executor
        if executor.task:
            restate(executor.task.given, domain)
        for queued in executor.queue.waiting:
            restate(queued.task, domain)
        self.ask(Reload(domain))
        return f"{domain.source} takes over once nothing is in flight"

    def why(self, question: str) -> str:
        """It may take seconds, so it is not for the cycle's own process."""
        from icarus_ros.explanation.why_skill import Explainer

        last = self._runtime.last
        if last is None:
            raise IcarusError("no cycle has run yet")
        explainer = replace(Explainer.of(self.agent, last), effort=WHY_EXPANSIONS)
        answer = explainer.answer(question)
        stale = self.agent.why_stale(last.snapshot)
        return f"{answer}\nbut {stale}" if stale else answer

    def close(self, spin_once: Callable[[], None]) -> None:
        """Cancel the goal in flight and give its server a moment to stop, even if ROS time has."""
        self._timers.close()
        self._diagnostics.close()
        self.tasks.refusal = "the agent is shutting down"
        with self._files:
            try:
                self._runtime.close(self._now, partial(_repeat, spin_once, _SPINS_AT_SHUTDOWN))
                _repeat(spin_once, 2 * _SPINS_AT_SHUTDOWN)
            finally:
                self._actuator.cancel_all()  # Even if it is a fault in the cycle that stops the node.

    def snapshot(self, now: float) -> Snapshot:
        """With `notice`, the runtime's `Senses`: the percepts, and what is wrong with their topics."""
        self._began = time.perf_counter()
        snapshot = self._percepts.snapshot(now)
        if self._diagnostics.faults:
            troubles = [each for each in (*self._diagnostics.faults, snapshot.trouble) if each]
            snapshot = replace(snapshot, trouble="; ".join(troubles))
        if self._recall.needs_world and self._simulation_has_begun(snapshot):
            self._recall.enter_world(self._name_simulation(), now)
        return snapshot

    def notice(self, cycle: Cycle) -> None:
        self._percepts.notice(cycle, self._runtime.at_rest)

    def _open_files(self, stack: ExitStack) -> None:
        startup = self._startup
        mission = startup.mission
        log = self._node.get_logger()
        setup = Setup(
            mission.domain,
            mission.settings,
            startup.origin,
            seed=time.time_ns(),
            pace=Pace.REAL_TIME,
            expected=startup.robot.expected,
            memory=MemoryOptions(startup.job, startup.experience, startup.forget),
            servers=servers_of(startup.robot, self._node),
        )
        experience = stack.enter_context(Experience(startup.experience))
        self._assembly = stack.enter_context(closing(Assembly(setup, experience, log)))
        self._recorder = stack.enter_context(closing(Recorder(self._node, startup.record)))
        self.agent = self._assembly.new_agent()
        assert self._assembly.recall
        self._recall = self._assembly.recall
        known = sum(tally.attempts for tally in self._assembly.estimates.tallies.values())
        kept = f"{known} attempts known from {startup.experience}"
        log.info(
            f"domain {mission.domain.source}; {kept if startup.experience else 'no experience is kept'}"
        )

    def _connect(self) -> None:
        node = self._node
        robot = self._startup.robot
        settings = self.agent.settings
        self._journal = Journal(self.agent, self._assembly.estimates, robot.perception.frame)
        self._percepts = PerceptSource(node, robot.perception, settings, self._recorder, self._hear)
        routes = make_routes(robot, self.agent.compiled.domain)
        is_real = counts_as_real(self._startup.origin != REAL, settings.dry_run)
        mock_watch = MockWatch(node) if is_real else None
        self._actuator = NodeActuator(
            node, routes, mock_watch, self._hurry, settings.rate, lambda: self._runtime.at_rest
        )
        previews = make_previews(node, routes) if settings.dry_run else None
        self.tasks = TaskServer(node, lambda: self.agent.compiled.domain, self.ask, previews)
        self._cycles = self._recorder.publisher(
            "~/cycle", CYCLE, STREAM, self._journal.expect_new_reader
        )
        self._publish_attempt = self._recorder.publisher("~/attempts", ATTEMPT, HISTORY).publish
        self._publish_lost()
        self._diagnostics = Diagnostics(
            node,
            settings,
            self._percepts.inbox,
            self._actuator,
            self._recall,
            self._tick,
            self._needs_percepts,
        )
        observers: list[Observer] = [previews.offer] if previews else []
        observers += [self._publish, self.tasks.report, narrating(self._log), self._finish]
        observers.append(self._actuator.look_ahead)
        self._runtime = Runtime(
            self.agent, self, self._actuator, observers, [self._assembly], self._recall
        )
        self._pacing = Pacing(self._runtime)
        self._timers = CycleTimers(node, self._pacing, settings.rate, self._now)

    def _now(self) -> float:
        return time_on(self._node)

    def _hurry(self) -> None:
        self._timers.hurry()

    def _hear(self, topic: str) -> None:
        self._timers.hear(topic)

    def _tick(self) -> None:
        self._timers.force_tick()

    def _needs_percepts(self) -> bool:
        """A source may be for a binding, even if the domain reads no percepts."""
        has_sources = bool(self._startup.robot.perception.sources)
        return has_sources or self.agent.compiled.domain.needs_percepts

    def _seconds_taken(self) -> float:
        return time.perf_counter() - self._began

    def _simulation_has_begun(self, snapshot: Snapshot) -> bool:
        lacks_percepts = snapshot.stamp is None and self.agent.compiled.domain.needs_percepts
        return bool(snapshot.time) and not lacks_percepts

    def _name_simulation(self) -> str:
        """A simulation is known by its clock's publishers."""
        for topic in ("/clock", SHARED):
            found = self._node.get_publishers_info_by_topic(self._node.resolve_topic_name(topic))
            if found:
                return " ".join(sorted(bytes(each.endpoint_gid).hex() for each in found))
        return self.agent.run

    def _publish_lost(self) -> None:
        """The last run has published all its attempts but these."""
        while self._assembly.lost:
            self._publish_attempt(attempt_message(make, self._assembly.lost.pop(0)))

    def _publish(self, cycle: Cycle) -> None:
        compute_seconds = self._seconds_taken()
        self._publish_lost()
        for attempt in cycle.attempts:
            self._publish_attempt(attempt_message(make, attempt))
        if self._cycles.has_reader():
            self._cycles.publish(self._journal.message(make, cycle, compute_seconds))
        else:
            self._journal.pass_over()

    def _log(self, level: int, line: str) -> None:
        # rclpy ties a severity to each calling line, so these cannot be one call.
        if level >= logging.WARNING:
            self._node.get_logger().warning(line)
        else:
            self._node.get_logger().info(line)

    def _finish(self, cycle: Cycle) -> None:
        for ending in cycle.endings:
            self._ended(ending)
        self._diagnostics.note(cycle, self._seconds_taken(), self._pacing.between_ticks)


def _repeat(action: Callable[[], None], times: int) -> None:
    for _ in range(times):
        action()
