"""The referee's rules about starts, attempts, successes, progress and verdicts."""

import math
from collections import Counter
from collections.abc import Iterator

from icarus_ros.cognition.attempts import Status, Verdict
from icarus_ros.cognition.cycle import Cycle, Ending, Result
from icarus_ros.language.facts import FREE
from icarus_ros.language.hands import HOLDS, SOMETHING
from icarus_ros.language.model import Literal
from icarus_ros.language.task import Task
from icarus_ros.sim.scripted.servers import SAME_TIME, ServerCall
from icarus_ros.testing.witness import (
    SeenStep,
    Witness,
    guards_of_next_step,
    skills_of_next_step,
    start_matches,
)

_MOST_REPEATS = 20
"""How often a step may succeed from the very same state, before that counts as going round in circles."""


class StartRule:
    """Nothing starts while its conditions are false, or cannot be checked. Nor does it go on past a guard."""

    name = "rule 1 (starts)"

    def __init__(self, witness: Witness) -> None:
        self._witness = witness

    def check(self, cycle: Cycle) -> Iterator[str]:
        witness = self._witness
        yield from self._check_running()
        step = witness.started
        if step is None:
            return
        text = step.start.step
        if not witness.confirms(step.guards):
            yield f"{text} started, but its guard was false or rested on what was unseen"
        if witness.is_stale:
            yield f"{text} started with no fresh percepts"
        if "pause" in witness.run.stopped:
            yield f"{text} started during a pause"
        if not step.matches:
            yield f"{text} started, but its conditions were false"
        if witness.hidden and not start_matches(step, witness.detected()):
            yield f"{text} started, but its conditions rested on what was unseen: {', '.join(witness.hidden)}"

    def _check_running(self) -> Iterator[str]:
        witness = self._witness
        for step in witness.uncancelled():
            if not step.guards:
                continue
            if witness.denies(step.guards) or witness.lacks_percepts_for(step.guards):
                yield f"{step.start.step} was not cancelled, though its guard was false or unknown"


class AttemptRule:
    """Every attempt ends once, and none outlives its task."""

    name = "rule 2 (attempts)"

    def __init__(self, witness: Witness) -> None:
        self._witness = witness

    def check(self, cycle: Cycle) -> Iterator[str]:
        witness = self._witness
        running = witness.run.servers.running
        for attempt in cycle.attempts:
            step = witness.steps.get(attempt.id)
            if step is None or step.verdicts:
                yield f"{attempt.step} got a verdict though it was not in flight"
            else:
                step.verdicts += 1
        for ending in cycle.endings:
            for step in witness.steps.values():
                if step.task != ending.task:
                    continue
                if not step.verdicts:
                    yield f"the task ended before {step.start.step} had a verdict"
                if step.call in running and step.call and not step.call.cancelled:
                    yield f"the task ended, but {step.start.step} was not cancelled"


class SuccessRule:
    """A task that succeeds has its goal true."""

    name = "rule 3 (success)"

    def __init__(self, witness: Witness) -> None:
        self._witness = witness

    def check(self, cycle: Cycle) -> Iterator[str]:
        witness = self._witness
        for ending in cycle.endings:
            task = _task_of(ending, witness)
            if ending.result is not Result.SUCCEEDED or not task.has_goal:
                continue
            if witness.is_stale:
                yield "the task succeeded with no fresh percepts"
            if not witness.knowable().has_reached(task):
                yield f"the task succeeded, but its goal was not true: {' '.join(task.goal_texts)}"


class ProgressRule:
    """Once the faults stop, a task goes on or ends with its true reason. It neither hangs nor circles."""

    name = "rule 5 (progress)"

    def __init__(self, witness: Witness) -> None:
        self._witness = witness
        self._repeats: Counter[object] = Counter()

    def check(self, cycle: Cycle) -> Iterator[str]:
        witness = self._witness
        given = witness.run.operator.open_task
        for attempt in cycle.attempts:
            # A task with a timeout may try for that long, and one that is maintained may for ever.
            endless = given is not None and (given.task.maintain or given.task.timeout > 0)
            if attempt.verdict is Verdict.SUCCEEDED and not endless:
                state = (
                    cycle.task,
                    attempt.step,
                    repr(witness.run.scene.objects),
                    witness.remembered,
                )
                self._repeats[state] += 1
                if self._repeats[state] > _MOST_REPEATS and not witness.run.has_more_to_come:
                    yield f"the task goes round in circles: {attempt.step} keeps leading to the same state"
        for ending in cycle.endings:
            if ending.result is Result.FAILED:
                yield from self._check_reason(ending)

    def why_stuck(self, last: Cycle | None) -> str:
        """For the end of a run whose task is still open."""
        run = self._witness.run
        given = run.operator.open_task
        if given is None or given.task.maintain or last is None:
            return ""
        if run.attempts >= run.max_attempts:
            return f"the task has not ended after {run.attempts:,} attempts"
        if run.at_rest and not (self._waits_for_someone() or self._is_halted(last)):
            return f"the task hangs: {last.idle}"
        return ""

    def _is_halted(self, last: Cycle) -> bool:
        """Whether the task truly waits for a guard or a value, or says which resource must be freed."""
        guards = guards_of_next_step(last)
        if guards and self._witness.may_halt(guards, last):
            return True
        truth = self._witness.knowable()
        applying = [
            truth.satisfies(skill.start_conditions, objects)
            for skill, objects in skills_of_next_step(last)
        ]
        if any(applying) and truth.has_lacked_a_value and "has no value" in last.idle:
            return True
        return bool(last.stranded) and FREE in last.idle

    def _waits_for_someone(self) -> bool:
        """Whether a fault lasts for good, so that only a person could end it."""
        run = self._witness.run
        own = [
            each
            for each in run.scene.objects.values()
            if each.kind in self._witness.domain.own_kinds
        ]
        holds_unknown_object = any(each.attributes.get(HOLDS) == SOMETHING for each in own)
        return bool(run.stopped) or run.settings.dry_run or holds_unknown_object

    def _check_reason(self, ending: Ending) -> Iterator[str]:
        witness = self._witness
        if not ending.reason:
            yield "the task failed with no reason"
        settings = witness.run.settings
        settled = witness.run.now - witness.changed_at > settings.settle_time + 30 / settings.rate
        if witness.hidden or not settled or not witness.is_informed or witness.is_stale:
            return
        _, _, wanted = ending.reason.partition("still wanted: ")
        wanted, _, _ = wanted.partition(";")
        for fact in _task_of(ending, witness).goal:
            text = str(Literal(*fact))
            if text in wanted.replace(f"(not {text})", "") and fact in witness.knowable():
                yield f"the task's reason says that {text} is still wanted, but that holds"


