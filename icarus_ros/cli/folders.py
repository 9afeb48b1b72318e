"""Writing a command's files into a folder."""

from collections.abc import Mapping
from pathlib import Path

import click

from icarus_ros.errors import Place, refuse

FOLDER = click.option(
    "--output", "-o", "folder", required=True, type=click.Path(path_type=Path), metavar="DIR",
    help="The folder to write to. No file in it is overwritten.",
)  # fmt: skip


def write_new(folder: Path, texts: Mapping[str, str]) -> None:
    """Write all the files, or none if one is there already."""
    for path in filter(Path.exists, map(folder.joinpath, texts)):
        raise refuse(Place(str(path)), "this already exists; move it, or name another folder")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in texts.items():
            (folder / name).write_text(text, encoding="utf-8")
    except OSError as error:
        raise refuse(Place(str(folder)), f"cannot write here: {error.strerror}") from None
    click.echo(f"wrote {' and '.join(str(folder / name) for name in texts)}")
