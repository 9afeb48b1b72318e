"""The one check for contact: nothing that moves comes within its margin of anything else.

Two things that start nearer than that, as a load and its support do, may part or keep their distance.
They may never come nearer.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicHermiteSpline

from icarus_ros.arm.kinematics import Kinematics
from icarus_ros.arm.obstacles import Obstacles
from icarus_ros.arm.paths import Array
from icarus_ros.arm.solids import Shape, Solid, distance, moved
from icarus_ros.arm.trajectory import Trajectory, WrongYaw
from icarus_ros.errors import IcarusError
from icarus_ros.messages.move import Pose

MARGIN = 0.002
"""Metres that the links and the hand keep from everything."""

LOAD_MARGIN = 0.0005
"""The load's is less, since it must be set down. It is also the finest step of the check."""

_ROUNDING = 0.0002
"""Metres by which two things that keep their distance may seem to come nearer."""

_UNEVEN = 1.2
"""Between two rows, a solid is taken to go up to so many times as fast as it does around them."""


@dataclass(frozen=True)
class Surroundings:
    """What there is around the arm during one leg.

    `handled` has the goal's object while it stands, which the open fingers may come around. While it is
    held, it is the `load`.
    """

    obstacles: Obstacles
    handled: Obstacles
    load: Solid | None = None


class Gap(NamedTuple):
    """The metres between a solid and an obstacle, which are negative if they overlap."""

    width: float
    solid: str
    obstacle: str
    top: float
    """The height of the obstacle's top."""


def gaps_at(
    arm: Kinematics, pose: Pose, solids: Sequence[Solid], obstacles: Obstacles, within: float
) -> list[Gap]:
    """All gaps narrower than `within`, for solids that the hand carries, when it is at a pose."""
    frame = arm.wrist_frame(pose)
    gaps = []
    for solid in solids:
        corners = moved(frame, solid.corners)
        for index in obstacles.near(corners.min(axis=0) - within, corners.max(axis=0) + within):
            width = distance(solid.shape, frame, *obstacles.box(index))
            if width < within:
                top = float(obstacles.most[index, 2])
                gaps.append(Gap(width, solid.name, obstacles.names[index], top))
    return gaps


def check_clearance(
    arm: Kinematics, trajectory: Trajectory, around: Surroundings, planned_start: Array
) -> None:
    """Raise `IcarusError` if anything would be touched, on the rows or between them.

    The trajectory may start a little off its `planned_start`, and come back to what was allowed there.
    """
    motion = _Motion(arm, trajectory)
    starts = [motion.frames[0], arm.frames(planned_start)]
    for pair in _pairs_that_come_near(arm, motion, around):
        margin = LOAD_MARGIN if pair.solid is around.load else MARGIN
        if motion.keeps(pair, margin):
            continue
        at_first = min(pair.gap(start) for start in starts)
        starts_near = at_first < margin + _ROUNDING
        if starts_near and motion.keeps(pair, at_first - _ROUNDING):
            continue
        # Another grasp turns the hand, and leaves the links where they are.
        if pair.solid.joint == len(arm.chain):
            raise WrongYaw(f"{pair.solid.name} would touch {pair.other_name}")
        raise IcarusError(f"the arm would touch {pair.other_name}, with {pair.solid.name}")


class _Pair(NamedTuple):
    """A moving solid, and another shape: a link on a joint, or an obstacle at a fixed placement.

    `steps` has the most that the solid can move in relation to that shape, from each row to the next.
    """

    solid: Solid
    other_name: str
    other: Shape
    other_at: int | Array
    steps: Array

    def gap(self, frames: Array) -> float:
        placement = frames[self.other_at] if isinstance(self.other_at, int) else self.other_at
        return distance(self.solid.shape, frames[self.solid.joint], self.other, placement)


class _Sweep(NamedTuple):
    """A solid's `corners` at each row, and from each row to the next its `steps` and its bounds."""

    corners: Array
    steps: Array
    least: Array
    most: Array


