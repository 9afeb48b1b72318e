"""Finds the conditions under which a skill works.

A condition splits the trials in two. It is weighed by its Bayes factor: how much likelier the outcomes
are if each side has its own rate of success, and not both the same. That is divided by the number of
splits tried, so that looking at many things does not find one by chance.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress, groupby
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
_FEWEST_SPELLS = 3
_FEATURE_ODDS = math.log(5)
"""An author names a feature because it may matter."""

Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Split:
    """A condition, the trials that it `allows`, and the logarithm of its Bayes factor."""

    field: str
    text: str
    allows: Flags
    weight: float
    quantity: Quantity | None = None
    remark: str = ""
    lacking: int = 0


def separating(
    skill: Decomposition, trials: Sequence[Trial], worked: Flags
) -> Iterator[tuple[Split, Finding]]:
    """The best condition, then the best among the trials that it allows, and so on."""
    literals = _literal_columns(trials)
    columns = _quantity_columns(trials)
    left = np.ones(len(trials), bool)
    for _ in range(_MOST_CONDITIONS):
        splits = [
            *_literal_splits(skill, literals, worked, left),
            *(s for q, values in columns.items() for s in _limits(q, values, worked, left)),
        ]
        splits.sort(key=lambda split: -split.weight)
        odds = splits[0].weight - math.log(len(literals) + len(columns)) if splits else 0
        if odds <= 0:
            return
        best = splits[0]
        barred = left & ~splits[0].allows
        left = left & best.allows
        count = int((barred & ~worked).sum())
        of = int(barred.sum())
        evidence = (
            f"{count} of the {of} attempts without it failed, and "
            f"{(left & ~worked).sum()} of the {left.sum()} with it{best.remark}"
        )
        rivals = [_named(s) for s in splits[1:] if s.weight > best.weight - 1][:_RIVALS_SHOWN]
        evidence += f"; {' or '.join(rivals)} would explain that as well" * bool(rivals)
        doubt = _doubt(best, trials, barred & ~worked, left & worked)
        sure = odds >= math.log(SURE / (1 - SURE)) and min(count, (left & worked).sum()) >= FEWEST
        sure = bool(sure and not doubt)
        evidence = evidence + f"; but {doubt}" * bool(doubt)
        moment = trials[int(np.argmax(barred & ~worked))].moment
        needs = best.quantity.needs if best.quantity else None
        yield best, Finding(best.field, best.text, False, sure, count, of, evidence, moment, needs)
        if not sure:
            return


def _doubt(split: Split, trials: Sequence[Trial], failures: Flags, successes: Flags) -> str:
    """Why some failures may have another cause than the condition, however well that fits."""
    if split.lacking:
        return f"it would also rule out the {split.lacking} attempts that lacked the attribute"
    if split.quantity and split.quantity.feature:
        return ""
    failed = list(compress(trials, failures))
    succeeded = list(compress(trials, successes))
    common = set(failed[0].arguments).intersection(*(trial.arguments for trial in failed))
    if culprits := sorted(common.difference(*(trial.arguments for trial in succeeded))):
        return f"all those failures were with {culprits[0]}, which may be at fault itself"
    told = (
        (t.run, bad)
        for t, bad, good in zip(trials, failures, successes, strict=True)
        if bad or good
    )
    if sum(bad for (_, bad), _ in groupby(told)) < _FEWEST_SPELLS:
        return "those failures came in a row, as they would in an outage"
    return ""


def always_held(skill: Decomposition, worked: Sequence[Trial], noise: float) -> Iterator[Finding]:
    """A first model's conditions: all that was true before every success, but for noise."""
    for literal, held in _literal_columns(worked).items():
        count = int(held.sum())
        of = len(worked)
        usual = noise * of + 2 * math.sqrt(noise * of)
        if ANY not in literal.terms and of - count <= min(usual, of / 3):
            evidence = f"it was true before {count} of the {of} attempts that worked"
            moment = worked[int(np.argmax(held))].moment
            text = written(literal, skill)
            yield Finding(":conds", text, False, of >= FEWEST, count, of, evidence, moment)


