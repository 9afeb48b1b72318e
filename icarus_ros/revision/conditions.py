"""Finds the conditions under which a skill works.

A condition splits the trials in two. It is weighed by its Bayes factor: how much likelier the outcomes
are if each side has its own rate of success, and not both the same. That is divided by the number of
splits tried, so that looking at many things does not find one by chance.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaln, logsumexp

from icarus_ros.language.expressions import show
from icarus_ros.language.model import Decomposition, Literal
from icarus_ros.revision.findings import FEWEST, SURE, Finding, written
from icarus_ros.revision.lifting import ANY
from icarus_ros.revision.quantities import Quantity
from icarus_ros.revision.trials import Trial

MOSTLY_FAILS = 1 / 3
"""A condition forbids attempts, so it is proposed only if no more than this share of those worked."""

_MOST_CONDITIONS = 3
_RIVALS_SHOWN = 3
_RIVAL_WITHIN = 1  # A split is a rival if its weight comes this near to the best.
_FEWEST_SPELLS = 3  # Separate stretches of failures. Fewer may have been outages.
_MOSTLY_KNOWN = 0.9  # The share of trials in which a literal must be seen, to be a condition.
_VAGUENESS_PENALTY = 1.0  # Taken from the weight of a literal that is about just any object.
_FEATURE_ODDS = math.log(5)
"""Added to the weight of a limit on a feature: an author names one because it may matter."""

Flags = NDArray[np.bool_]
"""One truth for each trial."""


@dataclass(frozen=True)
class Split:
    """A condition, the trials that it `allows`, and the logarithm of its Bayes factor.

    A limit on a `quantity` has a `remark` on where it lies, and counts the trials `lacking` a value.
    """

    field: str
    text: str
    allows: Flags
    weight: float
    quantity: Quantity | None = None
    remark: str = ""
    lacking: int = 0

    @property
    def limits_feature(self) -> bool:
        return self.quantity is not None and self.quantity.feature


def separating(
    skill: Decomposition, trials: Sequence[Trial], worked: Flags
) -> Iterator[tuple[Split, Finding]]:
    """The best condition, then the best among the trials that it allows, and so on."""
    literals = _literal_columns(trials)
    quantities = _quantity_columns(trials)
    remaining = np.ones(len(trials), bool)
    for _ in range(_MOST_CONDITIONS):
        splits = list(_literal_splits(skill, literals, worked, remaining))
        for quantity, values in quantities.items():
            splits += _limits(quantity, values, worked, remaining)
        if not splits:
            return
        best, *others = sorted(splits, key=lambda split: -split.weight)
        log_odds = best.weight - math.log(len(literals) + len(quantities))
        if log_odds <= 0:
            return
        rivals = [other for other in others if other.weight > best.weight - _RIVAL_WITHIN]
        finding = _finding(best, log_odds, rivals, trials, worked, remaining)
        yield best, finding
        if not finding.sure:
            return
        remaining = remaining & best.allows


def _finding(
    split: Split,
    log_odds: float,
    rivals: Sequence[Split],
    trials: Sequence[Trial],
    worked: Flags,
    remaining: Flags,
) -> Finding:
    """The proposal to add a split's condition, with its evidence among the `remaining` trials."""
    allowed = remaining & split.allows
    barred = remaining & ~split.allows
    barred_failures = barred & ~worked
    allowed_successes = allowed & worked
    evidence = (
        f"{barred_failures.sum()} of the {barred.sum()} attempts without it failed, and "
        f"{(allowed & ~worked).sum()} of the {allowed.sum()} with it{split.remark}"
    )
    if rivals:
        names = [_named(rival) for rival in rivals[:_RIVALS_SHOWN]]
        evidence += f"; {' or '.join(names)} would explain that as well"
    doubt = _doubt(split, trials, barred_failures, allowed_successes)
    if doubt:
        evidence += f"; but {doubt}"
    is_likely = log_odds >= math.log(SURE / (1 - SURE))
    has_enough_trials = min(barred_failures.sum(), allowed_successes.sum()) >= FEWEST
    return Finding(
        split.field,
        split.text,
        remove=False,
        sure=bool(is_likely and has_enough_trials and not doubt),
        count=int(barred_failures.sum()),
        of=int(barred.sum()),
        evidence=evidence,
        moment=_first(trials, barred_failures).moment,
        pattern=split.quantity.needs if split.quantity else None,
    )


def _first(trials: Sequence[Trial], flags: Flags) -> Trial:
    """The first trial that is flagged."""
    return trials[int(np.argmax(flags))]


def _doubt(split: Split, trials: Sequence[Trial], failures: Flags, successes: Flags) -> str:
    """Why some failures may have another cause than the condition, however well that fits."""
    if split.lacking:
        return f"it would also rule out the {split.lacking} attempts that lacked the attribute"
    if split.limits_feature:
        return ""
    in_each_failure = [set(trial.arguments) for trial in compress(trials, failures)]
    in_any_success = {name for trial in compress(trials, successes) for name in trial.arguments}
    culprits = set.intersection(*in_each_failure) - in_any_success
    if culprits:
        return f"all those failures were with {min(culprits)}, which may be at fault itself"
    if _spells_of_failure(trials, failures, successes) < _FEWEST_SPELLS:
        return "those failures came in a row, as they would in an outage"
    return ""


def _spells_of_failure(trials: Sequence[Trial], failures: Flags, successes: Flags) -> int:
    """How many stretches the failures come in. A success ends one, and so does a new run."""
    spells = 0
    failing_run = None
    for trial, failed, succeeded in zip(trials, failures, successes, strict=True):
        if failed and trial.run != failing_run:
            spells += 1
            failing_run = trial.run
        elif succeeded:
            failing_run = None
    return spells


