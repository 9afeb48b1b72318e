"""How long `icarus view` takes to open an eight-hour bag, its memory, and the time of each answer.

Each bag has 288,000 cycles. For the first, ten episodes of the `knock` world are recorded in physics, and
then repeated under new run ids. As in a node's bag, there are two percepts messages to a cycle. The second
is one run of two arms that share a zone, recorded through the Python interface on a simulated clock.

A jump is all that the page asks for at a random cycle: the frame, an answer and the story. The timeline
is asked for random windows, from a second long to the whole bag.
"""

import logging
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.request import urlopen

import numpy as np
from demo_load import peak_megabytes
from shift import Robot

from icarus_ros.api import Executive
from icarus_ros.bags.decoding import decode
from icarus_ros.bags.reader import Bag
from icarus_ros.bags.types import known_types
from icarus_ros.bags.writer import BagWriter, Stream
from icarus_ros.messages.conversion import CYCLE, PERCEPTS

CYCLES = 288_000
JUMPS = 100
ICARUS = [sys.executable, "-m", "icarus_ros"]
TWO_ARMS = """
(pick (?arm) :uses (?arm) :action ((*tuck)) :duration 5 :tries 9)
(place (?arm) :uses (?arm zone) :action ((*load)) :duration 6 :tries 9)
(pack (?arm) :skills ((pick ?arm) (place ?arm)))
(kit () :skills ((:together (pack left) (pack right))))
"""


def record_shift(folder):
    robot = Robot(random.Random(0))
    options = {"experience": None, "clock": lambda: robot.now, "record": folder / "shift"}
    with Executive(TWO_ARMS, robot, **options) as executive:
        is_free = True
        for number in range(1, CYCLES + 1):
            robot.now = number / 10
            if is_free:
                executive.assign(intention="(kit)")
            is_free = bool(executive.step([]).endings)
    return folder / "shift"


def record_episodes(folder):
    command = [*ICARUS, "run", "knock", "--episodes", "10", "--quiet", "--record", folder / "short"]
    subprocess.run(command, capture_output=True, check=False)
    messages = [
        (topic, data)
        for topic, _, data in Bag(folder / "short").read_bytes(lambda _: True, lambda _, data: data)
    ]
    runs = {decode(topic, data).run.encode() for topic, data in messages if topic.type == CYCLE}
    cycles = 0
    with BagWriter(folder / "long") as bag:
        for lap in range(CYCLES):
            for topic, data in messages:
                for run in runs if topic.type != PERCEPTS else ():
                    data = data.replace(run, b"%06x" % lap + run[6:])
                for _ in range(1 + (topic.type == PERCEPTS)):
                    bag.write_raw(
                        Stream(topic.name, topic.type, known_types()), 1e9 + cycles / 10, data
                    )
                cycles += topic.type == CYCLE
                if cycles == CYCLES:
                    return folder / "long"
                # A node flushes each second.
                if topic.type == CYCLE and cycles % 10 == 0:
                    bag.end_chunk()
    raise SystemExit("the short recording has no cycles")


def timed(url, *paths):
    began = time.monotonic()
    for path in paths:
        if b'"error"' in (answer := urlopen(url + path).read()):
            raise SystemExit(answer)
    return time.monotonic() - began


def measure(bag, question):
    began = time.monotonic()
    rng = random.Random(0)
    with subprocess.Popen(
        [*ICARUS, "view", bag, "--port", "0"], stdout=subprocess.PIPE, text=True
    ) as viewer:
        line = next(line for line in viewer.stdout if line.startswith("Showing"))
        url = line.split(" at ")[1].split(";")[0]
        timed(url, "frame?index=0")
        windows = [timed(url, "timeline")]
        opened = time.monotonic() - began
        jumps = []
        for index in rng.sample(range(int(0.95 * CYCLES)), JUMPS):
            paths = ("frame?", f"why?question={question}&", "story?")
            jumps.append(timed(url, *(f"{path}index={index}" for path in paths)))
            length = (CYCLES / 10) ** rng.random()
            start = rng.uniform(0, CYCLES / 10 - length)
            windows.append(timed(url, f"timeline?from={start}&to={start + length}"))
        megabytes = peak_megabytes(viewer)
        viewer.terminate()
    return (
        f"opened in {opened:.1f} s, {megabytes:.0f} MB; "
        f"a jump takes {np.median(jumps):.3f} s, at worst {max(jumps):.3f}; "
        f"the timeline takes {np.median(windows):.3f} s, at worst {max(windows):.3f}"
    )


def main():
    logging.disable(logging.WARNING)  # Or each aborted step would be printed.
    with tempfile.TemporaryDirectory() as folder:
        (file,) = (bag := record_episodes(Path(folder))).glob("*.mcap")
        print(f"episodes: {measure(bag, '(advance+a+b)')}", flush=True)
        with file.open("r+b") as cut:
            cut.truncate(int(0.97 * file.stat().st_size))
        print(f"cut off, and so without its index: {measure(bag, '(advance+a+b)')}", flush=True)
        print(f"two arms: {measure(record_shift(Path(folder)), '(pack+left)')}")


if __name__ == "__main__":
    main()