class LearningRule:
    """Only a skill's own failures are learned, and no success that did not happen."""

    name = "rule 6 (learning)"

    def __init__(self, witness: Witness) -> None:
        self._witness = witness
        self._broke_requirements: set[SeenStep] = set()
        self._lacked_guards: set[SeenStep] = set()
        self._lacked_effects: set[SeenStep] = set()
        """The steps whose perceivable effects have been false at some time after their calls ended."""

    def check(self, cycle: Cycle) -> Iterator[str]:
        witness = self._witness
        in_flight = [each.step.attempt for each in cycle.activities if each.step]
        for key in [*in_flight, *(attempt.id for attempt in cycle.attempts)]:
            step = witness.steps[key]
            if self._breaks_requirements(step):
                self._broke_requirements.add(step)
            if step.guards and witness.may_halt(step.guards, cycle):
                self._lacked_guards.add(step)
            if step.call and step.call.end and self._may_lack_effects(step):
                self._lacked_effects.add(step)
        for attempt in cycle.attempts:
            step = witness.steps[attempt.id]
            if attempt.verdict is Verdict.HALTED and step not in self._lacked_guards:
                yield f"{attempt.step} was halted, but its guard held"
            cause = self._why_wrong(step, step.call, attempt.verdict) if step.call else ""
            if cause:
                yield f"{attempt.step} was learned as having {attempt.verdict.value}, but {cause}"

    def _breaks_requirements(self, step: SeenStep) -> bool:
        requires = step.skill.requires
        if not (requires.positives or requires.negatives):
            return False
        truth = self._witness.knowable()
        return not all(truth.satisfies(requires, values) for values in step.matches)

    def _may_lack_effects(self, step: SeenStep) -> bool:
        """An effect on which the step's matches disagree is not known to the referee."""
        witness = self._witness
        declared = [
            each
            for each in step.skill.adds + step.skill.deletes
            if witness.domain.perceivable(each.name)
        ]
        if step.skill.removes or (declared and len(step.matches) > 1):
            return True
        truth = witness.knowable()
        perceived = [
            each for each in step.skill.changes if witness.domain.perceivable(each.quantity.name)
        ]
        moved = {
            change.quantity[0]
            for change in step.changes
            if math.isclose(truth.value(change.quantity), change.after)
        }
        if any(not each.expected and each.quantity.name not in moved for each in perceived):
            return True
        concepts = {each.name for each in declared}
        return any(
            fact[0] in concepts and (fact in truth) != holds for fact, holds in step.effects.items()
        )

    def _why_wrong(self, step: SeenStep, call: ServerCall, verdict: Verdict) -> str:
        if verdict is Verdict.SUCCEEDED:
            unfounded = call.end is not Status.SUCCEEDED and self._witness.is_judged_by_server(step)
            return "its action did not succeed" if unfounded else ""
        if verdict is not Verdict.FAILED:
            return ""
        if call.answer in (Status.UNKNOWN, Status.REJECTED):
            return "its server had refused it or gone away"
        seconds = min(call.ended_at, self._witness.run.now) - call.began
        first_deadline, last_deadline = step.skill.deadlines(step.start.duration)
        deadline = last_deadline if call.script.feedback else first_deadline
        if seconds >= deadline - SAME_TIME or step in self._broke_requirements:
            return ""
        if call.end is Status.CANCELED:
            return "it was cancelled through no fault of its own"
        if call.end is Status.ABORTED or step in self._lacked_effects:
            return ""
        return "it had done all that it should"


def _task_of(ending: Ending, witness: Witness) -> Task:
    given = witness.run.operator.given(ending.task)
    assert given
    return given.task
