"""Tables and lists for the terminal."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import TYPE_CHECKING

import click
from tabulate import tabulate

if TYPE_CHECKING:
    from icarus_ros.learning.summary import FeatureSummary, Interval, Summary

SHOWN_LOSSES = 10


def print_table(
    headers: Sequence[str], rows: Iterable[Sequence[object]], numbers: str = ".2f"
) -> None:
    click.echo(tabulate(rows, headers, floatfmt=numbers))


def print_summaries(summaries: Sequence["Summary"]) -> None:
    """Print what has been learned about each primitive decomposition, with 95% intervals."""
    print_table(
        ["decomposition", "origin", "attempts", "successes", "uncounted", "p", "t (s)"],
        [_summary_row(summary) for summary in summaries],
    )
    feature_rows = [
        _feature_row(summary, feature) for summary in summaries for feature in summary.features
    ]
    if feature_rows:
        click.echo()
        print_table(
            ["decomposition", "origin", "feature", "mean", "log-odds per unit", "seconds per unit"],
            feature_rows,
        )


def _summary_row(summary: "Summary") -> list[object]:
    return [
        summary.decomposition,
        summary.origin,
        summary.attempts,
        summary.successes,
        summary.uncounted,
        _within(summary.p, summary.p_interval),
        _within(summary.t, summary.t_interval),
    ]


def _feature_row(summary: "Summary", feature: "FeatureSummary") -> list[object]:
    return [
        summary.decomposition,
        summary.origin,
        feature.feature,
        feature.mean,
        _within(feature.log_odds, feature.log_odds_interval),
        _within(feature.seconds, feature.seconds_interval),
    ]


def print_losses(losses: Counter[str]) -> None:
    """Print what could not be read."""
    for loss, times in islice(losses.items(), SHOWN_LOSSES):
        how_often = f" ({times} times)" if times > 1 else ""
        click.echo(f"  lost: {loss}{how_often}")
    if len(losses) > SHOWN_LOSSES:
        click.echo(f"  and {len(losses) - SHOWN_LOSSES} more kinds of loss")


def _within(value: float, interval: "Interval") -> str:
    low, high = interval
    return f"{value:.2f} ({low:.2f} to {high:.2f})"
