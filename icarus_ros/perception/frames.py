"""The tree of coordinate frames, as `/tf` and `/tf_static` give it."""

import math
from bisect import bisect_left, insort
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from icarus_ros.errors import IcarusError
from icarus_ros.messages.conversion import Message, read_time
from icarus_ros.perception.rotations import rotation_matrices, turn_between
from icarus_ros.perception.timing import come_late, lag_of

TF = "/tf"
TF_STATIC = "/tf_static"
TF_TYPE = "tf2_msgs/msg/TFMessage"

FURTHEST = 1e9
"""Metres. A larger number is no position or size, and arithmetic on it could overflow."""

QUATERNION_LENGTHS = (0.5, 1.5)
"""A quaternion whose length is not between these is no orientation. One that is left blank has 0."""

HISTORY_SECONDS = 10.0
"""For how long the past poses of a moving frame are kept."""

MAX_SAMPLES = 10_000
"""The most poses that are kept of one frame."""

LINK_SECONDS = 60.0
"""For how long the last pose of a moving frame that has stopped coming is kept."""

_NO_SENSORS = ("base_link", "base_footprint", "odom", "map", "world", "earth")
_STAMP = attrgetter("stamp")
_IDENTITY = np.eye(4)

Matrix = NDArray[np.float64]
Triple = tuple[float, ...]


class NoTransform(IcarusError):
    """Two frames cannot be related at some time."""


class NotYet(NoTransform):
    """The transforms of that time may still come."""


class Placement(NamedTuple):
    """A translation, and a quaternion as x, y, z, w."""

    position: tuple[float, float, float]
    orientation: tuple[float, ...]

    @property
    def is_usable(self) -> bool:
        least, most = QUATERNION_LENGTHS
        return (
            math.hypot(*self.position) < FURTHEST and least < math.hypot(*self.orientation) < most
        )


class Transform(NamedTuple):
    """The pose of the frame `child` in its `parent`, as a message gives it."""

    parent: str
    child: str
    stamp: float
    placement: Placement


class _Sample(NamedTuple):
    """A frame's pose in its parent at one time."""

    stamp: float
    received: float
    parent: str
    placement: Placement

    @property
    def lag(self) -> float:
        return lag_of(self.stamp, self.received)

    @property
    def time(self) -> float:
        """Its stamp or its arrival, whichever is earlier."""
        return self.received - self.lag


@dataclass
class _Link:
    """One frame's samples, in the order of their stamps. There is always at least one."""

    static: bool
    last_heard: _Sample
    samples: list[_Sample] = field(default_factory=list)

    def around(self, time: float | None) -> tuple[_Sample, _Sample]:
        """The samples on either side of a time. At a sample's stamp or beyond the ends, one twice."""
        samples = self.samples
        index = len(samples) if time is None else bisect_left(samples, time, key=_STAMP)
        if index == len(samples):
            return samples[-1], samples[-1]
        after = samples[index]
        if index == 0 or after.stamp == time:
            return after, after
        return samples[index - 1], after

    def forget_before(self, oldest: float) -> None:
        """Drop the samples that arrived before a time, but never the last that is left."""
        samples = self.samples
        # Those stamped last are old too if their publisher's clock has been set back.
        while len(samples) > 1 and samples[-1].received < min(oldest, samples[0].received):
            samples.pop()
        recent = (index for index, sample in enumerate(samples) if sample.received >= oldest)
        first_kept = next(recent, len(samples) - 1)
        del samples[:first_kept]


