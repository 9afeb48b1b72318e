"""Decides an attempt's verdict. Here a goal is what a server was asked to do.

| The server                     | The step's effects                | Verdict                        |
| ignores a cancel               |                                   | lost                           |
| refuses, or gives no status    |                                   | rejected, or lost              |
| has ended the goal             | cannot be perceived               | as the server says             |
| has stopped on a cancel        | are part seen, part remembered    | lost                           |
| has ended the goal, in any way | are perceived                     | succeeded                      |
| has ended the goal, in any way | are absent after `settle_time`    | failed, or that of the cancel  |
| has ended the goal, in any way | stay unseen for `unseen_timeout`  | lost, or that of the cancel    |
"""

from icarus_ros.cognition.attempts import Status, Verdict
from icarus_ros.cognition.execution.evidence import AttemptState, Evidence
from icarus_ros.cognition.settings import Settings

Judgement = tuple[Verdict, str]
"""A verdict and its reason."""


def judge_unended(
    state: AttemptState, within_deadline: bool, now: float, settings: Settings
) -> Judgement | None:
    """The server has not ended the goal. There is a verdict only if it has ignored a cancel."""
    if state.stop is None or (state.unstoppable and within_deadline):
        return None
    if now - state.stopped_at >= settings.cancel_timeout:
        return Verdict.LOST, f"{state.stop_reason}, and the server did not act on the cancel"
    return None


def judge_ended(
    state: AttemptState, end: Status, evidence: Evidence, now: float, settings: Settings
) -> Judgement | None:
    """The server has ended the goal with this status. None while the effects may yet be seen."""
    if end is Status.UNSENT:
        return Verdict.CANCELLED, f"it was not sent: {state.end_message}"
    if end is Status.REJECTED:
        return Verdict.REJECTED, state.end_message or "the server refused the goal"
    if end is Status.UNKNOWN:
        return Verdict.LOST, state.end_message or "the server gave no status"
    if state.clock_jumped:
        return Verdict.LOST, "the clock jumped"
    effects_prove_nothing = (state.met_at_start or evidence.drifted) and end is not Status.SUCCEEDED
    if evidence.unmet is not None and not effects_prove_nothing:
        return _judge_by_effects(state, end, evidence, now, settings)
    if end is Status.SUCCEEDED:
        return Verdict.SUCCEEDED, ""
    no_frame_yet = evidence.stamp < state.ended_at and now - state.ended_at < settings.settle_time
    if evidence.guarded and state.stop is None and no_frame_yet:
        return None  # The next frame may show that a guard is false.
    aborted = Verdict.FAILED, state.end_message or "the server aborted the goal"
    return _called_off(state) or aborted


def judge_abandoned(state: AttemptState) -> Judgement:
    """The agent is shutting down before there is a verdict."""
    called_off = _called_off(state) if state.end is Status.CANCELED else None
    return called_off or (Verdict.LOST, "the agent shut down, so its outcome is unknown")


def judge_late(
    state: AttemptState, evidence: Evidence, now: float, settings: Settings
) -> Verdict | None:
    """What a lost attempt comes to, now that its server has answered. None if it is too soon to say."""
    if state.end is Status.REJECTED:
        return Verdict.REJECTED
    if state.end is not Status.SUCCEEDED:
        return Verdict.LOST
    if evidence.unmet is None:
        return Verdict.SUCCEEDED
    if state.clock_jumped:  # Frames from before and after its end cannot be told apart.
        return Verdict.LOST
    judgement = _judge_by_effects(state, state.end, evidence, now, settings)
    return judgement[0] if judgement else None


def _judge_by_effects(
    state: AttemptState, end: Status, evidence: Evidence, now: float, settings: Settings
) -> Judgement | None:
    waited = now - state.ended_at
    looked = evidence.stamp - state.ended_at  # How long after the end the percepts were taken.
    absent = dict.fromkeys(evidence.missing + evidence.gone)

    # A count may be slower to show than another effect. With the old count, the step would be repeated.
    is_early = evidence.lagging and waited < settings.settle_time
    if not (absent or evidence.unmet or is_early) and looked >= 0 and evidence.steady:
        called_off = _called_off(state) if end is not Status.SUCCEEDED else None
        if called_off and evidence.remembers:
            _, reason = called_off
            return Verdict.LOST, f"it was stopped, and not all its effects can be seen: {reason}"
        if not evidence.removal:
            return Verdict.SUCCEEDED, ""
        if end is not Status.SUCCEEDED:  # Absence alone does not say where an object went.
            return Verdict.LOST, f"its object is gone, but {_servers_word(state, end)}"
        if state.met_at is not None and evidence.stamp - state.met_at > settings.confirm_seconds:
            return Verdict.SUCCEEDED, ""

    if waited < settings.settle_time:
        return None
    called_off = _called_off(state)
    if called_off:
        return called_off
    seen = not absent and looked >= settings.settle_time
    overdue = waited >= settings.settle_time + settings.unseen_timeout
    if seen and evidence.unmet and evidence.steady:
        return Verdict.FAILED, f"expected {', '.join(evidence.unmet)}; {_servers_word(state, end)}"
    if overdue and seen:
        return Verdict.LOST, "the beliefs about its effects did not settle"
    if overdue:
        return Verdict.LOST, f"{', '.join(absent) or 'its effects'} stayed unseen{evidence.causes}"
    return None


def _servers_word(state: AttemptState, end: Status) -> str:
    text = f"the server {end.value}"
    return f"{text}: {state.end_message}" if state.end_message else text


def _called_off(state: AttemptState) -> Judgement | None:
    said = f"; the server said: {state.end_message}" if state.end_message else ""
    if state.stop:
        return state.stop, state.stop_reason + said
    if state.end is Status.CANCELED:
        return Verdict.CANCELLED, f"someone else cancelled it{said}"
    return None
