"""`icarus check`."""

import click

from icarus_ros.errors import InputError
from icarus_ros.language.domain import parse_domain
from icarus_ros.language.text import read_text
from icarus_ros.shipped import find_domain


@click.command()
@click.argument("domain")
def check(domain: str) -> None:
    """Report every problem in DOMAIN, a file or the name of a shipped one."""
    path = find_domain(domain)
    text = read_text(path)
    try:
        checked = parse_domain(text, str(path))
    except InputError as error:
        click.echo(str(error))
        raise SystemExit(1) from None
    click.echo(
        f"{path}: no problems in {len(checked.concepts)} concepts and {len(checked.skills)} skills; "
        f"top-level skills: {', '.join(checked.top_level) or 'none'}"
    )
