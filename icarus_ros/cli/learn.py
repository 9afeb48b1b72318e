"""`icarus learn`."""

import sys
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import click
from tqdm import tqdm

from icarus_ros.bags.reader import Bag
from icarus_ros.cli.tables import print_losses
from icarus_ros.cognition.attempts import Attempt
from icarus_ros.cognition.settings import LEARNERS
from icarus_ros.errors import IcarusError, InputError
from icarus_ros.learning.experience import Experience, flaw, is_experience_file
from icarus_ros.messages.conversion import ATTEMPT, Message, read_attempt

BATCH = 2000


@click.command()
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
    opened = [path if is_experience_file(path) else Bag(path) for path in sources]
    for path in (source for source in opened if isinstance(source, Path)):
        Experience(path, create=False).close()
    with Experience(experience) as target:
        fruitful = [_learn_from(source, target) for source in opened]
    raise SystemExit(0 if all(fruitful) else 1)


def _learn_from(source: Bag | Path, target: Experience) -> bool:
    attempts: Iterator[Attempt]
    if isinstance(source, Bag):
        path, losses = source.path, source.losses
        attempts = (
            a for _, _, a in source.read(lambda topic: topic.type == ATTEMPT, _sound_attempt)
        )
    else:
        path, losses = source, Counter()
        attempts = _stored_attempts(source, target, losses)
    found = added = 0
    with tqdm(
        desc=path.name,
        unit=" attempts",
        leave=False,
        delay=0.5,
        mininterval=0.2 if sys.stderr.isatty() else 5,
    ) as progress:
        while batch := list(islice(attempts, BATCH)):
            found, added = found + len(batch), added + target.add(batch)
            progress.total = source.wanted if isinstance(source, Bag) else None
            progress.update(len(batch))
    if found:
        click.echo(f"{path}: added {added} attempts, skipped {found - added} already known")
    else:
        click.echo(
            f"{path}: no attempts"
            + (f"; {source.describe_topics()}" if isinstance(source, Bag) else "")
        )
    print_losses(losses)
    return found > 0


def _sound_attempt(message: Message) -> Attempt:
    if cause := flaw(attempt := read_attempt(message)):
        raise IcarusError(cause)
    return attempt


def _stored_attempts(path: Path, target: Experience, losses: Counter[str]) -> Iterator[Attempt]:
    """Another file's attempts. What its learners know goes to the `target` at once."""
    try:
        with Experience(path, create=False) as experience:
            target.add([], {name: experience.values(name) for name in LEARNERS})
            for attempt in experience.attempts():
                if cause := flaw(attempt):
                    losses[f"{path}: an attempt is unusable: {cause}"] += 1
                else:
                    yield attempt
    except InputError as error:
        losses[str(error)] += 1
