"""Owns the steps in flight, and sees each through to its verdict. It knows nothing of tasks."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from icarus_ros.cognition.attempts import Attempt, Cancel, Outcome, Verdict
from icarus_ros.cognition.execution.evidence import Evidence
from icarus_ros.cognition.execution.running_step import RunningStep
from icarus_ros.language.model import Fact


@dataclass(frozen=True)
class StepNews:
    """What has become of a step in flight in one cycle."""

    step: RunningStep
    cancel: Cancel | None
    """To be sent to its server."""
    judged: Attempt | None
    """Its attempt, if the verdict has just come."""
    over: bool
    """Whether it has left the supervisor, and freed its resources."""
    late_verdict: Verdict | None
    """For a lost step that is over, what it came to in the end. Most stay lost."""

    @property
    def fell_short(self) -> bool:
        """Whether it is over, and has not succeeded, even late."""
        verdict = self.late_verdict or self.step.tracker.attempt.verdict
        return self.over and verdict is not Verdict.SUCCEEDED


class Supervisor:
    """The steps in flight, by their attempts' ids.

    A step is in flight until it has a verdict and its server has let go of it. That may be after its
    task has ended, and until then no other step can have its resources.
    """

    def __init__(self) -> None:
        self.steps: dict[str, RunningStep] = {}

    @property
    def actions(self) -> list[RunningStep]:
        """The steps that are no waits."""
        return [step for step in self.steps.values() if step.acts]

    @property
    def moving(self) -> bool:
        """Whether a server may be working on a goal of ours."""
        return any(action.tracker.busy for action in self.actions)

    @property
    def values_before(self) -> dict[Fact, Mapping[Fact, float]]:
        """What the perceived quantities were when each step began that is changing some."""
        steps = [step for step in self.steps.values() if step.workings.before]
        return {step.primitive.identity: step.workings.before for step in steps}

    def steps_of(self, task: object) -> list[RunningStep]:
        return [step for step in self.steps.values() if step.task is task]

    def start(self, step: RunningStep) -> None:
        """The actions are listed first, and then the waits, each in the order in which they began."""
        steps = sorted([*self.steps.values(), step], key=lambda each: not each.acts)
        self.steps = {each.start.attempt: each for each in steps}

    def watch(
        self, now: float, outcomes: Iterable[Outcome], evidence: Mapping[str, Evidence]
    ) -> list[StepNews]:
        """Advance each step by its server's news, and by the evidence under its id."""
        news = [_advance(step, now, outcomes, evidence[key]) for key, step in self.steps.items()]
        for each in news:
            if each.over:
                del self.steps[each.step.start.attempt]
        return news


def _advance(
    step: RunningStep, now: float, outcomes: Iterable[Outcome], evidence: Evidence
) -> StepNews:
    tracker = step.tracker
    cancel, judged = tracker.advance(now, outcomes, evidence)
    over = tracker.judged and not tracker.busy
    late_verdict = None
    if over and tracker.attempt.verdict is Verdict.LOST:
        # The answer of its server counts, even if the step was lost before that came.
        late_verdict = tracker.late_verdict(now, evidence)
        over = late_verdict is not None
    return StepNews(step, cancel, judged, over, late_verdict)
