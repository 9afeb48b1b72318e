"""From a detector's bytes to beliefs, beside what rclpy takes only to decode them. Exits 1 on a miss.

The messages are `Detection3DArray`s at 30 Hz, in a new order each time, with 2 mm of noise and 5% dropouts.
Ours is the node's own perceiver and agent, with the shipped domain, and runs a whole cycle on every frame.
The two take turns, as in `main.py`, and every `on` of every cycle is checked.

Only the first case has targets. Give numbers of objects to run only those, as in `detections.py 10 100`.
"""

import sys
import tempfile
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median

from detector import RATE, Detector, Habits
from rclpy.serialization import deserialize_message
from scipy.spatial import KDTree
from stopwatch import FRAMES, Runner, race, ratio
from tabulate import tabulate

from icarus_ros.cognition.agent import Agent
from icarus_ros.cognition.value.compiled_domain import CompiledDomain
from icarus_ros.learning.estimates import Estimates
from icarus_ros.messages.conversion import DETECTIONS
from icarus_ros.perception.frames import TF, TF_STATIC, TF_TYPE
from icarus_ros.perception.hands import with_hands
from icarus_ros.perception.perceiver import make_perceiver
from icarus_ros.robot.config import load_robot
from icarus_ros.ros.interfaces import find_type
from icarus_ros.ros.message_fields import installed_fields

SIZES = (10, 100, 1000)
WARM_UP = RATE
CONFIG = """
frame: base
workspace: {x: [-1, 4], y: [-1, 4], z: [0, 1]}
fixed: (table table z 0) (hand hand holds nothing)
perception: [{preset: detection3d, topic: seen}]
"""

PLAIN = "unnamed cubes"
CASES = {
    PLAIN: Habits(),
    "seven classes": Habits(classes=True),
    "a tracker's ids": Habits(classes=True, ids=True),
    "1 to 5 hypotheses": Habits(classes=True, hypotheses=True),
    "a moving camera": Habits(moving_camera=True),
    "a tenth of them moving": Habits(moving_blocks=True),
    "one to a message, with ids": Habits(ids=True, one_to_a_message=True),
}
TARGETS = {(PLAIN, 100): 0.5, (PLAIN, 1000): 0.25}
"""The most that we may take of rclpy's time."""

MOST_MESSAGES = 100
"""In one frame. No detector sends 30,000 messages a second."""


class Believing:
    """The perceiver and the agent. Its answer is which blocks it believes to be on which."""

    def __init__(self, detector, habits, warm_up):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "robot.yaml"
            path.write_text(CONFIG)
            robot, mission = load_robot(path)
        settings = mission.settings
        self._domain = mission.domain
        self._agent = Agent(
            CompiledDomain(self._domain), Estimates(settings), settings, "run", "real"
        )
        self._perceiver = make_perceiver(robot.perception, settings.stale_after)
        for topic, type_name in robot.perception.topics.items():
            self._perceiver.define(topic, installed_fields(type_name))
        self._transforms = TF if habits.moving_camera else TF_STATIC
        self._blocks = KDTree(detector.centres)
        for frame in warm_up:
            self.cycle(frame)

    def cycle(self, frame):
        for data in frame.transforms:
            self._perceiver.hear(self._transforms, data, frame.time)
        for data in frame.detections:
            self._perceiver.hear("seen", data, frame.time)
        self._last = self._agent.step(with_hands(self._perceiver.peek(frame.time), self._domain))
        self._perceiver.notice(self._last)

    def answer(self):
        table = self._last.snapshot.scene.tables["block"]
        _, nearest = self._blocks.query(list(zip(*map(table.array, "xyz"), strict=True)))
        numbers = dict(zip(table.keys, nearest.tolist(), strict=True))
        return {(numbers[upper], numbers[lower]) for upper, lower in self._last.beliefs["on"]}


class Decoding:
    """rclpy alone. It has no beliefs to give."""

    def cycle(self, frame):
        for data in frame.transforms:
            deserialize_message(data, find_type(TF_TYPE))
        for data in frame.detections:
            deserialize_message(data, find_type(DETECTIONS))

    def answer(self):
        return None


def measure(blocks, habits):
    """Our times and rclpy's, round by round."""
    detector = Detector(blocks, habits)
    frames = detector.frames()
    warm_up = list(islice(frames, WARM_UP))
    timed = list(islice(frames, FRAMES))
    answers = [detector.on] * FRAMES
    times = race(
        {
            "ours": Runner(partial(Believing, detector, habits, warm_up), timed, answers),
            "rclpy": Runner(Decoding, timed, []),
        }
    )
    return times["ours"], times["rclpy"]


def main():
    rows = []
    all_met = True
    for name, habits in CASES.items():
        for blocks in map(int, sys.argv[1:] or SIZES):
            if habits.one_to_a_message and blocks > MOST_MESSAGES:
                continue
            ours, theirs = measure(blocks, habits)
            share = ratio(ours, theirs)
            row = [name, blocks, median(ours), median(theirs), *share]
            target = TARGETS.get((name, blocks))
            if target:
                row += [f"at most {target}", "yes" if share.median <= target else "NO"]
                all_met = all_met and share.median <= target
            rows.append(row)
    headers = ["", "objects", "ours, ms", "rclpy, ms", "ratio", "least", "most", "target", "met"]
    print(tabulate(rows, headers, "github", ".3g"))
    raise SystemExit(not all_met)


if __name__ == "__main__":
    main()
