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


class AttemptTracker:
    """An attempt from its start until it has a verdict and its server has let go of it.

    A server that never answers is `busy` beyond the verdict, since the robot may still be moving.
    """

    def __init__(self, attempt: Attempt, deadline: float, settings: Settings) -> None:
        self.attempt = attempt
        self.state = AttemptState(whole_at=attempt.start, required_at=attempt.start)
        self.awaited = ""
        """What must be seen before there can be a verdict, as of the last cycle."""
        self.deadline = deadline
        self._settings = settings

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

    def stop(self, verdict: Verdict, reason: str, now: float) -> None:
        """Call the attempt off: the next `advance` gives the cancel. Only the first reason counts."""
        if self.state.stop is None and self.busy:
            self.state.stop = verdict
            self.state.stop_reason = reason
            self.state.stopped_at = now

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
        if outcome.status is not Status.ACCEPTED:
            state.end = outcome.status
            state.end_message = outcome.message
            state.ended_at = now

    def _see(self, evidence: Evidence, now: float) -> None:
        state = self.state
        self.awaited = evidence.awaited
        if evidence.unmet:
            state.met_at = None
        elif state.met_at is None:
            state.met_at = max(evidence.stamp, self.attempt.start)
        if not evidence.gone:
            state.whole_at = now
        # A :requires that looks false only for want of objects or of fresh percepts is not broken.
        stale = now - evidence.stamp > self._settings.stale_after
        blind = evidence.missing or evidence.gone or stale
        broken = not evidence.requirements_hold and not blind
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
