"""CPU seconds that each command takes to read a bag, and one that is four times as long.

One pair of bags has a single run with one message in ten lost. The other has many short runs.
"""

import tempfile
import time
from pathlib import Path

from click.testing import CliRunner
from tabulate import tabulate

from icarus_ros.bags.reader import Bag
from icarus_ros.bags.types import known_types
from icarus_ros.bags.writer import BagWriter, Stream
from icarus_ros.cli.main import main as icarus
from icarus_ros.cli.view import read_history
from icarus_ros.messages.conversion import ATTEMPT, CYCLE
from icarus_ros.view.frame import describe

DOMAIN = """
(filled (?kit) :percepts ((kit ?kit have ?n)) :tests ((>= ?n 1)))
(pick (?kit) :percepts ((kit ?kit mass ?m)) :action ((*pick ?kit)) :adds ((filled ?kit))
 :features ((mass ?m)))
"""
WORLD = """
domain: kits.icarus
scene: (kit k1 have 0 mass 1) (kit k2 have 0 mass 2)
goal: ["(filled k1) (filled k2)"]
actions: {"*pick": {seconds: 0.2, sets: {$1.have: 1}}}
"""
FOR_EVER = """
maintain: true
events: [{when: (= k1.have 1), after: 1, sets: {k1.have: 0}}]
"""


def seconds_of(*arguments):
    began = time.process_time()
    done = CliRunner().invoke(icarus, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code < 2, done.output
    return time.process_time() - began


def seconds_to_view(bag):
    """To open it, and to show ten moments."""
    began = time.process_time()
    history, _ = read_history(Bag(bag), None)
    _, last = history.span
    for index in range(0, last, last // 10):
        with history.moment(index) as moment:
            describe(moment)
    return time.process_time() - began


def with_losses(bag):
    messages = Bag(bag).read_bytes(
        lambda topic: topic.type in (CYCLE, ATTEMPT), lambda _, data: data
    )
    with BagWriter(bag.with_name("lossy")) as writer:
        for number, (topic, seconds, data) in enumerate(messages):
            if number % 10 != 9:
                writer.write_raw(Stream(topic.name, topic.type, known_types()), seconds, data)
    return writer.folder


def measure(folder, minutes=0, episodes=1):
    domain = folder / "kits.icarus"
    world = folder / "kits.yaml"
    experience = ["--experience", folder / "experience.sqlite"]
    bag = folder / "bag"
    domain.write_text(DOMAIN)
    world.write_text(f"{WORLD}{FOR_EVER}until: {60 * minutes}" if minutes else WORLD)
    seconds_of("run", world, "--quiet", "--record", bag, "--episodes", episodes, *experience)
    if minutes:
        bag = with_losses(bag)
    return {
        "csv": seconds_of("csv", bag, "-o", folder / "tables"),
        "replay": seconds_of("replay", bag),
        "replay --experience": seconds_of("replay", bag, *experience),
        "learn": seconds_of("learn", bag, "--experience", folder / "learned.sqlite"),
        "stats": seconds_of("stats", folder / "learned.sqlite"),
        "revise": seconds_of("revise", domain, bag),
        "view": seconds_to_view(bag),
    }


def main():
    rows = []
    for unit, size in [
        ("episodes", 3),
        ("minutes", 5),
        ("minutes", 20),
        ("episodes", 60),
        ("episodes", 240),
    ]:
        with tempfile.TemporaryDirectory() as folder:
            rows.append({"bag": f"{size} {unit}"} | measure(Path(folder), **{unit: size}))
    print(
        tabulate(rows[1:], "keys", "github", floatfmt=".2f")
    )  # The first only loads the libraries.


if __name__ == "__main__":
    main()
