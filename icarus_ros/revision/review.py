"""Reviews each primitive skill against its trials: first its effects, then its conditions."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from icarus_ros.language.model import Decomposition, Domain
from icarus_ros.revision import conditions, effects
from icarus_ros.revision.conditions import Flags
from icarus_ros.revision.effects import Effect, judging
from icarus_ros.revision.findings import FEWEST, Review
from icarus_ros.revision.lifting import ANY
from icarus_ros.revision.reliability import likeliest_noise
from icarus_ros.revision.trials import Trial, Trials

STILL_APPLIES = 0.9
"""Experience is kept if the revised skill would have made, and judged alike, this share of the trials."""


def review_domain(domain: Domain, trials: Trials) -> list[Review]:
    primitive = {each: trials.of(each) for each in domain.decompositions if each.action}
    tables = [
        effects.count_changes(completed, literal)
        for own in primitive.values()
        for completed in [[trial for trial in own if trial.completed]]
        for literal in effects.literals_in(completed)
        if ANY not in literal.terms
    ]
    noise = likeliest_noise(tables)
    return [_review(skill, domain, own, noise) for skill, own in primitive.items()]


def _review(skill: Decomposition, domain: Domain, trials: Sequence[Trial], noise: float) -> Review:
    declared = effects.declared_effects(skill, domain)
    completed = [trial for trial in trials if trial.completed]
    doubted = dict(effects.refuted(declared, completed, noise))
    standing = [effect for effect in declared if effect not in doubted]
    telling = _telling(completed, standing)
    found = dict(effects.undeclared(skill, domain, telling, noise))
    findings = [*doubted.values(), *found.values(), *effects.about_unnamed_objects(telling)]
    findings += effects.removals(skill, telling)
    revised = standing + [effect for effect, finding in found.items() if finding.sure]
    notes = []
    if judging(list(doubted)) and not _shows_success(declared, revised, completed):
        # These may all be failures, which the changes would turn into successes.
        findings = [replace(finding, sure=False) for finding in findings]
        revised = declared
        notes.append("none of its declared effects came about, so it may never have worked")
    worked = _worked(trials, revised)
    successes = list(compress(trials, worked))
    if revised and not (skill.has_effects or skill.body.positives or skill.body.negatives):
        findings += conditions.always_held(skill, successes, noise)
    alike = worked == _worked(trials, declared)
    unexplained = ~worked
    for split, finding in conditions.separating(skill, trials, worked):
        if not any(finding.item == other.item and other.field == ":conds" for other in findings):
            findings.append(finding)
        unexplained &= split.allows
        if finding.sure and not (split.quantity and split.quantity.feature):
            alike &= split.allows
    if unexplained.sum() >= FEWEST and not notes:
        notes.append(f"no belief or number explains {unexplained.sum()} of its failures")
    notes += _open_questions(skill, standing, completed, bool(findings)) if trials else []
    keeps = bool(alike.sum() >= STILL_APPLIES * len(trials))
    return Review(skill, len(trials), len(successes), tuple(findings), tuple(notes), keeps)


def _worked(trials: Sequence[Trial], model: Sequence[Effect]) -> Flags:
    needed = judging(model)
    return np.array([t.completed and not any(e.missed_in(t) for e in needed) for t in trials], bool)


def _shows_success(
    declared: Sequence[Effect],
    revised: Sequence[Effect],
    completed: Sequence[Trial],
) -> bool:
    """Whether it changed a concept that its author meant it to, if perhaps for other objects."""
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
    eventful = [t for t in completed for o in [t.observation] if o.before != o.after or o.gained]
    return eventful if 3 * len(eventful) >= len(completed) else list(completed)


def _open_questions(
    skill: Decomposition, standing: Sequence[Effect], completed: Sequence[Trial], changes: bool
) -> Iterator[str]:
    if changes and not skill.has_effects:
        yield "it has no effects yet, so this is a first model, and a draft"
    if len(completed) < FEWEST:
        yield f"too little evidence to be sure of anything: that takes {FEWEST} attempts that end well"
        return
    for effect in standing:
        late = sum(effect.literal in trial.observation.late for trial in completed)
        if 10 * late > len(completed):
            yield (
                f"{effect.text} became as declared only after settle_time, in {late} of "
                f"{len(completed)} attempts; raise that, or follow the skill with a (*wait)"
            )
        elif not any(effect.made_in(trial) or effect.missed_in(trial) for trial in completed):
            yield f"too little evidence on {effect.field} {effect.text}: no attempt had to change it"
    if not (skill.has_effects or changes):
        yield "it reliably changes no belief"
