"""Gathers the evidence: a trial for each recorded attempt that says something about a skill."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeVar

from icarus_ros.cognition.attempts import Verdict, run_of
from icarus_ros.cognition.value.skill_instances import substitute
from icarus_ros.language.model import Decomposition, Domain, Literal, Row
from icarus_ros.learning.experience import REAL
from icarus_ros.revision.instances import Instances, arguments_of
from icarus_ros.revision.lifting import Lifter, Looks, Observation
from icarus_ros.revision.quantities import Quantity, quantities
from icarus_ros.revision.recorded_attempts import BagPosition, RecordedAttempt

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Trial:
    """It is `completed` if its action ran to an end that the server or the agent called a success.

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
    """`left_out` counts the attempts that say nothing, by the reason."""

    def __init__(self, domain: Domain) -> None:
        self._domain = domain
        self._instances = Instances(domain)
        self._lifter = Lifter(self._instances.compiled.inference)
        self._trials: dict[Decomposition, list[Trial]] = defaultdict(list)
        self._left_out: Counter[str] = Counter()
        self._ids: set[str] = set()
        self._used: Counter[bool] = Counter()

    def add(self, attempts: Iterable[RecordedAttempt]) -> int:
        """Returns how many there were. One that it has already counts once."""
        found = 0
        for found, attempt in enumerate(attempts, 1):  # noqa: B007
            if reason := self._take(attempt):
                self._left_out[reason] += 1
            else:
                self._ids.add(attempt.id)
                self._used[attempt.origin == REAL] += 1
        return found

    def of(self, skill: Decomposition) -> list[Trial]:
        """Simulated attempts say nothing of a real robot, so they count only if all are simulated."""
        return [trial for trial in self._trials[skill] if trial.real or not self._used[True]]

    @property
    def used(self) -> int:
        return self._used[True] or self._used[False]

    @property
    def left_out(self) -> Counter[str]:
        return self._left_out + Counter(
            {"simulated, among real ones": self._used.total() - self.used}
        )

    def _take(self, attempt: RecordedAttempt) -> str:
        """Returns the reason not to, if there is one."""
        if attempt.id in self._ids:
            return "read already"
        if attempt.verdict and attempt.verdict not in (Verdict.SUCCEEDED, Verdict.FAILED):
            return str(attempt.verdict.value)
        frames = attempt.frames
        beliefs = self._instances.beliefs
        if not (frames.before and frames.judged and frames.after):
            return "not recorded from before to after"
        if attempt.repeats and attempt.verdict is Verdict.FAILED:
            return "a failure repeated at once"
        if not (senders := self._instances.senders(attempt)):
            return f"this domain has no {attempt.skill} with that action and so many parameters"
        if not (instances := list(self._instances.of(attempt, senders))):
            return f"this domain's {attempt.skill} would not have started"
        before, judged, after = map(beliefs, (frames.before, frames.judged, frames.after))
        shared = [(beliefs(first), beliefs(last)) for first, last in frames.shared]
        looks = Looks(before, judged, after, beliefs(frames.later or frames.after), shared)
        ran = attempt.reported_success or attempt.waits or attempt.verdict is Verdict.SUCCEEDED
        disturbed = self._changed_by(attempt)
        for skill, bindings in instances:
            seen = self._lifter.observe(skill, bindings, looks, disturbed)
            stayed = any(n in after.scene for n in substitute(Literal("", skill.removes), bindings))
            numbers = quantities(skill, bindings, before.scene, self._instances.compiled.skills)
            trial = Trial(
                attempt.moment,
                _shared(run_of(attempt.id)),
                _shared(arguments_of(attempt)),
                ran and not stayed,
                _shared(seen),
                _shared(tuple(numbers)),
                array("d", numbers.values()),
                attempt.origin == REAL,
            )
            self._trials[skill].append(trial)
        return ""

    def _changed_by(self, attempt: RecordedAttempt) -> set[str]:
        """The concepts that the skills which ran beside it say they change."""
        return {
            literal.name
            for each in self._domain.decompositions
            if each.name in attempt.beside
            for literal in (*each.adds, *each.deletes, *each.clears)
        }


def _shared(value: T) -> T:
    """An equal value that was seen before, if there is one. Most trials are much alike."""
    return _first(value)  # type: ignore[no-any-return]


_first = lru_cache(maxsize=4096)(lambda value: value)
