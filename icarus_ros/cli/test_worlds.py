"""`icarus test`."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import click
from tqdm import tqdm

from icarus_ros.cli.worlds import SET, open_world
from icarus_ros.errors import IcarusError, InputError, Place, refuse
from icarus_ros.language.text import fold
from icarus_ros.language.yaml_reader import load_document
from icarus_ros.robot.mission import MAX_SEED
from icarus_ros.sim.scripted.script import ScriptedWorld
from icarus_ros.sim.scripted.script_reader import SCRIPT_KEYS
from icarus_ros.testing import reports
from icarus_ros.testing.hunting import first_not_survived, hunt, single_faults
from icarus_ros.testing.reports import WorldReport
from icarus_ros.testing.trial import run_trial

_OTHER_FILES_KEYS = {"towers", "frame", "perception", "workspace", "fixed", "arm"}
"""A world of blocks, or a robot's config, has one of these."""


@click.command("test", short_help="Test a domain in scripted worlds.")
@click.argument(
    "paths", metavar="WORLD...", nargs=-1, required=True, type=click.Path(path_type=Path)
)
@click.option(
    "--faults", type=click.IntRange(0), default=0, metavar="N",
    help="Also run N variations of each world, with random failures, outages, pauses and crashes.",
)  # fmt: skip
@click.option(
    "--seed", type=click.IntRange(0, MAX_SEED), metavar="N",
    help="Draw other faults. [default: the world's seed]",
)  # fmt: skip
@SET
@click.option(
    "--junit", type=click.Path(path_type=Path, dir_okay=False), metavar="FILE",
    help="Also write a JUnit XML report.",
)  # fmt: skip
def test_worlds(
    paths: tuple[Path, ...],
    faults: int,
    seed: int | None,
    settings: tuple[str, ...],
    junit: Path | None,
) -> None:
    """Run each scripted WORLD, a file or a folder of them, and check what it expects.

    A referee also holds each run to the rules that the agent must always keep. The exit status is 1
    if a world fails, and 2 if one cannot be run.
    """
    results = []
    for path in _find_worlds(paths):
        began = time.monotonic()
        try:
            report = _test(path, settings, faults, seed)
        except IcarusError as error:
            first, *more = str(error).splitlines()
            report = WorldReport(path, "ERROR", first, more)
        results.append(replace(report, seconds=time.monotonic() - began))
        click.echo(report)
    if junit:
        reports.write_junit(results, junit)
    counts = Counter(report.status for report in results)
    if len(results) > 1:
        click.echo(
            f"{counts['PASS']} passed, {counts['FAIL']} failed, {counts['ERROR']} could not be run"
        )
    if counts["ERROR"]:
        raise SystemExit(2)
    raise SystemExit(1 if counts["FAIL"] else 0)


def _test(path: Path, settings: Sequence[str], faults: int, seed: int | None) -> WorldReport:
    world = open_world(str(path), settings)
    if not isinstance(world, ScriptedWorld):
        raise refuse(Place(str(path)), "this world has `towers`, so it is for `icarus run`")
    plain = run_trial(world, narrate=True)
    if plain.breach or plain.unmet:
        return reports.failed(path, plain)
    seed = world.seed if seed is None else seed
    bar = partial(tqdm, desc=path.name, unit=" runs", leave=False, disable=None)
    singles = single_faults(world, plain)
    with bar(singles if faults else []) as each:
        catch = first_not_survived(world, each)
    with bar(range(1, faults + 1)) as numbers:
        catch = catch or hunt(world, plain, seed, numbers)
    if catch:
        return reports.caught(path, catch, seed)
    return reports.passed(path, plain, faults, len(singles))


def _find_worlds(paths: Sequence[Path]) -> list[Path]:
    found = []
    for path in paths:
        inside = list(_worlds_in(path)) if path.is_dir() else [path]
        if not inside:
            raise refuse(Place(str(path)), "there is no scripted world in this folder")
        found += inside
    return list(dict.fromkeys(found))


def _worlds_in(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.rglob("*")):
        hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
        if (
            path.suffix.lower() in (".yaml", ".yml")
            and path.is_file()
            and not hidden
            and _may_be_world(path)
        ):
            yield path


def _may_be_world(path: Path) -> bool:
    """A file that cannot be read may be one, and must not be passed over in silence."""
    try:
        document = load_document(path)
        keys = {fold(key.text()) for key, _ in document.pairs()} if document.is_mapping else set()
    except InputError:
        return True
    if "expect" in keys:
        return True
    return keys.isdisjoint(_OTHER_FILES_KEYS) and not keys.isdisjoint(["domain", *SCRIPT_KEYS])
