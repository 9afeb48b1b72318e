"""The one loop around the agent. The node, `icarus run`, the Python interface and the tests all run it.

Each of them brings only its clock, its percepts, its actuator and its observers.
"""

import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Protocol

from icarus_ros.cognition.agent import Agent
from icarus_ros.cognition.attempts import Actuator, Answer, Cancel, Outcome, Report, Start, Status
from icarus_ros.cognition.cycle import (
    Assign,
    Cycle,
    Pause,
    Quit,
    Request,
    Revise,
    Snapshot,
    Withdraw,
)
from icarus_ros.cognition.selection.search import Allowance, unlimited
from icarus_ros.errors import InputError
from icarus_ros.language.task import read_facts
from icarus_ros.perception.hands import with_hands
from icarus_ros.recall import Recall

STOP_SECONDS = 2.0
"""How long a server is given to stop the robot, at shutdown."""

DISK_SECONDS = 0.02
"""How long a goal waits for the disk while another is out. After that it waits for the next cycle."""

Observer = Callable[[Cycle], None]
"""Is shown each cycle once its commands are out: a log, a recording, a publisher."""


class Senses(Protocol):
    """Where a cycle's percepts come from."""

    def snapshot(self, now: float) -> Snapshot: ...

    def notice(self, cycle: Cycle) -> None:
        """Learn what the agent has set the robot to do."""


class Worker(Protocol):
    """Does slow work between cycles, as the planner and the learner do."""

    def attend(self, cycle: Cycle) -> None:
        """Take on what a cycle wants done."""

    def requests(self) -> Iterable[Request]:
        """The results that have come since the last call."""


