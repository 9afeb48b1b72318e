"""The agent's cycle: believe, supervise, decide, act."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from icarus_ros.cognition.attempts import Attempt, Command, Outcome, Report, Unavailable, Verdict
from icarus_ros.cognition.cycle import (
    Assign,
    Cycle,
    Ending,
    Pause,
    Quit,
    Reload,
    Request,
    Result,
    Revise,
    Snapshot,
    Withdraw,
)
from icarus_ros.cognition.debounce import Debouncer
from icarus_ros.cognition.execution.certainty import Certainty
from icarus_ros.cognition.execution.running_step import RunningStep, prepare
from icarus_ros.cognition.execution.running_task import Decision, RunningTask
from icarus_ros.cognition.execution.verdicts import Evidence
from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.matching.limits import TooLarge
from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.selection.choice import Chooser, HighestValue
from icarus_ros.cognition.selection.search import Allowance, unlimited
from icarus_ros.cognition.settings import Settings
from icarus_ros.cognition.value.compiled_domain import compile_domain
from icarus_ros.cognition.value.prediction import Estimator
from icarus_ros.cognition.value.rewards import Rewards
from icarus_ros.cognition.value.trees import Candidate
from icarus_ros.errors import InputError
from icarus_ros.language.model import Domain
from icarus_ros.language.task import restate

CLOCK_JUMP = 5.0
"""Seconds by which a cycle must be late for the clock to count as having jumped."""


@dataclass
class _Turn:
    """What one cycle has to work with, and what it has produced so far."""

    now: float
    stamp: float | None
    trouble: str
    reports: tuple[Report, ...]
    allowance: Allowance
    clock_stands: bool = False
    elapsed: float = 0.0
    awaited: str = ""
    commands: list[Command] = field(default_factory=list)
    attempts: list[Attempt] = field(default_factory=list)
    endings: list[Ending] = field(default_factory=list)

    @property
    def unavailable(self) -> dict[str, str]:
        """Why each action cannot be sent."""
        return {r.action: r.reason for r in self.reports if isinstance(r, Unavailable)}


def _with_trouble(reason: str, trouble: str) -> str:
    """Perception's troubles follow a reason, less those that it tells of already."""
    news = [part for part in dict.fromkeys(trouble.split("; ")) if part not in reason]
    return "; ".join([reason, *news])


