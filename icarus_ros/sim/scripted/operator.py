"""The user of a scripted world's agent: who starts it, gives it tasks, and tells it things."""

from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass

from icarus_ros.assembly import Assembly
from icarus_ros.cognition.agent import Agent
from icarus_ros.cognition.attempts import Actuator
from icarus_ros.cognition.cycle import Assign, Cycle, Ending, Pause, Reload, Result, Withdraw
from icarus_ros.errors import IcarusError, InputError
from icarus_ros.language.model import Domain, Fact
from icarus_ros.language.task import Task, restate
from icarus_ros.learning.jobs import RobotName, describe_job
from icarus_ros.recall import Log, Recall
from icarus_ros.runtime import Observer, Runtime, Senses
from icarus_ros.sim.scripted.disk import ScriptedDisk
from icarus_ros.sim.scripted.script import ScriptedWorld

Observe = Callable[[Agent], Iterable[Observer]]
"""Gives the observers of an agent that is about to start. After a crash there is a new one."""

_WHILE_DOWN = "it was cancelled while the agent was down"


@dataclass
class GivenTask:
    """A task, and its `ending` once it has one. It keeps its id when a restarted agent is given it again."""

    number: int
    task: Task
    ending: Ending | None = None
    withdrawn: bool = False
    replaced: bool = False

    @property
    def id(self) -> str:
        return f"task-{self.number}"


class ScriptedOperator:
    """Keeps what the user wants, and has each agent that starts go on with that.

    `runtime` is None while no agent runs.
    """

    def __init__(
        self, world: ScriptedWorld, assembly: Assembly, disk: ScriptedDisk, log: Log
    ) -> None:
        self.runtime: Runtime | None = None
        self.tasks: list[GivenTask] = []
        self.acknowledged: list[Mapping[Fact, bool]] = []
        """The facts of each `tell` that the last cycle has answered with success."""
        self.unanswered: list[Mapping[Fact, bool]] = []
        """The facts of each `tell` that a crash has cut short. They may or may not have been stored."""
        self.domain = world.mission.domain
        """As its file is now."""
        self._job = describe_job(RobotName("agent"), self.domain, world.mission.facts)
        self._assembly = assembly
        self._disk = disk
        self._log = log
        self._recall: Recall | None = None
        self._paused = False
        self._open: list[GivenTask] = []
        self._by_id: dict[str, GivenTask] = {}
        self._present = ""
        """The id of the task that the agent works on, or will when it has restarted."""
        self._offers: list[tuple[Mapping[Fact, bool], Future[None]]] = []

    @property
    def open_tasks(self) -> list[GivenTask]:
        """Those that have not ended, the oldest first."""
        self._open = [each for each in self._open if each.ending is None]
        return self._open

    @property
    def open_task(self) -> GivenTask | None:
        """The one that the agent works on, or else the newest."""
        tasks = self.open_tasks
        return next(
            (each for each in tasks if each.id == self._present), tasks[-1] if tasks else None
        )

    def given(self, task_id: str) -> GivenTask | None:
        return self._by_id.get(task_id)

    @property
    def has_succeeded(self) -> bool:
        """Whether the newest task has."""
        ending = self.tasks[-1].ending if self.tasks else None
        return ending is not None and ending.result is Result.SUCCEEDED

    def start(self, senses: Senses, actuator: Actuator, observe: Observe) -> None:
        agent = self._assembly.new_agent(self.domain)
        disk = self._disk
        writer = None if agent.settings.dry_run else disk
        self._recall = Recall(self._job, self.domain, disk, writer, forget=False, log=self._log)
        observers = [*observe(agent), self._notice]
        self.runtime = Runtime(agent, senses, actuator, observers, [self._assembly], self._recall)
        if self._paused:
            self.runtime.ask(Pause("paused"))
        unqueued = [each for each in self.open_tasks if not each.task.queue]
        for replaced in unqueued[:-1]:
            replaced.ending = _ended_unheard(
                replaced, Result.PREEMPTED, "a new task took its place"
            )
        for given in self.open_tasks:
            self._assign(given)

    def crash(self) -> None:
        self.runtime = None
        self._recall = None
        self.unanswered += [facts for facts, _ in self._offers]
        self._offers = []
        self.acknowledged = []
        for given in self.open_tasks:
            if given.withdrawn:
                given.ending = _ended_unheard(given, Result.CANCELLED, _WHILE_DOWN)
            elif given.replaced:
                given.ending = _ended_unheard(given, Result.PREEMPTED, "the agent crashed")

    def give(self, task: Task) -> None:
        given = GivenTask(len(self.tasks) + 1, task)
        replaced = None if task.queue else self.open_task
        if replaced and replaced.id == self._present:
            replaced.replaced = True
            if self.runtime is None:
                replaced.ending = _ended_unheard(
                    replaced, Result.PREEMPTED, "a new task took its place"
                )
        if not task.queue:
            self._present = given.id
        self.tasks.append(given)
        self._open.append(given)
        self._by_id[given.id] = given
        self._assign(given)

    def retry(self) -> None:
        last = self.tasks[-1] if self.tasks else None
        if last is None or self.has_succeeded or last.withdrawn:
            return
        is_in_queue = last.task.queue and last.ending is None
        if not is_in_queue:
            self.give(last.task)

    def cancel(self) -> None:
        given = self.open_task
        if given is None:
            return
        given.withdrawn = True
        if self.runtime:
            self.runtime.ask(Withdraw(given.id))
        else:
            given.ending = _ended_unheard(given, Result.CANCELLED, _WHILE_DOWN)

    def set_paused(self, paused: bool) -> None:
        if paused != self._paused and self.runtime:
            self.runtime.ask(Pause("paused" if paused else ""))
        self._paused = paused

    def reload(self, domain: Domain | None) -> None:
        """As on the node, a domain that an open task does not fit is refused."""
        domain = domain or self.domain
        try:
            for given in self.open_tasks:
                restate(given.task, domain)
        except IcarusError as error:
            self._log.warning(f"the reload was refused: {error}")
            return
        self.domain = domain
        if self.runtime:
            self.runtime.ask(Reload(domain))

    def tell(self, facts: Mapping[Fact, bool]) -> None:
        try:
            if self._recall is None:
                raise IcarusError("the agent is down")
            self._offers.append((facts, self._recall.offer(facts)))
        except IcarusError as error:
            self._log.warning(f"tell was refused: {error}")

    def _assign(self, given: GivenTask) -> None:
        """As on the node, a task that does not fit the agent's present domain is refused."""
        if self.runtime is None:
            return
        try:
            self.runtime.ask(
                Assign(given.id, restate(given.task, self.runtime.agent.compiled.domain))
            )
        except InputError as error:
            given.ending = _ended_unheard(given, Result.FAILED, f"it was refused: {error}")
            self._log.warning(f"the task was refused: {error}")

    def _notice(self, cycle: Cycle) -> None:
        for ending in cycle.endings:
            self._by_id[ending.task].ending = ending
        self._present = cycle.task if cycle.present else ""
        self.acknowledged = []
        for facts, answer in [offer for offer in self._offers if offer[1].done()]:
            self._offers.remove((facts, answer))
            if answer.exception():
                self._log.warning(f"tell was refused: {answer.exception()}")
            else:
                self.acknowledged.append(facts)


def _ended_unheard(given: GivenTask, result: Result, reason: str) -> Ending:
    """The end of a task that no agent could report."""
    return Ending(given.id, result, reason, 0, 0.0)
