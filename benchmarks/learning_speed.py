"""`icarus learn` against the `rosbags` library's reading and decoding of the same attempts.

The attempts are copies of a real run's, in an uncompressed MCAP bag with two 1 kB messages of
other topics beside each. Both programs are timed as whole processes, by the best of three runs.
"""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "test"))
from icarus_ros.bags.types import known_types, make
from icarus_ros.messages.conversion import attempt_message
from support.bags import stored, write_bag

ICARUS = [sys.executable, "-m", "icarus_ros"]
DECODE = """
import pathlib, sys
from rosbags.highlevel import AnyReader
with AnyReader([pathlib.Path(sys.argv[1])]) as reader:
    wanted = [c for c in reader.connections if c.msgtype == "icarus_ros/msg/Attempt"]
    for connection, _, data in reader.messages(wanted):
        reader.deserialize(data, connection.msgtype)
"""


def messages(attempts, count):
    text = "std_msgs/msg/String"
    filler = known_types().serialize_cdr(make(text, data="x" * 1000), text)
    for number, attempt in enumerate(islice(cycle(attempts), count)):
        yield "/camera", text, filler
        yield "/log", text, filler
        yield (
            "/agent/attempts",
            attempt_message(make, replace(attempt, id=f"{attempt.id[:24]}-{number:09}")),
        )


def measure(command):
    """Seconds, and peak megabytes."""
    began = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return time.perf_counter() - began, usage.ru_maxrss / 1024


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        measure([*ICARUS, "run", "heavy", "--experience", folder / "run.sqlite"])
        for count in (100_000, 1_000_000):
            bag = write_bag(folder / str(count), messages(stored(folder / "run.sqlite"), count))
            library = min(measure([sys.executable, "-c", DECODE, bag]) for _ in range(3))
            ours = min(
                measure([*ICARUS, "learn", bag, "--experience", f"{bag}-{n}.sqlite"])
                for n in range(3)
            )
            print(
                f"{count:,} attempts: rosbags {library[0]:.1f} s; icarus learn {ours[0]:.1f} s",
                end=" ",
            )
            print(f"({ours[0] / library[0]:.2f} times) in {ours[1]:.0f} MB", flush=True)


if __name__ == "__main__":
    main()
