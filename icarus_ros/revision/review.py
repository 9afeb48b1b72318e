"""Reviews each primitive skill against its trials: first its effects, then its conditions."""

from collections.abc import Sequence

import numpy as np

from icarus_ros.language.model import Decomposition, Domain
from icarus_ros.revision import conditions, effects
from icarus_ros.revision.conditions import Flags
from icarus_ros.revision.effects import Effect
from icarus_ros.revision.findings import FEWEST, Finding, Review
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
    found = dict(effects.undeclared(skill, declared, telling, noise))
    revised = standing + [effect for effect, finding in found.items() if finding.sure]
    notes = []
    if doubted and not _shows_success(revised, completed):
        # With no sign that it ever worked, these are failures. Without the effects they would be successes.
        revised, doubted = declared, {}
        notes.append("none of its effects came about, so it may never have worked")
    worked = _worked(trials, revised)
    findings: list[Finding] = [*doubted.values(), *found.values()]
    successes = [trial for trial, success in zip(trials, worked, strict=True) if success]
    if revised and not (skill.has_effects or skill.body.positives or skill.body.negatives):
        findings += conditions.always_held(skill, successes, noise)
    alike = worked == _worked(trials, declared)
    for split, finding in conditions.separating(skill, trials, worked):
        if not any(finding.item == other.item and other.field == ":conds" for other in findings):
            findings.append(finding)
        if finding.sure and not (split.quantity and split.quantity.feature):
            alike &= split.allows
    notes += _open_questions(skill, standing, completed, bool(found))
    keeps = bool(alike.sum() >= STILL_APPLIES * len(trials))
    return Review(skill, len(trials), len(successes), tuple(findings), tuple(notes), keeps)


def _judging(some: Sequence[Effect]) -> list[Effect]:
    """No verdict rests on `:clears`."""
    return [effect for effect in some if effect.field != ":clears"]


def _worked(trials: Sequence[Trial], model: Sequence[Effect]) -> Flags:
    judging = _judging(model)
    return np.array(
        [t.completed and not any(e.missed_in(t) for e in judging) for t in trials], bool
    )


def _shows_success(model: Sequence[Effect], completed: Sequence[Trial]) -> bool:
    return any(effect.made_in(trial) for effect in _judging(model) for trial in completed)


def _telling(completed: Sequence[Trial], standing: Sequence[Effect]) -> list[Trial]:
    """The trials that show what a success does. A server may report one although nothing happened."""
    if _judging(standing):
        return [
            t for t, worked in zip(completed, _worked(completed, standing), strict=True) if worked
        ]
    eventful = [t for t in completed if t.observation.before != t.observation.after]
    return eventful if 3 * len(eventful) >= len(completed) else list(completed)


def _open_questions(
    skill: Decomposition, standing: Sequence[Effect], completed: Sequence[Trial], changes: bool
) -> list[str]:
    if len(completed) < FEWEST:
        return [f"too little evidence: it takes {FEWEST} attempts that run to their end"]
    notes = [
        f"too little evidence on {effect.field} {effect.text}: no attempt had to change it"
        for effect in standing
        if not any(effect.made_in(trial) or effect.missed_in(trial) for trial in completed)
    ]
    return notes + ["it reliably changes no belief"] * (not skill.has_effects and not changes)
