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


@dataclass
class GivenTask:
    """A task, and its `ending` once it has one. It keeps its id when a restarted agent is given it again."""

    id: str
    task: Task
    ending: Ending | None = None
    withdrawn: bool = False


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
        self._offers: list[tuple[Mapping[Fact, bool], Future[None]]] = []

    @property
    def open_task(self) -> GivenTask | None:
        """The newest task that has not ended."""
        return next((each for each in reversed(self.tasks) if each.ending is None), None)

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
        if self.open_task:
            self._assign(self.open_task)

    def crash(self) -> None:
        self.runtime = None
        self._recall = None
        self.unanswered += [facts for facts, _ in self._offers]
        self._offers = []
        self.acknowledged = []
        for replaced in [each for each in self.tasks[:-1] if each.ending is None]:
            replaced.ending = Ending(replaced.id, Result.PREEMPTED, "the agent crashed", 0, 0.0)
        if self.open_task and self.open_task.withdrawn:
            self.cancel()

    def give(self, task: Task) -> None:
        replaced = self.open_task
        if replaced and self.runtime is None:
            replaced.ending = Ending(
                replaced.id, Result.PREEMPTED, "a new task took its place", 0, 0.0
            )
        self.tasks.append(GivenTask(f"task-{len(self.tasks) + 1}", task))
        self._assign(self.tasks[-1])

    def retry(self) -> None:
        if self.tasks and not (self.has_succeeded or self.tasks[-1].withdrawn):
            self.give(self.tasks[-1].task)

    def cancel(self) -> None:
        given = self.open_task
        if given is None:
            return
        given.withdrawn = True
        if self.runtime:
            self.runtime.ask(Withdraw(given.id))
        else:
            given.ending = Ending(
                given.id, Result.CANCELLED, "it was cancelled while the agent was down", 0, 0.0
            )

    def set_paused(self, paused: bool) -> None:
        if paused != self._paused and self.runtime:
            self.runtime.ask(Pause("paused" if paused else ""))
        self._paused = paused

    def reload(self, domain: Domain | None) -> None:
        """As on the node, a domain that the open task does not fit is refused."""
        domain = domain or self.domain
        try:
            if self.open_task:
                restate(self.open_task.task, domain)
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
            given.ending = Ending(given.id, Result.FAILED, f"it was refused: {error}", 0, 0.0)
            self._log.warning(f"the task was refused: {error}")

    def _notice(self, cycle: Cycle) -> None:
        for ending in cycle.endings:
            next(each for each in self.tasks if each.id == ending.task).ending = ending
        self.acknowledged = []
        for facts, answer in [offer for offer in self._offers if offer[1].done()]:
            self._offers.remove((facts, answer))
            if answer.exception():
                self._log.warning(f"tell was refused: {answer.exception()}")
            else:
                self.acknowledged.append(facts)
