"""`icarus stats`."""

import json
from dataclasses import asdict
from pathlib import Path

import click

from icarus_ros.cli.tables import print_summaries
from icarus_ros.learning.experience import Experience
from icarus_ros.learning.summary import summarise


@click.command(short_help="Show what an experience file has learned.")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print a JSON list instead of a table.")
def stats(file: Path, as_json: bool) -> None:
    """Show what an experience FILE says about each primitive skill.

    p is the probability that one attempt succeeds, and t its duration in seconds. Attempts that
    were cancelled, halted, rejected or lost count towards neither. Brackets hold 95% intervals. For a skill
    with :features, a second table shows what one more unit of each does to both.
    """
    with Experience(file, create=False) as experience:
        summaries = summarise(experience)
    if as_json:
        click.echo(json.dumps([asdict(summary) for summary in summaries]))
    elif summaries:
        print_summaries(summaries)
    else:
        click.echo(f"{file} holds no attempts yet")
