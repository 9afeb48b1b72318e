"""The upright boxes that an arm must keep clear of, and a quick way to find those nearby."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from icarus_ros.arm.paths import Array
from icarus_ros.arm.solids import Shape, box_shape
from icarus_ros.messages.move import Obstacle, Pose, Workspace

FLOOR = "the floor of the workspace"

_GROUND_SIDE = 10.0
_GROUND_DEPTH = 2.0
"""The sizes, in metres, of the box that stands for the ground."""


class Obstacles:
    """Upright boxes, known by their indices. `least` and `most` bound each box along the axes."""

    def __init__(self, obstacles: Sequence[Obstacle]) -> None:
        self.names = [obstacle.name for obstacle in obstacles]
        rows = np.array([(*each.pose, *each.size) for each in obstacles]).reshape(-1, 7)
        self._centres = rows[:, :3]
        self._cos = np.cos(rows[:, 3])
        self._sin = np.sin(rows[:, 3])
        self._sizes = rows[:, 4:]
        cos, sin = np.abs([self._cos, self._sin])
        width, depth, height = self._sizes.T
        spans = np.column_stack([cos * width + sin * depth, sin * width + cos * depth, height])
        self.least: Array = self._centres - spans / 2
        self.most: Array = self._centres + spans / 2

    def near(self, least: Array, most: Array) -> NDArray[np.intp]:
        """The indices of the obstacles whose bounds meet a box that lies along the axes."""
        return np.flatnonzero(((self.least <= most) & (self.most >= least)).all(axis=1))

    def box(self, index: int) -> tuple[Shape, Array]:
        """An obstacle's shape and placement."""
        cos = self._cos[index]
        sin = self._sin[index]
        x, y, z = self._centres[index]
        placement = np.array([[cos, -sin, 0, x], [sin, cos, 0, y], [0, 0, 1, z], [0, 0, 0, 1]])
        return box_shape(self._sizes[index]), placement

    def tallest(self, hand: Array, reach: float, ceiling: float) -> float:
        """The highest top up to `ceiling`, of the boxes within `reach` of a path as seen from above."""
        around = np.array([reach, reach, math.inf])
        near = self.near(hand[:, :3].min(axis=0) - around, hand[:, :3].max(axis=0) + around)
        # From each box's centre to each point of the path, and then the same along the box's own sides.
        x, y = np.moveaxis(hand[:, None, :2] - self._centres[near, :2], 2, 0)
        cos = self._cos[near]
        sin = self._sin[near]
        offsets = np.stack([cos * x + sin * y, cos * y - sin * x], axis=2)
        aside = np.maximum(np.abs(offsets) - self._sizes[near, :2] / 2, 0)
        under = near[np.linalg.norm(aside, axis=2).min(axis=0) < reach]
        tops = self.most[under, 2]
        return float(tops[tops <= ceiling].max(initial=-math.inf))


def floor_of(workspace: Workspace, mounting: Array) -> list[Obstacle]:
    """The workspace's floor, as boxes. It goes on to all sides, since a table is larger than the work.

    An arm whose `mounting` is lower than the floor stands beside a table. Then the floor drops to that
    height outside the workspace.
    """
    (west, east), (south, north), (floor, _) = workspace.spans
    x, y, mounted_at = mounting.tolist()
    ground = Pose(x, y, min(floor, mounted_at) - _GROUND_DEPTH / 2)
    boxes = [Obstacle(FLOOR, ground, (_GROUND_SIDE, _GROUND_SIDE, _GROUND_DEPTH))]
    if floor > mounted_at:
        table = Pose((west + east) / 2, (south + north) / 2, floor - _GROUND_DEPTH / 2)
        boxes.append(Obstacle(FLOOR, table, (east - west, north - south, _GROUND_DEPTH)))
    return boxes
