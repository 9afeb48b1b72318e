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
from icarus_ros.cognition.attempts import run_of
from icarus_ros.language.text import words_of
from icarus_ros.messages.conversion import CYCLE, read_time

Cells = Sequence[str | float | None]

_NOT_TAKEN_AS_TEXT = re.compile(
    r"\s*[=+\-@'\uff1d\uff0b\uff0d\uff20].*|[\t\r\n].*"  # A formula, or our own mark.
    r"|[\s($]*[.,]?\d[\d\s.,:/%)-]*(e[+-]?\d+|[ap]m)?"  # A number, a date or a time.
    r"|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}[ -]?\d+|true|false|#.*",
    re.DOTALL | re.IGNORECASE,
)


@click.command("csv")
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
    for source in (source for source in sources if source not in fruitful):
        click.echo(no_attempts(source))
    raise SystemExit(0 if fruitful.issuperset(sources) else 1)


def _write(path: Path, rows: Iterable[Cells]) -> int:
    """Returns the number of rows under the header. Excel needs the BOM to read UTF-8."""
    count = -1
    with new_file(path, "utf-8-sig") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        for row in rows:
            writer.writerow(map(_as_text, row))
            count += 1
    return count


def _as_text(cell: str | float | None) -> str | float | None:
    return f"'{cell}" if isinstance(cell, str) and _NOT_TAKEN_AS_TEXT.fullmatch(cell) else cell


def _attempt_rows(
    sources: Iterable[Source], losses: Counter[str], fruitful: set[Source]
) -> Iterator[Cells]:
    """The columns are known only after the last attempt, so until then the rows wait in a file."""
    ids: set[str] = set()
    names: set[str] = set()
    arity = 0
    with TemporaryFile() as waiting:
        for source in sources:
            for a in attempts_of(source, losses):
                fruitful.add(source)
                if a.id not in ids:
                    ids.add(a.id)
                    names.update(a.features)
                    arity = max(arity, len(a.arguments))
                    cells = [a.id, run_of(a.id), a.origin, a.step, a.skill]
                    cells += [a.decomposition, a.verdict.value, a.reason]
                    times = [a.start, a.end, round(a.end - a.start, 6)]
                    pickle.dump(([*cells, *times], a.arguments, dict(a.features)), waiting)
        features = sorted(names)
        yield [
            *("id", "run", "origin", "step", "skill", "decomposition", "verdict", "reason"),
            *("start", "end", "seconds"),
            *(f"argument_{number + 1}" for number in range(arity)),
            *(f"feature_{name}" for name in features),
        ]
        waiting.seek(0)
        for _ in ids:
            cells, arguments, values = pickle.load(waiting)
            yield [
                *cells,
                *arguments,
                *[None] * (arity - len(arguments)),
                *map(values.get, features),
            ]


def _belief_rows(
    sources: Iterable[Source], losses: Counter[str], fruitful: set[Source]
) -> Iterator[Cells]:
    """A row for each stretch of time in which a belief held. A gap in the recording ends it too."""
    yield "run", "belief", "concept", "start", "end", "lost"
    runs: dict[str, _Believed] = {}
    for source in (source for source in sources if isinstance(source, Bag)):
        bag = Bag(source.path)
        for _, _, cycle in bag.read(lambda topic: topic.type == CYCLE, lambda message: message):
            fruitful.add(source)
            run = runs.get(cycle.run) or runs.setdefault(cycle.run, _Believed(cycle.run))
            yield from run.follow(cycle.number, read_time(cycle.header.stamp), cycle.beliefs)
        losses |= bag.losses
    for run in runs.values():
        yield from run.finish()


class _Believed:
    """Since when one run has held each of its present beliefs."""

    def __init__(self, run: str) -> None:
        self._run = run
        self._time = 0.0
        self._read: list[range] = []
        self._since: dict[str, float] = {}

    def follow(self, number: int, time: float, beliefs: list[str]) -> Iterator[Cells]:
        if any(number in stretch for stretch in self._read):
            return
        if self._read and self._read[-1].stop == number:
            self._read[-1] = range(self._read[-1].start, number + 1)
        else:
            yield from self.finish()
            self._read.append(range(number, number + 1))
        self._time = time
        for belief in sorted(self._since.keys() - beliefs):
            yield self._row(belief, lost=True)
        self._since = {belief: self._since.get(belief, time) for belief in beliefs}

    def finish(self) -> Iterator[Cells]:
        yield from (self._row(belief, lost=False) for belief in self._since)
        self._since = {}

    def _row(self, belief: str, lost: bool) -> Cells:
        return self._run, belief, words_of(belief)[0], self._since[belief], self._time, int(lost)
