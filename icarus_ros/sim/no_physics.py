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
from icarus_ros.sim.layout import block_percept, lay_out
from icarus_ros.sim.station import Station, slots
from icarus_ros.sim.world import Knock, World

_PICK_SECONDS = 1.5
_PLACE_SECONDS = 1.2
_SPEED = 0.5
_BEARABLE_KG = 3.2
_SLIP_SPREAD = 0.2
_TOLERANCE = 0.02


@dataclass
class Trip:
    """A goal under way."""

    goal: MoveGoal
    due: float
    slips: bool
    result: tuple[Status, str] | None = None

    def cancel(self) -> None:
        self.result = self.result or (Status.CANCELED, "stopped on request")


class NoPhysics:
    """It stands in for `Simulator`. Its percepts are free of noise."""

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
            k: None if k.once_on else k.after for k in world.knocks
        }

    def close(self) -> None:
        pass

    def towers(self) -> list[list[str]]:
        loose = sorted(
            (n for n in self._poses if n != self.holding), key=lambda n: self._poses[n].z
        )
        towers: list[list[str]] = []
        for name in loose:
            beneath = next(
                (tower for tower in towers if self._aligned(tower[-1], self._poses[name])), None
            )
            if beneath:
                beneath.append(name)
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
            slips = cube.mass > _BEARABLE_KG * cube.friction * self._rng.lognormvariate(
                0, _SLIP_SPREAD
            )
        if not slips:
            seconds += (
                math.dist(start[:2], goal.target[:2]) / _SPEED + _PLACE_SECONDS * goal.release
            )
        self.motion = Trip(goal, self.time + max(seconds, 0.3, self.world.move_time), slips)
        return self.motion

    def run_until(self, time: float) -> None:
        self.time = time
        if (trip := self.motion) and not trip.result and trip.due <= time:
            trip.result = self._arrive(trip)
        if self.station:
            self.station.update(self._poses.items(), time)
        for knock, due in list(self._knocks.items()):
            if due is None and any(
                knock.block in t[1:] and t[t.index(knock.block) - 1] == knock.once_on
                for t in self.towers()
            ):
                self._knocks[knock] = time + knock.after
            elif due is not None and due <= time:
                del self._knocks[knock]
                self._scatter_from(knock.block)

    def percepts(self, noise: float | None = None) -> list[Percept]:
        blocks = [
            block_percept(cube, self._poses[name]._asdict()) for name, cube in self._cubes.items()
        ]
        blocks += [*slots(self.world.trays), *([self.station.percept()] if self.station else [])]
        return [*FIXTURES, Percept("hand", HAND, {"holds": self.holding or NOTHING}), *blocks]

    def _arrive(self, trip: Trip) -> tuple[Status, str]:
        goal = trip.goal
        name = trip.goal.name
        if self.holding is None:
            self._hand = goal.pose
            if math.dist(goal.pose.position, self._poses[name].position) > _TOLERANCE:
                return Status.ABORTED, "the fingers got no grip"
            if trip.slips:
                return Status.ABORTED, "it slipped out of the fingers"
            self._scatter_from(name, itself=False)
        self.holding = name
        self._hand = goal.target
        self._poses[name] = goal.target
        if goal.release:
            self._drop(name, goal.target)
            self.holding = None
        return Status.SUCCEEDED, ""

    def _drop(self, name: str, at: Pose) -> None:
        beneath = [n for n in self._poses if n not in (name, self.holding) and self._aligned(n, at)]
        floor = max((self._poses[n].z + self._cubes[n].size / 2 for n in beneath), default=0.0)
        self._poses[name] = at._replace(z=floor + self._cubes[name].size / 2)

    def _scatter_from(self, name: str, itself: bool = True) -> None:
        """The blocks from this one up fall on the nearest clear spots."""
        tower = next((tower for tower in self.towers() if name in tower), [name])
        for fallen in tower[tower.index(name) + (not itself) :] if name != self.holding else ():
            taken = [pose[:2] for pose in self._poses.values()]
            clear = [s for s in SPOTS.values() if all(math.dist(s, t) > SPACING / 2 for t in taken)]
            x, y = min(clear or SPOTS.values(), key=partial(math.dist, self._poses[fallen][:2]))
            self._drop(fallen, Pose(x, y, 0.0))

    def _aligned(self, name: str, pose: Pose) -> bool:
        return math.dist(self._poses[name][:2], pose[:2]) < _TOLERANCE