def always_held(skill: Decomposition, worked: Sequence[Trial], noise: float) -> Iterator[Finding]:
    """A first model's conditions: all that was true before every success, but for noise."""
    total = len(worked)
    # The wrong looks that are expected, and two standard deviations more.
    due_to_noise = noise * total + 2 * math.sqrt(noise * total)
    most_exceptions = min(due_to_noise, total / 3)
    for literal, held in _literal_columns(worked).items():
        count = int(held.sum())
        if ANY not in literal.terms and total - count <= most_exceptions:
            yield Finding(
                ":conds",
                written(literal, skill),
                remove=False,
                sure=total >= FEWEST,
                count=count,
                of=total,
                evidence=f"it was true before {count} of the {total} attempts that worked",
                moment=_first(worked, held).moment,
            )


def _literal_columns(trials: Sequence[Trial]) -> dict[Literal, Flags]:
    """Whether each literal held, for those of which that is known in nearly every trial."""
    observations = [trial.observation for trial in trials]
    ever_held = {literal for each in set(observations) for literal in each.held}
    columns = {}
    for literal in sorted(ever_held, key=str):
        times_seen = sum(each.sees(literal) for each in observations)
        if times_seen >= _MOSTLY_KNOWN * len(trials):
            columns[literal] = np.array([literal in each.held for each in observations])
    return columns


def _quantity_columns(trials: Sequence[Trial]) -> dict[Quantity, NDArray[np.float64]]:
    """Each quantity's value in each trial, with NaN for the trials that lack one."""
    columns: dict[Quantity, NDArray[np.float64]] = defaultdict(lambda: np.full(len(trials), np.nan))
    for position, trial in enumerate(trials):
        for quantity, value in zip(trial.quantities, trial.values, strict=True):
            columns[quantity][position] = value
    return columns


def _literal_splits(
    skill: Decomposition, literals: dict[Literal, Flags], worked: Flags, remaining: Flags
) -> Iterator[Split]:
    """That a literal must hold, or must not, unless the skill is there to bring just that about."""
    for literal, held in literals.items():
        text = written(literal, skill)
        penalty = _VAGUENESS_PENALTY if ANY in literal.terms else 0.0
        for allows, condition, effects in (
            (held, text, skill.adds),
            (~held, f"(not {text})", skill.deletes),
        ):
            allowed = remaining & allows
            weight = _weigh((allowed & worked).sum(), allowed.sum(), worked[remaining])
            if weight > 0 and literal not in effects:
                yield Split(":conds", condition, allows, float(weight) - penalty)


def _limits(
    quantity: Quantity, values: NDArray[np.float64], worked: Flags, remaining: Flags
) -> Iterator[Split]:
    """The best upper and the best lower limit. Each is weighed by the mean over all its places."""
    lacking = int((remaining & np.isnan(values)).sum())
    measured = remaining & ~np.isnan(values)
    bonus = _FEATURE_ODDS if quantity.feature else 0.0
    for operator, sign in (("<", 1), (">", -1)):
        # In this order, a limit allows the trials up to some cut between two different values.
        order = np.argsort(sign * values[measured])
        ranked = values[measured][order]
        outcomes = worked[measured][order]
        cuts = np.flatnonzero(np.diff(ranked))
        if len(cuts) == 0:
            return
        weights = _weigh(np.cumsum(outcomes)[cuts], cuts + 1, outcomes)
        if weights.max() <= 0:
            continue
        best_cut = cuts[np.argmax(weights)]
        low, high = sorted(ranked[best_cut : best_cut + 2])
        limit = _round_between(low, high)
        beyond_limit = sign * values >= sign * limit  # False where a value is NaN.
        yield Split(
            ":tests",
            f"({operator} {show(quantity.expression)} {show(limit)})",
            allows=~beyond_limit,
            weight=logsumexp(weights) - math.log(len(cuts)) + bonus,
            quantity=quantity,
            remark=f"; the limit on {quantity.name} lies between {low:.4g} and {high:.4g}",
            lacking=lacking,
        )


def _weigh(successes: Any, allowed: Any, outcomes: Flags) -> Any:
    """The weight of a split that has so many `successes` among the trials `allowed`.

    It is minus infinity if the split would be no use. Given arrays, this weighs a split for each item.
    """
    all_successes = outcomes.sum()
    barred = len(outcomes) - allowed
    barred_successes = all_successes - successes
    apart = _evidence(successes, allowed) + _evidence(barred_successes, barred)
    together = _evidence(all_successes, len(outcomes))
    bars_failures = (barred > 0) & (barred_successes <= MOSTLY_FAILS * barred)
    allows_successes = (successes > allowed / 2) & (successes >= 2)
    return np.where(bars_failures & allows_successes, apart - together, -np.inf)


def _evidence(successes: Any, trials: Any) -> Any:
    """The logarithm of the chance of some outcomes, if any rate of success is as likely as another."""
    return betaln(successes + 1, trials - successes + 1)


def _round_between(low: float, high: float) -> float:
    """The number with the fewest digits in the middle half of a range."""
    middle = float(low + high) / 2
    for digits in range(1, 17):
        rounded = float(f"{middle:.{digits}g}")
        if abs(rounded - middle) <= (high - low) / 4:
            return rounded
    return middle


def _named(split: Split) -> str:
    return f"a limit on {split.quantity.name}" if split.quantity else split.text
