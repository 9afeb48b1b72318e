"""Carries out the task: it grants requests, hands on verdicts, and does what is decided."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from icarus_ros.cognition.attempts import Outcome, Verdict
from icarus_ros.cognition.cycle import Ending, QueuedTask, Result
from icarus_ros.cognition.execution.consequences import (
    remember,
    steps_to_call_off,
    strand,
    take_late_verdict,
    take_verdict,
)
from icarus_ros.cognition.execution.decisions import Decision, End, Go, Idle, Preempt, Skip, Suspend
from icarus_ros.cognition.execution.evidence import Evidence
from icarus_ros.cognition.execution.next_step import next_step
from icarus_ros.cognition.execution.preempting import weigh_rivals, weigh_rivals_of_each
from icarus_ros.cognition.execution.progress import IdleKind
from icarus_ros.cognition.execution.reasons import with_memory_trouble, with_trouble
from icarus_ros.cognition.execution.running_step import RunningStep
from icarus_ros.cognition.execution.running_task import RunningTask
from icarus_ros.cognition.execution.selecting import Selection
from icarus_ros.cognition.execution.situation import Situation
from icarus_ros.cognition.execution.skipped_subskills import take_up_skipped
from icarus_ros.cognition.execution.stranding import free_after_skip, free_what_has_ended
from icarus_ros.cognition.execution.supervisor import StepNews, Supervisor
from icarus_ros.cognition.execution.suspending import can_be_suspended
from icarus_ros.cognition.execution.task_outcome import in_a_dry_run
from icarus_ros.cognition.execution.task_queue import MAX_QUEUED, TaskQueue
from icarus_ros.cognition.execution.turns import pick_leader
from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.memory import AgentMemory
from icarus_ros.language.facts import freed_by
from icarus_ros.language.model import Domain, Fact

_STORING = Idle("storing memory", IdleKind.PENDING)


@dataclass(frozen=True)
class _Leaving:
    """A task that is over. Its end is announced once all its attempts have verdicts."""

    task: RunningTask
    result: Result
    reason: str


class Executor:
    """Keeps the present task, the queue and the steps in flight.

    In each cycle the agent passes on the user's requests, and then calls `supervise`, `refresh`,
    `decide`, `apply` and `take_endings`, in that order.
    """

    def __init__(self, memory: AgentMemory) -> None:
        self.memory = memory
        self.supervisor = Supervisor()
        self.task: RunningTask | None = None
        self.queue = TaskQueue()
        self.ended_task: RunningTask | None = None
        """One that ended in the last cycle, for questions about that."""
        self.paused = ""
        """Why the agent is paused."""
        self.held = ""
        """Why memory cannot be stored just now. Nothing starts meanwhile."""
        self.next_domain: Domain | None = None
        """A reloaded domain, which takes over once nothing is in flight."""
        self._leaving: list[_Leaving] = []
        self._never_begun: list[Ending] = []

    @property
    def in_transition(self) -> bool:
        """Whether a step in flight belongs to a task or a domain that is on its way out."""
        steps = self.supervisor.steps.values()
        return bool(self.next_domain) or any(step.task not in self.begun_tasks for step in steps)

    @property
    def begun_tasks(self) -> list[RunningTask]:
        """The present task, and those that are suspended."""
        return [*([self.task] if self.task else []), *self.queue.suspended.values()]

    # What comes from outside: requests, and the clock.

    def end_task(self, result: Result, reason: str, now: float) -> None:
        """End the present task, if there is one, and call off its steps."""
        if self.task:
            self._let_go(self.task, result, reason, now)
            self.task = None

    def end_queued(self, queued: QueuedTask, result: Result, reason: str, now: float) -> None:
        reason = f"{reason}; it was waiting in the queue to {queued.task}"
        suspended = self.queue.take(queued)
        if suspended:
            self._let_go(suspended, result, reason, now)
        else:
            self._never_begun.append(Ending(queued.id, result, reason, 0, 0.0))

    def enqueue(self, queued: QueuedTask) -> None:
        if self.queue.is_full:
            reason = f"the queue is at its limit of {MAX_QUEUED:,} tasks"
            self._never_begun.append(Ending(queued.id, Result.FAILED, reason, 0, 0.0))
        else:
            self.queue.add(queued)

    def make_way(self, now: float) -> None:
        self.end_task(Result.PREEMPTED, "a new task took its place", now)

    def withdraw(self, task_id: str, now: float) -> None:
        reason = "the task was cancelled"
        queued = self.queue.find(task_id)
        if queued:
            self.end_queued(queued, Result.CANCELLED, reason, now)
        elif self.task and self.task.id == task_id:
            self.end_task(Result.CANCELLED, reason, now)

    def time_passed(self, seconds: float) -> None:
        """A pause does not count towards the task's timeout."""
        if self.paused and self.task:
            self.task.progress.began += seconds

    def check_timeout(self, now: float) -> None:
        task = self.task
        if task and 0 < task.given.timeout <= now - task.progress.began:
            reason = f"the task's {task.given.timeout:g} s ran out"
            cause = task.progress.held_up_by
            self.end_task(Result.FAILED, f"{cause}; {reason}" if cause else reason, now)

    def pause(self, reason: str, now: float) -> None:
        """Call off the actions. Waits go on, since they move nothing. With no reason, resume."""
        self.paused = reason
        if reason:
            _call_off(self.supervisor.actions, reason, now)

    def reload(self, domain: Domain, now: float) -> None:
        """Call off the waits for effects, which lose nothing by beginning again. Other steps run out."""
        self.next_domain = domain
        waits = [step for step in self.supervisor.steps.values() if step.waits_for_effects]
        _call_off(waits, "the domain was reloaded", now)

    def quit(self, now: float) -> None:
        """End every task, and give every step its verdict in this cycle."""
        self.end_task(Result.CANCELLED, "the agent shut down", now)
        for queued in self.queue.waiting:
            self.end_queued(queued, Result.CANCELLED, "the agent shut down", now)
        for step in self.supervisor.steps.values():
            step.tracker.abandon()

    def clock_jumped(self, seconds: float, now: float) -> None:
        """Call off every step, since its duration can no longer be known. The jump does not age the task."""
        for step in self.supervisor.steps.values():
            step.tracker.clock_jumped(now)
        for task in self.begun_tasks:
            task.clock_jumped(seconds)

    def hear(self, told: Mapping[Fact, bool], now: float) -> None:
        """Take the user's word on some facts, which may settle steps that were unsure, or free resources."""
        before = self.memory.facts
        freed = self.memory.stranded_resources & freed_by(told)
        answered = self.memory.tell(told)
        for task in self.begun_tasks:
            for activity in task.activities:
                activity.kept -= freed
            for unsure in answered:
                task.hear_of(unsure, worked=unsure.is_confirmed_by(told))
            if answered or self.memory.facts is not before:
                task.planning = task.planning.after_news(now, task.settings.improve_time)

    # The cycle.

    def supervise(self, situation: Situation) -> list[StepNews]:
        """Judge every step in flight, and hand each verdict to its task."""
        evidence = {key: step.evidence(situation) for key, step in self.supervisor.steps.items()}
        return self._watch(situation.now, situation.outcomes, evidence, situation)

    def supervise_blind(self, now: float, outcomes: list[Outcome], cause: str) -> list[StepNews]:
        """The same in a cycle that has no beliefs. What cannot be supervised is called off."""
        steps = self.supervisor.steps
        for step in steps.values():
            step.tracker.stop(Verdict.LOST, cause, now)
        return self._watch(
            now, outcomes, {key: step.no_evidence for key, step in steps.items()}, None
        )

    def refresh(self, situation: Situation) -> None:
        """If the task is about to decide on its next step, let it take up what is no longer held back."""
        task = self.task
        if task is None:
            return
        situation.in_flight = [step.summary for step in self.supervisor.steps.values()]
        situation.giving_way = self.queue.outranks(task)
        if self._why_stand_still(situation):
            return
        if situation.acting and not task.overlaps:
            if any(each.is_interruptible for each in task.under_way):  # It is weighed in flight.
                take_up_skipped(task, situation)
            return
        free_what_has_ended(task.predictor, situation)
        task.refresh(situation)
        take_up_skipped(task, situation)
        pick_leader(task, situation)

    def decide(self, situation: Situation, storing: bool) -> tuple[Decision, Selection]:
        """What to do in this cycle, and what was weighed for that. It changes nothing.

        While memory is `storing` a change, no task succeeds: the next cycle knows whether it is stored.
        """
        task = self.task
        actions = self.supervisor.actions
        standstill = self._why_stand_still(situation)
        if task and situation.giving_way and not standstill and can_be_suspended(task, situation):
            return Suspend("a more urgent task takes over"), Selection()
        if actions:
            return self._decide_while_acting(actions, situation)
        if task is None:
            return Idle(self.paused or "there is no task"), Selection()

        trouble = situation.snapshot.trouble
        if standstill:
            return Idle(with_trouble(standstill, trouble), IdleKind.STANDSTILL), Selection()

        decision, selection = next_step(task, situation)
        if isinstance(decision, Idle) and decision.withheld:
            decision = in_a_dry_run(task, decision, situation.now)
        succeeds = isinstance(decision, End) and decision.result is Result.SUCCEEDED
        if storing and succeeds and not task.given.maintain:
            return _STORING, selection
        if trouble and not isinstance(decision, Go):
            decision = replace(decision, reason=with_trouble(decision.reason, trouble))
        return decision, selection

    def apply(
        self, decision: Decision, selection: Selection, beliefs: Beliefs, now: float, elapsed: float
    ) -> None:
        """Do what was decided."""
        task = self.task
        if task is None:
            return
        if selection.planning:
            task.planning = selection.planning
        if selection.extension:
            (activity,) = task.under_way
            task.extend_plan(activity, selection.extension.tree)
        if selection.displaces_leading and task.leading_tree:
            task.retries.note_run(task.leading_tree.identity, went_well_at=None)
        if selection.drops_leading:
            task.drop_leading()
        elif selection.beside_leading and task.leading and isinstance(decision, Go | Skip):
            task.leading.leads = False
        elif selection.displaces_leading and selection.choice and isinstance(decision, Go | Skip):
            task.put_off_leading(selection.choice.tree, beliefs)
        if isinstance(decision, Idle):
            task.progress.note_idle(decision.kind, decision.reason, now, elapsed)
            task.withheld = decision.withheld.step if decision.withheld else ""
        else:
            task.progress.stop_timer()

        match decision:
            case Go(tree, step, runs):
                if not tree.begun:
                    task.note_new_tree(tree, beliefs)
                task.begin(tree, step.start.attempt, runs)
                self.supervisor.start(step)
            case Idle(setback=setback) if setback:
                task.suffer(setback, now)
            case Skip(_, needless):
                if task.leading:
                    free_after_skip(task.leading, needless.rest, task.predictor, self.memory)
                task.skip_to(needless.rest)
                remember(task, [needless.skill], self.memory)
            case Preempt(reason, attempts):
                for attempt in attempts:
                    self.supervisor.steps[attempt].tracker.stop(Verdict.PREEMPTED, reason, now)
            case Suspend(reason):
                self._suspend(task, reason, now)
            case End(reason, Result.SUCCEEDED):
                task.succeed(beliefs, now)
                if not task.given.maintain:
                    self.end_task(Result.SUCCEEDED, reason, now)
            case End(reason, result):
                self.end_task(result, reason, now)

    def has_more_after(self, decision: Decision) -> bool:
        """Whether the next cycle has something to do with no news from the world, after `apply`."""
        if self.task is None and self.queue.waiting:
            return True
        if isinstance(decision, Go):  # Another step may start beside it.
            return decision.step.task.overlaps or not decision.step.acts
        return isinstance(decision, Skip | Preempt | Suspend) or decision is _STORING

    def take_endings(self, beliefs: Beliefs, now: float) -> tuple[Ending, ...]:
        """The ends of the tasks that are over, except one whose attempt still has no verdict."""
        steps = self.supervisor.steps.values()
        owing = [step.task for step in steps if not step.tracker.judged]
        over = [each for each in self._leaving if each.task not in owing]
        self._leaving = [each for each in self._leaving if each.task in owing]
        self.ended_task = over[-1].task if over else None
        endings = [each.task.ending(each.result, each.reason, beliefs, now) for each in over]
        endings += self._never_begun
        self._never_begun = []
        return tuple(endings)

    def _decide_while_acting(
        self, actions: list[RunningStep], situation: Situation
    ) -> tuple[Decision, Selection]:
        """The task does not end by itself, nor does it count the time as having nothing to do."""
        task = self.task
        carry_on = Idle(next((each.why_idle for each in actions if each.why_idle), ""))
        if task is None:
            return carry_on, Selection()
        if not task.overlaps:
            action = actions[0]
            if action.task is not task or self.in_transition or self.held or action.tracker.judged:
                return carry_on, Selection()
            return weigh_rivals(task, action, situation)
        standstill = self._why_stand_still(situation)
        if standstill:
            return replace(carry_on, kind=IdleKind.STANDSTILL, cause=standstill), Selection()

        decision, selection = next_step(task, situation)
        if isinstance(decision, Go | Skip):
            return decision, selection
        if isinstance(decision, Idle) and decision.kind is not IdleKind.NO_WORK:
            carry_on = replace(decision, reason=carry_on.reason)
        if situation.giving_way or carry_on.setback:
            return carry_on, selection
        return weigh_rivals_of_each(task, actions, situation) or carry_on, selection

    def _let_go(self, task: RunningTask, result: Result, reason: str, now: float) -> None:
        if result is Result.FAILED:
            domain = task.predictor.compiled.domain
            reason = with_memory_trouble(reason, self.held, self.memory.unsure_in(domain))
        self._leaving.append(_Leaving(task, result, reason))
        _call_off(self.supervisor.steps_of(task), reason, now)

    def _suspend(self, task: RunningTask, reason: str, now: float) -> None:
        for step in self.supervisor.steps_of(task):
            if step.resources:
                step.tracker.stop(Verdict.PREEMPTED, reason, now)
        task.suspend(now)
        self.queue.put_back(task)
        self.task = None

    def _why_stand_still(self, situation: Situation) -> str:
        reloading = "changing to the reloaded domain" if self.next_domain else ""
        return self.paused or self.held or reloading or situation.unready

    def _watch(
        self,
        now: float,
        outcomes: list[Outcome],
        evidence: Mapping[str, Evidence],
        situation: Situation | None,
    ) -> list[StepNews]:
        news = self.supervisor.watch(now, outcomes, evidence)
        for each in news:
            if each.judged:
                self._take_verdict(each.step, now, situation)
            if each.late_verdict:
                take_late_verdict(each.step, each.late_verdict, self.memory, now, situation)
            if each.step.acts and each.fell_short:
                strand(each.step, self.memory)
            if each.over:
                each.step.task.release(each.step.start.attempt)
        return news

    def _take_verdict(self, step: RunningStep, now: float, situation: Situation | None) -> None:
        attempt = step.tracker.attempt
        activity = step.task.activity_of(attempt.id)
        shared_tree = activity.tree if activity and len(activity.attempts) > 1 else None
        take_verdict(step, self.memory, now, situation)
        others = steps_to_call_off(step, shared_tree) if shared_tree else []
        in_flight = [each for key, each in self.supervisor.steps.items() if key in others]
        _call_off(in_flight, f"{attempt.step} ended as {attempt.verdict.value} beside it", now)
        if step.tracker.cancelled_by_others and step.task is self.task:
            reason = f"someone else cancelled {attempt.step}"
            self.end_task(Result.CANCELLED, reason, now)
            if self.queue.waiting:  # Whoever stopped the robot does not expect it to move again.
                self.pause(f"paused, since {reason}; resume to go on with the queue", now)


def _call_off(steps: Iterable[RunningStep], reason: str, now: float) -> None:
    for step in steps:
        step.tracker.stop(Verdict.CANCELLED, reason, now)
