"""A world in motion: its physics, its percepts and its `move` server."""

import math
import random
from collections.abc import Callable
from functools import partial

from icarus_ros.arm.driver import Fault
from icarus_ros.arm.pick_and_place import BUSY, IN_HAND
from icarus_ros.errors import IcarusError
from icarus_ros.language.hands import NOTHING
from icarus_ros.language.percepts import Percept
from icarus_ros.messages.move import MoveGoal
from icarus_ros.sim.arm import WIDEST, SimulatedArm
from icarus_ros.sim.bodies import Bodies
from icarus_ros.sim.disturbances import Person
from icarus_ros.sim.engine import GRAVITY, HERTZ, Engine
from icarus_ros.sim.fixtures import FIXTURES, HAND, check_reach
from icarus_ros.sim.layout import block_percept, lay_out
from icarus_ros.sim.models import PANDA, Model
from icarus_ros.sim.motion import Manner, Motion, held
from icarus_ros.sim.station import Station, slots
from icarus_ros.sim.world import World


class Simulator:
    """A world's arm, blocks, station and disturbances, in PyBullet.

    The same world, seed and goals always give the same motion and the same percepts.
    When it is `watched` by a camera, an arm that has nothing in its hand draws back out of the way.
    """

    def __init__(
        self,
        world: World,
        seed: int,
        gui: bool = False,
        watched: bool = False,
        model: Model = PANDA,
    ) -> None:
        self.world = world
        self._manner = Manner(draws_back=watched, least_seconds=world.move_time)
        self._rng = random.Random(seed)
        cubes = lay_out(world, self._rng)
        self.engine = Engine(gui)
        start = model.drawn_back if watched else model.home
        self.arm = SimulatedArm(self.engine, model, start)
        self.tabletop = Bodies(self.engine, cubes, in_hand=start)
        for place in world.furnishings:
            is_station = world.station is not None and place == world.station.at
            self.tabletop.mark(place, dark=is_station)
        self.station = Station(world.station) if world.station else None
        self._fixtures = [*FIXTURES, *slots(world.trays)]
        self.motion: Motion | None = None
        self.controllers: list[Callable[[], None]] = []
        """Each is called before every physics step."""
        self._steps = 0
        self._picked_as: str | None = None
        self.person = Person(self.tabletop, lambda: self.holding)
        self._disturbances = [self.person.knock(knock) for knock in world.knocks]
        self._disturbances += [self.person.swap(swap) for swap in world.swaps]
        # The fingers close on a block that starts between them before gravity is let in.
        if world.holding:
            self.arm.work_fingers(model.fingers.closed)
            self._settle()
        self.engine.setGravity(0, 0, -GRAVITY)
        self._settle()

    def close(self) -> None:
        self.engine.disconnect()

    @property
    def time(self) -> float:
        return self._steps / HERTZ

    @property
    def holding(self) -> str | None:
        return held(self.arm, self.tabletop)

    def towers(self) -> list[list[str]]:
        """The stacks that really stand on the table, each from the bottom up."""
        return self.tabletop.towers(self.holding)

    def run_until(self, time: float) -> None:
        while self._steps < round(time * HERTZ):
            if self.motion:
                self.motion.step()
                if self.motion.result:
                    self.motion = None
            for control in self.controllers:
                control()
            for disturbance in self._disturbances:
                next(disturbance, None)
            self.engine.stepSimulation()
            self._steps += 1
        if self.station:
            poses = ((name, self.tabletop.pose(name)) for name in self.tabletop.cubes)
            self.station.update(poses, self.time)

    def check(self, goal: MoveGoal) -> None:
        """Raise the reason why a goal must be rejected, if there is one."""
        if self.motion:
            raise Fault(BUSY)
        if not all(0 < side < WIDEST for side in goal.size[:2]):
            raise IcarusError(f"{goal.name} does not fit between the fingers")
        nearby = math.dist(goal.pose.position, self.arm.position) < IN_HAND
        if self.holding and goal.name != self._picked_as and not nearby:
            raise IcarusError(f"the hand holds something other than {goal.name}")
        check_reach(goal, held=self.holding is not None)

    def prepare(self, goal: MoveGoal) -> Callable[[], Motion]:
        """What begins a goal, unless `check` rejects it."""
        self.check(goal)
        return partial(self.begin, goal)

    def begin(self, goal: MoveGoal) -> Motion:
        """Start on a goal, unless `check` rejects it."""
        self.check(goal)
        self._picked_as = goal.name
        self.motion = Motion(goal, self.arm, self.tabletop, self._manner)
        return self.motion

    def percepts(self, noise: float | None = None) -> list[Percept]:
        """What a perception system would report, with the world's noise unless told otherwise."""
        noise = self.world.noise if noise is None else noise
        percepts = [*self._fixtures, Percept("hand", HAND, {"holds": self.holding or NOTHING})]
        if self.station:
            percepts.append(self.station.percept())
        for name, cube in self.tabletop.cubes.items():
            pose = self.tabletop.pose(name)
            spreads = (noise, noise, noise, noise / cube.size)
            seen = {
                axis: self._rng.gauss(value, spread) if noise else value
                for axis, value, spread in zip(pose._fields, pose, spreads, strict=True)
            }
            percepts.append(block_percept(cube, seen))
        return percepts

    def _settle(self) -> None:
        for _ in range(HERTZ // 3):
            self.engine.stepSimulation()
