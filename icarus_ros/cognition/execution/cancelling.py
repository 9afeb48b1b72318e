"""Decides whether a step that is still with its server has gone wrong, and must be cancelled.

`executor.py` cancels steps for reasons outside themselves:

- every step, when its task ends (cancelled), the clock jumps or a cycle has no beliefs (lost);
- each action, on a pause (cancelled), or for a better tree or a more urgent task (preempted);
- the other members of a `:together`, when one fails (cancelled);
- each wait for effects, on a reload (cancelled).

A guard halts a step at once: see `halting.py`.

Each reason comes with a verdict, which stands unless the step succeeds all the same or ignores the cancel.
"""

from icarus_ros.cognition.attempts import Verdict
from icarus_ros.cognition.execution.evidence import AttemptState, Evidence
from icarus_ros.cognition.execution.verdicts import Judgement
from icarus_ros.cognition.settings import Settings


def why_cancel(
    state: AttemptState,
    evidence: Evidence,
    began: float,
    deadline: float,
    now: float,
    settings: Settings,
) -> Judgement | None:
    """The reason, with its verdict. `deadline` is in seconds from when the step `began`."""
    age = now - began
    if not state.accepted and age >= settings.accept_timeout:
        return Verdict.LOST, f"the server did not accept it in {settings.accept_timeout:g} s"
    if now - state.whole_at > settings.grace_time:
        return Verdict.LOST, f"{', '.join(evidence.gone)} disappeared"
    if now - state.required_at > settings.grace_time:
        if evidence.unchecked:
            return Verdict.LOST, f"its :requires cannot be checked: {evidence.unchecked}"
        return Verdict.FAILED, f"its :requires stopped holding: {evidence.broken_requirement}"
    if state.accepted and age >= deadline:
        return Verdict.FAILED, f"it passed its deadline of {round(deadline, 3):g} s"
    return None
