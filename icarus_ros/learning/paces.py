"""How much quicker or slower than a skill's mean each performer is: each robot, or each arm.

A performer that is slow at one skill is taken to be slow at the others, until it has tried them:

    seconds of skill s by performer r  =  usual(s) * pace(r)

Both are fitted to all the counts, in turn. Each has a prior, of `weight` attempts: the declared
duration, and a pace of 1. A performer's own attempts at a skill then correct that product.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from icarus_ros.cognition.attempts import Attempt
from icarus_ros.cognition.value.equations import mean_seconds, success_rate
from icarus_ros.learning.tally import Tally

MAX_PERFORMERS = 100
"""Any more are taken to be like the mean. So many are no robots, but parts."""

_ROUNDS = 20


@dataclass(frozen=True)
class PerformedSkill:
    """A decomposition's `declared` seconds, and the tally of each performer's attempts at it."""

    declared: float
    tallies: Mapping[str, Tally]


class Paces:
    """The attempts of each performer, by the decompositions' keys, and what follows from them."""

    def __init__(self, weight: float, skills: Mapping[str, PerformedSkill] | None = None) -> None:
        self.skills = dict(skills or {})
        self.performers = frozenset(name for each in self.skills.values() for name in each.tallies)
        self._weight = weight
        self._fitted: tuple[dict[str, float], dict[str, float]] | None = None

    def with_attempt(self, attempt: Attempt) -> "Paces":
        """The attempt must be a counted one."""
        performer = attempt.performer
        has_room = performer in self.performers or len(self.performers) < MAX_PERFORMERS
        if not (performer and has_room):
            return self
        known = self.skills.get(attempt.decomposition)
        tallies = dict(known.tallies) if known else {}
        tallies[performer] = tallies.get(performer, Tally()).plus(attempt)
        skill = PerformedSkill(attempt.prior_duration, tallies)
        return Paces(self._weight, self.skills | {attempt.decomposition: skill})

    def expect(
        self, key: str, performer: str, success: float, declared: float
    ) -> tuple[float, float]:
        """The p and t of a decomposition by one performer. `success` is the p of all together."""
        self._fitted = self._fitted or self._fit()
        scales, paces = self._fitted
        guess = declared * scales.get(key, 1.0) * paces.get(performer, 1.0)
        own = self.skills[key].tallies.get(performer, Tally()) if key in self.skills else Tally()
        return (
            success_rate(success, self._weight, own.successes, own.attempts),
            mean_seconds(guess, self._weight, own.microseconds / 1e6, own.attempts),
        )

    def _fit(self) -> tuple[dict[str, float], dict[str, float]]:
        """Each skill's usual seconds as a multiple of its declared ones, and each performer's pace."""
        by_skill: dict[str, list[_Count]] = defaultdict(list)
        by_performer: dict[str, list[_Count]] = defaultdict(list)
        for key, skill in sorted(self.skills.items()):
            for performer, tally in sorted(skill.tallies.items()):
                lengths = tally.microseconds / 1e6 / skill.declared
                by_skill[key].append(_Count(performer, tally.attempts, lengths))
                by_performer[performer].append(_Count(key, tally.attempts, lengths))
        scales = dict.fromkeys(by_skill, 1.0)
        for _ in range(_ROUNDS):
            paces = {name: self._factor(counts, scales) for name, counts in by_performer.items()}
            scales = {key: self._factor(counts, paces) for key, counts in by_skill.items()}
        return scales, paces

    def _factor(self, counts: list["_Count"], others: Mapping[str, float]) -> float:
        """What was measured, over what the other factors alone would give."""
        measured = sum(count.lengths for count in counts)
        expected = sum(count.attempts * others[count.other] for count in counts)
        return (self._weight + measured) / (self._weight + expected)


@dataclass(frozen=True)
class _Count:
    """So many `attempts` with one `other` skill or performer, which took so many declared `lengths`."""

    other: str
    attempts: int
    lengths: float
