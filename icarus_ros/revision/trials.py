"""Gathers the evidence: a trial for each recorded attempt that says something about a skill."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeVar, cast

from icarus_ros.cognition.attempts import Verdict, run_of
from icarus_ros.cognition.value.skill_instances import Bindings, substitute
from icarus_ros.language.model import Decomposition, Domain, Literal, Row
from icarus_ros.learning.experience import REAL
from icarus_ros.revision.instances import Instances, arguments_of
from icarus_ros.revision.lifting import Lifter, Looks, Observation
from icarus_ros.revision.quantities import Quantity, quantities
from icarus_ros.revision.recorded_attempts import BagPosition, RecordedAttempt

T = TypeVar("T", bound=Hashable)


@dataclass(frozen=True, slots=True)
class Trial:
    """One attempt, as evidence about one decomposition.

    It is `completed` if its action ran to an end that the server or the agent called a success.
    The recorded verdict alone would not do, since it rests on the effects that are in question.
    """

    moment: BagPosition
    run: str
    arguments: Row
    completed: bool
    observation: Observation
    quantities: tuple[Quantity, ...]
    values: Sequence[float]
    real: bool


class Trials:
    """The trials of each of a domain's primitive decompositions."""

    def __init__(self, domain: Domain) -> None:
        self._domain = domain
        self._instances = Instances(domain)
        self._lifter = Lifter(self._instances.compiled.inference)
        self._trials: dict[Decomposition, list[Trial]] = defaultdict(list)
        self._left_out: Counter[str] = Counter()
        self._ids: set[str] = set()
        self._real_attempts = 0
        self._simulated_attempts = 0

    def add(self, attempts: Iterable[RecordedAttempt]) -> int:
        """Make trials of attempts, and return how many attempts there were. None is used twice."""
        count = 0
        for attempt in attempts:
            count += 1
            reason = self._take(attempt)
            if reason:
                self._left_out[reason] += 1
                continue
            self._ids.add(attempt.id)
            if attempt.origin == REAL:
                self._real_attempts += 1
            else:
                self._simulated_attempts += 1
        return count

    def of(self, skill: Decomposition) -> list[Trial]:
        """A skill's trials. Simulated ones say nothing of a real robot, so they count only alone."""
        if self._real_attempts:
            return [trial for trial in self._trials[skill] if trial.real]
        return list(self._trials[skill])

    @property
    def used(self) -> int:
        """How many attempts count."""
        return self._real_attempts if self._real_attempts else self._simulated_attempts

    @property
    def left_out(self) -> Counter[str]:
        """How many attempts say nothing, by the reason."""
        left_out = self._left_out.copy()
        if self._real_attempts and self._simulated_attempts:
            left_out["simulated, among real ones"] = self._simulated_attempts
        return left_out

    def _take(self, attempt: RecordedAttempt) -> str:
        """Add an attempt's trials, or else return the reason not to."""
        if attempt.id in self._ids:
            return "read already"
        if attempt.verdict and attempt.verdict not in (Verdict.SUCCEEDED, Verdict.FAILED):
            return str(attempt.verdict.value)
        frames = attempt.frames
        if not (frames.before and frames.judged and frames.after):
            return "not recorded from before to after"
        if attempt.repeats and attempt.verdict is Verdict.FAILED:
            return "a failure repeated at once"
        senders = self._instances.senders(attempt)
        if not senders:
            return f"this domain has no {attempt.skill} with that action and so many parameters"
        instances = list(self._instances.of(attempt, senders))
        if not instances:
            return f"this domain's {attempt.skill} would not have started"
        beliefs = self._instances.beliefs
        looks = Looks(
            before=beliefs(frames.before),
            judged=beliefs(frames.judged),
            after=beliefs(frames.after),
            shared=[(beliefs(first), beliefs(last)) for first, last in frames.shared],
            later=beliefs(frames.later or frames.after),
        )
        for skill, bindings in instances:
            self._trials[skill].append(self._trial(attempt, skill, bindings, looks))
        return ""

    def _trial(
        self, attempt: RecordedAttempt, skill: Decomposition, bindings: Bindings, looks: Looks
    ) -> Trial:
        observation = self._lifter.observe(
            skill, bindings, looks, self._changed_by(attempt), attempt.neighbours
        )
        ran = attempt.reported_success or attempt.waits or attempt.verdict is Verdict.SUCCEEDED
        to_remove = substitute(Literal("", skill.removes), bindings)
        removed_all = not any(name in looks.after.scene for name in to_remove)
        numbers = quantities(skill, bindings, looks.before, self._instances.compiled.skills)
        return Trial(
            moment=attempt.moment,
            run=_shared(run_of(attempt.id)),
            arguments=_shared(arguments_of(attempt)),
            completed=ran and removed_all,
            observation=_shared(observation),
            quantities=_shared(tuple(numbers)),
            values=array("d", numbers.values()),
            real=attempt.origin == REAL,
        )

    def _changed_by(self, attempt: RecordedAttempt) -> set[str]:
        """The concepts that the skills which ran beside an attempt say they change."""
        beside = [each for each in self._domain.decompositions if each.name in attempt.beside]
        return set().union(*(each.affects for each in beside))


def _shared(value: T) -> T:
    """An equal value that was seen before, if there is one. Most trials are much alike."""
    return cast(T, _first_of_equals(value))


@lru_cache(maxsize=4096)
def _first_of_equals(value: Any) -> Any:
    return value
