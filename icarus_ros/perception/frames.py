"""The tree of coordinate frames, as `/tf` and `/tf_static` give it."""

import math
from bisect import bisect_left, insort
from dataclasses import dataclass, field
from operator import itemgetter
from statistics import median_low
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation, Slerp

from icarus_ros.errors import IcarusError
from icarus_ros.messages import Message, read_time

HISTORY_SECONDS = 10.0
MAX_SAMPLES = 10_000

Matrix = NDArray[np.float64]


class NoTransform(IcarusError):
    """Two frames cannot be related at some time."""


class NotYet(NoTransform):
    """The transforms of that time may still come."""


class Placement(NamedTuple):
    """A translation, and a quaternion as x, y, z, w."""

    position: tuple[float, float, float]
    orientation: tuple[float, float, float, float]

    def matrix(self) -> Matrix:
        return _matrix(np.array(self.position), Rotation.from_quat(self.orientation))


def read_placement(value: Message) -> Placement | None:
    """A Pose, Transform, Point or Vector3. None if it is not finite or its quaternion is zero."""
    p = next(
        (getattr(value, name) for name in ("position", "translation") if hasattr(value, name)),
        value,
    )
    q = getattr(value, "orientation", None) or getattr(value, "rotation", None)
    orientation = (q.x, q.y, q.z, q.w) if q else (0.0, 0.0, 0.0, 1.0)
    usable = math.hypot(p.x, p.y, p.z) < 1e9 and 0.5 < math.hypot(*orientation) < 1.5
    return Placement((p.x, p.y, p.z), orientation) if usable else None


@dataclass
class _Link:
    parent: str
    static: bool
    samples: list[tuple[float, Placement]] = field(default_factory=list)


class Frames:
    """Each frame's pose in its parent, over the last `HISTORY_SECONDS`."""

    def __init__(self) -> None:
        self._links: dict[str, _Link] = {}

    def hear(self, message: Message, static: bool) -> None:
        for transform in message.transforms:
            if (placement := read_placement(transform.transform)) is None:
                continue
            child, parent = (
                transform.child_frame_id.lstrip("/"),
                transform.header.frame_id.lstrip("/"),
            )
            link, stamp = self._links.get(child), read_time(transform.header.stamp)
            if static or link is None or link.static or link.parent != parent:
                link = self._links[child] = _Link(parent, static)
            insort(link.samples, (stamp, placement), key=itemgetter(0))
            del link.samples[:-MAX_SAMPLES]

    def forget(self, keep: float = HISTORY_SECONDS) -> None:
        """Drop old samples, and the moving frames that then have none.

        Age is by the transforms' own stamps, the median of the frames' newest, so that one
        publisher on another clock does not wipe out the rest.
        """
        newest = [link.samples[-1][0] for link in self._links.values() if not link.static]
        time = median_low(newest or [0.0]) - keep
        for child, link in list(self._links.items()):
            if not link.static:
                del link.samples[: bisect_left(link.samples, time, key=itemgetter(0))]
                if not link.samples:
                    del self._links[child]

    def transform(self, source: str, target: str, time: float | None) -> Matrix:
        """From coordinates in `source` to those in `target`, at a time or else the newest."""
        up, down = self._lineage(source), self._lineage(target)
        try:
            if up[-1] != down[-1]:
                raise NotYet(f"nothing links their trees, which end at '{up[-1]}' and '{down[-1]}'")
            shared = set(up) & set(down)
            ascent, descent = (
                self._chain([f for f in line if f not in shared], time) for line in (up, down)
            )
        except NoTransform as error:
            raise type(error)(f"no transform from '{source}' to '{target}': {error}") from None
        return np.asarray(np.linalg.solve(descent, ascent), dtype=np.float64)

    def _lineage(self, frame: str) -> list[str]:
        lineage = [frame.lstrip("/")]
        while (link := self._links.get(lineage[-1])) and link.parent not in lineage:
            lineage.append(link.parent)
        return lineage

    def _chain(self, frames: list[str], time: float | None) -> Matrix:
        matrix: Matrix = np.eye(4)
        for frame in frames:
            matrix = self._at(frame, time) @ matrix
        return matrix

    def _at(self, frame: str, time: float | None) -> Matrix:
        link = self._links[frame]
        if link.static or time is None:
            return link.samples[-1][1].matrix()
        index = bisect_left(link.samples, time, key=itemgetter(0))
        if index == len(link.samples):
            raise NotYet(f"the pose of '{frame}' is not known that late")
        later, after = link.samples[index]
        if later == time:
            return after.matrix()
        if index == 0:
            raise NoTransform(f"the pose of '{frame}' is not known that early")
        earlier, before = link.samples[index - 1]
        share = (time - earlier) / (later - earlier)
        turn = Slerp([0, 1], Rotation.from_quat([before.orientation, after.orientation]))(share)
        return _matrix(
            (1 - share) * np.array(before.position) + share * np.array(after.position), turn
        )


def _matrix(position: Matrix, rotation: Rotation) -> Matrix:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = rotation.as_matrix(), position
    return matrix
