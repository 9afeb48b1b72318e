"""The tree of coordinate frames, as `/tf` and `/tf_static` give it."""

import math
from bisect import bisect_left, insort
from dataclasses import dataclass, field
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation, Slerp

from icarus_ros.errors import IcarusError
from icarus_ros.messages.conversion import Message, read_time

TF = "/tf"
TF_STATIC = "/tf_static"
TF_TYPE = "tf2_msgs/msg/TFMessage"

FURTHEST = 1e9
"""Metres. A larger number is no position or size, and arithmetic on it could overflow."""

HISTORY_SECONDS = 10.0
MAX_SAMPLES = 10_000
LINK_SECONDS = 60.0
"""For how long the last pose of a moving frame that has stopped coming is kept."""

_NO_SENSORS = ("base_link", "base_footprint", "odom", "map", "world", "earth")
_STAMP = attrgetter("stamp")

Matrix = NDArray[np.float64]
Triple = tuple[float, ...]


class NoTransform(IcarusError):
    """Two frames cannot be related at some time."""


class NotYet(NoTransform):
    """The transforms of that time may still come."""


class Placement(NamedTuple):
    """A translation, and a quaternion as x, y, z, w."""

    position: tuple[float, float, float]
    orientation: tuple[float, float, float, float]


def read_placement(value: Message) -> Placement | None:
    """A Pose, Transform, Point or Vector3. None if it is not finite or its quaternion is zero."""
    p: Message = getattr(value, "position", None) or getattr(value, "translation", value)
    q = getattr(value, "orientation", None) or getattr(value, "rotation", None)
    orientation = (q.x, q.y, q.z, q.w) if q else (0.0, 0.0, 0.0, 1.0)
    usable = math.hypot(p.x, p.y, p.z) < FURTHEST and 0.5 < math.hypot(*orientation) < 1.5
    return Placement((p.x, p.y, p.z), orientation) if usable else None


class _Sample(NamedTuple):
    stamp: float
    received: float
    parent: str
    placement: Placement


@dataclass
class _Link:
    static: bool
    samples: list[_Sample] = field(default_factory=list)


class Frames:
    """Each frame's parent and its pose there, as they came in the last `HISTORY_SECONDS`.

    Samples age by their arrival, so frames on different clocks do each other no harm.
    """

    def __init__(self) -> None:
        self._links: dict[str, _Link] = {}

    def hear(self, message: Message, static: bool, now: float) -> None:
        for transform in message.transforms:
            child = transform.child_frame_id.lstrip("/")
            parent = transform.header.frame_id.lstrip("/")
            placement = read_placement(transform.transform)
            if placement is None or not child or parent in ("", child):
                continue
            link = self._links.get(child)
            if static or link is None or link.static:
                link = self._links[child] = _Link(static)
            sample = _Sample(read_time(transform.header.stamp), now, parent, placement)
            insort(link.samples, sample, key=_STAMP)
            del link.samples[:-MAX_SAMPLES]

    def forget(self, now: float) -> None:
        """Drop old samples, and the moving frames that have long stopped coming."""
        oldest = now - HISTORY_SECONDS
        for child, link in list(self._links.items()):
            if link.static:
                continue
            samples = link.samples
            # Those stamped last are old too if their publisher's clock has been set back.
            while len(samples) > 1 and samples[-1].received < min(oldest, samples[0].received):
                samples.pop()
            recent = (i for i, sample in enumerate(samples) if sample.received >= oldest)
            del samples[: next(recent, len(samples) - 1)]
            if now - samples[0].received > LINK_SECONDS:
                del self._links[child]

    def transform(self, source: str, target: str, time: float | None) -> Matrix:
        """From coordinates in `source` to those in `target`, at a time or else the newest."""
        up = self._lineage(source, time)
        down = self._lineage(target, time)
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

    def may_be_sensor(self, frame: str, robot: str) -> bool:
        """Whether poses in `frame` can have been seen from its origin, unlike those in a map."""
        name = frame.lstrip("/")
        return name not in self._lineage(robot, None) and not name.endswith(_NO_SENSORS)

    def _lineage(self, frame: str, time: float | None) -> list[str]:
        lineage = [frame.lstrip("/")]
        while link := self._links.get(lineage[-1]):
            if (parent := _around(link, time)[0].parent) in lineage:
                break
            lineage.append(parent)
        return lineage

    def _chain(self, frames: list[str], time: float | None) -> Matrix:
        matrix: Matrix = np.eye(4)
        for frame in frames:
            matrix = self._at(frame, time) @ matrix
        return matrix

    def _at(self, frame: str, time: float | None) -> Matrix:
        link = self._links[frame]
        before, after = _around(link, time)
        if link.static or time in (None, before.stamp):
            return _matrix(before.placement)
        assert time is not None
        if time > after.stamp:
            raise NotYet(f"the pose of '{frame}' is not known that late")
        if time < before.stamp:
            raise NoTransform(f"the pose of '{frame}' is not known that early")
        if before.parent != after.parent:
            return _matrix(before.placement)
        share = (time - before.stamp) / (after.stamp - before.stamp)
        positions, orientations = zip(before.placement, after.placement, strict=True)
        position = np.array([1 - share, share]) @ positions
        turn = Slerp([0, 1], Rotation.from_quat(orientations))(share)
        return _matrix(Placement(tuple(position), tuple(turn.as_quat())))


def _around(link: _Link, time: float | None) -> tuple[_Sample, _Sample]:
    """The samples on either side of a time. At or beyond a sample's stamp, that one twice."""
    samples = link.samples
    index = len(samples) if time is None else bisect_left(samples, time, key=_STAMP)
    if index == len(samples):
        return samples[-1], samples[-1]
    after = samples[index]
    return after if index == 0 or after.stamp == time else samples[index - 1], after


@lru_cache(maxsize=64)
def _matrix(placement: Placement) -> Matrix:
    matrix = np.eye(4)
    matrix[:3, :3] = Rotation.from_quat(placement.orientation).as_matrix()
    matrix[:3, 3] = placement.position
    return matrix
