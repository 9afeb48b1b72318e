"""The agent's cycle: believe, supervise, decide, act."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from icarus_ros.cognition.attempts import Report, Verdict, attempt_id
from icarus_ros.cognition.cycle import (
    Assign,
    Cycle,
    Ending,
    Hold,
    Pause,
    Planned,
    Quit,
    Recalled,
    Reload,
    Request,
    Result,
    Revise,
    Snapshot,
    Tell,
    Withdraw,
)
from icarus_ros.cognition.debounce import Debouncer
from icarus_ros.cognition.execution.certainty import Certainty
from icarus_ros.cognition.execution.deciding import Decider, Decision
from icarus_ros.cognition.execution.running_step import RunningStep
from icarus_ros.cognition.execution.running_task import RunningTask
from icarus_ros.cognition.execution.supervisor import Exchange, Supervisor
from icarus_ros.cognition.execution.unsure_steps import success_is_unsure
from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.matching.limits import TooLarge
from icarus_ros.cognition.memory import AgentMemory
from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.selection.choice import Chooser, HighestValue
from icarus_ros.cognition.selection.search import Allowance, unlimited
from icarus_ros.cognition.settings import Settings
from icarus_ros.cognition.value.compiled_domain import CompiledDomain
from icarus_ros.cognition.value.prediction import Estimator, Predictor
from icarus_ros.cognition.value.rewards import Rewards
from icarus_ros.errors import InputError
from icarus_ros.language.model import Domain, Fact
from icarus_ros.language.task import Task, restate

CLOCK_JUMP = 5.0
"""Seconds by which a cycle must be late for the clock to count as having jumped."""

_SHOWN_UNSURE = 3


class Agent:
    """ICARUS, one cycle at a time. The same inputs always give the same cycles.

    `run` must be unique: attempts are named after it. `origin` says whether they are real. A goal may
    name the `expected` objects, by their folded names, before they have been perceived.
    """

    def __init__(
        self,
        compiled: CompiledDomain,
        estimator: Estimator,
        settings: Settings,
        run: str,
        origin: str,
        chooser: Chooser | None = None,
        expected: Iterable[str] = (),
    ) -> None:
        self.estimator = estimator
        self.settings = settings
        self.run = run
        self.origin = origin
        self.expected = sorted(expected)
        self.chooser = chooser or HighestValue(settings.switch_margin)
        self.memory = AgentMemory()
        self.stores_memory = False
        self.held = ""
        """Why memory cannot be stored just now."""
        self.supervisor = Supervisor(settings, origin, self.memory)
        self.running_task: RunningTask | None = None
        self.ended_task: RunningTask | None = None
        """One that ended in the last cycle, for questions about that."""
        self.cycles = 0
        self.time: float | None = None
        self.paused = ""
        self._leaving: list[tuple[RunningTask, Result, str]] = []
        self._next_domain: Domain | None = None
        self._use(compiled)

    def step(
        self,
        snapshot: Snapshot,
        reports: Iterable[Report] = (),
        requests: Iterable[Request] = (),
        allowance: Allowance = unlimited,
    ) -> Cycle:
        """Run one cycle. A search that uses up its `allowance` goes on in the next."""
        self.cycles += 1
        now = snapshot.time
        requests = tuple(requests)
        elapsed = self._keep_time(now)
        self._grant(requests, snapshot)
        exchange = Exchange(
            now, attempt_id(self.run, self.cycles), tuple(reports), self.memory.facts
        )
        if not self.compiled.domain.needs_percepts:
            snapshot = replace(snapshot, stamp=now, trouble="")
        task = self.running_task
        goal = task.task.goal if task else ()
        acted = self.supervisor.running is not None
        try:
            beliefs = self._believe_and_supervise(snapshot, goal, exchange)
            decision = self._decide(snapshot, beliefs, exchange, elapsed, allowance)
            if decision.result is Result.SUCCEEDED and self._may_be_unstored(exchange, acted):
                # By the next cycle it is known whether what the success rests on has been stored.
                decision = replace(decision, result=None, reason="storing memory")
        except TooLarge as error:
            beliefs = Beliefs(snapshot.scene, self.compiled.inference.nothing_believed(goal))
            self._learn(self.supervisor.watch_blind(exchange, str(error)), exchange)
            decision = (
                Decider(task).hold_up(str(error), now) if task else Decision(reason=str(error))
            )
        if decision.result:
            self._leave(decision.result, decision.reason, now)
        searched = decision.searched
        steps = self.supervisor.steps
        tree, done = task.shown if task else (None, ())
        return Cycle(
            number=self.cycles,
            snapshot=snapshot,
            reports=exchange.reports,
            requests=requests,
            beliefs=beliefs,
            rewards=task.predictor.rewards if task else self._taskless,
            task=task.id if task else "",
            commands=tuple(exchange.commands),
            attempts=tuple(exchange.attempts),
            endings=self._end_tasks(beliefs, now),
            step=steps[0].start.step if steps else "",
            skill=beliefs.scene.show(tree.instance) if tree else "",
            done=done,
            running=decision.choice or (searched.alternatives.running if searched else None),
            chosen=decision.choice,
            candidates=tuple(searched.alternatives.candidates) if searched else (),
            allowed=searched.search.expansions
            if searched and not searched.search.finished
            else None,
            cut=searched.cut if searched else "",
            idle=self._with_memory_trouble(decision.reason) if decision.reason else "",
            waits=tuple(exchange.waits),
            withheld=exchange.withheld,
            foreseen=searched.alternatives.state if searched and searched.foreseen else None,
            in_flight=tuple(s.execution.attempt for s in steps if not s.execution.judged),
            remembered=self.memory.facts,
            unsure=self.memory.unsure,
            at_stake=self.supervisor.at_stake,
            plan_wanted=self.running_task.planning.wanted if self.running_task else None,
        )

    @property
    def in_transition(self) -> bool:
        """Whether an attempt in flight belongs to a task or a domain that is on its way out."""
        steps = self.supervisor.steps
        return bool(self._next_domain) or any(step.task is not self.running_task for step in steps)

    def why_stale(self, snapshot: Snapshot) -> str:
        """Why a snapshot says nothing of the present, if it does not."""
        limit = self.settings.stale_after
        if snapshot.stamp is not None and snapshot.time - snapshot.stamp <= limit:
            return ""
        return _with_trouble(f"the percepts are more than {limit:g} s old", snapshot.trouble)

    def predictor_for(self, task: Task | None) -> Predictor:
        rewards = Rewards(self.compiled.domain, task, self.settings.goal_reward)
        return Predictor(self.compiled, rewards, self.estimator, self.settings)

    def take_up(self, assignment: Assign, now: float) -> RunningTask:
        """Make a task the present one."""
        predictor = self.predictor_for(assignment.task)
        self.running_task = RunningTask(assignment, now, predictor, self.chooser, self.expected)
        return self.running_task

    def _use(self, compiled: CompiledDomain) -> None:
        self.compiled = compiled
        self.debouncer = Debouncer(compiled.inference, self.settings.confirm_frames)
        self._taskless = self.predictor_for(None).rewards

    def _keep_time(self, now: float) -> float | None:
        """The seconds since the last cycle, 0 across a jump. None if the clock stands still."""
        last, self.time, task = self.time, now, self.running_task
        elapsed = 0.0 if last is None else now - last
        if 0 <= elapsed <= CLOCK_JUMP + 2 / self.settings.rate:
            if self.paused and task:
                task.stay_paused(elapsed)
            return None if now == last else elapsed
        self.supervisor.clock_jumped(now)
        if task:
            task.clock_jumped(elapsed)
        return 0.0

    def _grant(self, requests: Iterable[Request], snapshot: Snapshot) -> None:
        now = snapshot.time
        for request in requests:
            match request:
                case Assign():
                    self._leave(Result.PREEMPTED, "a new task took its place", now)
                    self.take_up(request, now)
                case Withdraw(name) if self.running_task and self.running_task.id == name:
                    self._leave(Result.CANCELLED, "the task was cancelled", now)
                case Pause(reason):
                    self.paused = reason
                    if reason and (running := self.supervisor.running):
                        self.supervisor.stop(Verdict.CANCELLED, reason, now, [running])
                case Reload(domain):
                    # A wait for effects loses nothing by beginning again. One for seconds would.
                    waits = [wait for wait in self.supervisor.waits if not wait.start.arguments]
                    self._next_domain = domain
                    self.supervisor.stop(Verdict.CANCELLED, "the domain was reloaded", now, waits)
                case Tell(facts):
                    self._hear(facts, now)
                case Recalled(unsure):
                    self.stores_memory = True
                    self.memory.unsure += unsure
                case Hold(reason):
                    self.held = reason
                case Planned() if self.running_task:
                    self.running_task.planning.take(request)
                case Revise(models):
                    self.estimator.revise(models)
                case Quit():
                    self._leave(Result.CANCELLED, "the agent shut down", now)
                    self.supervisor.abandon()
        if (task := self.running_task) and 0 < task.task.timeout <= now - task.progress.began:
            self._leave(Result.FAILED, f"the task's {task.task.timeout:g} s ran out", now)
        if self._next_domain and not self.supervisor.steps:
            self._reload(self._next_domain, snapshot.scene, now)

    def _hear(self, told: Mapping[Fact, bool], now: float) -> None:
        before = self.memory.facts
        answered = self.memory.tell(told)
        if task := self.running_task:
            for unsure in answered:
                task.hear_of(unsure, worked=unsure.is_confirmed_by(told))
            if answered or self.memory.facts is not before:
                task.planning.reconsider(now, self.settings.improve_time)

    def _reload(self, domain: Domain, scene: Scene, now: float) -> None:
        self._use(CompiledDomain(domain))
        self._next_domain = None
        if old := self.running_task:
            try:
                self.take_up(Assign(old.id, restate(old.task, domain)), now).take_over(old, scene)
            except InputError as error:
                self._leave(Result.FAILED, f"it does not fit the reloaded domain: {error}", now)

    def _believe_and_supervise(
        self, snapshot: Snapshot, goal: tuple[Fact, ...], exchange: Exchange
    ) -> Beliefs:
        scene = snapshot.scene
        domain = self.compiled.domain
        acting = bool(self.supervisor.running)
        beliefs = self.debouncer.update(
            scene, snapshot.stamp, goal, acting, self.memory.rows(domain)
        )
        stale = self.why_stale(snapshot)
        self._learn(
            self.supervisor.watch(exchange, snapshot, beliefs, self.debouncer, stale), exchange
        )
        if exchange.remembered:
            return self.debouncer.infer(scene, goal, self.memory.rows(domain))
        return beliefs

    def _learn(self, judged: list[RunningStep], exchange: Exchange) -> None:
        if exchange.remembered:
            self.memory.change(exchange.remembered)
        for step in judged:
            self.estimator.learn(step.execution.attempt)
            if step.execution.cancelled_by_others and step.task is self.running_task:
                reason = f"someone else cancelled {step.start.step}"
                self._leave(Result.CANCELLED, reason, exchange.now)

    def _decide(
        self,
        snapshot: Snapshot,
        beliefs: Beliefs,
        exchange: Exchange,
        elapsed: float | None,
        allowance: Allowance,
    ) -> Decision:
        task = self.running_task
        supervisor = self.supervisor
        trouble = snapshot.trouble
        if running := supervisor.running:
            if task is None or self.in_transition or running.execution.judged or self.held:
                return Decision(reason=supervisor.why_idle)
            certainty = Certainty(snapshot, beliefs, self.debouncer, task.predictor)
            searched = supervisor.offer_preemption(exchange, beliefs, certainty, allowance)
            searched = searched or task.foresee(beliefs, allowance)
            return Decision(reason=supervisor.why_idle, searched=searched)
        if task is None:
            return Decision(reason=self.paused or "there is no task")
        if hindrance := self.paused or self._why_wait(snapshot, clock_stands=elapsed is None):
            task.stand_by(elapsed or 0.0)
            return Decision(reason=_with_trouble(hindrance, trouble))
        certainty = Certainty(snapshot, beliefs, self.debouncer, task.predictor)
        if success_is_unsure(task, beliefs, self.memory):
            return Decider(task).hold_up("it is unknown whether the task is done", exchange.now)
        decision = Decider(task).decide(
            beliefs, certainty, exchange.unavailable, exchange.now, allowance
        )
        if decision.ended:
            self.memory.change(
                task.predictor.remembered_effects([decision.ended], self.memory.facts)
            )
        if decision.choice is None:
            task.stop_waiting_to_see()
            return replace(decision, reason=_with_trouble(decision.reason, trouble))
        reason = supervisor.start(task, decision.choice, exchange, beliefs, certainty)
        return replace(decision, reason=_with_trouble(reason, trouble * task.waits_to_see))

    def _may_be_unstored(self, exchange: Exchange, acted: bool) -> bool:
        """Whether memory has changed in this cycle, or may have while the agent `acted`."""
        if not (self.stores_memory and self.compiled.domain.remembered):
            return False
        return acted or self.memory.facts is not exchange.memory

    def _with_memory_trouble(self, reason: str) -> str:
        """A reason, and then what the user must mend or answer about memory."""
        unsure = self.memory.unsure_in(self.compiled.domain)
        troubles = [self.held, *map(str, unsure[:_SHOWN_UNSURE])]
        return "; ".join([reason, *(each for each in troubles if each not in reason)])

    def _why_wait(self, snapshot: Snapshot, clock_stands: bool) -> str:
        if self.held:
            return self.held
        if self._next_domain:
            return "changing to the reloaded domain"
        if clock_stands:
            return "the clock stands still"
        if snapshot.stamp is None or not self.debouncer.ready:
            return "waiting for percepts"
        if snapshot.stamp - snapshot.time > self.settings.stale_after:
            return "the percepts are stamped in the future; do all nodes use the same clock?"
        return self.why_stale(snapshot)

    def _leave(self, result: Result, reason: str, now: float) -> None:
        """Give up the present task."""
        if self.running_task:
            if result is Result.FAILED:
                reason = self._with_memory_trouble(reason)
            self._leaving.append((self.running_task, result, reason))
            self.running_task = None
            self.supervisor.stop(Verdict.CANCELLED, reason, now, self.supervisor.steps)

    def _end_tasks(self, beliefs: Beliefs, now: float) -> tuple[Ending, ...]:
        """Those that were given up, except one whose attempt has yet to end."""
        over = [entry for entry in self._leaving if not self.supervisor.owes_verdict(entry[0])]
        self._leaving = [entry for entry in self._leaving if entry not in over]
        self.ended_task = over[-1][0] if over else None
        return tuple(task.ending(result, reason, beliefs, now) for task, result, reason in over)


def _with_trouble(reason: str, trouble: str) -> str:
    """Perception's troubles follow a reason, less those that it tells of already."""
    news = [part for part in dict.fromkeys(trouble.split("; ")) if part not in reason]
    return "; ".join([reason, *news])
