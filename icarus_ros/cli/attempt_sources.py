"""Reads attempts from bags and from experience files alike."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from icarus_ros.bags.reader import Bag
from icarus_ros.cognition.attempts import Attempt
from icarus_ros.errors import IcarusError, InputError
from icarus_ros.learning.experience import Experience, flaw, is_experience_file
from icarus_ros.messages.conversion import ATTEMPT, Message, read_attempt

Source = Bag | Path
"""A bag, or the path of an experience file."""


def open_sources(paths: Iterable[Path]) -> list[Source]:
    """The source at each path. Raises `InputError` at once for one that cannot be opened."""
    opened = [path if is_experience_file(path) else Bag(path) for path in paths]
    for source in opened:
        if isinstance(source, Path):
            Experience(source, create=False).close()
    return opened


def attempts_of(source: Source, losses: Counter[str]) -> Iterator[Attempt]:
    """A source's sound attempts. By their end, `losses` has what could not be read."""
    if isinstance(source, Bag):
        for _, _, attempt in source.read(lambda topic: topic.type == ATTEMPT, _sound_attempt):
            yield attempt
        losses += source.losses
        return
    try:
        with Experience(source, create=False) as experience:
            for attempt in experience.attempts():
                cause = flaw(attempt)
                if cause:
                    losses[f"{source}: an attempt is unusable: {cause}"] += 1
                else:
                    yield attempt
    except InputError as error:
        losses[str(error)] += 1


def path_of(source: Source) -> Path:
    return source.path if isinstance(source, Bag) else source


def no_attempts(source: Source) -> str:
    """The message for a source that gave no attempts."""
    topics = f"; {source.describe_topics()}" if isinstance(source, Bag) else ""
    return f"{path_of(source)}: no attempts{topics}"


def _sound_attempt(message: Message) -> Attempt:
    attempt = read_attempt(message)
    cause = flaw(attempt)
    if cause:
        raise IcarusError(cause)
    return attempt