class _Motion:
    """A trajectory as a controller will follow it, with the joints' `frames` at each row."""

    def __init__(self, arm: Kinematics, trajectory: Trajectory) -> None:
        self._arm = arm
        self._times = trajectory.times
        self._curve = CubicHermiteSpline(
            trajectory.times, trajectory.positions, trajectory.velocities
        )
        self.frames = np.array([arm.frames(row) for row in trajectory.positions])

    def sweep(self, solid: Solid) -> _Sweep:
        frames = self.frames[:, solid.joint]
        corners = solid.corners @ frames[:, :3, :3].transpose(0, 2, 1) + frames[:, None, :3, 3]
        steps = _steps(corners)
        least = corners.min(axis=1)
        most = corners.max(axis=1)
        # A corner goes along a curve, which may bulge beyond its ends.
        padding = MARGIN + steps[:, None] / 4
        least = np.minimum(least[:-1], least[1:]) - padding
        most = np.maximum(most[:-1], most[1:]) + padding
        return _Sweep(corners, steps, least, most)

    def steps_from(self, joint: int, sweep: _Sweep) -> Array:
        """A solid's steps as seen from a joint, which moves too."""
        frames = self.frames[:, joint]
        return _steps((sweep.corners - frames[:, None, :3, 3]) @ frames[:, :3, :3])

    def keeps(self, pair: _Pair, least: float) -> bool:
        """Whether a pair stays `least` apart throughout.

        After each measurement it skips as far as the solid can move without using up the gap.
        """
        travel = np.concatenate([[0.0], np.cumsum(pair.steps)])
        done = 0.0
        gap = pair.gap(self.frames[0])
        while gap >= least:
            if done + gap - least >= travel[-1]:
                return True
            done += max(gap - least, LOAD_MARGIN)
            time = np.interp(done, travel, self._times)
            gap = pair.gap(self._arm.frames(self._curve(time)))
        return False


def _pairs_that_come_near(
    arm: Kinematics, motion: _Motion, around: Surroundings
) -> Iterator[_Pair]:
    """Boxes along the axes rule out most pairs at once, and coal measures only the rest."""
    hand = arm.body.hand
    moving_links = [link for link in arm.body.links if link.joint >= arm.first_moved]
    load = [around.load] if around.load else []
    solids = {*arm.body.links, *hand.swept, *load}
    if around.handled.names:
        solids.update(hand.opened)
    sweeps = {solid: motion.sweep(solid) for solid in solids}

    for solid in [*moving_links, *load, *hand.swept]:
        yield from _pairs_with_obstacles(solid, sweeps[solid], around.obstacles)
    if around.handled.names:
        for solid in [*moving_links, *hand.opened]:
            yield from _pairs_with_obstacles(solid, sweeps[solid], around.handled)
    for solid, link in [*arm.pairs, *product(load, arm.body.links)]:
        if _meet(sweeps[solid], sweeps[link].least, sweeps[link].most):
            steps = motion.steps_from(link.joint, sweeps[solid])
            yield _Pair(solid, f"the robot's own {link.name}", link.shape, link.joint, steps)


def _pairs_with_obstacles(solid: Solid, sweep: _Sweep, obstacles: Obstacles) -> Iterator[_Pair]:
    for index in obstacles.near(sweep.least.min(axis=0), sweep.most.max(axis=0)):
        if _meet(sweep, obstacles.least[index], obstacles.most[index]):
            shape, placement = obstacles.box(index)
            yield _Pair(solid, obstacles.names[index], shape, placement, sweep.steps)


def _meet(sweep: _Sweep, least: Array, most: Array) -> bool:
    """Whether a sweep's bounds overlap the box from `least` to `most`, between any two rows."""
    return bool(((sweep.least <= most) & (sweep.most >= least)).all(axis=1).any())


def _steps(corners: Array) -> Array:
    """A bound on how far any point of a solid moves from each row to the next.

    No point moves further than the furthest corner of a box around it. Since it speeds up and slows down
    between rows, each step counts as the longest of itself and its neighbours.
    """
    chords = np.linalg.norm(corners[1:] - corners[:-1], axis=2).max(axis=1)
    padded = np.concatenate([[0.0], chords, [0.0]])
    steps: Array = _UNEVEN * np.maximum(chords, np.maximum(padded[:-2], padded[2:]))
    return steps
