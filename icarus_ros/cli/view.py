"""`icarus view`."""

from contextlib import suppress
from pathlib import Path

import click
from tqdm import tqdm

from icarus_ros.bags.reader import Bag
from icarus_ros.cli.tables import print_losses
from icarus_ros.errors import IcarusError, Place, refuse
from icarus_ros.messages.conversion import ATTEMPT, CYCLE, read_attempt
from icarus_ros.view.history import History
from icarus_ros.view.server import DEFAULT_PORT, LOOPBACK, PageServer


@click.command()
@click.argument("path", metavar="BAG", type=click.Path(path_type=Path))
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=DEFAULT_PORT,
    show_default=True,
    help="0 picks a free one.",
)
@click.option(
    "--host",
    default=LOOPBACK,
    show_default=True,
    help="The address to listen on. The page has no password.",
)
@click.option(
    "--agent",
    metavar="NAME",
    help="Which agent of a bag with several, such as /left/agent. [default: the first]",
)
def view(path: Path, port: int, host: str, agent: str | None) -> None:
    """Serve a page that shows a recorded run, cycle by cycle, until Ctrl-C.

    It shows the scene, the beliefs, the running tree, the candidates, the attempts and the
    estimates, and answers "why not?" about any concept or skill.
    """
    bag, history = Bag(path), History(live=False)
    with PageServer(history, host, port) as server:
        messages = bag.read(lambda topic: topic.type in (ATTEMPT, CYCLE), lambda message: message)
        for topic, _, message in tqdm(messages, unit=" messages", leave=False, disable=None):
            name = topic.name.rpartition("/")[0]
            if name == (agent := agent or name) and topic.type == CYCLE:
                history.add_cycle(message)
            elif name == agent:
                with suppress(IcarusError, ValueError):  # `icarus learn` is the place to report it.
                    history.add_attempt(read_attempt(message))
        print_losses(bag.losses)
        if history.span is None:
            raise refuse(Place(str(path)), f"it has no cycles to show; {bag.describe_topics()}")
        click.echo(f"Showing {agent} at {server.url}; Ctrl-C stops.")
        with suppress(KeyboardInterrupt):
            server.serve_forever()
