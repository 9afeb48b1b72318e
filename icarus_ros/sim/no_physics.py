"""The fast mode: a sketch of the simulator, with no physics. Blocks jump to where they are sent.

Durations follow the arm's speeds. A grasp slips with a probability that rises around the weight
that the fingers' friction can bear. A block lands on whatever is highest beneath its target.
"""

import math
import random
from dataclasses import dataclass
from functools import partial

from icarus_ros.cognition.attempts import Status
from icarus_ros.errors import IcarusError
from icarus_ros.language.hands import NOTHING
from icarus_ros.language.percepts import Percept
from icarus_ros.messages.move import MoveGoal, Pose
from icarus_ros.sim.fixtures import FIXTURES, HAND, HOME, SPACING, SPOTS, check_reach
from icarus_ros.sim.layout import block_percept, clear_spots, lay_out
from icarus_ros.sim.station import Station, slots
from icarus_ros.sim.world import Knock, World

_PICK_SECONDS = 1.5
_PLACE_SECONDS = 1.2

_SPEED = 0.5
"""Metres a second, across the table."""

_BEARABLE_KG = 3.2
_SLIP_SPREAD = 0.2
"""The median mass that the fingers bear at a friction of 1, and the spread of its logarithm."""

_TOLERANCE = 0.02
"""Metres by which a grasp may miss its block, or a block the block that it stands on."""


@dataclass
class Trip:
    """A goal under way, which ends at the time `due`. Whether the block `slips` is drawn at its start."""

    goal: MoveGoal
    due: float
    slips: bool
    result: tuple[Status, str] | None = None

    def cancel(self) -> None:
        self.result = self.result or (Status.CANCELED, "stopped on request")


class NoPhysics:
    """A stand-in for `Simulator` in which blocks jump. Its percepts are free of noise."""

    def __init__(self, world: World, seed: int) -> None:
        self.world = world
        self.time = 0.0
        self.holding = world.holding
        self.motion: Trip | None = None
        self._rng = random.Random(seed)
        self._cubes = {cube.name: cube for cube in lay_out(world, self._rng)}
        self._poses = {name: cube.pose or HOME for name, cube in self._cubes.items()}
        self._hand = HOME
        self.station = Station(world.station) if world.station else None
        self._knocks: dict[Knock, float | None] = {
            knock: None if knock.once_on else knock.after for knock in world.knocks
        }
        """When each knock is due, or None while it waits for its block to be put on the other."""

    def close(self) -> None:
        pass

    def towers(self) -> list[list[str]]:
        loose = [name for name in self._poses if name != self.holding]
        towers: list[list[str]] = []
        for name in sorted(loose, key=lambda name: self._poses[name].z):
            for tower in towers:
                if self._aligned(tower[-1], self._poses[name]):
                    tower.append(name)
                    break
            else:
                towers.append([name])
        return sorted(towers)

    def begin(self, goal: MoveGoal) -> Trip:
        if self.motion and not self.motion.result:
            raise IcarusError("the arm is busy with another goal")
        if self.holding not in (None, goal.name) or goal.name not in self._cubes:
            raise IcarusError(f"the hand cannot take {goal.name}")
        check_reach(goal, held=self.holding is not None)
        seconds = 0.0
        slips = False
        start = self._hand
        if self.holding is None:
            cube = self._cubes[goal.name]
            start = goal.pose
            seconds = _PICK_SECONDS + math.dist(self._hand[:2], start[:2]) / _SPEED
            bearable = _BEARABLE_KG * cube.friction * self._rng.lognormvariate(0, _SLIP_SPREAD)
            slips = cube.mass > bearable
        if not slips:
            carrying = math.dist(start[:2], goal.target[:2]) / _SPEED
            placing = _PLACE_SECONDS if goal.release else 0.0
            seconds += carrying + placing
        self.motion = Trip(goal, self.time + max(seconds, 0.3, self.world.move_time), slips)
        return self.motion

    def run_until(self, time: float) -> None:
        self.time = time
        trip = self.motion
        if trip and not trip.result and trip.due <= time:
            trip.result = self._arrive(trip)
        if self.station:
            self.station.update(self._poses.items(), time)
        for knock, due in list(self._knocks.items()):
            if due is None:
                if knock.once_on and self._above(knock.once_on)[:1] == [knock.block]:
                    self._knocks[knock] = time + knock.after
            elif due <= time:
                del self._knocks[knock]
                if knock.block != self.holding:
                    self._scatter([knock.block, *self._above(knock.block)])

    def percepts(self, noise: float | None = None) -> list[Percept]:
        percepts = [*FIXTURES, Percept("hand", HAND, {"holds": self.holding or NOTHING})]
        for name, cube in self._cubes.items():
            percepts.append(block_percept(cube, self._poses[name]._asdict()))
        percepts += slots(self.world.trays)
        if self.station:
            percepts.append(self.station.percept())
        return percepts

    def _arrive(self, trip: Trip) -> tuple[Status, str]:
        goal = trip.goal
        name = goal.name
        if self.holding is None:
            self._hand = goal.pose
            if math.dist(goal.pose.position, self._poses[name].position) > _TOLERANCE:
                return Status.ABORTED, "the fingers got no grip"
            if trip.slips:
                return Status.ABORTED, "it slipped out of the fingers"
            self._scatter(self._above(name))
        self.holding = name
        self._hand = goal.target
        self._poses[name] = goal.target
        if goal.release:
            self._drop(name, goal.target)
            self.holding = None
        return Status.SUCCEEDED, ""

    def _drop(self, name: str, at: Pose) -> None:
        tops = [
            pose.z + self._cubes[other].size / 2
            for other, pose in self._poses.items()
            if other not in (name, self.holding) and self._aligned(other, at)
        ]
        self._poses[name] = at._replace(z=max(tops, default=0.0) + self._cubes[name].size / 2)

    def _above(self, name: str) -> list[str]:
        """The blocks that stand on a block, from the bottom up."""
        for tower in self.towers():
            if name in tower:
                return tower[tower.index(name) + 1 :]
        return []

    def _scatter(self, names: list[str]) -> None:
        """Let each block fall on the nearest clear spot."""
        for fallen in names:
            clear = clear_spots([pose[:2] for pose in self._poses.values()], SPACING / 2)
            x, y = min(clear or SPOTS.values(), key=partial(math.dist, self._poses[fallen][:2]))
            self._drop(fallen, Pose(x, y, 0.0))

    def _aligned(self, name: str, pose: Pose) -> bool:
        return math.dist(self._poses[name][:2], pose[:2]) < _TOLERANCE
