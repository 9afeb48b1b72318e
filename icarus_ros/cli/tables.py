"""Tables for the terminal."""

from collections.abc import Iterable, Sequence

import click
from tabulate import tabulate

from icarus_ros.learning.summary import Summary


def print_table(
    headers: Sequence[str], rows: Iterable[Sequence[object]], numbers: str = ".2f"
) -> None:
    click.echo(tabulate(rows, headers, floatfmt=numbers))


def print_summaries(summaries: Sequence[Summary]) -> None:
    """What has been learned about each primitive decomposition."""
    print_table(
        ["decomposition", "origin", "attempts", "successes", "p", "t (s)", "not counted"],
        [
            (s.decomposition, s.origin, s.attempts, s.successes, s.p, s.t, s.uncounted)
            for s in summaries
        ],
    )
