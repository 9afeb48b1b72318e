"""Owns the steps in flight: decides whether one may start, and sees each through to its verdict."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from icarus_ros.cognition.attempts import (
    Attempt,
    Command,
    Outcome,
    Report,
    Start,
    Unavailable,
    Verdict,
)
from icarus_ros.cognition.cycle import Snapshot
from icarus_ros.cognition.debounce import Debouncer
from icarus_ros.cognition.execution.certainty import Certainty
from icarus_ros.cognition.execution.running_step import RunningStep, prepare
from icarus_ros.cognition.execution.running_task import RunningTask
from icarus_ros.cognition.execution.unsure_steps import find_blocked_step, unsure_first_step
from icarus_ros.cognition.execution.verdicts import Evidence
from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.memory import AgentMemory, UnsureStep
from icarus_ros.cognition.selection.search import Allowance
from icarus_ros.cognition.selection.search_cache import SearchResult
from icarus_ros.cognition.settings import Settings
from icarus_ros.cognition.value.trees import PLAN, Candidate
from icarus_ros.language.model import Fact

CUT_SHORT = "the agent stopped while it was in flight"


@dataclass
class Exchange:
    """One cycle's dealings with the actuator: its `reports`, and the commands and verdicts so far.

    An attempt that starts in it is called `attempt_id`. `remembered` has what the verdicts change in
    `memory`. `withheld` is what would start, but for a dry run.
    """

    now: float
    attempt_id: str
    reports: tuple[Report, ...]
    memory: frozenset[Fact] = frozenset()
    commands: list[Command] = field(default_factory=list)
    attempts: list[Attempt] = field(default_factory=list)
    waits: list[Start] = field(default_factory=list)
    remembered: dict[Fact, bool] = field(default_factory=dict)
    withheld: Start | None = None

    @property
    def unavailable(self) -> Mapping[str, str]:
        """Why each action cannot be sent."""
        return {r.action: r.reason for r in self.reports if isinstance(r, Unavailable)}


class Supervisor:
    """A step stays `running` until it has a verdict and its server has let go of it.

    There is one at a time, beside any number of `waits`. A step that may have worked is noted in `memory`.
    """

    def __init__(self, settings: Settings, origin: str, memory: AgentMemory) -> None:
        self.running: RunningStep | None = None
        self.waits: list[RunningStep] = []
        self._settings = settings
        self._origin = origin
        self._memory = memory
        self._awaited = ""

    @property
    def steps(self) -> list[RunningStep]:
        return [self.running, *self.waits] if self.running else list(self.waits)

    @property
    def moving(self) -> bool:
        """Whether a server may be working on a goal of ours."""
        return self.running is not None and self.running.execution.busy

    @property
    def why_idle(self) -> str:
        """What holds up the running step, once its action is over or should be."""
        if self.running is None:
            return ""
        text = self.running.start.step
        if self.running.execution.judged and self.moving:
            return f"the server has not ended {text}, so the robot may still be moving"
        waiting = self._awaited and not self.moving
        return f"to judge {text}, waiting to see {self._awaited}" if waiting else ""

    @property
    def at_stake(self) -> UnsureStep | None:
        """What a crash would leave unsure."""
        if self.running is None or self.running.execution.judged:
            return None
        return self._unsure(self.running, CUT_SHORT)

    def owes_verdict(self, task: RunningTask) -> bool:
        return any(step.task is task and not step.execution.judged for step in self.steps)

    def stop(self, verdict: Verdict, reason: str, now: float, steps: Iterable[RunningStep]) -> None:
        for step in steps:
            step.execution.stop(verdict, reason, now)

    def clock_jumped(self, now: float) -> None:
        for step in self.steps:
            step.execution.clock_jumped(now)

    def abandon(self) -> None:
        for step in self.steps:
            step.execution.abandon()

    def watch(
        self,
        exchange: Exchange,
        snapshot: Snapshot,
        beliefs: Beliefs,
        debouncer: Debouncer,
        stale: str,
    ) -> list[RunningStep]:
        """Returns the steps that have got their verdicts. `stale` says why the percepts are too old."""
        return [
            step
            for step in self.steps
            if self._advance(step, exchange, step.evidence(snapshot, beliefs, debouncer, stale))
        ]

    def watch_blind(self, exchange: Exchange, cause: str) -> list[RunningStep]:
        """The same with no beliefs. What cannot be supervised is stopped."""
        self.stop(Verdict.LOST, cause, exchange.now, self.steps)
        return [
            step
            for step in self.steps
            if self._advance(step, exchange, Evidence(-math.inf, () if step.perceived else None))
        ]

    def start(
        self,
        task: RunningTask,
        choice: Candidate,
        exchange: Exchange,
        beliefs: Beliefs,
        certainty: Certainty,
    ) -> str:
        """Start the first step of a tree, or return the reason to wait."""
        step = choice.steps[0]
        scene = beliefs.scene
        now = exchange.now
        text = scene.show(step.instance)
        if reason := self._set_aside_if_blocked(task, choice, beliefs, now):
            return reason
        if obstacle := certainty.obstacle(choice):
            blocked, awaited = obstacle
            names = ", ".join(map(scene.spell, awaited))
            causes = scene.causes(awaited)
            reason = f"{scene.show(blocked.instance)}: {names} stayed unseen{causes}"
            task.wait_to_see(blocked, awaited, reason, now)
            return f"waiting to see {names} before {text}{causes}"
        task.stop_waiting_to_see()
        running = prepare(task, step, exchange.attempt_id, self._origin, now, beliefs)
        if running is None:
            task.strike(step, reason := f"{text}: an argument of its action is undefined", now)
            return reason
        if self._settings.dry_run:
            exchange.withheld = running.start
            later = [scene.show(each.instance) for each in choice.steps[1:]]
            then = f", and then {' '.join(later)}" * (
                choice.tree.decomposition is PLAN and bool(later)
            )
            return f"dry run: would start {text} of {scene.show(choice.tree.instance)}{then}"
        if cause := exchange.unavailable.get(running.start.action):
            task.wait_for_server(text, exchange.unavailable, now)
            return f"cannot start {text}: {cause}"
        if not certainty.confirms_start(choice):
            return f"waiting for beliefs to settle before {text}"
        task.begin(choice, exchange.attempt_id)
        if step.decomposition.waits:
            self.waits.append(running)
            exchange.waits.append(running.start)
        else:
            self.running = running
            self._awaited = ""
            exchange.commands.append(running.start)
        return ""

    def offer_preemption(
        self, exchange: Exchange, beliefs: Beliefs, certainty: Certainty, allowance: Allowance
    ) -> SearchResult | None:
        """Stop an interruptible step for a rival that could start at once. None if it is not one."""
        step = self.running
        now = exchange.now
        if not (step and step.step.decomposition.interruptible and self.moving):
            return None
        rival, searched = step.task.weigh_rivals(
            beliefs, step.execution.attempt.start, now, allowance
        )
        if rival and self._set_aside_if_blocked(step.task, rival, beliefs, now):
            rival = None
        action = rival and rival.steps[0].decomposition.action
        ready = rival and action and action.name not in exchange.unavailable
        leads = (
            rival and ready and not certainty.obstacle(rival) and certainty.confirms_start(rival)
        )
        if step.task.has_led(bool(leads), now) and rival:
            reason = f"{beliefs.scene.show(rival.tree.instance)} is worth more"
            step.execution.stop(Verdict.PREEMPTED, reason, now)
        return searched

    def _advance(self, step: RunningStep, exchange: Exchange, evidence: Evidence) -> bool:
        execution = step.execution
        outcomes = [report for report in exchange.reports if isinstance(report, Outcome)]
        cancel, attempt = execution.advance(exchange.now, outcomes, evidence)
        if step is self.running:
            self._awaited = evidence.awaited
        if cancel:
            exchange.commands.append(cancel)
        if attempt:
            exchange.attempts.append(attempt)
            unsure = self._unsure(step, attempt.reason) if execution.may_have_worked else None
            if unsure:
                self._memory.unsure += (unsure,)
            exchange.remembered |= step.task.conclude(
                step.step, attempt, exchange.now, exchange.memory, unsure
            )
            self.waits = [other for other in self.waits if other is not step]
        if execution.judged and not execution.busy and step is self.running:
            self._let_go(step, exchange, evidence)
        return attempt is not None

    def _let_go(self, step: RunningStep, exchange: Exchange, evidence: Evidence) -> None:
        """A step's server has ended it. Its answer counts, even if the step was lost before that came."""
        attempt = step.execution.attempt
        task = step.task
        if attempt.verdict is Verdict.LOST:
            verdict = step.execution.late_verdict(exchange.now, evidence)
            if verdict is None:
                return
            if verdict is Verdict.SUCCEEDED:
                self._settle(step)
                exchange.remembered |= task.succeed_late(step.step, attempt.step, exchange.memory)
            elif verdict is Verdict.REJECTED and self._settle(step):
                task.strike(step.step, f"{attempt.step} was refused too late", exchange.now)
        self.running = None

    def _settle(self, step: RunningStep) -> bool:
        """Its outcome is known now. Returns whether it was unsure."""
        for unsure in self._memory.unsure:
            if unsure.attempt == step.start.attempt:
                self._memory.settle(unsure)
                step.task.retries.take_back(str(unsure))
                return True
        return False

    def _unsure(self, step: RunningStep, reason: str) -> UnsureStep | None:
        compiled = step.task.predictor.compiled
        if step is not self.running or not compiled.domain.remembered:
            return None
        tree = step.task.tree or step.step
        return unsure_first_step(tree, step.start.attempt, reason, compiled, self._memory)

    def _set_aside_if_blocked(
        self, task: RunningTask, choice: Candidate, beliefs: Beliefs, now: float
    ) -> str:
        """Why a tree must wait for the user's word, if it must. The task then looks for another."""
        blocked = find_blocked_step(choice.tree, beliefs, task.predictor.compiled, self._memory)
        if blocked is None:
            return ""
        step, unsure = blocked
        task.retries.set_aside(step.identity, str(unsure), now)
        return str(unsure)
