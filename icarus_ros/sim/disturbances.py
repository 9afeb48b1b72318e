"""What a person does to the blocks, by forces alone, a physics step at a time."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

import numpy as np

from icarus_ros.arm.paths import minimum_jerk
from icarus_ros.messages.move import Pose
from icarus_ros.sim.bodies import Bodies
from icarus_ros.sim.engine import GRAVITY, HERTZ
from icarus_ros.sim.world import Knock, Swap

_KNOCK_STEPS = 6
"""The physics steps for which a knock pushes."""

_LIFT = 0.06
_LIFT_SECONDS = 0.7
"""By how many metres, and in what time, the blocks above a swapped one are lifted."""

_SKIM = 0.004
"""Metres above its support at which a block is slid out or in."""

_OFF_THE_TABLE = 1.7
"""Metres from the arm's base."""

_GRIP_FREQUENCY = 80.0
"""How stiffly a hand holds a block where it wants it, in radians a second."""

Steps = Iterator[None]


class Person:
    """Someone at the table. Each method yields once for every physics step that it takes.

    `in_gripper` gives the block that the robot holds, which the person does not reach for.
    """

    def __init__(self, tabletop: Bodies, in_gripper: Callable[[], str | None]) -> None:
        self._tabletop = tabletop
        self._in_gripper = in_gripper
        self.holding: set[str] = set()
        """The blocks that the person has in hand."""

    def knock(self, knock: Knock) -> Steps:
        while knock.once_on and not self._stands_on(knock.block, knock.once_on):
            yield
        yield from _wait(knock.after)
        # Around the arm's base and towards the middle, so that the block stays within reach.
        pose = self._tabletop.pose(knock.block)
        cube = self._tabletop.cubes[knock.block]
        heading = math.atan2(pose.y, pose.x) - math.copysign(math.pi / 2, pose.y)
        newtons = cube.mass * (knock.speed * HERTZ / _KNOCK_STEPS + cube.friction * GRAVITY)
        force = newtons * math.cos(heading), newtons * math.sin(heading), 0
        for _ in range(_KNOCK_STEPS):
            self._tabletop.push(knock.block, force)
            yield

    def swap(self, swap: Swap) -> Steps:
        """Lift what is on a block, take that block away, put another in its place, and lower the rest."""
        while not self._above(swap.block):
            yield
        yield from _wait(swap.after)
        if not self._above(swap.block):
            return
        stack = {name: self._tabletop.pose(name) for name in self._above(swap.block)}
        lifted = {name: _raised(pose, _LIFT) for name, pose in stack.items()}
        resting = self._tabletop.pose(swap.block)
        place = _raised(resting, _SKIM)
        scale = _OFF_THE_TABLE / math.hypot(place.x, place.y)
        away = place._replace(x=scale * place.x, y=scale * place.y)
        seconds = math.dist(place.position, away.position) / swap.speed

        yield from self._carry(lifted | {swap.block: place}, _LIFT_SECONDS)
        yield from self._carry(lifted | {swap.block: away}, seconds)
        yield from self._carry(lifted, _LIFT_SECONDS)  # The block falls to the floor meanwhile.
        self._tabletop.add(replace(self._tabletop.cubes[swap.block], name=swap.other), away)
        yield from self._carry(lifted | {swap.other: place}, seconds)
        yield from self._carry(stack | {swap.other: resting}, _LIFT_SECONDS)

    def _stands_on(self, top: str, base: str) -> bool:
        return self._tabletop.rests_on(top, base) and self._in_gripper() != top

    def _above(self, base: str) -> list[str]:
        """The blocks that stand on one, from the bottom up."""
        for top in self._tabletop.cubes:
            if self._stands_on(top, base):
                return [top, *self._above(top)]
        return []

    def _carry(self, targets: Mapping[str, Pose], seconds: float) -> Steps:
        """Move each block along a straight line, as if by a stiff spring."""
        tabletop = self._tabletop
        starts = {name: np.array(tabletop.pose(name).position) for name in targets}
        steps = round(seconds * HERTZ)
        self.holding.update(targets)
        for step in range(1, steps + 1):
            share = minimum_jerk(step / steps)
            for name, target in targets.items():
                wanted = starts[name] + share * (target.position - starts[name])
                pull = _GRIP_FREQUENCY**2 * (wanted - tabletop.pose(name).position)
                damping = 2 * _GRIP_FREQUENCY * np.array(tabletop.velocity(name))
                force = tabletop.cubes[name].mass * (pull - damping + (0, 0, GRAVITY))
                tabletop.push(name, force.tolist())
            yield
        self.holding.difference_update(targets)


def _wait(seconds: float) -> Steps:
    for _ in range(math.ceil(seconds * HERTZ)):
        yield


def _raised(pose: Pose, metres: float) -> Pose:
    return pose._replace(z=pose.z + metres)
