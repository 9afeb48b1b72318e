"""Finds how long an agent would do nothing in an unchanging world, so that those cycles can be left out."""

import math
from collections.abc import Iterator

from icarus_ros.cognition.agent import CLOCK_JUMP, Agent
from icarus_ros.cognition.cycle import Cycle
from icarus_ros.cognition.execution.delays import stage_of
from icarus_ros.cognition.execution.running_step import RunningStep
from icarus_ros.cognition.execution.running_task import RunningTask
from icarus_ros.cognition.execution.selecting import LAST_CYCLES
from icarus_ros.cognition.execution.starting import OPTIONAL_WAIT
from icarus_ros.cognition.settings import Settings
from icarus_ros.explanation.narration import LASTING_SECONDS, QUIET_SECONDS


class Lull:
    """Watches one agent's cycles. After two that are alike, only one of its timers can end the lull."""

    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self._state: object = None
        self._changed_at = 0.0

    def lasts_until(self, cycle: Cycle) -> float:
        """Up to this time, cycles would be like the last one. It must be called after each."""
        agent = self._agent
        now = cycle.snapshot.time
        state = self._state_after(cycle)
        eventful = (
            cycle.requests or cycle.attempts or cycle.cancels or cycle.started or cycle.endings
        )
        if eventful or state != self._state or cycle.plan_wanted or not agent.debouncer.at_rest:
            self._state = state
            self._changed_at = now
            return now
        period = 1 / agent.settings.rate
        # Rounding decides whether a limit is reached in the cycle that meets it, so the next is run too.
        timers = [time for time in self._timers(cycle) if time > now - period]
        return min([now + CLOCK_JUMP, *timers])

    def _state_after(self, cycle: Cycle) -> object:
        task = self._agent.executor.task
        state = [
            cycle.snapshot.scene,
            cycle.reports,
            cycle.idle,
            cycle.activities,
            cycle.remembered,
            cycle.task,
            cycle.waiting,
            cycle.queue,
        ]
        if task:
            trees = [(activity.tree, activity.kept) for activity in task.activities]
            strikes = dict(task.retries.strikes)
            state += [trees, strikes, task.predictor.barred, task.planning, task.progress.idle_kind]
        return state

    def _timers(self, cycle: Cycle) -> Iterator[float]:
        """Every time at which the agent may act for no other reason than that time has passed."""
        settings = self._agent.settings
        executor = self._agent.executor
        now = cycle.snapshot.time
        stamp = cycle.snapshot.stamp
        if stamp is not None and stamp < now:
            yield stamp + settings.stale_after
        if executor.task:
            yield from _task_timers(executor.task)
        for step in executor.supervisor.steps.values():
            yield from _step_timers(step, settings, now)
            yield from _stage_timers(step, cycle)
        if (
            cycle.idle or cycle.waiting or cycle.snapshot.scene.unseen
        ):  # The log tells of these once they have lasted.
            yield self._changed_at + QUIET_SECONDS
            yield self._changed_at + LASTING_SECONDS


def _task_timers(task: RunningTask) -> Iterator[float]:
    settings = task.settings
    progress = task.progress
    began_to_wait = [held.since for held in progress.held_back.values()]
    if progress.is_timed:
        began_to_wait.append(progress.idle_since)
    for since in began_to_wait:
        yield since + settings.patience
        yield since + settings.unseen_timeout
        yield since + settings.accept_timeout
        yield since + settings.confirm_seconds
        yield since + settings.outage_time
        yield since + OPTIONAL_WAIT
    for runs in task.retries.runs.values():
        if runs.went_well_at is not None:
            yield runs.went_well_at + settings.settle_time
    for outage in task.retries.outages.values():
        yield outage.next_try
    if task.given.timeout:
        yield progress.began + task.given.timeout
        yield progress.began + task.given.timeout - LAST_CYCLES / settings.rate
    if task.retries.aside:
        yield task.retries.aside_since + settings.retry_after
    if task.planning.asked is not None:
        yield task.planning.asked + settings.retry_after


def _stage_timers(step: RunningStep, cycle: Cycle) -> Iterator[float]:
    """What may begin beside a step depends on the time that it is expected to have left."""
    if step.resources and not step.task.overlaps:
        return
    began = step.tracker.attempt.start
    stage = stage_of(step.summary, step.task.predictor, cycle.beliefs, cycle.snapshot.time)
    if step.resources:  # Less time left admits no more trees. So only its being overdue matters.
        yield from (began + stage.since, began + stage.over)
    else:
        yield from (began + stage.start, began + stage.end)


def _step_timers(step: RunningStep, settings: Settings, now: float) -> Iterator[float]:
    state = step.tracker.state
    began = step.tracker.attempt.start
    seconds = step.start.arguments[0] if step.start.arguments else math.inf
    if step.primitive.decomposition.waits and isinstance(seconds, float):
        yield began + seconds
    yield began + step.tracker.deadline
    if not state.accepted:
        yield began + settings.accept_timeout
    if min(state.whole_at, state.required_at) < now:
        yield state.whole_at + settings.grace_time
        yield state.required_at + settings.grace_time
    if state.stop:
        yield state.stopped_at  # A wait ends in the cycle after that.
        yield state.stopped_at + settings.cancel_timeout
    if state.end:
        yield state.ended_at + settings.settle_time
        yield state.ended_at + settings.settle_time + settings.unseen_timeout
    if state.end and state.met_at is not None:
        yield state.met_at + settings.confirm_seconds
