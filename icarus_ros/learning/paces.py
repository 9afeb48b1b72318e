"""How much quicker or slower than a skill's mean each performer is: each robot, or each arm.

A performer that is slow at one skill is taken to be slow at the others, until it has tried them:

    seconds of skill s by performer r  =  usual(s) * pace(r)

Both are fitted to all the counts, in turn. Each has a prior, of `weight` attempts: the declared
duration, and a pace of 1. A performer's own attempts at a skill then correct that product.

Where a `:duration` is computed, attempts differ in length. So what is learned is the ratio of all the
measured seconds to all the declared ones. Such a skill with no performer has one whose name is empty.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from icarus_ros.cognition.attempts import DECLARED_SECONDS, Attempt
from icarus_ros.cognition.value.equations import mean_seconds, success_rate
from icarus_ros.learning.tally import Tally

MAX_PERFORMERS = 100
"""Any more are taken to be like the mean. So many are no robots, but parts."""

_ROUNDS = 20


@dataclass(frozen=True)
class PerformedSkill:
    """A decomposition's `declared` seconds, and the tally of each performer's attempts at it.

    If those seconds are `computed`, that has their sum for each performer, in microseconds.
    """

    declared: float
    tallies: Mapping[str, Tally]
    computed: Mapping[str, int]

    def lengths(self, performer: str) -> float:
        """How many times the declared seconds a performer's attempts have taken in all."""
        tally = self.tallies.get(performer, Tally())
        if performer in self.computed:
            return tally.attempts * tally.microseconds / self.computed[performer]
        return tally.microseconds / 1e6 / self.declared


class Paces:
    """The attempts of each performer, by the decompositions' keys, and what follows from them."""

    def __init__(self, weight: float, skills: Mapping[str, PerformedSkill] | None = None) -> None:
        self.skills = dict(skills or {})
        self.performers = frozenset(
            name for each in self.skills.values() for name in each.tallies if name
        )
        self._weight = weight
        self._fitted: tuple[dict[str, float], dict[str, float]] | None = None

    def with_attempt(self, attempt: Attempt) -> "Paces":
        """The attempt must be a counted one."""
        performer = attempt.performer
        has_room = performer in self.performers or len(self.performers) < MAX_PERFORMERS
        is_computed = DECLARED_SECONDS in attempt.features
        if not has_room:
            performer = ""
        if not (performer or is_computed):
            return self
        known = self.skills.get(attempt.decomposition)
        tallies = dict(known.tallies) if known else {}
        tallies[performer] = tallies.get(performer, Tally()).plus(attempt)
        computed = dict(known.computed) if known else {}
        if is_computed:
            computed[performer] = computed.get(performer, 0) + round(1e6 * attempt.prior_duration)
        skill = PerformedSkill(attempt.prior_duration, tallies, computed)
        return Paces(self._weight, self.skills | {attempt.decomposition: skill})

    def expect(
        self, key: str, performer: str, success: float, declared: float
    ) -> tuple[float, float]:
        """The p and t of a decomposition by one performer. `success` is the p of all together."""
        self._fitted = self._fitted or self._fit()
        scales, paces = self._fitted
        guess = declared * scales.get(key, 1.0) * paces.get(performer, 1.0)
        skill = self.skills.get(key, PerformedSkill(declared, {}, {}))
        own = skill.tallies.get(performer, Tally())
        seconds = own.microseconds / 1e6
        if performer in skill.computed:
            seconds = declared * skill.lengths(performer)
        return (
            success_rate(success, self._weight, own.successes, own.attempts),
            mean_seconds(guess, self._weight, seconds, own.attempts),
        )

    def _fit(self) -> tuple[dict[str, float], dict[str, float]]:
        """Each skill's usual seconds as a multiple of its declared ones, and each performer's pace."""
        by_skill: dict[str, list[_Count]] = defaultdict(list)
        by_performer: dict[str, list[_Count]] = defaultdict(list)
        for key, skill in sorted(self.skills.items()):
            for performer, tally in sorted(skill.tallies.items()):
                lengths = skill.lengths(performer)
                by_skill[key].append(_Count(performer, tally.attempts, lengths))
                by_performer[performer].append(_Count(key, tally.attempts, lengths))
        scales = dict.fromkeys(by_skill, 1.0)
        for _ in range(_ROUNDS):
            paces = {name: self._factor(counts, scales) for name, counts in by_performer.items()}
            paces[""] = 1.0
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