class Frames:
    """Each frame's parent and its pose there, as they came in the last `HISTORY_SECONDS`.

    Samples age by their arrival, so frames on different clocks do each other no harm.
    """

    def __init__(self) -> None:
        self._links: dict[str, _Link] = {}
        self._unusable_at: dict[str, float] = {}
        """For each frame whose last transform was not usable, when that came."""

    def hear(self, message: Message, static: bool, now: float) -> None:
        """Take in a decoded message."""
        for each in message.transforms:
            point = each.transform.translation
            turn = each.transform.rotation
            placement = Placement((point.x, point.y, point.z), (turn.x, turn.y, turn.z, turn.w))
            stamp = read_time(each.header.stamp)
            transform = Transform(each.header.frame_id, each.child_frame_id, stamp, placement)
            self.take([transform], static, now)

    def take(self, transforms: Iterable[Transform], static: bool, now: float) -> None:
        for transform in transforms:
            child = transform.child.lstrip("/")
            parent = transform.parent.lstrip("/")
            if not child or parent in ("", child):
                continue
            if not transform.placement.is_usable:
                self._unusable_at[child] = now
                continue
            self._unusable_at.pop(child, None)
            sample = _Sample(transform.stamp, now, parent, transform.placement)
            link = self._links.get(child)
            if static or link is None or link.static:
                link = _Link(static, sample)
                self._links[child] = link
            link.last_heard = sample
            insort(link.samples, sample, key=_STAMP)
            del link.samples[:-MAX_SAMPLES]

    def forget(self, now: float) -> None:
        """Drop old samples, and the moving frames that have long stopped coming."""
        for child, received in list(self._unusable_at.items()):
            if now - received > HISTORY_SECONDS:
                del self._unusable_at[child]
        for child, link in list(self._links.items()):
            if link.static:
                continue
            link.forget_before(now - HISTORY_SECONDS)
            if now - link.samples[0].received > LINK_SECONDS:
                del self._links[child]

    def transform(self, source: str, target: str, time: float | None) -> Matrix:
        """The matrix from coordinates in `source` to those in `target`, at a time or else the newest."""
        try:
            up, down = self._route(source, target, time)
            ascent = self._chain(up, time)
            descent = self._chain(down, time)
        except NoTransform as error:
            raise type(error)(f"no transform from '{source}' to '{target}': {error}") from None
        if not down:
            return ascent
        return np.asarray(np.linalg.solve(descent, ascent), dtype=np.float64)

    def updated_at(self, source: str, target: str, now: float) -> float:
        """When the slowest of the moving transforms between two frames last came. With none, `now`."""
        links = self._moving_links(source, target).values()
        return min((link.samples[-1].received for link in links), default=now)

    def known_until(self, source: str, target: str, now: float) -> float:
        """As `updated_at`, but a transform is as old as its stamp if that is earlier."""
        links = self._moving_links(source, target).values()
        return min((link.samples[-1].time for link in links), default=now)

    def why_useless(self, source: str, target: str, now: float, limit: float) -> str:
        """Why a link between two frames is over `limit` seconds old, though its transforms come. Or ""."""
        for frame, link in self._moving_links(source, target).items():
            if now - link.samples[-1].time <= limit:
                continue
            if frame in self._unusable_at:
                return _unusable(frame)
            last = link.last_heard
            if now - last.received <= limit and last.lag > limit / 2:
                return f"the transforms to '{frame}' {come_late(last.lag)}"
        return ""

    def may_be_sensor(self, frame: str, robot: str) -> bool:
        """Whether poses in `frame` can have been seen from its origin, unlike those in a map."""
        name = frame.lstrip("/")
        return name not in self._lineage(robot, None) and not name.endswith(_NO_SENSORS)

    def _moving_links(self, source: str, target: str) -> dict[str, _Link]:
        up, down = self._route(source, target, None)
        return {frame: self._links[frame] for frame in up + down if not self._links[frame].static}

    def _route(self, source: str, target: str, time: float | None) -> tuple[list[str], list[str]]:
        """The lineage of each of two frames, without the ancestors that they share."""
        up = self._lineage(source, time)
        down = self._lineage(target, time)
        if up[-1] != down[-1]:
            for root in (up[-1], down[-1]):
                if root in self._unusable_at:
                    raise NotYet(_unusable(root))
            raise NotYet(f"nothing links their trees, which end at '{up[-1]}' and '{down[-1]}'")
        shared = set(up) & set(down)
        only_up = [frame for frame in up if frame not in shared]
        only_down = [frame for frame in down if frame not in shared]
        return only_up, only_down

    def _lineage(self, frame: str, time: float | None) -> list[str]:
        """A frame and its ancestors, up to the root of its tree or until they run in a circle."""
        lineage = [frame.lstrip("/")]
        while lineage[-1] in self._links:
            sample, _ = self._links[lineage[-1]].around(time)
            if sample.parent in lineage:
                break
            lineage.append(sample.parent)
        return lineage

    def _chain(self, frames: list[str], time: float | None) -> Matrix:
        """The matrix from the first of a line of frames to the parent of the last."""
        matrix: Matrix = _IDENTITY.copy()
        for frame in frames:
            matrix = self._at(frame, time) @ matrix
        return matrix

    def _at(self, frame: str, time: float | None) -> Matrix:
        """The matrix from a frame to its parent."""
        link = self._links[frame]
        before, after = link.around(time)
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
        return _matrix(_interpolate(before.placement, after.placement, share))


def _unusable(frame: str) -> str:
    return f"the transforms to '{frame}' have NaN, a huge number or a bad quaternion"


def _interpolate(start: Placement, end: Placement, share: float) -> Placement:
    """The placement that is a `share` of the way, from 0 to 1."""
    position = np.array([1 - share, share]) @ (start.position, end.position)
    return Placement(tuple(position), turn_between(start.orientation, end.orientation, share))


@lru_cache(maxsize=64)
def _matrix(placement: Placement) -> Matrix:
    matrix = np.eye(4)
    matrix[:3, :3] = rotation_matrices(np.array([placement.orientation]))[0]
    matrix[:3, 3] = placement.position
    return matrix
