"""Compares a skill's declared effects with what its attempts changed."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from icarus_ros.language.model import Decomposition, Domain, Literal
from icarus_ros.revision.findings import FEWEST, SURE, Finding, written
from icarus_ros.revision.lifting import ANY, as_lifted
from icarus_ros.revision.reliability import Counts, chances
from icarus_ros.revision.trials import Trial

LIKELY = 0.5
"""The chance from which an effect is mentioned. In a first model, that is enough to propose it."""

FEWEST_AT_FIRST, ODDS_AT_FIRST = 2, 10
"""A skill with no effects surely lacks some, and a first model overrules nobody."""


class Effect(NamedTuple):
    """A literal in `:adds`, `:deletes` or `:clears`, as it is lifted and as it is written."""

    field: str
    literal: Literal
    text: str

    @property
    def value(self) -> bool:
        return self.field == ":adds"

    def missed_in(self, trial: Trial) -> bool:
        change = trial.observation.change(self.literal)
        return change is not None and change[1] != self.value

    def made_in(self, trial: Trial) -> bool:
        return trial.observation.change(self.literal) == (not self.value, self.value)


def declared_effects(skill: Decomposition, domain: Domain) -> list[Effect]:
    """Those that can be perceived."""
    fields = {":adds": skill.adds, ":deletes": skill.deletes, ":clears": skill.clears}
    return [
        Effect(field, as_lifted(literal, skill), str(literal))
        for field, literals in fields.items()
        for literal in dict.fromkeys(literals)
        if domain.perceivable(literal.name)
    ]


def count_changes(trials: Sequence[Trial], literal: Literal) -> Counts:
    seen = Counter(trial.observation.change(literal) for trial in trials)
    return seen[False, False], seen[False, True], seen[True, False], seen[True, True]


def literals_in(trials: Sequence[Trial]) -> list[Literal]:
    """All that could be effects and were ever true."""
    observations = {trial.observation for trial in trials}
    return sorted({x for each in observations for x in each.before | each.after}, key=str)


def refuted(
    declared: Sequence[Effect], completed: Sequence[Trial], noise: float
) -> Iterator[tuple[Effect, Finding]]:
    """The declared effects that next to never come about."""
    for effect in declared:
        missed = [trial for trial in completed if effect.missed_in(trial)]
        _, never = chances(count_changes(completed, effect.literal), effect.value, noise)
        made = sum(map(effect.made_in, completed))
        if never > LIKELY and len(missed) > 2 * made and len(missed) > 3 * noise * len(completed):
            count, of = len(missed), len(missed) + made
            evidence = (
                f"it was {_truth(not effect.value)} after {count} of the {of} attempts "
                f"that had to make it {_truth(effect.value)}"
            )
            sure = never >= SURE and count >= FEWEST
            moment = missed[0].moment
            yield (
                effect,
                Finding(effect.field, effect.text, True, sure, count, of, evidence, moment),
            )


def undeclared(
    skill: Decomposition, declared: Sequence[Effect], worked: Sequence[Trial], noise: float
) -> Iterator[tuple[Effect, Finding]]:
    """The changes that reliably come about, and are not declared."""
    known = {(effect.literal, effect.value) for effect in declared}
    for literal in literals_in(worked):
        counts = count_changes(worked, literal)
        for field in (":clears",) if ANY in literal.terms else (":adds", ":deletes"):
            effect = Effect(field, literal, written(literal, skill))
            first = not skill.has_effects and field != ":clears"
            chance, _ = chances(counts, effect.value, noise, ODDS_AT_FIRST if first else 1)
            if chance <= LIKELY or (literal, effect.value) in known:
                continue
            made = [trial for trial in worked if effect.made_in(trial)]
            count, of = len(made), len(made) + sum(map(effect.missed_in, worked))
            sure = len(worked) >= FEWEST_AT_FIRST if first else chance >= SURE and count >= FEWEST
            evidence = f"it became {_truth(effect.value)} in {count} of {of} attempts"
            for trial in made[:1]:
                yield (
                    effect,
                    Finding(field, effect.text, False, sure, count, of, evidence, trial.moment),
                )


def _truth(value: bool) -> str:
    return "true" if value else "false"
