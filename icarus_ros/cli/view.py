"""`icarus view`."""

from contextlib import suppress
from itertools import islice
from pathlib import Path

import click
from tqdm import tqdm

from icarus_ros.bags.decoding import decode
from icarus_ros.bags.reader import Bag
from icarus_ros.bags.storage import Topic
from icarus_ros.cli.tables import SHOWN_LOSSES, print_losses
from icarus_ros.errors import Place, refuse
from icarus_ros.messages.conversion import ATTEMPT, CYCLE, read_attempt
from icarus_ros.view.history import History
from icarus_ros.view.server import DEFAULT_PORT, LOOPBACK, PageServer


@click.command(short_help="Show a recorded run in a browser.")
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

    The page has a timeline, and lists what happened. It shows the scene, the beliefs and the choice
    of any moment. It answers "why not?" about any concept or skill.
    """
    bag = Bag(path)
    with PageServer(host, port) as server:
        server.history, agent = read_history(bag, agent)
        click.echo(f"Showing {agent} at {server.url}; Ctrl-C stops.")
        with suppress(KeyboardInterrupt):
            server.serve_forever()


def read_history(bag: Bag, agent: str | None) -> tuple[History, str | None]:
    """What a bag has of one agent, by default its first, and that agent's name."""
    history = History(live=False)

    def take(topic: Topic, data: bytes) -> None:
        nonlocal agent
        sender, _, _ = topic.name.rpartition("/")
        agent = agent or sender
        if sender != agent:
            return
        if topic.type == CYCLE:
            history.add_cycle(data)
        else:
            history.add_attempt(read_attempt(decode(topic, data)))

    messages = bag.read_bytes(lambda topic: topic.type in (ATTEMPT, CYCLE), take)
    for _ in tqdm(messages, unit=" messages", leave=False, disable=None):
        pass  # `take` does the work as each message is read, so that the bag notes its failures.
    print_losses(bag.losses)
    if history.span is None:
        raise refuse(Place(str(bag.path)), f"it has no cycles to show; {bag.describe_topics()}")
    history.losses = list(islice(bag.losses, SHOWN_LOSSES))
    history.explain_endings()
    return history, agent
