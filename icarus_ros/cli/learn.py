"""`icarus learn`."""

from collections import Counter
from itertools import islice
from pathlib import Path

import click
from tqdm import tqdm

from icarus_ros.bags.reader import Bag
from icarus_ros.cli.attempt_sources import Source, attempts_of, no_attempts, open_sources, path_of
from icarus_ros.cli.tables import print_losses
from icarus_ros.cognition.settings import LEARNERS
from icarus_ros.errors import InputError
from icarus_ros.learning.experience import Experience

BATCH = 2000  # Attempts in one transaction.


@click.command(short_help="Learn success rates and durations from bags.")
@click.argument(
    "sources", metavar="BAG...", nargs=-1, required=True, type=click.Path(path_type=Path)
)
@click.option(
    "--experience", required=True, type=click.Path(path_type=Path), metavar="FILE",
    help="The experience file to add to. It is made if it does not exist.",
)  # fmt: skip
def learn(sources: tuple[Path, ...], experience: Path) -> None:
    """Add the attempts recorded in each BAG to an experience file.

    A BAG is a rosbag2 folder, one of its .mcap or .db3 files, or another experience file. An
    attempt that the file has already is skipped, so learning twice changes nothing. A damaged
    bag is read as far as it can be, and the loss is reported.

    The exit status is 1 if a BAG gave no attempts at all.
    """
    opened = open_sources(sources)
    with Experience(experience) as target:
        fruitful = [_learn_from(source, target) for source in opened]
    raise SystemExit(0 if all(fruitful) else 1)


def _learn_from(source: Source, target: Experience) -> bool:
    """Add a source's attempts to the target, and report on it. Returns whether it had any."""
    path = path_of(source)
    losses = Counter[str]()
    if isinstance(source, Path):
        _copy_learned_values(source, target, losses)
    attempts = attempts_of(source, losses)
    found = 0
    added = 0
    with tqdm(desc=path.name, unit=" attempts", leave=False, disable=None) as progress:
        while True:
            batch = list(islice(attempts, BATCH))
            if not batch:
                break
            found += len(batch)
            added += target.add(batch)
            progress.total = source.wanted if isinstance(source, Bag) else None
            progress.update(len(batch))
    if found:
        click.echo(f"{path}: added {added} attempts, skipped {found - added} already known")
    else:
        click.echo(no_attempts(source))
    print_losses(losses)
    return found > 0


def _copy_learned_values(path: Path, target: Experience, losses: Counter[str]) -> None:
    try:
        with Experience(path, create=False) as experience:
            target.add([], {name: experience.values(name) for name in LEARNERS})
    except InputError as error:
        losses[str(error)] += 1
