"""Decides whether a step that is still with its server has gone wrong, and must be cancelled.

A step is also called off from outside, in `executor.py`: when its task ends, on a pause or a reload,
when the clock jumps, when there are no beliefs, and for a better tree (`preempting.py`).
"""

from icarus_ros.cognition.attempts import Verdict
from icarus_ros.cognition.execution.evidence import Evidence, ExecutionState
from icarus_ros.cognition.execution.verdicts import Judgement
from icarus_ros.cognition.settings import Settings


def why_cancel(
    state: ExecutionState,
    evidence: Evidence,
    began: float,
    deadline: float,
    now: float,
    settings: Settings,
) -> Judgement | None:
    """The reason, with the verdict that it earns. `deadline` is in seconds from when the step `began`."""
    age = now - began
    if not state.accepted and age >= settings.accept_timeout:
        return Verdict.LOST, f"the server did not accept it in {settings.accept_timeout:g} s"
    if now - state.whole_at > settings.grace_time:
        return Verdict.LOST, f"{', '.join(evidence.gone)} disappeared"
    if now - state.required_at > settings.grace_time:
        if evidence.unchecked:
            return Verdict.LOST, f"its :requires cannot be checked: {evidence.unchecked}"
        return Verdict.FAILED, "its :requires stopped holding"
    if state.accepted and age >= deadline:
        return Verdict.FAILED, f"it passed its deadline of {deadline:g} s"
    return None
