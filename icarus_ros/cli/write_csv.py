"""`icarus csv`."""

import csv
import pickle
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryFile

import click

from icarus_ros.bags.reader import Bag
from icarus_ros.cli.attempt_sources import Source, attempts_of, no_attempts, open_sources
from icarus_ros.cli.folders import FOLDER, check_new, new_file
from icarus_ros.cli.tables import print_losses
from icarus_ros.cognition.attempts import Attempt, run_of
from icarus_ros.language.text import words_of
from icarus_ros.messages.conversion import CYCLE, Message, read_time
from icarus_ros.replay.unlisted import NO_MEMORY, RecordedBeliefs

Cells = Sequence[str | float | None]

_NOT_TAKEN_AS_TEXT = re.compile(
    r"\s*[=+\-@'\uff1d\uff0b\uff0d\uff20].*|[\t\r\n].*"  # A formula, or our own mark.
    r"|[\s($]*[.,]?\d[\d\s.,:/%)-]*(e[+-]?\d+|[ap]m)?"  # A number, a date or a time.
    r"|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}[ -]?\d+|true|false|#.*",
    re.DOTALL | re.IGNORECASE,
)
_FIXED_COLUMNS = (
    "id", "run", "origin", "step", "skill", "decomposition", "verdict", "reason", "start", "end",
    "seconds",
)  # fmt: skip


@click.command("csv", short_help="Write attempts and beliefs as tables.")
@click.argument("paths", metavar="BAG...", nargs=-1, required=True, type=click.Path(path_type=Path))
@FOLDER
def write_csv(paths: tuple[Path, ...], folder: Path) -> None:
    """Write the attempts in each BAG to attempts.csv, and when each belief held to beliefs.csv.

    A BAG may be an experience file, which has only attempts. Text that a spreadsheet would take for a
    formula, a number or a date gets an apostrophe in front.

    The exit status is 1 if a BAG gave nothing at all.
    """
    sources = open_sources(paths)
    losses = Counter[str]()
    attempts = folder / "attempts.csv"
    beliefs = folder / "beliefs.csv"
    check_new(attempts)
    check_new(beliefs)
    fruitful: set[Source] = set()
    count = _write(attempts, _attempt_rows(sources, losses, fruitful))
    click.echo(f"wrote {count} attempts to {attempts}")
    count = _write(beliefs, _belief_rows(sources, losses, fruitful))
    click.echo(f"wrote {count} beliefs to {beliefs}")
    print_losses(losses)
    for source in sources:
        if source not in fruitful:
            click.echo(no_attempts(source))
    raise SystemExit(0 if fruitful.issuperset(sources) else 1)


def _write(path: Path, rows: Iterator[Cells]) -> int:
    """Write rows, of which the first is the header. Returns the number under that."""
    count = 0
    with new_file(path, "utf-8-sig") as file:  # Excel needs the BOM to read UTF-8.
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        header = next(rows)
        writer.writerow(map(_as_text, header))
        for row in rows:
            writer.writerow(map(_as_text, row))
            count += 1
    return count


def _as_text(cell: str | float | None) -> str | float | None:
    return f"'{cell}" if isinstance(cell, str) and _NOT_TAKEN_AS_TEXT.fullmatch(cell) else cell


def _attempt_rows(
    sources: Iterable[Source], losses: Counter[str], fruitful: set[Source]
) -> Iterator[Cells]:
    """A header, and a row for each attempt. Sources that have any are added to `fruitful`."""
    ids: set[str] = set()
    feature_names: set[str] = set()
    arity = 0
    # The columns are known only after the last attempt, so until then the rows wait in a file.
    with TemporaryFile() as waiting:
        for source in sources:
            for attempt in attempts_of(source, losses):
                fruitful.add(source)
                if attempt.id in ids:
                    continue
                ids.add(attempt.id)
                feature_names.update(attempt.features)
                arity = max(arity, len(attempt.arguments))
                row = (_fixed_cells(attempt), attempt.arguments, dict(attempt.features))
                pickle.dump(row, waiting)
        features = sorted(feature_names)
        yield [
            *_FIXED_COLUMNS,
            *(f"argument_{number + 1}" for number in range(arity)),
            *(f"feature_{name}" for name in features),
        ]
        waiting.seek(0)
        for _ in ids:
            cells, arguments, values = pickle.load(waiting)
            padding = [None] * (arity - len(arguments))
            yield [*cells, *arguments, *padding, *map(values.get, features)]


def _fixed_cells(attempt: Attempt) -> Cells:
    return [
        attempt.id,
        run_of(attempt.id),
        attempt.origin,
        attempt.step,
        attempt.skill,
        attempt.decomposition,
        attempt.verdict.value,
        attempt.reason,
        attempt.start,
        attempt.end,
        round(attempt.end - attempt.start, 6),
    ]


def _belief_rows(
    sources: Iterable[Source], losses: Counter[str], fruitful: set[Source]
) -> Iterator[Cells]:
    """A header, and a row for each stretch in which a belief held. A gap in the bag ends one too."""
    yield "run", "belief", "concept", "start", "end", "lost"
    runs: dict[str, _Believed] = {}
    for source in sources:
        if not isinstance(source, Bag):
            continue
        bag = Bag(source.path)  # Opened anew, so that its losses are not counted twice.
        for _, _, cycle in bag.read(lambda topic: topic.type == CYCLE, lambda message: message):
            fruitful.add(source)
            if cycle.run not in runs:
                runs[cycle.run] = _Believed(cycle.run)
            run = runs[cycle.run]
            yield from run.follow(cycle)
        losses |= bag.losses
    for run in runs.values():
        if run.recorded.lacked_memory:
            losses[f"many beliefs that come from memory, since {NO_MEMORY}"] += 1
        yield from run.finish()


class _Believed:
    """Since when one run has held each of its present beliefs."""

    def __init__(self, run: str) -> None:
        self._run = run
        self._time = 0.0
        self._read: set[int] = set()  # The numbers of the cycles so far.
        self._next_number = 0
        self.recorded = RecordedBeliefs()
        self._beliefs: list[str] = []
        self._since: dict[str, float] = {}

    def follow(self, cycle: Message) -> Iterator[Cells]:
        """Take in a cycle, unless it was read before. Yields a row for each belief that it ends."""
        if cycle.number in self._read:
            return
        if cycle.number != self._next_number:
            yield from self.finish()
        self._read.add(cycle.number)
        self._next_number = cycle.number + 1
        self._time = read_time(cycle.header.stamp)
        beliefs = self.recorded.follow(cycle)
        if beliefs is self._beliefs:
            return
        self._beliefs = beliefs
        for belief in sorted(self._since.keys() - beliefs):
            yield self._row(belief, lost=True)
        self._since = {belief: self._since.get(belief, self._time) for belief in beliefs}

    def finish(self) -> Iterator[Cells]:
        """A row for each belief that still held when the recording broke off."""
        for belief in self._since:
            yield self._row(belief, lost=False)
        self._since = {}

    def _row(self, belief: str, lost: bool) -> Cells:
        concept, *_ = words_of(belief)
        return self._run, belief, concept, self._since[belief], self._time, int(lost)
