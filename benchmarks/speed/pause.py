"""How soon a cancel follows a pause, among 1,000 objects, while a question is being answered.

The node runs the shipped domain at 10 Hz, and a server holds each goal until it is cancelled. Each
question is asked three times, up to a tenth of a second before the pause. Times run from sending the
pause to the server's hearing the cancel. Exits 1 if a question's median is over two cycles.
"""

import random
import sys
import time
from pathlib import Path
from statistics import median

import rclpy
from processes import exit_on_sigterm, stopping
from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.serialization import serialize_message
from rclpy.signals import SignalHandlerOptions
from rclpy.task import Future
from spinning import spin_for, spin_until

from icarus_ros.language.percepts import Percept
from icarus_ros.messages.conversion import PERCEPTS, percepts_message
from icarus_ros.ros.interfaces import find_type, make
from icarus_ros.sim.fixtures import FIXTURES

sys.path.append(str(Path(__file__).parents[2] / "scripts"))
from demo import NAMESPACE, isolate, start

RATE = 10
REPEATS = 3
MOST_CYCLES = 2
QUESTIONS = [
    "(three-tower ?x ?y ?z)",
    "(on ?x ?y)",
    "(build-tower ?x ?y ?z)",
    "(puton ?x ?y)",
    "b7",
]
MOVE = find_type("icarus_ros/action/Move")
TRIGGER = find_type("std_srvs/srv/Trigger")
WHY = find_type("icarus_ros/srv/Why")


def scene():
    size = dict.fromkeys(("width", "depth", "height"), 0.04) | {"z": 0.02, "yaw": 0.0}
    blocks = [
        Percept("block", f"b{i}", {"x": -0.1 * (i % 31), "y": 0.1 * (i // 31), **size})
        for i in range(999 - len(FIXTURES))
    ]
    percepts = [*FIXTURES, Percept("hand", "hand", {"holds": "nothing"}), *blocks]
    return serialize_message(percepts_message(make, 0, "world", percepts))


class Robot:
    def __init__(self):
        self.node = node = rclpy.create_node("robot", namespace=NAMESPACE)
        self.goals = []
        self.cancelled_at = None
        publisher = node.create_publisher(find_type(PERCEPTS), "percepts", 1)
        data = scene()
        node.create_timer(1 / RATE, lambda: publisher.publish(data))
        group = ReentrantCallbackGroup()
        ActionServer(node, MOVE, "move", self.hold, cancel_callback=self.stop, callback_group=group)
        self.why = node.create_client(WHY, "agent/why")
        self.pause, self.resume = (
            node.create_client(TRIGGER, f"agent/{n}") for n in ("pause", "resume")
        )

    def is_connected(self):
        return all(client.service_is_ready() for client in (self.why, self.pause, self.resume))

    async def hold(self, handle):
        ended = Future(executor=rclpy.get_global_executor())
        self.goals.append(ended)
        await ended
        handle.canceled()
        return MOVE.Result()

    def stop(self, _):
        self.cancelled_at = self.cancelled_at or time.monotonic()
        return CancelResponse.ACCEPT

    def trial(self, question, delay):
        """Seconds until the cancel and until the answer, and the answer."""
        self.resume.call_async(TRIGGER.Request())
        spin_until(self.node, lambda: self.goals, "a goal")
        asked_at = time.monotonic()
        asked = self.why.call_async(WHY.Request(question=question))
        answered = []
        asked.add_done_callback(lambda _: answered.append(time.monotonic() - asked_at))
        spin_for(self.node, delay)
        paused_at = time.monotonic()
        self.cancelled_at = None
        self.pause.call_async(TRIGGER.Request())
        spin_until(self.node, lambda: self.cancelled_at, "the cancel")
        self.goals.pop().set_result(None)
        spin_until(self.node, lambda: answered, "the answer")
        return self.cancelled_at - paused_at, answered[0], asked.result().answer


def main():
    isolate()
    exit_on_sigterm()
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    robot = Robot()
    rng = random.Random(0)
    medians = []
    agent = start("agent", rate=RATE, goal="(on b0 b1)", experience="none", use_sim_time=False)
    with stopping(agent):
        spin_until(robot.node, robot.is_connected, "the agent's services")
        for question in QUESTIONS:
            trials = [robot.trial(question, rng.uniform(0.01, 0.1)) for _ in range(REPEATS)]
            to_cancel, to_answer, answers = zip(*trials, strict=True)
            cycles = [seconds * RATE for seconds in to_cancel]
            medians.append(median(cycles))
            print(
                f"{question:24} cancel in {median(cycles):.2f} cycles, at worst {max(cycles):.2f}; "
                f"answer in {max(to_answer):.1f} s: {answers[0][:60]!r}",
                flush=True,
            )
    sys.exit(0 if max(medians) <= MOST_CYCLES else 1)


if __name__ == "__main__":
    main()
