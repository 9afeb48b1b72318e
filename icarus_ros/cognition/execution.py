"""Sees one attempt through to its one verdict."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from icarus_ros.cognition.records import Attempt, Cancel, Outcome, Status, Verdict
from icarus_ros.cognition.settings import Settings


@dataclass(frozen=True)
class Evidence:
    """What the percepts of time `stamp` say about an attempt.

    `unmet` lists the effects that are not believed, and is None for a skill that has no effects.
    Beliefs are `steady` when none that matters is about to flip.
    """

    stamp: float
    unmet: tuple[str, ...] | None
    steady: bool = True
    unseen: tuple[str, ...] = ()
    gone: tuple[str, ...] = ()
    requirements_hold: bool = True


class _Stop(NamedTuple):
    verdict: Verdict
    reason: str
    time: float


class Execution:
    """An attempt from its start until it has a verdict and its server has let go of it.

    A server that never answers is `busy` beyond the verdict, since the robot may still be moving.
    """

    def __init__(self, attempt: Attempt, deadline: float, settings: Settings) -> None:
        self.attempt = attempt
        self.judged = False
        self._deadline = deadline
        self._settings = settings
        self._accepted = False
        self._end: Outcome | None = None
        self._ended_at = attempt.start
        self._stop: _Stop | None = None
        self._cancel_sent = False
        self._clock_jumped = False
        self._abandoned = False
        self._whole_at = self._required_at = attempt.start

    @property
    def busy(self) -> bool:
        return self._end is None

    @property
    def cancelled_by_others(self) -> bool:
        return not self._stop and self._end is not None and self._end.status is Status.CANCELED

    def stop(self, verdict: Verdict, reason: str, now: float) -> None:
        """Call the attempt off. It gets this verdict unless it succeeds all the same."""
        if self._stop is None and self.busy:
            self._stop = _Stop(verdict, reason, now)

    def clock_jumped(self, now: float) -> None:
        """Its duration can no longer be known, so call it off and learn nothing from it."""
        self._clock_jumped = True
        self._stop = _Stop(Verdict.LOST, "the clock jumped", now)

    def abandon(self) -> None:
        """Wait no longer: the next `advance` gives a verdict."""
        self._abandoned = True

    def advance(
        self, now: float, outcomes: Iterable[Outcome], evidence: Evidence
    ) -> tuple[Cancel | None, Attempt | None]:
        """The cancel to send and the ended attempt, each at most once over all calls."""
        for outcome in outcomes:
            if outcome.attempt == self.attempt.id and self.busy:
                self._accepted = True
                if outcome.status is not Status.ACCEPTED:
                    self._end, self._ended_at = outcome, now
        cancel = None
        if self.busy:
            self._watch(now, evidence)
            if self._stop and not self._cancel_sent:
                self._cancel_sent = True
                cancel = Cancel(self.attempt.id, self._stop.reason)
        judgement = self._judge(now, evidence)
        if judgement is None and self._abandoned:
            judgement = Verdict.CANCELLED, "the agent shut down"
        if self.judged or judgement is None:
            return cancel, None
        self.judged = True
        end = max(self.attempt.start, now if self.busy else self._ended_at)
        return cancel, replace(self.attempt, verdict=judgement[0], reason=judgement[1], end=end)

    def _watch(self, now: float, evidence: Evidence) -> None:
        settings, age = self._settings, now - self.attempt.start
        if not evidence.gone:
            self._whole_at = now
        if (
            evidence.requirements_hold
            or evidence.unseen
            or now - evidence.stamp > settings.stale_after
        ):
            self._required_at = now
        if not self._accepted and age >= settings.accept_timeout:
            self.stop(
                Verdict.LOST, f"the server did not accept it in {settings.accept_timeout:g} s", now
            )
        elif now - self._whole_at > settings.grace_time:
            self.stop(Verdict.LOST, f"{', '.join(evidence.gone)} disappeared", now)
        elif now - self._required_at > settings.grace_time and not evidence.gone:
            self.stop(Verdict.FAILED, "its :requires stopped holding", now)
        elif self._accepted and age >= self._deadline:
            self.stop(Verdict.FAILED, f"it passed its deadline of {self._deadline:g} s", now)

    def _judge(self, now: float, evidence: Evidence) -> tuple[Verdict, str] | None:
        end, stop = self._end, self._stop
        if end is None:
            if stop and now - stop.time >= self._settings.cancel_timeout:
                return Verdict.LOST, f"{stop.reason}, and the server did not act on the cancel"
            return None
        if end.status is Status.REJECTED:
            return Verdict.REJECTED, end.message or "the server refused the goal"
        if end.status is Status.UNKNOWN:
            return Verdict.LOST, end.message or "the server gave no status"
        if self._clock_jumped:
            return Verdict.LOST, "the clock jumped"
        if evidence.unmet is not None:
            return self._judge_by_effects(now, end, evidence)
        if end.status is Status.SUCCEEDED:
            return Verdict.SUCCEEDED, ""
        return self._called_off() or (Verdict.FAILED, end.message or "the server aborted the goal")

    def _judge_by_effects(
        self, now: float, end: Outcome, evidence: Evidence
    ) -> tuple[Verdict, str] | None:
        settings, waited = self._settings, now - self._ended_at
        hidden = evidence.unseen + evidence.gone
        looked = evidence.stamp - self._ended_at
        if not hidden and looked >= 0 and evidence.steady and not evidence.unmet:
            return Verdict.SUCCEEDED, ""
        if waited < settings.settle_time:
            return None
        if called_off := self._called_off():
            return called_off
        seen = not hidden and looked >= settings.settle_time
        overdue = waited >= settings.settle_time + settings.unseen_timeout
        if seen and evidence.unmet and (evidence.steady or overdue):
            said = f"; the server {end.status.value}" + (f": {end.message}" if end.message else "")
            return Verdict.FAILED, f"expected {', '.join(evidence.unmet)}{said}"
        if overdue:
            return Verdict.LOST, f"{', '.join(hidden) or 'its effects'} stayed unseen"
        return None

    def _called_off(self) -> tuple[Verdict, str] | None:
        if self._stop:
            return self._stop.verdict, self._stop.reason
        return (
            (Verdict.CANCELLED, "someone else cancelled it") if self.cancelled_by_others else None
        )
