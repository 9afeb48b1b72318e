"""A random world of blocks, and what faulty detectors report of it."""

import math
import random
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np

from icarus_ros.cognition.attempts import Outcome, Start, Status
from icarus_ros.perception.detection_columns import (
    AT_ORIGIN,
    Catalogue,
    Description,
    DetectionColumns,
    Poses,
    padded,
)

SIDE = 0.04
NOWHERE = (math.nan,) * 3


@dataclass
class Block:
    number: int
    label: str
    place: np.ndarray
    yaw: float
    size: tuple
    lost_until: float = 0.0
    velocity: np.ndarray | None = None


class Tabletop:
    """Blocks that are stacked, slid, taken away and carried, now by an arm and now by a person."""

    def __init__(self, seed, count, labels=("cube", "cube", "cube", "brick")):
        self.rng = random.Random(seed)
        self.time = 100.0
        self.blocks = []
        self._labels = labels
        self._numbers = iter(range(10**6))
        self._catalogue = Catalogue()
        for _ in range(count):
            self._add()

    def advance(self, seconds):
        rng = self.rng
        self.time += seconds
        for block in self.blocks:
            if block.velocity is not None:
                block.place = block.place + block.velocity * seconds
                if rng.random() < 0.08:
                    block.velocity = None
        event = rng.randrange(100)
        block = rng.choice(self.blocks)
        if event < 4:
            block.place = self._free_place()
        elif event < 6:
            block.velocity = np.array([rng.uniform(-0.4, 0.4), rng.uniform(-0.4, 0.4), 0.0])
        elif event < 10:
            block.lost_until = self.time + rng.choice([0.3, 1.0, 4.0])
        elif event == 10:
            self.blocks.remove(block)
            self._add()
        elif event == 11:
            block.number = next(self._numbers)
        elif event == 12:
            block.place = block.place + np.array([0.012, 0.0, 0.0])
        elif event == 13:
            block.yaw += rng.uniform(-1, 1)
        elif event == 14:
            block.place = block.place + np.array([0.0, 0.0, 0.12])
        elif event == 15:
            block.label = rng.choice(self._labels)

    def in_sight(self):
        """The blocks that a camera above finds, in a random order."""
        blocks = [
            block
            for block in self.blocks
            if block.lost_until <= self.time and not self._is_covered(block)
        ]
        self.rng.shuffle(blocks)
        return blocks

    def detect(self, blocks, sensor, named, stamp):
        """A detector's message, with noise, dropouts, outliers and flipped yaws."""
        rng = self.rng
        rows = []
        implausible = []
        for block in blocks:
            name = f"B{block.number}" if named else ""
            attributes = (("class", block.label), ("score", None))
            description = Description("block", name, attributes, block.label, numbered=named)
            luck = rng.random()
            if luck < 0.01:
                implausible.append((description, AT_ORIGIN))
            elif luck > 0.06:
                copies = 2 if luck > 0.99 else 1
                for _ in range(copies):
                    noise = 0.3 if rng.random() < 0.02 else 0.002
                    centre = [rng.gauss(value, noise) for value in block.place]
                    yaw = rng.gauss(block.yaw, 0.05) + rng.choice([0, math.pi])
                    size = [rng.gauss(side, 0.001) for side in block.size]
                    rows.append((description, centre, yaw, NOWHERE if luck > 0.98 else size))
        poses = Poses(
            centres=np.array([row[1] for row in rows]).reshape(-1, 3),
            yaws=np.array([row[2] for row in rows]),
            sizes=np.array([row[3] for row in rows]).reshape(-1, 3),
            sensors=np.array([sensor or NOWHERE] * len(rows)).reshape(-1, 3),
        )
        columns = self.columns([(row[0], [rng.random()]) for row in rows], stamp)
        columns.poses = poses
        columns.implausible = implausible
        return columns

    def columns(self, items, stamp):
        """The columns of some descriptions, each with its numbers."""
        if self.rng.random() < 0.02:
            self._catalogue = Catalogue()
        codes = np.array([self._catalogue.code(each) for each, _ in items], dtype=np.intp)
        numbers = padded([numbers for _, numbers in items])
        return DetectionColumns(self._catalogue, codes, numbers, stamp, np.full(len(items), stamp))

    def arm_cycle(self, scene, moving):
        """Now and then, a cycle in which the agent starts or ends a move. Otherwise None."""
        rng = self.rng
        if rng.random() > 0.06:
            return None
        if moving:
            status = rng.choice([Status.SUCCEEDED, Status.SUCCEEDED, Status.CANCELED])
            return SimpleNamespace(step="", commands=[], reports=[Outcome("1", status)])
        keys = sorted(scene.objects.get("block", ()))
        if not keys:
            return None
        percept = scene.percept(rng.choice(keys))
        arguments = (percept.name, *self._free_place().tolist())
        start = Start("1", "(move)", "*move", arguments, (percept,), (percept.name,))
        return SimpleNamespace(step=start.step, commands=[start], reports=[], activities=())

    def _add(self):
        rng = self.rng
        size = rng.choice([(SIDE,) * 3] * 4 + [(0.07, 0.03, SIDE), (0.2, 0.2, 0.06), NOWHERE])
        label = rng.choice(self._labels)
        place = self._free_place()
        self.blocks.append(Block(next(self._numbers), label, place, rng.uniform(-3, 3), size))

    def _free_place(self):
        """On the table, on another block, or in its very place."""
        rng = self.rng
        luck = rng.random()
        if self.blocks and luck < 0.55:
            rise = SIDE if luck > 0.07 else 0.0
            return rng.choice(self.blocks).place + np.array([rng.gauss(0, 0.003), 0.0, rise])
        return np.array([rng.uniform(0.1, 0.9), rng.uniform(-0.6, 0.6), SIDE / 2])

    def _is_covered(self, block):
        return any(
            math.dist(other.place[:2], block.place[:2]) < SIDE / 2
            and other.place[2] > block.place[2] + 0.01
            for other in self.blocks
        )
