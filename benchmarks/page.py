"""How long `icarus view` takes to open an eight-hour bag, its memory, and the time of a jump.

Ten episodes of the `knock` world are recorded in physics, and then repeated under new run ids until the
bag has 288,000 cycles. As in a node's bag, there are two percepts messages to a cycle. A jump is all that
the page asks for at a random cycle: the frame, an answer and the story.
"""

import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.request import urlopen

import numpy as np
from demo_load import peak_megabytes

from icarus_ros.bags.decoding import decode
from icarus_ros.bags.reader import Bag
from icarus_ros.bags.types import known_types
from icarus_ros.bags.writer import BagWriter, Stream
from icarus_ros.messages.conversion import CYCLE, PERCEPTS

CYCLES = 288_000
JUMPS = 100
ICARUS = [sys.executable, "-m", "icarus_ros"]


def record(folder):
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


def measure(bag):
    began = time.monotonic()
    rng = random.Random(0)
    jumps = []
    with subprocess.Popen(
        [*ICARUS, "view", bag, "--port", "0"], stdout=subprocess.PIPE, text=True
    ) as viewer:
        url = (
            next(line for line in viewer.stdout if line.startswith("Showing"))
            .split(" at ")[1]
            .split(";")[0]
        )
        urlopen(f"{url}frame?index=0").read()
        opened = time.monotonic() - began
        for index in rng.sample(range(CYCLES), JUMPS):
            began = time.monotonic()
            for path in ("frame?", "why?question=(advance+a+b)&", "story?"):
                if b'"error"' in (answer := urlopen(f"{url}{path}index={index}").read()):
                    raise SystemExit(answer)
            jumps.append(time.monotonic() - began)
        megabytes = peak_megabytes(viewer)
        viewer.terminate()
    jump = f"a jump takes {np.median(jumps):.2f} s, at worst {max(jumps):.2f}"
    return f"opened in {opened:.1f} s, {megabytes:.0f} MB; {jump}"


def main():
    with tempfile.TemporaryDirectory() as folder:
        (file,) = (bag := record(Path(folder))).glob("*.mcap")
        print(f"{file.stat().st_size / 1e6:.0f} MB: {measure(bag)}", flush=True)
        with file.open("r+b") as cut:
            cut.truncate(int(0.97 * file.stat().st_size))
        print(f"cut off, and so without its index: {measure(bag)}")


if __name__ == "__main__":
    main()
