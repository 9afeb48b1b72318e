"""`icarus replay`."""

from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path

import click
from tqdm import tqdm

from icarus_ros.bags.reader import Bag
from icarus_ros.cli.perception_preview import preview
from icarus_ros.cli.tables import print_losses
from icarus_ros.errors import Place, refuse
from icarus_ros.explanation.narration import decisions
from icarus_ros.language.domain import load_domain
from icarus_ros.learning.experience import Experience
from icarus_ros.messages.conversion import CYCLE
from icarus_ros.replay.difference import describe
from icarus_ros.replay.rerun import Rerun, Unreadable, WhatIf
from icarus_ros.shipped import find_domain


@click.command()
@click.argument("path", metavar="BAG", type=click.Path(path_type=Path))
@click.option("--domain", metavar="DOMAIN", help="Use this domain in place of the recorded one.")
@click.option(
    "--experience",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Start from this experience instead. It is only read.",
)
@click.option(
    "--config",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Read raw perception through this robot config, and show what would be believed.",
)
@click.option(
    "--show",
    type=click.IntRange(0),
    default=3,
    show_default=True,
    metavar="N",
    help="How many differing cycles to show.",
)
def replay(
    path: Path, domain: str | None, experience: Path | None, config: Path | None, show: int
) -> None:
    """Run the agent again over the percepts and outcomes in BAG, and compare its decisions.

    As recorded, none differs. With another domain or other experience, the first cycles that would
    go differently are shown, with the reason. The exit status is 1 if any does, or is unusable.

    With --config, BAG needs no agent in it: only the perception topics that the config names.
    """
    bag = Bag(path)
    edited = load_domain(find_domain(domain)) if domain else None
    if config:
        raise SystemExit(0 if preview(bag, config, edited) else 1)
    with ExitStack() as stack:
        file = stack.enter_context(Experience(experience, create=False)) if experience else None
        what_if = WhatIf(edited, file.attempts if file else None)
        differing = _compare(bag, what_if, show)
    raise SystemExit(1 if differing else 0)


def _compare(bag: Bag, what_if: WhatIf, show: int) -> int:
    reruns: dict[str, Rerun] = defaultdict(lambda: Rerun(what_if))
    total = replayed = decided = differing = unusable = 0
    shown: list[str] = []
    messages = bag.read(lambda topic: topic.type == CYCLE, lambda message: message)
    for _, _, message in tqdm(messages, unit=" cycles", leave=False, disable=None):
        total += 1
        try:
            cycle = reruns[message.run].follow(message)
        except Unreadable as error:
            bag.losses[f"{bag.path}: a recorded cycle is unusable: {error}"] += 1
            unusable += 1
            continue
        if cycle is None:
            continue
        replayed = replayed + 1
        decided = decided + len(message.decisions)
        if decisions(cycle) != message.decisions:
            differing += 1
            lines = describe(message, cycle)
            if show and not (shown and not message.decisions and lines[2:] == shown[2:]):
                run = f" of run {list(reruns).index(message.run) + 1}"
                click.echo(
                    f"cycle {cycle.number}{run}, at {cycle.snapshot.time:.1f} s\n  "
                    + "\n  ".join(lines)
                )
                show = show - 1
                shown = lines
    print_losses(bag.losses)
    if not total:
        raise refuse(
            Place(str(bag.path)),
            f"it has no cycles (for raw perception, give --config); {bag.describe_topics()}",
        )
    if not replayed:
        raise refuse(
            Place(str(bag.path)),
            f"none of its {total} cycles follows a checkpoint; record for longer",
        )
    verdict = f"{differing} cycles differ" if differing else "no decision differs"
    click.echo(f"replayed {replayed} cycles with {decided} decisions: {verdict}")
    if replayed < total:
        click.echo(
            f"passed over {total - replayed} cycles before which the agent's state is not known"
        )
    return differing + unusable
