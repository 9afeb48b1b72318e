"""The agent's cycle: take requests, believe, supervise, decide, act."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from icarus_ros.cognition.addresses import Servers
from icarus_ros.cognition.attempts import Cancel, Outcome, Report, attempt_id
from icarus_ros.cognition.cycle import (
    Assign,
    Cycle,
    Hold,
    Pause,
    Planned,
    QueuedTask,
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
from icarus_ros.cognition.execution.decisions import Decision, Go, Idle, Preempt, Suspend
from icarus_ros.cognition.execution.executor import Executor
from icarus_ros.cognition.execution.guarded_attributes import GuardedAttributes
from icarus_ros.cognition.execution.hold_ups import hold_ups
from icarus_ros.cognition.execution.progress import IdleKind
from icarus_ros.cognition.execution.reasons import with_memory_trouble, with_trouble
from icarus_ros.cognition.execution.reporting import activity_reports, waiting_steps
from icarus_ros.cognition.execution.running_task import RunningTask
from icarus_ros.cognition.execution.selecting import Selection
from icarus_ros.cognition.execution.situation import Situation
from icarus_ros.cognition.execution.stakes import Stakes
from icarus_ros.cognition.execution.supervisor import StepNews
from icarus_ros.cognition.execution.task_outcome import idle_or_fail
from icarus_ros.cognition.execution.unavailability import unavailable
from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.matching.limits import TooLarge
from icarus_ros.cognition.memory import AgentMemory
from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.selection.choice import Chooser, HighestValue
from icarus_ros.cognition.selection.search import Allowance, unlimited
from icarus_ros.cognition.settings import Settings
from icarus_ros.cognition.value.compiled_domain import CompiledDomain, compiled_domain
from icarus_ros.cognition.value.prediction import Estimator, Predictor
from icarus_ros.cognition.value.rewards import Rewards
from icarus_ros.errors import InputError
from icarus_ros.language.model import Domain, Fact, Row
from icarus_ros.language.task import Task, restate

CLOCK_JUMP = 5.0
"""Seconds by which a cycle must be late for the clock to count as having jumped."""

_MISFIT = "it does not fit the reloaded domain"


class Agent:
    """ICARUS, one cycle at a time. The same inputs always give the same cycles.

    `run` must be unique: attempts are named after it. `origin` says whether they are real. A goal may
    name the `expected` objects, by their folded names, before they have been perceived. `servers` says
    which actions share a server.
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
        servers: Servers | None = None,
    ) -> None:
        self.estimator = estimator
        self.settings = settings
        self.run = run
        self.origin = origin
        self.expected = sorted(expected)
        self.servers = servers or {}
        self.chooser = chooser or HighestValue(settings.switch_margin)
        self.memory = AgentMemory()
        self.guarded_attributes = GuardedAttributes()
        self.stores_memory = False
        self.executor = Executor(self.memory)
        self.cycles = 0
        self.time: float | None = None
        self.situation: Situation | None = None
        """What the last cycle knew. None if it had no beliefs."""
        self.has_more = False
        """Whether the last cycle has left something that the next could do at once."""
        self._stakes = Stakes()
        self._use(compiled)

    def step(
        self,
        snapshot: Snapshot,
        reports: Iterable[Report] = (),
        requests: Iterable[Request] = (),
        allowance: Allowance = unlimited,
        call_off: Callable[[Cancel], None] = lambda cancel: None,
    ) -> Cycle:
        """Run one cycle. A search that uses up its `allowance` goes on in the next.

        `call_off` is given each of the cycle's cancels as soon as it is known, before any search.
        """
        executor = self.executor
        now = snapshot.time
        reports = tuple(reports)
        requests = tuple(requests)
        self.cycles += 1
        elapsed = self._keep_time(now)
        for request in requests:
            self._grant(request, now)
        executor.check_timeout(now)
        if executor.next_domain and not executor.supervisor.steps:
            self._reload(executor.next_domain, snapshot.scene, now)
        if executor.task is None and executor.queue.waiting:
            self._take_next(executor.queue.waiting[0], now)
        if not self.compiled.domain.needs_percepts:
            snapshot = replace(snapshot, stamp=now, trouble="")

        task = executor.task  # The cycle is reported as this task's, even if that ends in it.
        goal = task.given.goal if task else ()
        news: list[StepNews] = []
        try:
            situation = self._believe(snapshot, goal, reports, elapsed, allowance)
            self.situation = situation
            decision, selection = self._supervise_and_decide(situation, goal, news, call_off)
            beliefs = situation.beliefs
        except TooLarge as error:
            self.situation = None
            beliefs = Beliefs(snapshot.scene, self.compiled.inference.nothing_believed(goal))
            blind = executor.supervise_blind(now, _outcomes(reports), str(error))
            news += self._act_on(blind, call_off)
            decision = idle_or_fail(task, str(error), now) if task else Idle(str(error))
            selection = Selection()
        executor.apply(decision, selection, beliefs, now, elapsed or 0.0)
        self.has_more = executor.has_more_after(decision)
        return self._report(snapshot, reports, requests, task, beliefs, news, decision, selection)

    def why_stale(self, snapshot: Snapshot) -> str:
        """Why a snapshot says nothing of the present, if it does not."""
        limit = self.settings.stale_after
        if snapshot.stamp is not None and snapshot.time - snapshot.stamp <= limit:
            return ""
        return with_trouble(f"the percepts are more than {limit:g} s old", snapshot.trouble)

    def predictor_for(self, task: Task | None) -> Predictor:
        rewards = Rewards(self.compiled.domain, task, self.settings.goal_reward)
        return Predictor(
            self.compiled, rewards, self.estimator, self.settings, servers=self.servers
        )

    def new_task(self, assignment: Assign, now: float) -> RunningTask:
        predictor = self.predictor_for(assignment.task)
        return RunningTask(assignment, now, predictor, self.chooser, self.expected)

    def _replace_task(self, assignment: Assign, now: float) -> None:
        """The new task runs at once, whatever is in the queue."""
        self.executor.make_way(now)
        task = self.new_task(assignment, now)
        task.rank = max([task.rank, *(queued.rank for queued in self.executor.queue.waiting[:1])])
        self.executor.task = task

    def _take_next(self, queued: QueuedTask, now: float) -> None:
        task = self.executor.queue.take(queued)
        if task:
            task.resume(now)
        self.executor.task = task or self.new_task(Assign(queued.id, queued.task), now)

    def _use(self, compiled: CompiledDomain) -> None:
        self.compiled = compiled
        self.debouncer = Debouncer(compiled.inference, self.settings.confirm_frames)
        self._rewards_with_no_task = self.predictor_for(None).rewards

    def _keep_time(self, now: float) -> float | None:
        """The seconds since the last cycle, 0 across a jump. None if the clock stands still."""
        last = self.time
        self.time = now
        if now == last:
            return None
        elapsed = 0.0 if last is None else now - last
        if 0 <= elapsed <= CLOCK_JUMP + 2 / self.settings.rate:
            self.executor.time_passed(elapsed)
            return elapsed
        self.executor.clock_jumped(elapsed, now)
        return 0.0

    def _grant(self, request: Request, now: float) -> None:
        executor = self.executor
        match request:
            case Assign(task_id, task) if task.queue:
                executor.enqueue(QueuedTask(task_id, task, task.priority))
            case Assign():
                self._replace_task(request, now)
            case Withdraw(task_id):
                executor.withdraw(task_id, now)
            case Pause(reason):
                executor.pause(reason, now)
            case Reload(domain):
                executor.reload(domain, now)
            case Tell(facts):
                executor.hear(facts, now)
            case Recalled(unsure, stranded):
                self.stores_memory = True
                self.memory.unsure += unsure
                self.memory.keep_stranded(self.memory.stranded + stranded)
            case Hold(reason):
                executor.held = reason
            case Planned() if executor.task:
                executor.task.planning = executor.task.planning.answered(request)
            case Revise(models):
                self.estimator.revise(models)
            case Quit():
                executor.quit(now)

    def _reload(self, domain: Domain, scene: Scene, now: float) -> None:
        self._use(compiled_domain(domain))
        executor = self.executor
        queue = executor.queue
        executor.next_domain = None

        def carried_over(old: RunningTask) -> RunningTask:
            task = self.new_task(Assign(old.id, restate(old.given, domain)), now)
            task.take_over(old, scene)
            return task

        restated = []
        for queued in queue.waiting:
            try:
                restated.append(queued._replace(task=restate(queued.task, domain)))
            except InputError as error:
                executor.end_queued(queued, Result.FAILED, f"{_MISFIT}: {error}", now)
        queue.waiting = tuple(restated)
        queue.suspended = {key: carried_over(task) for key, task in queue.suspended.items()}
        try:
            executor.task = executor.task and carried_over(executor.task)
        except InputError as error:
            executor.end_task(Result.FAILED, f"{_MISFIT}: {error}", now)

    def _expects_change_of(self, objects: Row) -> bool:
        """Whether an action in flight has the whole robot, or one of a belief's objects if that has any."""
        steps = [action.primitive for action in self.executor.supervisor.actions]
        return any(
            step.decomposition.uses is None
            or not objects
            or not set(objects).isdisjoint(step.objects)
            for step in steps
        )

    def _believe(
        self,
        snapshot: Snapshot,
        goal: tuple[Fact, ...],
        reports: Sequence[Report],
        elapsed: float | None,
        allowance: Allowance,
    ) -> Situation:
        remembered = self.memory.relations(self.compiled.domain)
        beliefs = self.debouncer.update(
            snapshot.scene, snapshot.stamp, goal, self._expects_change_of, remembered
        )
        self.guarded_attributes.see(snapshot.scene, self.compiled.domain)
        stale = self.why_stale(snapshot)
        return Situation(
            snapshot=snapshot,
            beliefs=beliefs,
            debouncer=self.debouncer,
            domain=self.compiled.domain,
            guarded_attributes=self.guarded_attributes,
            memory=self.memory,
            outcomes=_outcomes(reports),
            unavailable=unavailable(reports, self.compiled.domain),
            stale=stale,
            unready=self._why_unready(snapshot, clock_stands=elapsed is None) or stale,
            allowance=allowance,
            attempt_id=attempt_id(self.run, self.cycles),
            origin=self.origin,
        )

    def _why_unready(self, snapshot: Snapshot, clock_stands: bool) -> str:
        if clock_stands:
            return "the clock stands still"
        if snapshot.stamp is None or not self.debouncer.ready:
            return "waiting for percepts"
        if snapshot.stamp - snapshot.time > self.settings.stale_after:
            return "the percepts are stamped in the future; do all nodes use the same clock?"
        return ""

    def _supervise_and_decide(
        self,
        situation: Situation,
        goal: tuple[Fact, ...],
        news: list[StepNews],
        call_off: Callable[[Cancel], None],
    ) -> tuple[Decision, Selection]:
        """It adds to `news` as soon as there is any, which must go out even if deciding raises."""
        acted = bool(self.executor.supervisor.actions)
        facts_before = self.memory.facts
        news += self._act_on(self.executor.supervise(situation), call_off)
        memory_changed = self.memory.facts is not facts_before
        if memory_changed:
            remembered = self.memory.relations(self.compiled.domain)
            situation.beliefs = self.debouncer.infer(situation.scene, goal, remembered)
        before = self.executor.supervisor.values_before
        if before:
            situation.beliefs = replace(situation.beliefs, before=before)
        may_be_unstored = acted or memory_changed
        storing = self.stores_memory and bool(self.compiled.domain.remembered) and may_be_unstored
        self.executor.refresh(situation)
        return self.executor.decide(situation, storing)

    def _act_on(self, news: list[StepNews], call_off: Callable[[Cancel], None]) -> list[StepNews]:
        for each in news:
            if each.cancel:
                call_off(each.cancel)
            if each.judged:
                self.estimator.learn(each.judged)
        return news

    def _report(
        self,
        snapshot: Snapshot,
        reports: tuple[Report, ...],
        requests: tuple[Request, ...],
        task: RunningTask | None,
        beliefs: Beliefs,
        news: list[StepNews],
        decision: Decision,
        selection: Selection,
    ) -> Cycle:
        executor = self.executor
        searched = selection.searched
        paused = searched.search if searched and not searched.search.finished else None
        is_stale = bool(self.situation and self.situation.stale)
        stands_still = isinstance(decision, Idle) and decision.kind is IdleKind.STANDSTILL
        waiting = waiting_steps(executor.task, executor.queue, snapshot, self.memory)
        return Cycle(
            number=self.cycles,
            snapshot=snapshot,
            reports=reports,
            requests=requests,
            beliefs=beliefs,
            rewards=task.predictor.rewards if task else self._rewards_with_no_task,
            task=task.id if task else "",
            attempts=tuple([each.judged for each in news if each.judged]),
            cancels=tuple([each.cancel for each in news if each.cancel]),
            started=decision.step.start if isinstance(decision, Go) else None,
            withheld=decision.withheld if isinstance(decision, Idle) else None,
            endings=executor.take_endings(beliefs, snapshot.time),
            idle=self._why_idle(decision),
            activities=activity_reports(task, executor.supervisor, beliefs.scene),
            waiting=() if stands_still else waiting,
            hold_ups=hold_ups(executor, decision, selection, beliefs.scene, is_stale),
            present=executor.task.given if executor.task else None,
            queue=executor.queue.waiting,
            running=selection.choice or (searched.alternatives.running if searched else None),
            chosen=selection.choice,
            extension=selection.extension,
            candidates=tuple(searched.alternatives.candidates) if searched else (),
            foreseen=searched.alternatives.state if searched and searched.foreseen else None,
            restriction=searched.search.restriction if searched else None,
            cut=searched.cut if searched else "",
            allowed=paused.expansions if paused else None,
            remembered=self.memory.facts,
            unsure=self.memory.unsure,
            stranded=self.memory.stranded,
            at_stake=self._stakes.of(executor.task, executor.supervisor.actions, self.memory),
            plan_wanted=executor.task.planning.wanted if executor.task else None,
        )

    def _why_idle(self, decision: Decision) -> str:
        if isinstance(decision, Go | Preempt | Suspend) or not decision.reason:
            return ""
        unsure = self.memory.unsure_in(self.compiled.domain)
        return with_memory_trouble(decision.reason, self.executor.held, unsure)


def _outcomes(reports: Iterable[Report]) -> list[Outcome]:
    return [report for report in reports if isinstance(report, Outcome)]
