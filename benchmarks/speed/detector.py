"""A made-up detector over towers of blocks, whose messages are shuffled, noisy and incomplete."""

import math
import random
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation
from workload import SIDE, scenes, supports

from icarus_ros.bags.types import known_types, make
from icarus_ros.messages.conversion import DETECTIONS, detection_message, header_message, tf_message

RATE = 30
START = 100.0
NOISE = 0.002
TILT = 0.01
"""The standard deviations of a position, in metres, and of each part of a quaternion."""

DROPOUTS = 0.05
CAMERA = "camera_color_optical_frame"
CLASSES = [
    "cup",
    "cube",
    "bottle",
    "toy_block",
    "cracker_box",
    "potted_meat_can",
    "large_wood_block",
]


@dataclass(frozen=True)
class Habits:
    """How a detector differs from one that stands still, and reports nothing but `cube`s."""

    classes: bool = False
    ids: bool = False
    hypotheses: bool = False
    moving_camera: bool = False
    moving_blocks: bool = False
    one_to_a_message: bool = False


class Frame(NamedTuple):
    """The serialised `transforms` and `detections` that arrive at a `time`."""

    time: float
    transforms: list[bytes]
    detections: list[bytes]


def serialise(message):
    return bytes(known_types().serialize_cdr(message, message.__msgtype__))


class Detector:
    """`centres` has each block's true place, and `on` the pairs of blocks that stand on one another."""

    def __init__(self, blocks, habits):
        self._habits = habits
        self._rng = random.Random(0)
        self._noise = np.random.default_rng(0)
        scene = next(scenes(blocks, jitter=False))
        self.centres = np.array([(b.x, b.y, b.z + b.h / 2) for b in scene])
        self.on = set(supports(scene))
        tops = sorted(set(range(blocks)) - {lower for _, lower in self.on})
        self._carried = tops[: blocks // 10] if habits.moving_blocks else []
        self.on = {(upper, lower) for upper, lower in self.on if upper not in self._carried}
        self.centres[self._carried, 2] = 0.5
        self._header = header_message(make, START, CAMERA)
        self._items = [self._item(number) for number in range(blocks)]

    def frames(self):
        """The camera's transform comes half a frame before each picture, and half a frame after."""
        moves = self._habits.moving_camera
        for number in count():
            time = START + number / RATE
            stamps = [time - 0.5 / RATE] if number == 0 else []
            stamps += [time + 0.5 / RATE] if moves else []
            yield Frame(time + 0.5 / RATE, list(map(self._transform, stamps)), self._picture(time))

    def _item(self, number):
        label = self._rng.choice(CLASSES) if self._habits.classes else "cube"
        item = detection_message(make, self._header, label, (0, 0, 0), (0, 0, 0, 1), [SIDE] * 3)
        item.id = f"track_{number}" if self._habits.ids else ""
        return item

    def _camera(self, time):
        """Its position and orientation. It looks down from above the middle, and may sway."""
        sway = math.sin(time - START) if self._habits.moving_camera else 0.0
        x, y, _ = self.centres.mean(axis=0)
        position = np.array([x + 0.2 * sway, y, 3.0])
        return position, Rotation.from_euler("xz", [math.pi, 0.1 * sway])

    def _transform(self, time):
        position, turn = self._camera(time)
        return serialise(tf_message(make, time, "base", CAMERA, position, turn.as_quat()))

    def _picture(self, time):
        position, turn = self._camera(time)
        centres = self.centres.copy()
        centres[self._carried, 0] += 0.1 * math.sin(2 * (time - START))
        seen = turn.inv().apply(centres - position) + self._noise.normal(0, NOISE, centres.shape)
        turns = turn.inv().as_quat() + self._noise.normal(0, TILT, (len(centres), 4))
        turns /= np.linalg.norm(turns, axis=1, keepdims=True)
        self._header.stamp = header_message(make, time).stamp

        found = []
        for item, place, quaternion in zip(self._items, seen.tolist(), turns.tolist(), strict=True):
            pose = item.bbox.center
            pose.position.x, pose.position.y, pose.position.z = place
            parts = pose.orientation
            parts.x, parts.y, parts.z, parts.w = quaternion
            if self._habits.hypotheses:
                item.results = item.results[:1] * self._rng.randint(1, 5)
            if self._rng.random() >= DROPOUTS:
                found.append(item)
        self._rng.shuffle(found)
        groups = [[item] for item in found] if self._habits.one_to_a_message else [found]
        return [
            serialise(make(DETECTIONS, header=self._header, detections=each)) for each in groups
        ]
