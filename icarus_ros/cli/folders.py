"""Writing a command's files, and never over another."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import click

from icarus_ros.errors import Place, refuse

FOLDER = click.option(
    "--output", "-o", "folder", required=True, type=click.Path(path_type=Path), metavar="DIR",
    help="The folder to write to. No file in it is overwritten.",
)  # fmt: skip


def check_new(path: Path) -> None:
    """Raise `InputError` if anything is at the path."""
    if os.path.lexists(path):
        raise refuse(Place(str(path)), "this already exists; move it, or write somewhere else")


@contextmanager
def new_file(path: Path, encoding: str = "utf-8") -> Iterator[TextIO]:
    """Open a file that does not exist yet. If the writing fails, none is left behind.

    Line ends are written as they are given.
    """
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        file = path.open("x", encoding=encoding, newline="")
        try:
            with file:
                yield file
        except BaseException:
            path.unlink()
            raise
    except OSError as error:
        raise refuse(Place(str(path)), f"cannot write here: {error.strerror}") from None


def write_new(folder: Path, texts: Mapping[str, str]) -> None:
    """Write all the files, or none if one is there already."""
    for name in texts:
        check_new(folder / name)
    for name, text in texts.items():
        with new_file(folder / name) as file:
            file.write(text)
    click.echo(f"wrote {' and '.join(str(folder / name) for name in texts)}")
