"""Sees one attempt through to its one verdict."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from icarus_ros.cognition.attempts import Attempt, Cancel, Outcome, Status, Verdict
from icarus_ros.cognition.settings import Settings

Judgement = tuple[Verdict, str]


@dataclass(frozen=True)
class Evidence:
    """What the percepts of time `stamp` say about an attempt.

    `unmet` lists the effects that are not believed, and is None for a skill that has no effects.
    Beliefs are `steady` when none that matters is about to flip. `missing` has the missing objects
    that a verdict would rest on, and `causes` says why they are. `unchecked` says why it is unknown
    whether the skill's requirements hold, if it has any. No belief steadies the effect of a `removal`.
    """

    stamp: float
    unmet: tuple[str, ...] | None
    steady: bool = True
    missing: tuple[str, ...] = ()
    gone: tuple[str, ...] = ()
    requirements_hold: bool = True
    causes: str = ""
    unchecked: str = ""
    removal: bool = False

    @property
    def awaited(self) -> str:
        """What must be seen before there can be a verdict, and why it is not."""
        return (", ".join(self.missing) or "its effects" * bool(self.causes)) + self.causes


@dataclass
class ExecutionState:
    """All that changes in an execution.

    `whole_at` and `required_at` are when its objects were last all there, and its requirements
    last held. `stop` is the verdict that calling it off earns it. `end` is the server's last word.
    `met_at` is the stamp since which its effects have been perceived. The answer to an
    `unstoppable` call is awaited until its deadline, even if it is called off. Effects that were
    `met_at_start` do not show that the action has done anything.
    """

    whole_at: float
    required_at: float
    accepted: bool = False
    stop: Verdict | None = None
    stop_reason: str = ""
    stopped_at: float = 0.0
    cancel_sent: bool = False
    end: Status | None = None
    end_message: str = ""
    ended_at: float = 0.0
    clock_jumped: bool = False
    abandoned: bool = False
    judged: bool = False
    met_at: float | None = None
    unstoppable: bool = False
    met_at_start: bool = False


class Execution:
    """An attempt from its start until it has a verdict and its server has let go of it.

    A server that never answers is `busy` beyond the verdict, since the robot may still be moving.
    """

    def __init__(self, attempt: Attempt, deadline: float, settings: Settings) -> None:
        self.attempt = attempt
        self.state = ExecutionState(attempt.start, attempt.start)
        self._deadline = deadline
        self._settings = settings

    @property
    def busy(self) -> bool:
        return self.state.end is None

    @property
    def judged(self) -> bool:
        return self.state.judged

    @property
    def cancelled_by_others(self) -> bool:
        return self.state.stop is None and self.state.end is Status.CANCELED

    @property
    def may_have_worked(self) -> bool:
        """Whether its verdict leaves that open: it is lost, or its server says that it beat the cancel."""
        verdict = self.attempt.verdict
        state = self.state
        crossed = state.stop is not None and state.end is Status.SUCCEEDED
        return verdict is Verdict.LOST or (crossed and verdict is not Verdict.SUCCEEDED)

    def late_verdict(self, now: float, evidence: Evidence) -> Verdict | None:
        """What a lost attempt comes to, now that its server has answered. None if it is too soon to say."""
        end = self.state.end
        if end is Status.REJECTED:
            return Verdict.REJECTED
        if end is not Status.SUCCEEDED:
            return Verdict.LOST
        if evidence.unmet is None:
            return Verdict.SUCCEEDED
        if self.state.clock_jumped:  # Frames from before and after its end cannot be told apart.
            return Verdict.LOST
        judgement = self._judge_by_effects(now, end, evidence)
        return judgement[0] if judgement else None

    def stop(self, verdict: Verdict, reason: str, now: float) -> None:
        """Call the attempt off. It gets this verdict unless it succeeds all the same."""
        state = self.state
        if state.stop is None and self.busy:
            state.stop = verdict
            state.stop_reason = reason
            state.stopped_at = now

    def clock_jumped(self, now: float) -> None:
        """Its duration can no longer be known, so call it off and learn nothing from it."""
        self.stop(Verdict.LOST, "the clock jumped", now)
        self.state.clock_jumped = True
        self.state.stopped_at = now

    def abandon(self) -> None:
        """Wait no longer: the next `advance` gives a verdict."""
        self.state.abandoned = True

    def advance(
        self, now: float, outcomes: Iterable[Outcome], evidence: Evidence
    ) -> tuple[Cancel | None, Attempt | None]:
        """The cancel to send and the ended attempt, each at most once over all calls."""
        state = self.state
        for outcome in outcomes:
            if outcome.attempt == self.attempt.id and self.busy:
                state.accepted = True
                if outcome.unstoppable:
                    state.unstoppable = True
                if outcome.status is not Status.ACCEPTED:
                    state.end = outcome.status
                    state.end_message = outcome.message
                    state.ended_at = now
        if evidence.unmet or state.met_at is None:
            state.met_at = None if evidence.unmet else max(evidence.stamp, self.attempt.start)
        cancel = None
        if self.busy:
            self._watch(now, evidence)
            if state.stop and not state.cancel_sent:
                state.cancel_sent = True
                cancel = Cancel(self.attempt.id, state.stop_reason)
        judgement = self._judge(now, evidence)
        if judgement is None and state.abandoned:
            stopped = self._called_off() if state.end is Status.CANCELED else None
            judgement = stopped or (Verdict.LOST, "the agent shut down, so its outcome is unknown")
        if state.judged or judgement is None:
            return cancel, None
        state.judged = True
        start = self.attempt.start
        end = start if state.clock_jumped else now if self.busy else state.ended_at
        self.attempt = replace(self.attempt, verdict=judgement[0], reason=judgement[1], end=end)
        return cancel, self.attempt

    def _watch(self, now: float, evidence: Evidence) -> None:
        state = self.state
        settings = self._settings
        age = now - self.attempt.start
        blind = evidence.missing or evidence.gone or now - evidence.stamp > settings.stale_after
        if not evidence.gone:
            state.whole_at = now
        if (evidence.requirements_hold or blind) and not evidence.unchecked:
            state.required_at = now
        if not state.accepted and age >= settings.accept_timeout:
            self.stop(
                Verdict.LOST, f"the server did not accept it in {settings.accept_timeout:g} s", now
            )
        elif now - state.whole_at > settings.grace_time:
            self.stop(Verdict.LOST, f"{', '.join(evidence.gone)} disappeared", now)
        elif now - state.required_at > settings.grace_time and evidence.unchecked:
            self.stop(Verdict.LOST, f"its :requires cannot be checked: {evidence.unchecked}", now)
        elif now - state.required_at > settings.grace_time:
            self.stop(Verdict.FAILED, "its :requires stopped holding", now)
        elif state.accepted and age >= self._deadline:
            self.stop(Verdict.FAILED, f"it passed its deadline of {self._deadline:g} s", now)

    def _judge(self, now: float, evidence: Evidence) -> Judgement | None:
        state = self.state
        if state.end is None:
            in_time = 0 <= now - self.attempt.start < self._deadline
            if state.unstoppable and in_time:
                return None
            if state.stop and now - state.stopped_at >= self._settings.cancel_timeout:
                return (
                    Verdict.LOST,
                    f"{state.stop_reason}, and the server did not act on the cancel",
                )
            return None
        if state.end is Status.UNSENT:
            return Verdict.CANCELLED, f"it was not sent: {state.end_message}"
        if state.end is Status.REJECTED:
            return Verdict.REJECTED, state.end_message or "the server refused the goal"
        if state.end is Status.UNKNOWN:
            return Verdict.LOST, state.end_message or "the server gave no status"
        if state.clock_jumped:
            return Verdict.LOST, "the clock jumped"
        servers_word_decides = state.met_at_start and state.end is not Status.SUCCEEDED
        if evidence.unmet is not None and not servers_word_decides:
            return self._judge_by_effects(now, state.end, evidence)
        if state.end is Status.SUCCEEDED:
            return Verdict.SUCCEEDED, ""
        return self._called_off() or (
            Verdict.FAILED,
            state.end_message or "the server aborted the goal",
        )

    def _judge_by_effects(self, now: float, end: Status, evidence: Evidence) -> Judgement | None:
        state = self.state
        settings = self._settings
        waited = now - state.ended_at
        looked = evidence.stamp - state.ended_at
        absent = dict.fromkeys(evidence.missing + evidence.gone)
        if not absent and looked >= 0 and evidence.steady and not evidence.unmet:
            if not evidence.removal:
                return Verdict.SUCCEEDED, ""
            if end is not Status.SUCCEEDED:  # Absence alone does not say where an object went.
                return Verdict.LOST, f"its object is gone, but {self._servers_word(end)}"
            confirming = (settings.confirm_frames - 1.5) / settings.rate
            if state.met_at is not None and evidence.stamp - state.met_at > confirming:
                return Verdict.SUCCEEDED, ""
        if waited < settings.settle_time:
            return None
        if called_off := self._called_off():
            return called_off
        seen = not absent and looked >= settings.settle_time
        overdue = waited >= settings.settle_time + settings.unseen_timeout
        if seen and evidence.unmet and (evidence.steady or overdue):
            return (
                Verdict.FAILED,
                f"expected {', '.join(evidence.unmet)}; {self._servers_word(end)}",
            )
        if overdue:
            return (
                Verdict.LOST,
                f"{', '.join(absent) or 'its effects'} stayed unseen{evidence.causes}",
            )
        return None

    def _servers_word(self, end: Status) -> str:
        return f"the server {end.value}" + f": {self.state.end_message}" * bool(
            self.state.end_message
        )

    def _called_off(self) -> Judgement | None:
        state = self.state
        said = f"; the server said: {state.end_message}" if state.end_message else ""
        if state.stop:
            return state.stop, state.stop_reason + said
        if self.cancelled_by_others:
            return Verdict.CANCELLED, f"someone else cancelled it{said}"
        return None
