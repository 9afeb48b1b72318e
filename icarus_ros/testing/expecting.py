"""Compares the end of a run with what its world expects."""

from collections.abc import Iterator, Sequence

from icarus_ros.cognition.cycle import Cycle, Result
from icarus_ros.language.text import fold
from icarus_ros.sim.scripted.expectations import RUNNING
from icarus_ros.sim.scripted.run import ScriptedRun
from icarus_ros.testing.referee import Breach
from icarus_ros.testing.witness import Witness


def unmet_expectations(witness: Witness, last: Cycle | None) -> Iterator[Breach]:
    """All but `never`, which is checked as the run goes."""
    run = witness.run
    expected = run.world.expectations
    result, reason = outcome_of(run, last)
    maintained = bool(run.operator.tasks) and run.operator.tasks[-1].task.maintain

    def breach(key: str, how: str) -> Breach:
        return Breach(key, run.now, how)

    wanted = expected.result or (RUNNING if maintained else Result.SUCCEEDED.value)
    if result != wanted:
        yield breach("result", f"expected {wanted}, found {result}: {reason}")
    elif fold(expected.reason) not in fold(reason):
        yield breach("reason", f"expected it to contain '{expected.reason}', found: {reason}")
    for given in run.operator.tasks[:-1]:
        found = given.ending.result.value if given.ending else RUNNING
        is_excused = given.task.maintain or given.withdrawn or given.replaced
        if (
            given.task.queue
            and found != Result.SUCCEEDED.value
            and not (is_excused or expected.result)
        ):
            why = given.ending.reason if given.ending else run.why_cut_off
            yield breach("result", f"the queued task to {given.task} is {found}: {why}")
    if run.is_over_a_limit and result == RUNNING:
        yield breach(
            "until", f"{run.why_cut_off}; give `until` for a world that never stops changing"
        )
    task = run.operator.tasks[-1].task if run.operator.tasks else None
    must_hold = maintained and result == RUNNING and not expected.result
    if task and must_hold and task.has_goal and not witness.goal_is_true(task):
        yield breach("result", f"expected the maintained goal to hold at the end, but: {reason}")
    if expected.within is not None and run.done_at > expected.within + 1e-6:
        yield breach("within", f"expected at most {expected.within:g} s, found {run.done_at:.1f} s")
    if expected.attempts is not None and run.attempts != expected.attempts:
        yield breach("attempts", f"expected {expected.attempts}, found {run.attempts}")
    if expected.steps is not None and list(expected.steps) != list(map(fold, run.steps)):
        yield breach("steps", _first_difference(expected.steps, run.steps))
    for conjunction in expected.beliefs:
        if witness.example_of(conjunction, last) is None:
            yield breach("beliefs", f"expected {conjunction.text} at the end, but that is false")


def outcome_of(run: ScriptedRun, last: Cycle | None) -> tuple[str, str]:
    """The result of the run's last task, and its reason."""
    ending = run.operator.tasks[-1].ending if run.operator.tasks else None
    if ending:
        return ending.result.value, ending.reason
    doing = "the agent is down" if last is None else last.idle or f"{last.step} is in flight"
    return RUNNING, f"{doing}; {run.why_cut_off or 'no task was given'}"


def _first_difference(expected: Sequence[str], found: Sequence[str]) -> str:
    for number, (wanted, step) in enumerate(zip(expected, found, strict=False), 1):
        if wanted != fold(step):
            return f"expected step {number} to be {wanted}, found {step}"
    if len(found) < len(expected):
        return f"expected step {len(found) + 1} to be {expected[len(found)]}, found no more"
    return f"expected no step {len(expected) + 1}, found {found[len(expected)]}"
