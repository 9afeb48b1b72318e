"""The agent node at 100 Hz, with 100 objects arriving over DDS at 100 Hz.

It runs the shipped domain in a dry run, so it weighs a 74-block rearrangement on every cycle. Every
pose jitters, and every half second a block moves. Overruns are the node's own count from
/diagnostics; the times between cycles are from their stamps.
"""

import signal
import sys
import time
from itertools import islice
from pathlib import Path

import numpy as np
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.serialization import deserialize_message, serialize_message
from workload import scenes, supports

from icarus_ros.language.percepts import Percept
from icarus_ros.messages.conversion import CYCLE, PERCEPTS, percepts_message, read_time
from icarus_ros.ros.interfaces import STREAM, find_type, make
from icarus_ros.sim.fixtures import FIXTURES

sys.path.append(str(Path(__file__).parents[2] / "scripts"))
from demo import NAMESPACE, isolate, start

BLOCKS, RATE, SECONDS, WARM_UP = 99 - len(FIXTURES), 100, 30, 5


def message(blocks, rng):
    percepts = [*FIXTURES, Percept("hand", "hand", {"holds": "nothing"})]
    for block in blocks:
        x, y, z = rng.normal((block.x + 1, block.y, block.z + block.h / 2), 0.001).tolist()
        size = dict.fromkeys(("width", "depth", "height"), block.h)
        percepts.append(Percept("block", block.name, {"x": x, "y": y, "z": z, "yaw": 0.0, **size}))
    return serialize_message(percepts_message(make, 0, "world", percepts))


def main():
    isolate()
    rclpy.init()
    node, rng = rclpy.create_node("benchmark", namespace=NAMESPACE), np.random.default_rng(0)
    frames = [
        [message(blocks, rng) for _ in range(5)]
        for blocks in islice(scenes(BLOCKS, False), 2 * (SECONDS + WARM_UP))
    ]
    stream = (frame[index % 5] for frame in frames for index in range(RATE // 2))
    cycles, diagnostics = [], []
    publisher = node.create_publisher(find_type(PERCEPTS), "percepts", 1)
    node.create_subscription(find_type(CYCLE), "agent/cycle", cycles.append, STREAM, raw=True)
    node.create_subscription(DiagnosticArray, "/diagnostics", diagnostics.append, 10)
    goal = " ".join(f"(on b{a} b{b})" for a, b in supports(next(scenes(BLOCKS, False, seed=1))))
    agent = start(
        "agent", rate=RATE, dry_run=True, goal=goal, experience="none", use_sim_time=False
    )
    try:
        while not cycles:
            rclpy.spin_once(node)
        node.create_timer(1 / RATE, lambda: publisher.publish(next(stream, frames[-1][0])))
        for seconds in (WARM_UP, SECONDS):
            cycles.clear()
            del diagnostics[:-1]
            end = time.monotonic() + seconds
            while time.monotonic() < end:
                rclpy.spin_once(node)
    finally:
        agent.send_signal(signal.SIGINT)
        agent.wait()
    cycles = [deserialize_message(data, find_type(CYCLE)) for data in cycles]
    gaps = 1e3 * np.diff([read_time(cycle.header.stamp) for cycle in cycles])
    compute = 1e3 * np.array([cycle.compute_seconds for cycle in cycles])
    first, last = (
        {v.key: v.value for v in array.status[0].values}
        for array in (diagnostics[0], diagnostics[-1])
    )
    overruns = int(last["overruns"]) - int(first["overruns"])
    print(f"{1e3 / gaps.mean():.1f} Hz over {len(cycles)} cycles, {overruns} overruns")
    for name, values in (("time to decide", compute), ("time between cycles", gaps)):
        print(
            f"{name}: median {np.median(values):.1f} ms, 99th percentile {np.percentile(values, 99):.1f} ms"
        )
    print(f"choice proven best in {np.mean([not cycle.cut for cycle in cycles]):.0%} of cycles")
    sys.exit(int(1e3 / gaps.mean() < 0.99 * RATE))


if __name__ == "__main__":
    main()
