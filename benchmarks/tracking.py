"""CPU time to take in one frame of 100 objects and give a snapshot, occlusion included.

The objects stand in 50 towers of two, with 3 mm of noise and 10% dropouts, before a camera at 30 Hz
that has a view. In the hard cases every base has gone out of sight, so does every fifth tower, and the
arm is at work over the table. Decoding the messages is counted.

Then a robot drives along a row of boxes for ten minutes, and leaves one behind each second.
"""

import random
import statistics
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace as Fields

from icarus_ros.bags.types import fields_of, known_types, make
from icarus_ros.cognition.attempts import Start
from icarus_ros.messages.conversion import DETECTIONS, detection_message, header_message, tf_message
from icarus_ros.perception.pipeline import Perception
from icarus_ros.robot.config import load_robot

RATE = 30
WARM_UP = 60
FRAMES = 240
LENS = (2.0, 0.0, 1.0)
PLACES = [
    (0.2 + 0.1 * (tower // 10), 0.1 * (tower % 10) - 0.45, z)
    for tower in range(50)
    for z in (0.02, 0.06)
]
CONFIG = """
frame: base
workspace: {x: [0, 1], y: [-1, 1], z: [0, 1]}
perception: [{preset: detection3d, topic: seen, view: {frame: lens, range: 5}%s}]
"""
ROVER = """
frame: map
workspace: {x: [0, 1000], y: [-1, 1], z: [0, 1]}
perception: [{preset: detection3d, topic: seen, view: {frame: lens, range: 3, angles: [1.5, 1]}}]
"""
CASES = {  # Whether objects have ids, are out of sight, and come one to a message.
    "lookalikes, all in sight": (False, False, False),
    "lookalikes, 60 out of sight": (False, True, False),
    "with ids, 60 out of sight": (True, True, False),
    "with ids, one to a message": (True, False, True),
    "lookalikes, one to a message": (False, False, True),
}


def detection(rng, number, header):
    offsets = [p - lens + rng.gauss(0, 0.003) for p, lens in zip(PLACES[number], LENS, strict=True)]
    found = detection_message(make, header, "cube", offsets, (0, 0, 0, 1), [0.04] * 3)
    found.id = f"b{number}"
    return found


def serialise(message):
    return bytes(known_types().serialize_cdr(message, message.__msgtype__))


def perception_of(config):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "robot.yaml"
        path.write_text(config)
        perception = Perception(load_robot(path)[0].perception)
    for topic in ("/tf", "/tf_static", "seen"):
        perception.define(topic, fields_of(known_types()))
    return perception


def measure(ids, occluded, split):
    """Milliseconds for each frame, and the last scene."""
    perception = perception_of(CONFIG % (", id: " + "id" * ids))
    mounting = tf_message(make, 0, "base", "lens", LENS, (0, 0, 0, 1))
    perception.hear("/tf_static", serialise(mounting), 100)
    rng = random.Random(0)
    costs = []
    numbers = range(len(PLACES))
    scene = None
    for frame in range(WARM_UP + FRAMES):
        now = 100 + frame / RATE
        if occluded and frame == WARM_UP // 2:
            numbers = [number for number in numbers if number % 2 and number % 10 != 1]
            block = scene.percepts()[0]
            start = Start("1", "(move)", "*move", (block.name, 0.4, 0.0, 0.1), (block,), ("any",))
            perception.notice(Fields(step=start.step, commands=[start], reports=[], activities=()))
        header = header_message(make, now, "lens")
        found = [detection(rng, number, header) for number in numbers if rng.random() > 0.1]
        parts = zip(found) if split else [found]
        messages = [serialise(make(DETECTIONS, header=header, detections=part)) for part in parts]
        began = time.process_time()
        for data in messages:
            perception.hear("seen", data, now)
        scene = perception.snapshot(now).scene
        costs.append(1000 * (time.process_time() - began))
    return costs[WARM_UP:], scene


def drive(seconds):
    """Milliseconds for each frame of a robot that goes a metre a second, at 10 Hz; and the last scene."""
    perception = perception_of(ROVER)
    rng = random.Random(0)
    costs = []
    for frame in range(10 * seconds):
        now = 100 + frame / 10
        x = frame / 10
        header = header_message(make, now, "lens")
        ahead = [box - x + rng.gauss(0, 0.003) for box in range(int(x), int(x) + 5)]
        found = [
            detection_message(make, header, "box", (distance, 0.3, 0), (0, 0, 0, 1), [0.2] * 3)
            for distance in ahead
            if 0.2 < distance < 3.2
        ]
        transform = serialise(tf_message(make, now, "map", "lens", (x, 0, 0.1), (0, 0, 0, 1)))
        data = serialise(make(DETECTIONS, header=header, detections=found))
        began = time.process_time()
        perception.hear("/tf", transform, now)
        perception.hear("seen", data, now)
        scene = perception.snapshot(now).scene
        costs.append(1000 * (time.process_time() - began))
    return costs, scene


def main():
    print(f"{'':30}median ms  99th percentile  objects  unseen")
    for name, case in CASES.items():
        costs, scene = measure(*case)
        print(
            f"{name:30}{statistics.median(costs):9.1f}  "
            f"{statistics.quantiles(costs, n=100)[-1]:15.1f}  "
            f"{len(scene.percepts()):7}  {len(scene.unseen):6}"
        )
    costs, scene = drive(600)
    print(
        f"A frame of the drive takes {statistics.mean(costs[:600]):.2f} ms in its first minute, and "
        f"{statistics.mean(costs[-600:]):.2f} ms in its last, with {len(scene.unseen)} boxes left behind."
    )


if __name__ == "__main__":
    main()
