"""`icarus export`."""

from pathlib import Path

import click

from icarus_ros.cli.folders import FOLDER, write_new
from icarus_ros.cli.starts import EXPERIENCE, SEED, open_start
from icarus_ros.cli.worlds import SET
from icarus_ros.planning.encoding import encode
from icarus_ros.planning.pddl import Pddl


@click.command(short_help="Write a world's problem as PDDL.")
@click.argument("name", metavar="WORLD")
@FOLDER
@SEED
@EXPERIENCE
@SET
def export(
    name: str, folder: Path, seed: int | None, experience: Path | None, settings: tuple[str, ...]
) -> None:
    """Write the start and the goal of WORLD as domain.pddl and problem.pddl, for any planner.

    The actions are the skills that may be planned with, and their costs are expected milliseconds.
    """
    start = open_start(name, settings, seed, experience)
    pddl = Pddl(encode(start.predictor, start.task, start.beliefs), milliseconds=True)
    write_new(folder, {"domain.pddl": pddl.domain, "problem.pddl": pddl.problem})
