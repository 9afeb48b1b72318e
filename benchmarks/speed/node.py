"""The agent node over DDS, carrying out a task and recording: 100 objects at 100 Hz, and 1,000 at 50.

It runs the shipped domain, towards a goal of 20 `on`. Every pose jitters in every message. A mock
server takes half a second for a move, and then puts the block at its target. Overruns are the node's
own count from /diagnostics; the times between cycles are from their stamps.

Exits 1 unless the median second keeps 95% of the rate, within the memory, while steps succeed.
A stall of the host spoils only a few seconds. A node that is too slow spoils them all.
"""

import sys
import tempfile
from itertools import pairwise
from pathlib import Path

import numpy as np
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from ours import serialise
from processes import exit_on_sigterm, stopping
from rclpy.action import ActionServer
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.signals import SignalHandlerOptions
from rclpy.task import Future
from spinning import spin_for, spin_until
from workload import scenes, supports

from icarus_ros.language.percepts import Percept
from icarus_ros.messages.conversion import ATTEMPT, CYCLE, PERCEPTS
from icarus_ros.robot.bindings import MOVE_TYPE
from icarus_ros.ros.interfaces import HISTORY, STREAM, find_type
from icarus_ros.sim.fixtures import FIXTURES

sys.path += [str(Path(__file__).parents[2] / folder) for folder in ("scripts", "benchmarks")]
from demo import NAMESPACE, isolate, start
from demo_load import peak_megabytes

SECONDS = 10
WARM_UP = 2
LEAST_STEPS = 5
LEAST_SHARE = 0.95
"""Of the rate. On a slow host each step's start costs a cycle, which is 4% of them at 50 Hz."""

MEGABYTES = 300


class Robot:
    def __init__(self, node, count, rate):
        self.node = node
        self.rng = np.random.default_rng(0)
        self.holds = "nothing"
        blocks = next(scenes(count - 1 - len(FIXTURES), False))
        self.places = {
            b.name: (0.65 * b.x - 1.45, 0.65 * b.y - 0.75, b.z + b.h / 2) for b in blocks
        }
        tops = sorted({b.id for b in blocks} - {lower for _, lower in supports(blocks)})
        self.goal = " ".join(f"(on b{a} b{b})" for a, b in pairwise(tops[:21]))
        self.describe()
        self.publisher = node.create_publisher(find_type(PERCEPTS), "percepts", 1)
        node.create_timer(1 / rate, self.publish)
        self.server = ActionServer(
            node, find_type(MOVE_TYPE), "move", self.move, callback_group=ReentrantCallbackGroup()
        )

    def describe(self):
        self.data = self.serialised(self.places, 0.0)
        marked = self.serialised(dict.fromkeys(self.places, (np.nan,) * 3), np.nan)
        (self.poses,) = np.isnan(np.frombuffer(marked, float, (len(marked) - 4) // 8, 4)).nonzero()

    def serialised(self, places, yaw):
        size = dict.fromkeys(("width", "depth", "height"), 0.05)
        blocks = [
            Percept("block", name, {**dict(zip("xyz", place, strict=True)), "yaw": yaw, **size})
            for name, place in places.items()
        ]
        return serialise([*blocks, *FIXTURES, Percept("hand", "hand", {"holds": self.holds})])

    def publish(self):
        data = bytearray(self.data)
        words = np.frombuffer(data, float, (len(data) - 4) // 8, 4)
        words[self.poses] += self.rng.normal(0, 0.001, len(self.poses))
        self.publisher.publish(bytes(data))

    async def move(self, handle):
        done = Future(executor=rclpy.get_global_executor())
        timer = self.node.create_timer(0.5, lambda: done.done() or done.set_result(None))
        await done
        self.node.destroy_timer(timer)
        goal = handle.request
        to = handle.request.target.position
        self.places[goal.object] = to.x, to.y, to.z
        self.holds = "nothing" if goal.release else goal.object
        self.describe()
        handle.succeed()
        return find_type(MOVE_TYPE).Result()


def median_rate(gaps, rate):
    """The median rate in Hz of runs of cycles that should each take a second. `gaps` are in ms."""
    runs = np.array_split(gaps, max(1, len(gaps) // rate))
    return np.median([1e3 / run.mean() for run in runs])


def watch(count, rate):
    """Whether it held the rate, within the memory."""
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    node = rclpy.create_node("robot", namespace=NAMESPACE)
    cycles = []
    attempts = []
    diagnostics = []
    robot = Robot(node, count, rate)

    def hear(data):
        """Only its stamp, the first field. Decoding all would take the agent's time."""
        cycles.append(np.frombuffer(data, np.int32, 2, 4) @ (1, 1e-9))

    node.create_subscription(find_type(CYCLE), "agent/cycle", hear, STREAM, raw=True)
    node.create_subscription(find_type(ATTEMPT), "agent/attempts", attempts.append, HISTORY)
    node.create_subscription(DiagnosticArray, "/diagnostics", diagnostics.append, 10)
    with tempfile.TemporaryDirectory() as folder:
        files = {"experience": f"{folder}/experience.sqlite", "record": f"{folder}/bag"}
        agent = start("agent", rate=rate, goal=robot.goal, use_sim_time=False, **files)
        with stopping(agent, meanwhile=lambda: spin_for(node, 0.05)):
            spin_until(node, lambda: cycles and diagnostics, "a cycle and its diagnostics")
            spin_for(node, WARM_UP)
            del cycles[:], attempts[:], diagnostics[:-1]
            spin_for(node, SECONDS)
            if agent.poll() is not None:
                sys.exit(f"the agent exited with {agent.returncode}")
            megabytes = peak_megabytes(agent)
            measured = cycles[:], attempts[:], diagnostics[:]
    cycles, attempts, diagnostics = measured
    robot.server.destroy()
    node.destroy_node()
    rclpy.shutdown()
    first, last = ({v.key: v.value for v in diagnostics[i].status[0].values} for i in (0, -1))
    gaps = 1e3 * np.diff(cycles)
    succeeded = sum(a.verdict == "succeeded" for a in attempts)
    overruns = int(last["overruns"]) - int(first["overruns"])
    kept = median_rate(gaps, rate)
    print(
        f"{count} objects: {1e3 / gaps.mean():.1f} Hz, {kept:.1f} in the median second, "
        f"{overruns} overruns in {len(cycles)} cycles, {megabytes:.0f} MB, "
        f"{succeeded} of {len(attempts)} steps succeeded; "
        f"gaps: 99th percentile {np.percentile(gaps, 99):.1f} ms, worst {gaps.max():.1f}",
        flush=True,
    )
    return kept >= LEAST_SHARE * rate and megabytes < MEGABYTES and succeeded >= LEAST_STEPS


if __name__ == "__main__":
    isolate()
    exit_on_sigterm()
    sys.exit(not all([watch(100, 100), watch(1000, 50)]))
