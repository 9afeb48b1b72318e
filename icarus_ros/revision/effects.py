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

FEWEST_AT_FIRST = 2
"""Attempts that are enough for a first model, which overrules nobody."""

ODDS_AT_FIRST = 15
"""How much likelier than usual an effect is in a first model: a skill with none surely lacks some."""


class Effect(NamedTuple):
    """A literal in `:adds`, `:deletes` or `:clears`, as it is lifted and as it is written."""

    field: str
    literal: Literal
    text: str

    @property
    def value(self) -> bool:
        """The truth that the effect gives its literal."""
        return self.field == ":adds"

    def missed_in(self, trial: Trial) -> bool:
        """Whether the literal is known to have ended up otherwise."""
        change = trial.observation.change(self.literal)
        if change is None:
            return False
        _, after = change
        return after != self.value

    def made_in(self, trial: Trial) -> bool:
        """Whether the literal is known to have changed as the effect says."""
        return trial.observation.change(self.literal) == (not self.value, self.value)


def declared_effects(skill: Decomposition, domain: Domain) -> list[Effect]:
    """A skill's declared effects that can be perceived."""
    fields = {":adds": skill.adds, ":deletes": skill.deletes, ":clears": skill.clears}
    return [
        Effect(field, as_lifted(literal, skill), str(literal))
        for field, literals in fields.items()
        for literal in dict.fromkeys(literals)
        if domain.perceivable(literal.name)
    ]


def count_changes(trials: Sequence[Trial], literal: Literal) -> Counts:
    """How often a literal changed in each way, in the trials where that is known."""
    seen = Counter(trial.observation.change(literal) for trial in trials)
    return seen[False, False], seen[False, True], seen[True, False], seen[True, True]


def literals_in(trials: Sequence[Trial]) -> list[Literal]:
    """All the literals that could be effects and were ever true."""
    literals: set[Literal] = set()
    for observation in {trial.observation for trial in trials}:
        literals |= observation.before | observation.after
    return sorted(literals, key=str)


def refuted(
    declared: Sequence[Effect], completed: Sequence[Trial], noise: float
) -> Iterator[tuple[Effect, Finding]]:
    """The declared effects that never come about, but for noise, where the usual ones do."""
    usual = [
        effect
        for effect in judging(declared)
        if len(_made(effect, completed)) > len(_missed(effect, completed))
    ]
    trials = [trial for trial in completed if not any(each.missed_in(trial) for each in usual)]
    for effect in declared:
        missed = _missed(effect, trials)
        made = _made(effect, trials)
        _, chance_of_never = chances(count_changes(trials, effect.literal), effect.value, noise)
        sure = chance_of_never >= SURE and len(missed) >= FEWEST
        mostly_missed = len(missed) > 2 * len(made)
        beyond_noise = len(missed) > 3 * noise * len(trials)
        if mostly_missed and beyond_noise and (sure or not made):
            of = len(missed) + len(made)
            evidence = (
                f"it was {_truth(not effect.value)} after {len(missed)} of the {of} attempts "
                f"that had to make it {_truth(effect.value)}"
            )
            yield effect, _finding(effect, missed, of, evidence, sure=sure, remove=True)


def undeclared(
    skill: Decomposition, domain: Domain, worked: Sequence[Trial], noise: float
) -> Iterator[tuple[Effect, Finding]]:
    """The changes that reliably come about, and are not declared."""
    known = _declared_changes(skill, domain)
    for literal in literals_in(worked):
        counts = count_changes(worked, literal)
        fields = (":clears",) if ANY in literal.terms else (":adds", ":deletes")
        for field in fields:
            effect = Effect(field, literal, written(literal, skill))
            first_model = not skill.has_effects and field != ":clears"
            chance, _ = chances(counts, effect.value, noise, ODDS_AT_FIRST if first_model else 1)
            if chance <= LIKELY or (literal, effect.value) in known:
                continue
            made = _made(effect, worked)
            if not made:
                continue
            proven = chance >= SURE and len(made) >= FEWEST
            sure = len(worked) >= FEWEST_AT_FIRST if first_model else proven
            of = len(made) + len(_missed(effect, worked))
            evidence = f"it became {_truth(effect.value)} in {len(made)} of {of} attempts"
            yield effect, _finding(effect, made, of, evidence, sure=sure)


def _declared_changes(skill: Decomposition, domain: Domain) -> set[tuple[Literal, bool]]:
    """Each literal with the value that the skill gives it. A derived literal counts with both."""
    changes = set()
    for effect in declared_effects(skill, domain):
        changes.add((effect.literal, effect.value))
        if domain.concepts[effect.literal.name].derived:
            changes.add((effect.literal, not effect.value))
    return changes


def about_unnamed_objects(worked: Sequence[Trial]) -> Iterator[Finding]:
    """Beliefs that always come true of one object, which the domain does not name.

    If they are about the step's objects too, that one may just have stood there in these recordings.
    If a skill had the same arguments each time, the object may go with those.
    """
    gained = Counter(literal for trial in worked for literal in trial.observation.gained)
    for literal, count in sorted(gained.items(), key=str):
        if count >= max(FEWEST, RELIABLE * len(worked)):
            made = [trial for trial in worked if literal in trial.observation.gained]
            sure = not variables(*literal.terms)
            evidence = f"it became true in {count} of {len(worked)} attempts"
            if not sure:
                evidence += ", but another layout may give another object"
            elif _has_unvaried_argument(made):
                sure = False
                evidence += ", but other arguments may give another object"
            effect = Effect(":adds", literal, str(literal))
            yield _finding(effect, made, len(worked), evidence, sure=sure)


def _has_unvaried_argument(trials: Sequence[Trial]) -> bool:
    by_position = zip(*(trial.arguments for trial in trials), strict=True)
    return any(len(set(objects)) == 1 for objects in by_position)


def removals(skill: Decomposition, worked: Sequence[Trial]) -> Iterator[Finding]:
    """Objects that always disappear, though the skill does not say so."""
    gone = Counter(variable for trial in worked for variable in trial.observation.gone)
    for variable, count in sorted(gone.items()):
        if variable not in skill.removes and count >= max(FEWEST, RELIABLE * len(worked)):
            example = next(trial for trial in worked if variable in trial.observation.gone)
            yield Finding(
                ":removes",
                str(variable),
                remove=False,
                sure=True,
                count=count,
                of=len(worked),
                evidence=f"it was gone after {count} of {len(worked)} attempts",
                moment=example.moment,
            )


def judging(effects: Sequence[Effect]) -> list[Effect]:
    """The effects that a verdict rests on: all but those in `:clears`."""
    return [effect for effect in effects if effect.field != ":clears"]


def _made(effect: Effect, trials: Sequence[Trial]) -> list[Trial]:
    return [trial for trial in trials if effect.made_in(trial)]


def _missed(effect: Effect, trials: Sequence[Trial]) -> list[Trial]:
    return [trial for trial in trials if effect.missed_in(trial)]


def _finding(
    effect: Effect,
    supporting: Sequence[Trial],
    of: int,
    evidence: str,
    *,
    sure: bool,
    remove: bool = False,
) -> Finding:
    moment = supporting[0].moment
    return Finding(effect.field, effect.text, remove, sure, len(supporting), of, evidence, moment)


def _truth(value: bool) -> str:
    return "true" if value else "false"
