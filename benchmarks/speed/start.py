"""Seconds from starting the agent node to its first cycle, with no attempts stored and with a million.

Half of the million have features. They are written as another program would, so the first start has to
add them up; later ones find the totals in the file.
"""

import random
import signal
import sqlite3
import sys
import tempfile
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import rclpy

from icarus_ros.cognition.attempts import Attempt, Verdict
from icarus_ros.cognition.settings import Settings
from icarus_ros.language.percepts import Percept
from icarus_ros.learning.experience import Experience, attempt_row
from icarus_ros.messages.conversion import CYCLE, read_time
from icarus_ros.ros.interfaces import STREAM, find_type

sys.path.append(str(Path(__file__).parents[2] / "scripts"))
from demo import NAMESPACE, isolate, start

BLOCK = Percept(
    "block", "a", dict.fromkeys(("x", "y", "z", "yaw", "width", "depth", "height"), 0.0412345)
)


def rows(count):
    rng = random.Random(0)
    plain = Attempt(
        "",
        "lift",
        "",
        ("a",),
        (BLOCK,),
        {},
        0.9,
        3.0,
        2.0,
        "real",
        Verdict.FAILED,
        "",
        0.0,
        1.0,
    )
    for number in range(count):
        features = {"mass": rng.random()} if number % 2 else {}
        verdict = Verdict.SUCCEEDED if rng.random() < 0.9 else Verdict.FAILED
        fields = {
            "id": f"run-{number:09}",
            "decomposition": f"lift/{number % 4}",
            "end": rng.uniform(1, 5),
        }
        yield attempt_row(replace(plain, features=features, verdict=verdict, **fields))


def seconds_to_start(path):
    node = rclpy.create_node("benchmark", namespace=NAMESPACE)
    cycles = []
    node.create_subscription(find_type(CYCLE), "agent/cycle", cycles.append, STREAM)
    began = time.time()
    agent = start("agent", experience=str(path), use_sim_time=False)
    while not cycles:
        rclpy.spin_once(node)
    # Discovery may take seconds, so the first cycle's time is worked out from whichever is heard.
    taken = read_time(cycles[0].header.stamp) - (cycles[0].number - 1) / Settings.rate - began
    agent.send_signal(signal.SIGINT)
    agent.wait()
    node.destroy_node()
    return taken


def main():
    isolate()
    rclpy.init()
    with tempfile.TemporaryDirectory() as folder:
        Experience(path := Path(folder) / "experience.sqlite").close()
        empty = seconds_to_start(path)
        with closing(sqlite3.connect(path)) as file, file:
            file.executemany(f"INSERT INTO attempts VALUES ({','.join('?' * 14)})", rows(1_000_000))
        first = seconds_to_start(path)
        later = seconds_to_start(path)
    print(
        f"start: {empty:.2f} s with no attempts; with a million, {first:.2f} s at first, then {later:.2f} s"
    )
    sys.exit(later > 1.5 * empty)


if __name__ == "__main__":
    main()