class Agent:
    """ICARUS, one cycle at a time. The same inputs always give the same cycles.

    `run` must be unique: attempts are named after it. `origin` says whether they are real. A goal may
    name the `expected` objects, by their folded names, before they have been perceived.
    """

    def __init__(
        self,
        domain: Domain,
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
        self._learn_domain(domain)
        self.running_task: RunningTask | None = None
        self.running_step: RunningStep | None = None
        self.cycles = 0
        self.time: float | None = None
        self.unseen_since: float | None = None
        self.step_task: RunningTask | None = None
        self._leaving: list[tuple[RunningTask, Result, str]] = []
        self.paused = ""
        self._next_domain: Domain | None = None

    def step(
        self,
        snapshot: Snapshot,
        reports: Iterable[Report] = (),
        requests: Iterable[Request] = (),
        allowance: Allowance = unlimited,
    ) -> Cycle:
        """Run one cycle. A search that uses up its `allowance` goes on in the next."""
        turn, requests = (
            _Turn(snapshot.time, snapshot.stamp, snapshot.trouble, tuple(reports), allowance),
            tuple(requests),
        )
        self.cycles += 1
        self._keep_time(turn)
        for request in requests:
            self._grant(request, turn.now)
        self._enforce_timeout(turn.now)
        if self._next_domain and self.running_step is None:
            self._reload(self._next_domain, turn.now, snapshot.scene)
        running_task = self.running_task
        goal = running_task.task.goal if running_task else ()
        try:
            beliefs = self.debouncer.update(
                snapshot.scene, snapshot.stamp, goal, self.running_step is not None
            )
            if self.running_step and self.step_task:
                predictor, stale = self.step_task.predictor, self.why_stale(snapshot)
                evidence = self.running_step.evidence(beliefs, self.debouncer, predictor, stale)
                self._supervise(turn, evidence)
                if evidence.missing or stale:
                    turn.awaited = (
                        f"{', '.join(evidence.missing) or 'its effects'}{evidence.causes}"
                    )
            decision = self._decide(turn, beliefs)
        except TooLarge as error:
            beliefs = Beliefs(snapshot.scene, self.compiled.inference.nothing_believed(goal))
            decision = self._do_without_beliefs(turn, str(error))
        if decision.result:
            self._leave(decision.result, decision.reason, turn.now)
        self._announce(turn, beliefs)
        searched, tree = decision.searched, running_task.tree if running_task else None
        return Cycle(
            number=self.cycles,
            snapshot=snapshot,
            reports=turn.reports,
            requests=requests,
            beliefs=beliefs,
            rewards=running_task.predictor.rewards if running_task else self._taskless,
            task=running_task.id if running_task else "",
            commands=tuple(turn.commands),
            attempts=tuple(turn.attempts),
            endings=tuple(turn.endings),
            step=self.running_step.start.step if self.running_step else "",
            skill=beliefs.scene.show(tree.instance) if tree else "",
            done=running_task.done if running_task else (),
            running=decision.choice or (searched.alternatives.running if searched else None),
            chosen=decision.choice,
            candidates=tuple(searched.alternatives.candidates) if searched else (),
            allowed=searched.search.expansions
            if searched and not searched.search.finished
            else None,
            cut=searched.cut if searched else "",
            idle=decision.reason,
        )

    @property
    def in_transition(self) -> bool:
        """Whether the attempt in flight belongs to a task or a domain that is on its way out."""
        return bool(
            self._next_domain or (self.running_step and self.step_task is not self.running_task)
        )

    def why_stale(self, snapshot: Snapshot) -> str:
        """Why a snapshot says nothing of the present, if it does not."""
        limit = self.settings.stale_after
        if snapshot.stamp is not None and snapshot.time - snapshot.stamp <= limit:
            return ""
        return _with_trouble(f"the percepts are more than {limit:g} s old", snapshot.trouble)

    def take_up(self, assignment: Assign, now: float) -> RunningTask:
        """Make a task the present one."""
        self.running_task = RunningTask(
            assignment,
            now,
            self.compiled,
            self.estimator,
            self.chooser,
            self.settings,
            self.expected,
        )
        return self.running_task

    def _learn_domain(self, domain: Domain) -> None:
        self.compiled = compile_domain(domain)
        self.debouncer = Debouncer(self.compiled.inference, self.settings.confirm_frames)
        self._taskless = Rewards(domain, None, 0.0)

    def _reload(self, domain: Domain, now: float, scene: Scene) -> None:
        self._learn_domain(domain)
        self._next_domain = None
        if old := self.running_task:
            try:
                self.take_up(Assign(old.id, restate(old.task, domain)), now).take_over(old, scene)
            except InputError as error:
                self._leave(Result.FAILED, f"it does not fit the reloaded domain: {error}", now)
        for left, _, _ in self._leaving:
            left.tree = None

    def _keep_time(self, turn: _Turn) -> None:
        now = turn.now
        elapsed = 0.0 if self.time is None else now - self.time
        turn.clock_stands, self.time = now == self.time, now
        if 0 <= elapsed <= CLOCK_JUMP + 2 / self.settings.rate:
            turn.elapsed = elapsed
            if self.paused and self.running_task:
                self.running_task.progress.began += elapsed
            return
        self.unseen_since = None
        if self.running_step:
            self.running_step.execution.clock_jumped(now)
        if self.running_task:
            self.running_task.progress.began += elapsed
            self.running_task.progress.idle_since = None
            self.running_task.retries.since += elapsed

    def _grant(self, request: Request, now: float) -> None:
        match request:
            case Assign():
                self._leave(Result.PREEMPTED, "a new task took its place", now)
                self.take_up(request, now)
            case Withdraw(task) if self.running_task and self.running_task.id == task:
                self._leave(Result.CANCELLED, "the task was cancelled", now)
            case Pause(reason):
                self.paused = reason
                if reason and self.running_step:
                    self.running_step.execution.stop(Verdict.CANCELLED, reason, now)
            case Reload(domain):
                self._next_domain = domain
            case Revise(models):
                self.estimator.revise(models)
            case Quit():
                self._leave(Result.CANCELLED, "the agent shut down", now)
                if self.running_step:
                    self.running_step.execution.abandon()

    def _enforce_timeout(self, now: float) -> None:
        if (
            self.running_task
            and 0 < self.running_task.task.timeout <= now - self.running_task.progress.began
        ):
            self._leave(
                Result.FAILED, f"the task's {self.running_task.task.timeout:g} s ran out", now
            )

    def _leave(self, result: Result, reason: str, now: float) -> None:
        """Give up the present task."""
        if self.running_task:
            self._leaving.append((self.running_task, result, reason))
            self.running_task, self.unseen_since = None, None
            if self.running_step:
                self.running_step.execution.stop(Verdict.CANCELLED, reason, now)

    def _announce(self, turn: _Turn, beliefs: Beliefs) -> None:
        """End the tasks that were given up, except one whose attempt has yet to end."""
        unended = (
            self.step_task if self.running_step and not self.running_step.execution.judged else None
        )
        for left, result, reason in self._leaving:
            if left is not unended:
                turn.endings.append(
                    left.ending(result, reason + left.left_undone(beliefs), turn.now)
                )
        self._leaving = [entry for entry in self._leaving if entry[0] is unended]

    def _do_without_beliefs(self, turn: _Turn, cause: str) -> Decision:
        """What cannot be supervised is stopped."""
        if self.running_step:
            self.running_step.execution.stop(Verdict.LOST, cause, turn.now)
            self._supervise(turn, Evidence(-math.inf, () if self.running_step.effects else None))
        return (
            self.running_task.hold_up(cause, turn.now)
            if self.running_task
            else Decision(reason=cause)
        )

    def _supervise(self, turn: _Turn, evidence: Evidence) -> None:
        if self.running_step is None or self.step_task is None:
            return
        execution = self.running_step.execution
        outcomes = [report for report in turn.reports if isinstance(report, Outcome)]
        cancel, attempt = execution.advance(turn.now, outcomes, evidence)
        if cancel:
            turn.commands.append(cancel)
        if attempt:
            turn.attempts.append(attempt)
            self.estimator.learn(attempt)
            self.step_task.conclude(self.running_step.step, attempt, turn.now)
            if execution.cancelled_by_others and self.step_task is self.running_task:
                self._leave(Result.CANCELLED, f"someone else cancelled {attempt.step}", turn.now)
        if execution.judged and not execution.busy:
            self.running_step = self.step_task = None

    def _decide(self, turn: _Turn, beliefs: Beliefs) -> Decision:
        running_step, running_task = self.running_step, self.running_task
        if running_step and running_step.execution.judged:
            cause = f"the server has not ended {running_step.start.step}, so the robot may still be moving"
            return Decision(reason=cause)
        if running_step:
            waiting = turn.awaited and not running_step.execution.busy
            reason = (
                f"to judge {running_step.start.step}, waiting to see {turn.awaited}"
                if waiting
                else ""
            )
            if running_task is None or self.in_transition:
                return Decision(reason=reason)
            return Decision(reason=reason, searched=running_task.foresee(beliefs, turn.allowance))
        if running_task is None:
            return Decision(reason=self.paused or "there is no task")
        if hindrance := self.paused or self._why_wait(turn):
            # Time in which nothing could start does not count against the task.
            if running_task.progress.idle_since is not None:
                running_task.progress.idle_since += turn.elapsed
            if self.unseen_since is not None:
                self.unseen_since += turn.elapsed
            return Decision(reason=_with_trouble(hindrance, turn.trouble))
        running_task.retries.note_servers(turn.unavailable)
        certainty = Certainty(beliefs, self.debouncer, running_task.predictor)
        decision = running_task.decide(beliefs, certainty, turn.now, turn.allowance)
        if decision.choice is None:
            self.unseen_since = None
            return replace(decision, reason=_with_trouble(decision.reason, turn.trouble))
        reason = self._start(decision.choice, running_task, turn, beliefs, certainty)
        trouble = turn.trouble * (self.unseen_since is not None)
        return replace(decision, reason=_with_trouble(reason, trouble))

    def _why_wait(self, turn: _Turn) -> str:
        stamp, limit = turn.stamp, self.settings.stale_after
        if self._next_domain:
            return "changing to the reloaded domain"
        if turn.clock_stands:
            return "the clock stands still"
        if stamp is None or not self.debouncer.ready:
            return "waiting for percepts"
        if turn.now - stamp > limit:
            return f"the percepts are more than {limit:g} s old"
        if stamp - turn.now > limit:
            return "the percepts are stamped in the future; do all nodes use the same clock?"
        return ""

    def _start(
        self,
        choice: Candidate,
        running_task: RunningTask,
        turn: _Turn,
        beliefs: Beliefs,
        certainty: Certainty,
    ) -> str:
        """Start the first step of a tree, or return the reason to wait."""
        step, scene, now = choice.steps[0], beliefs.scene, turn.now
        text = scene.show(step.instance)
        if obstacle := certainty.obstacle(choice):
            blocked, awaited = obstacle
            names, causes = ", ".join(map(scene.spell, awaited)), scene.causes(awaited)
            if self.unseen_since is None:
                self.unseen_since = now
            elif now - self.unseen_since >= self.settings.unseen_timeout:
                reason = f"{scene.show(blocked.instance)}: {names} stayed unseen{causes}"
                running_task.retries.postpone(blocked.identity, reason, awaited, now)
            return f"waiting to see {names} before {text}{causes}"
        self.unseen_since = None
        running_step = prepare(
            step, f"{self.run}-{self.cycles:09}", self.origin, now, beliefs, running_task.predictor
        )
        if running_step is None:
            reason = f"{text}: an argument of its action is undefined"
            running_task.retries.strike(step.identity, reason, self.settings.max_tries, now)
            return reason
        if self.settings.dry_run:
            return f"dry run: would start {text} of {scene.show(choice.tree.instance)}"
        if cause := turn.unavailable.get(running_step.start.action):
            running_task.wait_for_server(text, turn.unavailable, now)
            return f"cannot start {text}: {cause}"
        if self.debouncer.changing(step.objects) or not certainty.confirms(
            lambda otherwise: running_task.predictor.repredict(choice.tree, otherwise) is not None
        ):
            return f"waiting for beliefs to settle before {text}"
        self.running_step, self.step_task = running_step, running_task
        running_task.begin(choice)
        turn.commands.append(running_step.start)
        return ""
