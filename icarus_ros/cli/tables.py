"""Tables and lists for the terminal."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import TYPE_CHECKING

import click
from tabulate import tabulate

if TYPE_CHECKING:
    from icarus_ros.learning.summary import Interval, Summary

SHOWN_LOSSES = 10


def print_table(
    headers: Sequence[str], rows: Iterable[Sequence[object]], numbers: str = ".2f"
) -> None:
    click.echo(tabulate(rows, headers, floatfmt=numbers))


def print_summaries(summaries: Sequence["Summary"]) -> None:
    """What has been learned about each primitive decomposition, with 95% intervals."""
    print_table(
        ["decomposition", "origin", "attempts", "successes", "uncounted", "p", "t (s)"],
        [
            (
                *(s.decomposition, s.origin, s.attempts, s.successes, s.uncounted),
                *(_within(s.p, s.p_interval), _within(s.t, s.t_interval)),
            )
            for s in summaries
        ],
    )
    effects = [
        (
            *(s.decomposition, s.origin, f.feature, f.mean),
            *(_within(f.log_odds, f.log_odds_interval), _within(f.seconds, f.seconds_interval)),
        )
        for s in summaries
        for f in s.features
    ]
    if effects:
        click.echo()
        print_table(
            ["decomposition", "origin", "feature", "mean", "log-odds per unit", "seconds per unit"],
            effects,
        )


def print_losses(losses: Counter[str]) -> None:
    """What could not be read."""
    for loss, times in islice(losses.items(), SHOWN_LOSSES):
        click.echo(f"  lost: {loss}" + (f" ({times} times)" if times > 1 else ""))
    if len(losses) > SHOWN_LOSSES:
        click.echo(f"  and {len(losses) - SHOWN_LOSSES} more kinds of loss")


def _within(value: float, interval: "Interval") -> str:
    return f"{value:.2f} ({interval[0]:.2f} to {interval[1]:.2f})"
