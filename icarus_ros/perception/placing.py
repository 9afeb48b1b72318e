"""The poses and sizes that n items report, to upright boxes in the robot's frame."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from icarus_ros.perception.detection_columns import Indices, Numbers, Poses
from icarus_ros.perception.frames import FURTHEST, QUATERNION_LENGTHS, Matrix
from icarus_ros.perception.near_pairs import squared_lengths
from icarus_ros.perception.rotations import rotation_matrices
from icarus_ros.perception.sources import Source

SIZES = (0.002, 5.0)
"""Metres. A reported size outside this range is in pixels or is a placeholder."""

_UNKNOWN = (math.nan,) * 3

_SIDES = np.array([(1, 2, 0), (0, 2, 1), (0, 1, 2)])
"""For each of an object's axes that may be upright, the axes of its width, its depth and its height."""


class Viewpoints(NamedTuple):
    """The `transforms` from the items' frames to the robot's, and where the `sensors` are, or else NaN.

    They are (n, 4, 4) and (n, 3). If all items share them, they are (1, 4, 4) and (1, 3).
    """

    transforms: Matrix
    sensors: Numbers


def are_usable(poses: Numbers) -> NDArray[np.bool_]:
    """Which rows have a finite position, and a quaternion of about unit length if they have one."""
    usable: NDArray[np.bool_] = squared_lengths(poses[:, :3]) < FURTHEST**2
    if poses.shape[1] > 3:
        least, most = QUATERNION_LENGTHS
        squares = squared_lengths(poses[:, 3:])
        usable &= (least**2 < squares) & (squares < most**2)
    return usable


class Placer:
    """Places the items of one source. Whichever of an object's axes is nearest the vertical is its height."""

    def __init__(self, source: Source) -> None:
        all_traits = source.all_traits
        self._default_sizes = np.array([each.default_size or _UNKNOWN for each in all_traits])
        self._offsets = np.array([each.offset for each in all_traits], dtype=float)
        self._has_offsets = self._offsets.any()
        self._axes = None if source.axes is None else np.array(source.axes, dtype=float)
        self._is_mirrored = self._axes is not None and np.linalg.det(self._axes) < 0

    def place(self, poses: Numbers, sizes: Numbers, traits: Indices, seen: Viewpoints) -> Poses:
        """`poses` are usable, and (n, 3) or (n, 7). `sizes` is (n, 3), or (n, 0) if none are reported."""
        count = len(poses)
        frame_turns = seen.transforms[:, :3, :3]
        if self._axes is not None:
            frame_turns = frame_turns @ self._axes
        turns = frame_turns @ _rotations(poses)  # The columns of each are an object's own axes.
        if self._axes is not None and self._is_mirrored:  # A mirror image of those axes too.
            turns = turns @ self._axes.T
        centres = np.einsum("nij,nj->ni", frame_turns, poses[:, :3]) + seen.transforms[:, :3, 3]
        if self._has_offsets:
            centres += np.einsum("nij,nj->ni", turns, self._offsets[traits])

        rows = np.arange(count)
        sides = _SIDES[np.abs(turns[:, 2]).argmax(axis=1)]
        along = turns[rows, :, sides[:, 0]]
        return Poses(
            centres=centres,
            yaws=np.arctan2(along[:, 1], along[:, 0]),
            sizes=self._own_sizes(sizes, traits)[rows[:, None], sides],
            sensors=seen.sensors if len(seen.sensors) == count else seen.sensors.repeat(count, 0),
        )

    def _own_sizes(self, reported: Numbers, traits: Indices) -> Numbers:
        """Each object's size along its own axes: as reported if that is within `SIZES`, else its default."""
        if not reported.size:
            return self._default_sizes[traits]
        least, most = SIZES
        within = (least <= reported) & (reported <= most)
        if np.count_nonzero(within) == within.size:
            return reported
        return np.where(within.all(axis=1, keepdims=True), reported, self._default_sizes[traits])


def _rotations(poses: Numbers) -> Numbers:
    """The (n, 3, 3) rotation matrices of poses. One that is only a position is not turned."""
    if poses.shape[1] == 3:
        return np.eye(3)[None].repeat(len(poses), axis=0)
    return rotation_matrices(poses[:, 3:])
