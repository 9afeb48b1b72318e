"""What the agent node costs when it has no task: the time until it is ready, its CPU and its memory.

The node is started as `ros2 run` starts it, beside bare rclpy nodes. At its defaults and with no
percepts it has three targets:

- It is ready in at most twice the time of a bare node that would accept a task.
- It takes under 1% of a core. A node whose 10 Hz timer does nothing shows what waking up costs.
- It takes under 110 MB.

The medians are printed. But noise spoils some turns and some seconds, while a regression spoils them all.
So it exits 1 only if fewer than two of them come within a tenth of a target.

With a million stored attempts, a start may take half as long again as with 10,000. They are written as
another program would, so the first and slowest start has to add them up. Later ones find the totals.
"""

import os
import random
import sqlite3
import sys
import tempfile
import time
from contextlib import closing
from dataclasses import replace
from operator import truediv
from pathlib import Path
from statistics import median

import rclpy
from processes import exit_on_sigterm
from rclpy.signals import SignalHandlerOptions
from start_nodes import AGENT, BARE, agent_with, cpu_seconds, megabytes, started

from icarus_ros.cognition.attempts import Attempt, Verdict
from icarus_ros.language.percepts import Percept
from icarus_ros.learning.experience import Experience, attempt_row
from icarus_ros.messages.conversion import CYCLE, PERCEPTS, percepts_message
from icarus_ros.ros.agent.mock_watch import LONGEST_WAIT
from icarus_ros.ros.interfaces import STREAM, find_type, make
from icarus_ros.shipped import CAMERA_CONFIG
from icarus_ros.sim.fixtures import FRAME

sys.path.append(str(Path(__file__).parents[2] / "scripts"))
from demo import isolate

TIMES_BARE_START = 2
PERCENT = 1
MEGABYTES = 110
TIMES_FEW_ATTEMPTS = 1.5

TURNS = 7
IDLE_SECONDS = 5
FRAME_RATE = 30
FEW = "few.sqlite"
MANY = "many.sqlite"
SIZE = dict.fromkeys(("width", "depth", "height"), 0.04)
DETECTOR = agent_with(f"config:={CAMERA_CONFIG}")


def write_attempts(path, count):
    """They are of a thousand kinds, half of which have features."""
    rng = random.Random(0)
    block = Percept("block", "a", {**SIZE, "x": 0.41234, "y": 0.01234, "z": 0.02, "yaw": 0.1234})
    plain = Attempt(
        "", "lift", "", ("a",), (block,), {}, 0.9, 3.0, 2.0, "real", Verdict.FAILED, "", 0.0, 1.0
    )
    kinds = [
        replace(
            plain,
            decomposition=f"lift/{number % 4}",
            features={"mass": rng.random()} if number % 2 else {},
            verdict=Verdict.SUCCEEDED if rng.random() < 0.9 else Verdict.FAILED,
            end=rng.uniform(1, 5),
        )
        for number in range(1000)
    ]
    without_ids = [attempt_row(kind)[1:] for kind in kinds]
    rows = ((f"run-{number:09}", *without_ids[number % 1000]) for number in range(count))
    Experience(path).close()
    with closing(sqlite3.connect(path)) as file, file:
        file.executemany(f"INSERT INTO attempts VALUES ({','.join('?' * 14)})", rows)


def new_folder(parent):
    return Path(tempfile.mkdtemp(prefix="start", dir=parent))


def take_turns(turns, commands, folder):
    """The seconds that each command took to be ready, in each turn."""
    folders = {name: new_folder(folder) for name in commands}
    times = {name: [] for name in commands}
    for _ in range(turns):
        for name, command in commands.items():
            with started(command, folders[name]) as node:
                times[name].append(node.seconds)
    return times


def is_met(values, limit):
    return sum(value < 1.1 * limit for value in values) >= 2


def print_row(name, values, *more):
    spread = f"({min(values):.2f} to {max(values):.2f})"
    print(f"{name:22}{median(values):6.2f}  {spread}", *more, flush=True)


