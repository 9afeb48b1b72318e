"""`icarus replay`."""

from collections import defaultdict
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import click
from tqdm import tqdm

from icarus_ros.bags.reader import Bag
from icarus_ros.cli.perception_preview import preview
from icarus_ros.cli.tables import print_losses
from icarus_ros.errors import Place, refuse
from icarus_ros.language.domain import load_domain
from icarus_ros.learning.experience import Experience
from icarus_ros.messages.conversion import CYCLE
from icarus_ros.replay.difference import describe
from icarus_ros.replay.rerun import Rerun, Unreadable, WhatIf
from icarus_ros.replay.unlisted import NO_MEMORY, RecordedBeliefs
from icarus_ros.shipped import find_domain, find_robot


@dataclass
class _Counts:
    """Of a bag's cycles, and of the decisions in those that were replayed."""

    total: int = 0
    replayed: int = 0
    differing: int = 0
    unusable: int = 0
    decisions: int = 0


@click.command(short_help="Repeat a bag's decisions, or try a change on them.")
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
    type=find_robot,
    metavar="CONFIG",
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
    beliefs: dict[str, RecordedBeliefs] = defaultdict(RecordedBeliefs)
    counts = _Counts()
    shown: list[str] = []
    messages = bag.read(lambda topic: topic.type == CYCLE, lambda message: message)
    for _, _, message in tqdm(messages, unit=" cycles", leave=False, disable=None):
        counts.total += 1
        try:
            again = reruns[message.run].follow(message)
        except Unreadable as error:
            bag.losses[f"{bag.path}: a recorded cycle is unusable: {error}"] += 1
            counts.unusable += 1
            continue
        believed = beliefs[message.run].follow(message) if show else []
        if again is None:
            continue
        counts.replayed += 1
        counts.decisions += len(message.decisions)
        if again.agrees:
            continue
        counts.differing += 1
        if not show:
            continue
        lines = describe(message, believed, again.cycle)
        # An agent that was put back goes its own way again in each cycle, for the same reasons.
        repeats = bool(shown) and not message.decisions and lines[2:] == shown[2:]
        if not repeats:
            run = list(reruns).index(message.run) + 1
            heading = f"cycle {message.number} of run {run}, at {again.cycle.snapshot.time:.1f} s"
            click.echo("\n  ".join([heading, *lines]))
            show -= 1
            shown = lines
    print_losses(bag.losses)
    if not counts.replayed and any(each.lacked_memory for each in beliefs.values()):
        raise refuse(Place(str(bag.path)), NO_MEMORY)
    _summarise(bag, counts)
    return counts.differing + counts.unusable


def _summarise(bag: Bag, counts: _Counts) -> None:
    place = Place(str(bag.path))
    if not counts.total:
        cause = f"it has no cycles (for raw perception, give --config); {bag.describe_topics()}"
        raise refuse(place, cause)
    if not counts.replayed:
        cause = f"none of its {counts.total} cycles follows a checkpoint; record for longer"
        raise refuse(place, cause)
    verdict = f"{counts.differing} cycles differ" if counts.differing else "no decision differs"
    click.echo(f"replayed {counts.replayed} cycles with {counts.decisions} decisions: {verdict}")
    passed_over = counts.total - counts.replayed
    if passed_over:
        click.echo(f"passed over {passed_over} cycles before which the agent's state is not known")