def _literal_columns(trials: Sequence[Trial]) -> dict[Literal, Flags]:
    """Whether each literal held, for those of which that is known in nearly every trial."""
    seen = [trial.observation for trial in trials]
    return {
        literal: np.array([literal in each.held for each in seen])
        for literal in sorted({x for each in set(seen) for x in each.held}, key=str)
        if sum(each.sees(literal) for each in seen) >= 0.9 * len(seen)
    }


def _quantity_columns(trials: Sequence[Trial]) -> dict[Quantity, NDArray[np.float64]]:
    """With NaN for the trials that lack one."""
    columns: dict[Quantity, NDArray[np.float64]] = defaultdict(lambda: np.full(len(trials), np.nan))
    for at, trial in enumerate(trials):
        for quantity, value in zip(trial.quantities, trial.values, strict=True):
            columns[quantity][at] = value
    return columns


def _literal_splits(
    skill: Decomposition, literals: dict[Literal, Flags], worked: Flags, left: Flags
) -> Iterator[Split]:
    for literal, held in literals.items():
        text = written(literal, skill)
        for allows, condition, effects in (
            (held, text, skill.adds),
            (~held, f"(not {text})", skill.deletes),
        ):
            weight = _weigh((worked & left & allows).sum(), (left & allows).sum(), worked[left])
            if weight > 0 and literal not in effects:
                yield Split(":conds", condition, allows, float(weight) - (ANY in literal.terms))


def _limits(
    quantity: Quantity, values: NDArray[np.float64], worked: Flags, left: Flags
) -> Iterator[Split]:
    """The best upper and the best lower limit. Each is weighed by the mean over all its places."""
    lacking = int((left & np.isnan(values)).sum())
    left = left & ~np.isnan(values)
    for operator, sign in (("<", 1), (">", -1)):
        order = np.argsort(sign * values[left])
        ranked = values[left][order]
        outcomes = worked[left][order]
        if not len(cuts := np.flatnonzero(np.diff(ranked))):
            return
        weights = _weigh(np.cumsum(outcomes)[cuts], cuts + 1, outcomes)
        if weights.max() > 0:
            at = cuts[np.argmax(weights)]
            low, high = sorted(ranked[at : at + 2])
            limit = _round_between(low, high)
            yield Split(
                ":tests",
                f"({operator} {show(quantity.expression)} {show(limit)})",
                ~(sign * values >= sign * limit),
                logsumexp(weights) - math.log(len(cuts)) + _FEATURE_ODDS * quantity.feature,
                quantity,
                f"; the limit on {quantity.name} lies between {low:.4g} and {high:.4g}",
                lacking,
            )


def _weigh(successes: Any, allowed: Any, outcomes: Flags) -> Any:
    """The weights of splits that allow so many trials, or minus infinity where one would be no use."""
    total = outcomes.sum()
    barred = len(outcomes) - allowed
    lost = total - successes
    weight = (
        _evidence(successes, allowed) + _evidence(lost, barred) - _evidence(total, len(outcomes))
    )
    useful = (barred > 0) & (lost <= MOSTLY_FAILS * barred) & (successes > allowed / 2)
    return np.where(useful & (successes >= 2), weight, -np.inf)


def _evidence(successes: Any, trials: Any) -> Any:
    """The logarithm of the chance of some outcomes, if any rate of success is as likely as another."""
    return betaln(successes + 1, trials - successes + 1)


def _round_between(low: float, high: float) -> float:
    """The number with the fewest digits in the middle half of a range."""
    middle = float(low + high) / 2
    rounded = (float(f"{middle:.{digits}g}") for digits in range(1, 18))
    return next(number for number in rounded if abs(number - middle) <= (high - low) / 4)


def _named(split: Split) -> str:
    return f"a limit on {split.quantity.name}" if split.quantity else split.text
