"""How soon a cancel follows a pause, among 1,000 objects, while a question is being answered.

The node runs the shipped domain at 10 Hz, and a server holds each goal until it is cancelled. Each
question is asked five times, up to half a second before the pause. Times run from sending the pause
to the server's hearing the cancel.
"""

import random
import signal
import sys
import time
from pathlib import Path

import rclpy
from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.serialization import serialize_message
from rclpy.task import Future

from icarus_ros.language.percepts import Percept
from icarus_ros.messages.conversion import PERCEPTS, percepts_message
from icarus_ros.ros.interfaces import find_type, make
from icarus_ros.sim.fixtures import FIXTURES

sys.path.append(str(Path(__file__).parents[2] / "scripts"))
from demo import NAMESPACE, isolate, start

RATE = 10
REPEATS = 5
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

    async def hold(self, handle):
        self.goals.append(ended := Future(executor=rclpy.get_global_executor()))
        await ended
        handle.canceled()
        return MOVE.Result()

    def stop(self, _):
        self.cancelled_at = self.cancelled_at or time.monotonic()
        return CancelResponse.ACCEPT

    def until(self, condition):
        while not condition():
            rclpy.spin_once(self.node, timeout_sec=0.002)

    def trial(self, question, delay):
        """Seconds until the cancel and until the answer, and the answer."""
        self.until(lambda: self.goals)
        asked_at = time.monotonic()
        asked = self.why.call_async(WHY.Request(question=question))
        answered = []
        asked.add_done_callback(lambda _: answered.append(time.monotonic() - asked_at))
        self.until(lambda: time.monotonic() > asked_at + delay)
        paused_at = time.monotonic()
        self.cancelled_at = None
        self.pause.call_async(TRIGGER.Request())
        self.until(lambda: self.cancelled_at)
        self.goals.pop().set_result(None)
        self.until(lambda: answered)
        self.resume.call_async(TRIGGER.Request())
        return self.cancelled_at - paused_at, answered[0], asked.result().answer


def main():
    isolate()
    rclpy.init()
    robot = Robot()
    rng = random.Random(0)
    worst = 0.0
    agent = start("agent", rate=RATE, goal="(on b0 b1)", experience="none", use_sim_time=False)
    try:
        for question in QUESTIONS:
            trials = [robot.trial(question, rng.uniform(0.01, 0.5)) for _ in range(REPEATS)]
            cancel, answer = (max(trial[i] for trial in trials) for i in (0, 1))
            worst = max(worst, cancel)
            said = f"in {answer:.1f} s: {trials[0][2][:60]!r}"
            print(f"{question:24} cancel within {cancel * RATE:.2f} cycles; {said}")
    finally:
        agent.send_signal(signal.SIGINT)
        agent.wait()
    sys.exit(int(worst > 2 / RATE))


if __name__ == "__main__":
    main()
