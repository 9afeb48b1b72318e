"""Compares a skill's declared effects with what its attempts changed."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from icarus_ros.language.expressions import variables
from icarus_ros.language.model import Decomposition, Domain, Literal
from icarus_ros.revision.findings import FEWEST, SURE, Finding, written
from icarus_ros.revision.lifting import ANY, as_lifted
from icarus_ros.revision.reliability import RELIABLE, Counts, chances
from icarus_ros.revision.trials import Trial

LIKELY = 0.5
"""The chance from which an effect is mentioned. In a first model, that is enough to propose it."""

FEWEST_AT_FIRST, ODDS_AT_FIRST = 2, 15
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
    """The declared effects that never come about, but for noise, where the usual ones do."""
    usual = [
        effect
        for effect in judging(declared)
        if sum(map(effect.made_in, completed)) > sum(map(effect.missed_in, completed))
    ]
    trials = [trial for trial in completed if not any(each.missed_in(trial) for each in usual)]
    for effect in declared:
        missed = [trial for trial in trials if effect.missed_in(trial)]
        _, never = chances(count_changes(trials, effect.literal), effect.value, noise)
        count = len(missed)
        made = sum(map(effect.made_in, trials))
        sure = never >= SURE and count >= FEWEST
        if (sure or not made) and count > max(2 * made, 3 * noise * len(trials)):
            evidence = (
                f"it was {_truth(not effect.value)} after {count} of the {count + made} attempts "
                f"that had to make it {_truth(effect.value)}"
            )
            yield effect, _finding(effect, True, sure, missed, count + made, evidence)


def undeclared(
    skill: Decomposition, domain: Domain, worked: Sequence[Trial], noise: float
) -> Iterator[tuple[Effect, Finding]]:
    """The changes that reliably come about, and are not declared."""
    known = {(effect.literal, effect.value) for effect in declared_effects(skill, domain)}
    known |= {(x, not value) for x, value in known if domain.concepts[x.name].derived}
    for literal in literals_in(worked):
        counts = count_changes(worked, literal)
        for field in (":clears",) if ANY in literal.terms else (":adds", ":deletes"):
            effect = Effect(field, literal, written(literal, skill))
            first = not skill.has_effects and field != ":clears"
            chance, _ = chances(counts, effect.value, noise, ODDS_AT_FIRST if first else 1)
            if chance <= LIKELY or (literal, effect.value) in known:
                continue
            made = [trial for trial in worked if effect.made_in(trial)]
            of = len(made) + sum(map(effect.missed_in, worked))
            sure = (
                len(worked) >= FEWEST_AT_FIRST if first else chance >= SURE and len(made) >= FEWEST
            )
            evidence = f"it became {_truth(effect.value)} in {len(made)} of {of} attempts"
            if made:
                yield effect, _finding(effect, False, sure, made, of, evidence)


def about_unnamed_objects(worked: Sequence[Trial]) -> Iterator[Finding]:
    """Beliefs that always come true of one object, which the domain does not name.

    If they are about the step's objects too, that one may just have stood there in these recordings.
    """
    gained = Counter(literal for trial in worked for literal in trial.observation.gained)
    for literal, count in sorted(gained.items(), key=str):
        if count >= max(FEWEST, RELIABLE * len(worked)):
            made = [trial for trial in worked if literal in trial.observation.gained]
            sure = not variables(*literal.terms)
            evidence = f"it became true in {count} of {len(worked)} attempts"
            evidence += ", but another layout may give another object" * (not sure)
            effect = Effect(":adds", literal, str(literal))
            yield _finding(effect, False, sure, made, len(worked), evidence)


def removals(skill: Decomposition, worked: Sequence[Trial]) -> Iterator[Finding]:
    """Objects that always disappear, though it does not say so."""
    gone = Counter(variable for trial in worked for variable in trial.observation.gone)
    for variable, count in sorted(gone.items()):
        if variable not in skill.removes and count >= max(FEWEST, RELIABLE * len(worked)):
            moment = next(trial.moment for trial in worked if variable in trial.observation.gone)
            evidence = f"it was gone after {count} of {len(worked)} attempts"
            yield Finding(
                ":removes", str(variable), False, True, count, len(worked), evidence, moment
            )


def judging(some: Sequence[Effect]) -> list[Effect]:
    """No verdict rests on `:clears`."""
    return [effect for effect in some if effect.field != ":clears"]


def _finding(
    effect: Effect, remove: bool, sure: bool, trials: Sequence[Trial], of: int, evidence: str
) -> Finding:
    return Finding(
        effect.field, effect.text, remove, sure, len(trials), of, evidence, trials[0].moment
    )


def _truth(value: bool) -> str:
    return "true" if value else "false"
