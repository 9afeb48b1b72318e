"""Follows one attempt: it hears the server, gives the cancel when one is due, and then the verdict."""

from collections.abc import Iterable
from dataclasses import replace

from icarus_ros.cognition.attempts import Attempt, Cancel, Outcome, Status, Verdict
from icarus_ros.cognition.execution.cancelling import why_cancel
from icarus_ros.cognition.execution.evidence import AttemptState, Evidence
from icarus_ros.cognition.execution.verdicts import (
    Judgement,
    judge_abandoned,
    judge_ended,
    judge_late,
    judge_unended,
)
from icarus_ros.cognition.settings import Settings
from icarus_ros.language.model import Literal


class AttemptTracker:
    """An attempt from its start until it has a verdict and its server has let go of it.

    A server that never answers is `busy` beyond the verdict, since the robot may still be moving.
    """

    def __init__(
        self, attempt: Attempt, deadline: float, settings: Settings, last_deadline: float = 0.0
    ) -> None:
        self.attempt = attempt
        self.state = AttemptState(whole_at=attempt.start, required_at=attempt.start)
        self.awaited = ""
        """What must be seen before there can be a verdict, as of the last cycle."""
        self._first_deadline = deadline
        self._last_deadline = max(deadline, last_deadline)
        self._settings = settings

    @property
    def deadline(self) -> float:
        """In seconds from its start. Each feedback grants the whole time anew, up to the last deadline."""
        if self.state.feedback_at is None:
            return self._first_deadline
        spent = self.state.feedback_at - self.attempt.start
        return min(spent + self._first_deadline, self._last_deadline)

    @property
    def busy(self) -> bool:
        """Whether the server may be working on it."""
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
        beat_cancel = self.state.stop is not None and self.state.end is Status.SUCCEEDED
        return verdict is Verdict.LOST or (beat_cancel and verdict is not Verdict.SUCCEEDED)

    @property
    def met_outage(self) -> bool:
        """Whether its verdict is down to its server or the clock, and not to the step or its objects."""
        state = self.state
        if self.attempt.verdict is Verdict.REJECTED:
            return not state.bad_goal
        unheard = state.end in (None, Status.UNKNOWN) or state.unanswered
        return self.attempt.verdict is Verdict.LOST and (unheard or state.clock_jumped)

    @property
    def answered(self) -> str:
        """Its server's answer, in words."""
        facts = self.state.answer.items()
        texts = [
            str(Literal(*fact)) if holds else f"(not {Literal(*fact)})" for fact, holds in facts
        ]
        return f"answered {' '.join(texts)}" if texts else ""

    def stop(self, verdict: Verdict, reason: str, now: float) -> None:
        """Call the attempt off: the next `advance` gives the cancel. Only the first reason counts."""
        state = self.state
        # The robot's own interlock may abort a goal before any frame shows the cause.
        explains_abort = verdict is Verdict.HALTED and state.end is Status.ABORTED
        if state.stop is None and (self.busy or explains_abort):
            state.stop = verdict
            state.stop_reason = reason
            state.stopped_at = now
            state.unanswered = verdict is Verdict.LOST and not state.accepted

    def clock_jumped(self, now: float) -> None:
        """Its duration can no longer be known, so it is lost, whatever comes of it."""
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
        for outcome in outcomes:
            if outcome.attempt == self.attempt.id and self.busy:
                self._hear(outcome, now)
        self._see(evidence, now)
        cancel = self._cancel_if_due(evidence, now) if self.busy else None
        judgement = None if self.judged else self._judge(evidence, now)
        if judgement is None:
            return cancel, None
        verdict, reason = judgement
        if self.answered:
            reason = f"{reason}; it {self.answered}" if reason else f"it {self.answered}"
        self.state.judged = True
        self.attempt = replace(
            self.attempt, verdict=verdict, reason=reason, end=self._end_time(now)
        )
        return cancel, self.attempt

    def late_verdict(self, now: float, evidence: Evidence) -> Verdict | None:
        """For a lost attempt whose server has ended it. The record keeps the verdict `lost`."""
        return judge_late(self.state, evidence, now, self._settings)

    def _hear(self, outcome: Outcome, now: float) -> None:
        state = self.state
        state.accepted = True
        if outcome.unstoppable:
            state.unstoppable = True
        if outcome.feedback:
            state.feedback_at = now
        if outcome.status is not Status.ACCEPTED:
            state.end = outcome.status
            state.answer = outcome.answer
            state.bad_goal = outcome.bad_goal
            state.end_message = outcome.message
            state.ended_at = now

    def _see(self, evidence: Evidence, now: float) -> None:
        state = self.state
        self.awaited = evidence.awaited
        if evidence.halt:
            self.stop(Verdict.HALTED, evidence.halt, now)
        if evidence.unmet:
            state.met_at = None
        elif state.met_at is None:
            state.met_at = max(evidence.stamp, self.attempt.start)
        if not evidence.gone:
            state.whole_at = now
        # A :requires that looks false only for want of objects or of fresh percepts is not broken.
        stale = now - evidence.stamp > self._settings.stale_after
        blind = evidence.missing or evidence.gone or stale
        broken = evidence.broken_requirement and not blind
        if not broken and not evidence.unchecked:
            state.required_at = now

    def _cancel_if_due(self, evidence: Evidence, now: float) -> Cancel | None:
        state = self.state
        gone_wrong = why_cancel(
            state, evidence, self.attempt.start, self.deadline, now, self._settings
        )
        if gone_wrong:
            self.stop(*gone_wrong, now)
        if state.stop is None or state.cancel_sent:
            return None
        state.cancel_sent = True
        return Cancel(self.attempt.id, state.stop_reason, self.attempt.step)

    def _judge(self, evidence: Evidence, now: float) -> Judgement | None:
        state = self.state
        if state.end is None:
            within_deadline = 0 <= now - self.attempt.start < self.deadline
            judgement = judge_unended(state, within_deadline, now, self._settings)
        else:
            judgement = judge_ended(state, state.end, evidence, now, self._settings)
        if judgement is None and state.abandoned:
            return judge_abandoned(state)
        return judgement

    def _end_time(self, now: float) -> float:
        if self.state.clock_jumped:
            return self.attempt.start
        return now if self.busy else self.state.ended_at
