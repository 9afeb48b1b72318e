"""`icarus import`."""

from pathlib import Path

import click

from icarus_ros.cli.folders import FOLDER, write_new
from icarus_ros.planning.importing.translation import translate


@click.command("import", short_help="Turn PDDL into a domain and a world.")
@click.argument("domain", type=click.Path(path_type=Path))
@click.argument("problem", type=click.Path(path_type=Path), required=False)
@FOLDER
def import_pddl(domain: Path, problem: Path | None, folder: Path) -> None:
    """Turn a PDDL DOMAIN, and a PROBLEM if there is one, into domain.icarus and world.yaml.

    PROBLEM may be a file of PlanSys2's `set ...` commands. Predicates and types become remembered
    concepts, functions become quantities, and actions become primitive skills. Whatever has no
    counterpart is refused, with its line.
    """
    write_new(folder, translate(domain, problem))