class Runtime:
    """Runs one agent's cycles, and connects them to the world. With a `recall`, its memory is stored."""

    def __init__(
        self,
        agent: Agent,
        senses: Senses,
        actuator: Actuator,
        observers: Iterable[Observer] = (),
        workers: Iterable[Worker] = (),
        recall: Recall | None = None,
    ) -> None:
        self.agent = agent
        self.requests: list[Request] = []
        """For the next cycle."""
        self.last: Cycle | None = None
        self.at_rest = False
        """Whether the present cycle, or else the last, began with no task, no request and no goal out."""
        self._senses = senses
        self._actuator = actuator
        self._observers = list(observers)
        self._workers = list(workers)
        self._recall = recall
        self._unsent: list[Outcome] = []
        self._unstored: dict[str, Start] = {}
        """The goals that wait for the disk, by their attempts."""

    @property
    def moving(self) -> bool:
        """Whether a server may be working on a goal of ours."""
        return self.agent.executor.supervisor.moving

    @property
    def open_tasks(self) -> list[str]:
        """The ids of the present task, of those in the queue, and of those that have just been given."""
        executor = self.agent.executor
        task_ids = [executor.task.id] if executor.task else []
        task_ids += [queued.id for queued in executor.queue.waiting]
        return task_ids + [request.id for request in self.requests if isinstance(request, Assign)]

    @property
    def awaits_slow_work(self) -> bool:
        """Whether the agent waits for the planner or for the disk."""
        return self._awaits_disk or bool(self.last and self.last.plan_wanted)

    def slow_work_is_done(self) -> bool:
        """Whether the next cycle would hear from either."""
        answers = self._take_workers_requests()
        self.requests += answers
        is_stored = self._awaits_disk and not (self._recall and self._recall.is_writing)
        return bool(answers) or is_stored

    def ask(self, request: Request) -> None:
        """The next cycle grants it."""
        self.requests.append(request)

    def tick(self, now: float, allowance: Allowance = unlimited) -> Cycle:
        """Run one cycle on the newest percepts."""
        return self.step(self.look(now), allowance)

    def look(self, now: float) -> Snapshot:
        """The newest percepts."""
        return with_hands(self._senses.snapshot(now), self.agent.compiled.domain)

    def step(self, snapshot: Snapshot, allowance: Allowance = unlimited) -> Cycle:
        """Run one cycle. Its cancels go out first. Its goal waits until memory is safe from a crash."""
        executor = self.agent.executor
        moving = self.moving
        requests = self._take_requests(moving)
        self.at_rest = not (requests or moving or executor.task or executor.queue.waiting)
        reports = [*self._unsent, *map(self._with_facts_read, self._actuator.drain())]
        self._unsent = []
        cycle = self.agent.step(snapshot, reports, requests, allowance, self._cancel)
        self.last = cycle

        if cycle.goal:
            self._unstored[cycle.goal.attempt] = cycle.goal
        if self._store(cycle):
            self._send_unstored()

        self._senses.notice(cycle)
        for worker in self._workers:
            worker.attend(cycle)
        for observer in self._observers:
            observer(cycle)
        return cycle

    def take_in_what_was_learned(self, now: float) -> None:
        """Run one more cycle if a model has been fitted since the last, so that a recording has it."""
        self.requests += self._take_workers_requests()
        if any(isinstance(request, Revise) for request in self.requests):
            self.tick(now)

    def close(self, clock: Callable[[], float], pause: Callable[[], None]) -> None:
        """End every task, and give the robot a moment to stop. `pause` lets its server's news come in."""
        queued = {each.id for each in self.agent.executor.queue.waiting}
        for task_id in self.open_tasks:
            if task_id not in queued:
                self.ask(Withdraw(task_id))
        if queued:  # They end with the last cycle, whose reason tells their clients why.
            self.ask(Pause("the agent is shutting down"))
        deadline = time.monotonic() + STOP_SECONDS  # The agent's own clock may have stopped.
        while self.moving and time.monotonic() < deadline:
            self.tick(clock())
            pause()
        self.ask(Quit())
        self.tick(clock())

    @property
    def _awaits_disk(self) -> bool:
        return bool(self._unstored or (self._recall and self._recall.has_offers))

    def _take_requests(self, moving: bool) -> list[Request]:
        requests = self._recall.requests(self.agent, wait=not moving) if self._recall else []
        requests += self.requests
        self.requests = []
        return requests + self._take_workers_requests()

    def _take_workers_requests(self) -> list[Request]:
        return [request for worker in self._workers for request in worker.requests()]

    def _with_facts_read(self, report: Report) -> Report:
        """Only a success answers. An answer that cannot be read leaves the step's outcome unknown."""
        if not isinstance(report, Outcome) or not report.facts:
            return report
        if report.status is not Status.SUCCEEDED:
            return replace(report, facts=())
        if isinstance(report.facts, Answer):
            return report
        facts = report.facts
        is_several = isinstance(facts, Iterable) and not isinstance(facts, str | Mapping)
        texts = map(str, facts) if is_several else [str(facts)]
        try:
            return replace(report, facts=Answer(read_facts(texts, self.agent.compiled.domain)))
        except InputError as error:
            return Outcome(report.attempt, Status.UNKNOWN, f"its answer cannot be read: {error}")

    def _cancel(self, cancel: Cancel) -> None:
        if self._unstored.pop(cancel.attempt, None):
            self._unsent.append(Outcome(cancel.attempt, Status.UNSENT, "the disk was slow"))
        else:
            self._actuator.submit(cancel)

    def _store(self, cycle: Cycle) -> bool:
        """Store a cycle's memory. Returns whether the goals that wait for that may go."""
        if self._recall is None:
            return True
        # While a goal is out the disk is hardly waited for, since the next cycle may have to cancel it.
        actions = self.agent.executor.supervisor.actions
        is_out = any(a.tracker.busy and a.start.attempt not in self._unstored for a in actions)
        self._recall.store(cycle, wait=not is_out)
        return not (is_out and self._unstored) or self._recall.catch_up(DISK_SECONDS)

    def _send_unstored(self) -> None:
        for start in self._unstored.values():
            self._send(start)
        self._unstored = {}

    def _send(self, start: Start) -> None:
        """A step is not begun while memory cannot be stored."""
        hold = self._recall.why_hold(self.agent) if self._recall else ""
        if hold:
            self._unsent.append(Outcome(start.attempt, Status.UNSENT, hold))
        else:
            self._actuator.submit(start)
