"""What the agent node costs when it has no task: the time until it is ready, its CPU and its memory.

The node is started as `ros2 run` starts it, in turns with a bare rclpy node. Exits 1 unless, at its
defaults and with no percepts:

- Its quickest start takes at most twice the quickest of a bare node that would accept a task.
  Noise only ever adds time.
- Its median second takes under 1% of a core. On a busy host every wake-up costs more, so there it may
  take half as much again as a bare node whose 10 Hz timer does nothing.
- It takes under 110 MB.

With a million stored attempts, a start may take half as long again as with 10,000. They are written as
another program would, so the first and slowest start has to add them up. Later ones find the totals.
"""

import os
import random
import sqlite3
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from statistics import median

import rclpy
from processes import exit_on_sigterm
from rclpy.signals import SignalHandlerOptions
from spinning import spin_for
from start_nodes import AGENT, BARE, agent_with, cpu_seconds, megabytes, started

from icarus_ros.cognition.attempts import Attempt, Verdict
from icarus_ros.language.percepts import Percept
from icarus_ros.learning.experience import Experience, attempt_row
from icarus_ros.messages.conversion import PERCEPTS, percepts_message
from icarus_ros.ros.agent.diagnostics import START_SECONDS
from icarus_ros.ros.interfaces import find_type, make
from icarus_ros.shipped import CAMERA_CONFIG
from icarus_ros.sim.fixtures import FRAME

sys.path.append(str(Path(__file__).parents[2] / "scripts"))
from demo import isolate

TIMES_BARE_START = 2
PERCENT = 1
TIMES_BARE_CPU = 1.5
MEGABYTES = 110
TIMES_FEW_ATTEMPTS = 1.5

IDLE_SECONDS = 9
FRAME_RATE = 30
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


def take_turns(turns, commands):
    """The seconds that each command took to be ready, in each turn."""
    times = {name: [] for name in commands}
    for _ in range(turns):
        for name, command in commands.items():
            with started(command) as node:
                times[name].append(node.seconds)
    return times


def starts_are_quick(folder):
    few = folder / "few.sqlite"
    many = folder / "many.sqlite"
    write_attempts(few, 10_000)
    write_attempts(many, 1_000_000)
    # The closer a target is, the more turns it takes to find a start that nothing disturbed.
    times = take_turns(9, {"bare": [*BARE, "bare"], "defaults": AGENT})
    others = {
        "empty": [*BARE, "empty"],
        "detector": DETECTOR,
        "10,000 attempts": agent_with(f"experience:={few}"),
        "a million attempts": agent_with(f"experience:={many}"),
    }
    times |= take_turns(3, others)

    print(f"{'Seconds until ready':24} quickest  median  slowest  times bare")
    quickest = {name: min(seconds) for name, seconds in times.items()}
    for name, seconds in times.items():
        ratio = quickest[name] / quickest["bare"]
        print(
            f"{name:24} {min(seconds):8.2f} {median(seconds):7.2f} {max(seconds):8.2f} {ratio:11.2f}"
        )
    return (
        quickest["defaults"] <= TIMES_BARE_START * quickest["bare"]
        and quickest["a million attempts"] <= TIMES_FEW_ATTEMPTS * quickest["10,000 attempts"]
    )


def show_blocks(camera, namespace):
    """Publish five blocks whose positions jitter, until the returned timer is cancelled."""
    rng = random.Random(0)
    publisher = camera.create_publisher(find_type(PERCEPTS), f"{namespace}/percepts", 1)

    def block(number):
        x = rng.gauss(0.4, 0.001)
        y = rng.gauss(0.1 * number, 0.001)
        return Percept("block", f"b{number}", {"x": x, "y": y, "z": 0.02, "yaw": 0.0, **SIZE})

    def publish():
        publisher.publish(percepts_message(make, time.time(), FRAME, map(block, range(5))))

    return camera.create_timer(1 / FRAME_RATE, publish)


def idling_is_cheap():
    """The nodes run side by side, so that whatever disturbs one disturbs all."""
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    camera = rclpy.create_node("camera")
    with_frames = f"percepts at {FRAME_RATE} Hz"
    commands = {
        "ticking": [*BARE, "ticking"],
        "defaults": AGENT,
        with_frames: AGENT,
        "detector, no frames": DETECTOR,
    }
    with ExitStack() as stack:
        nodes = {name: stack.enter_context(started(command)) for name, command in commands.items()}
        stack.callback(show_blocks(camera, nodes[with_frames].namespace).cancel)
        spin_for(camera, START_SECONDS)  # Only then does the agent miss its topics, and say so.
        percents = {name: [] for name in nodes}
        for _ in range(IDLE_SECONDS):
            began = time.monotonic()
            before = {name: cpu_seconds(node.pid) for name, node in nodes.items()}
            spin_for(camera, 1)
            for name, node in nodes.items():
                used = cpu_seconds(node.pid) - before[name]
                percents[name].append(100 * used / (time.monotonic() - began))
        memory = {name: megabytes(node.pid) for name, node in nodes.items()}

    print(f"\n{'Idle':24} % of a core  (range)       MB")
    for name, shares in percents.items():
        spread = f"({min(shares):.2f} to {max(shares):.2f})"
        print(f"{name:24} {median(shares):11.2f}  {spread} {memory[name]:4.0f}")
    allowed = max(PERCENT, TIMES_BARE_CPU * median(percents["ticking"]))
    if allowed > PERCENT:
        print(f"This host is slow or busy, so the defaults may take {allowed:.2f}%.")
    return median(percents["defaults"]) < allowed and memory["defaults"] < MEGABYTES


def main():
    exit_on_sigterm()
    isolate()
    os.environ.pop("RCUTILS_CONSOLE_OUTPUT_FORMAT", None)
    with tempfile.TemporaryDirectory() as folder:
        # Python keeps what it has compiled, as it does for users. The first turn pays for that.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ.setdefault("PYTHONPYCACHEPREFIX", f"{folder}/compiled")
        results = [starts_are_quick(Path(folder)), idling_is_cheap()]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