def starts_are_quick(folder):
    print("\nSeconds until ready")
    commands = {"empty": [*BARE, "empty"], "bare": [*BARE, "bare"], "defaults": AGENT}
    times = take_turns(TURNS, commands, folder)
    ratios = {
        floor: list(map(truediv, times["defaults"], times[floor])) for floor in ("bare", "empty")
    }

    commands = {
        "detector": DETECTOR,
        "10,000 attempts": agent_with(f"experience:={folder / FEW}"),
        "a million attempts": agent_with(f"experience:={folder / MANY}"),
    }
    times |= take_turns(3, commands, folder)

    for name, seconds in times.items():
        print_row(name, seconds)
    for floor, values in ratios.items():
        print_row(f"defaults / {floor}", values)
    with_many = min(times["a million attempts"]) / min(times["10,000 attempts"])
    return is_met(ratios["bare"], TIMES_BARE_START) and with_many < TIMES_FEW_ATTEMPTS


def show_blocks(observer, namespace):
    """From now on, publish five blocks whose positions jitter."""
    rng = random.Random(0)
    publisher = observer.create_publisher(find_type(PERCEPTS), f"{namespace}/percepts", 1)

    def block(number):
        x = rng.gauss(0.4, 0.001)
        y = rng.gauss(0.1 * number, 0.001)
        return Percept("block", f"b{number}", {"x": x, "y": y, "z": 0.02, "yaw": 0.0, **SIZE})

    def publish():
        publisher.publish(percepts_message(make, time.time(), FRAME, map(block, range(5))))

    observer.create_timer(1 / FRAME_RATE, publish)


def spin_for(observer, seconds):
    """It sleeps between callbacks, so as to leave the processor as idle as a robot's would be."""
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        observer.executor.spin_once(timeout_sec=0.25)


def measure_idling(observer, nodes):
    """Print what some running nodes cost. Returns the percent of a core that each took in each second."""
    percents = {name: [] for name in nodes}
    for _ in range(IDLE_SECONDS):
        began = time.monotonic()
        before = {name: cpu_seconds(node.pid) for name, node in nodes.items()}
        spin_for(observer, 1)
        for name, node in nodes.items():
            used = cpu_seconds(node.pid) - before[name]
            percents[name].append(100 * used / (time.monotonic() - began))
    for name, node in nodes.items():
        print_row(name, percents[name], f"{megabytes(node.pid):4.0f} MB")
    return percents


def idling_is_cheap(folder, meanwhile):
    """The nodes run side by side, so that whatever disturbs one disturbs all.

    Messages flow only afterwards, since a processor that is kept awake makes every node cheaper.
    `meanwhile` is called while the nodes settle.
    """
    print("Percent of a core, and memory")
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    observer = rclpy.create_node("observer")
    rclpy.get_global_executor().add_node(observer)
    with (
        started([*BARE, "ticking"], new_folder(folder)) as ticking,
        started(AGENT, new_folder(folder)) as agent,
        started(AGENT, new_folder(folder)) as heard,
        started(DETECTOR, new_folder(folder)) as detector,
    ):
        cycles = []
        topic = f"{heard.namespace}/agent/cycle"
        observer.create_subscription(find_type(CYCLE), topic, cycles.append, STREAM, raw=True)
        settled_at = time.monotonic() + LONGEST_WAIT  # The agent looks so long for a robot's URDF.
        meanwhile()
        spin_for(observer, max(settled_at - time.monotonic(), 1))
        nodes = {
            "ticking": ticking,
            "defaults": agent,
            "with a listener": heard,
            "detector": detector,
        }
        percents = measure_idling(observer, nodes)
        memory = megabytes(agent.pid)
        if not cycles:
            sys.exit("the listener heard no cycle")
        show_blocks(observer, agent.namespace)
        spin_for(observer, 1)
        measure_idling(observer, {f"percepts at {FRAME_RATE} Hz": agent})

    observer.destroy_node()
    rclpy.shutdown()
    return is_met(percents["defaults"], PERCENT) and memory < MEGABYTES


def main():
    exit_on_sigterm()
    isolate()
    os.environ.pop("RCUTILS_CONSOLE_OUTPUT_FORMAT", None)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Users' Python keeps what it has compiled.
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def write_files():
            write_attempts(folder / FEW, 10_000)
            write_attempts(folder / MANY, 1_000_000)

        results = [idling_is_cheap(folder, meanwhile=write_files), starts_are_quick(folder)]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
