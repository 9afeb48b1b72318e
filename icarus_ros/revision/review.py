"""Reviews each primitive skill against its trials: first its effects, then its conditions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from icarus_ros.language.model import Decomposition, Domain
from icarus_ros.revision import conditions, effects
from icarus_ros.revision.conditions import Flags
from icarus_ros.revision.effects import Effect, judging
from icarus_ros.revision.findings import FEWEST, Finding, Review
from icarus_ros.revision.lifting import ANY
from icarus_ros.revision.reliability import likeliest_noise
from icarus_ros.revision.trials import Trial, Trials

STILL_APPLIES = 0.9
"""Experience is kept if the revised skill would have made, and judged alike, this share of the trials."""


@dataclass(frozen=True)
class _EffectsReview:
    """What the trials say about a skill's effects.

    Of those `declared`, the `standing` ones are not in doubt. `revised` are the effects by which the
    trials are judged afresh.
    """

    declared: list[Effect]
    standing: list[Effect]
    revised: list[Effect]
    findings: list[Finding]
    may_never_have_worked: bool


def review_domain(domain: Domain, trials: Trials) -> list[Review]:
    """A review of each primitive decomposition."""
    trials_by_skill = {each: trials.of(each) for each in domain.decompositions if each.action}
    # All skills are seen through the same perception, so they share one estimate of its noise.
    tables = []
    for own in trials_by_skill.values():
        completed = _completed(own)
        for literal in effects.literals_in(completed):
            if ANY not in literal.terms:
                tables.append(effects.count_changes(completed, literal))
    noise = likeliest_noise(tables)
    return [_review(skill, domain, own, noise) for skill, own in trials_by_skill.items()]


def _review(skill: Decomposition, domain: Domain, trials: Sequence[Trial], noise: float) -> Review:
    completed = _completed(trials)
    of_effects = _review_effects(skill, domain, completed, noise)
    findings = list(of_effects.findings)
    worked = _worked(trials, of_effects.revised)
    successes = list(compress(trials, worked))
    is_blank = not (skill.has_effects or skill.body.positives or skill.body.negatives)
    if is_blank and of_effects.revised:
        findings += conditions.always_held(skill, successes, noise)

    still_apply = worked == _worked(trials, of_effects.declared)
    unexplained = ~worked
    for split, finding in conditions.separating(skill, trials, worked):
        proposed = [other.item for other in findings if other.field == ":conds"]
        if finding.item not in proposed:
            findings.append(finding)
        unexplained &= split.allows
        if finding.sure and not split.limits_feature:
            still_apply &= split.allows

    notes = []
    if of_effects.may_never_have_worked:
        notes.append("none of its declared effects came about, so it may never have worked")
    elif unexplained.sum() >= FEWEST:
        notes.append(f"no belief or number explains {unexplained.sum()} of its failures")
    if trials:
        notes += _open_questions(skill, of_effects.standing, completed, bool(findings))
    return Review(
        skill,
        attempts=len(trials),
        worked=len(successes),
        findings=tuple(findings),
        notes=tuple(notes),
        keeps_experience=bool(still_apply.sum() >= STILL_APPLIES * len(trials)),
    )


def _review_effects(
    skill: Decomposition, domain: Domain, completed: Sequence[Trial], noise: float
) -> _EffectsReview:
    declared = effects.declared_effects(skill, domain)
    doubted = dict(effects.refuted(declared, completed, noise))
    standing = [effect for effect in declared if effect not in doubted]
    telling = _telling(completed, standing)
    discovered = dict(effects.undeclared(skill, domain, telling, noise))
    findings = [
        *doubted.values(),
        *discovered.values(),
        *effects.about_unnamed_objects(telling),
        *effects.removals(skill, telling),
    ]
    revised = standing + [effect for effect, finding in discovered.items() if finding.sure]
    verdicts_in_doubt = bool(judging(list(doubted)))
    may_never_have_worked = verdicts_in_doubt and not _shows_success(declared, revised, completed)
    if may_never_have_worked:
        # These may all be failures, which the changes would turn into successes.
        findings = [replace(finding, sure=False) for finding in findings]
        revised = declared
    return _EffectsReview(declared, standing, revised, findings, may_never_have_worked)


def _completed(trials: Sequence[Trial]) -> list[Trial]:
    return [trial for trial in trials if trial.completed]


def _worked(trials: Sequence[Trial], model: Sequence[Effect]) -> Flags:
    """Which trials count as successes, if the skill has these effects."""
    needed = judging(model)

    def succeeded(trial: Trial) -> bool:
        return trial.completed and not any(effect.missed_in(trial) for effect in needed)

    return np.array([succeeded(trial) for trial in trials], bool)


def _shows_success(
    declared: Sequence[Effect],
    revised: Sequence[Effect],
    completed: Sequence[Trial],
) -> bool:
    """Whether the skill changed a concept that its author meant it to, if perhaps for other objects."""
    meant = {effect.literal.name for effect in declared}
    return any(
        effect.literal.name in meant and effect.made_in(trial)
        for effect in judging(revised)
        for trial in completed
    )


def _telling(completed: Sequence[Trial], standing: Sequence[Effect]) -> list[Trial]:
    """The trials that show what a success does. A server may report one although nothing happened."""
    if judging(standing):
        return list(compress(completed, _worked(completed, standing)))
    eventful = [trial for trial in completed if trial.observation.shows_change]
    at_least_a_third = 3 * len(eventful) >= len(completed)
    return eventful if at_least_a_third else list(completed)


def _open_questions(
    skill: Decomposition, standing: Sequence[Effect], completed: Sequence[Trial], has_findings: bool
) -> Iterator[str]:
    """Notes on what the trials cannot settle."""
    if has_findings and not skill.has_effects:
        yield "it has no effects yet, so this is a first model, and a draft"
    if len(completed) < FEWEST:
        yield f"too little evidence to be sure of anything: that takes {FEWEST} attempts that end well"
        return
    for effect in standing:
        late = sum(effect.literal in trial.observation.late for trial in completed)
        more_than_a_tenth = 10 * late > len(completed)
        if more_than_a_tenth:
            yield (
                f"{effect.text} became as declared only after settle_time, in {late} of "
                f"{len(completed)} attempts; raise that, or follow the skill with a (*wait)"
            )
        elif not any(effect.made_in(trial) or effect.missed_in(trial) for trial in completed):
            yield f"too little evidence on {effect.field} {effect.text}: no attempt had to change it"
    if not (skill.has_effects or has_findings):
        yield "it reliably changes no belief"
