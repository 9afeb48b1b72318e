"""One agent's episodes in a world, learning from each."""

import logging
from contextlib import closing
from dataclasses import replace

from icarus_ros.assembly import Assembly, Pace, Setup
from icarus_ros.errors import IcarusError
from icarus_ros.language.hands import MOVE
from icarus_ros.language.task import make_task
from icarus_ros.language.text import fold
from icarus_ros.learning.experience import NO_PHYSICS, SIMULATED, Experience
from icarus_ros.runtime import Senses
from icarus_ros.sim.actuator import AnySimulator
from icarus_ros.sim.episode import simulate
from icarus_ros.sim.no_physics import NoPhysics
from icarus_ros.sim.sensors import CameraSensors, PerceptSensors
from icarus_ros.sim.simulator import Simulator
from icarus_ros.sim.watching import EpisodeResult, MakeObservers, Observers
from icarus_ros.sim.world import World


class Episodes:
    """A series of runs in one world. Simulated time stands still for all slow work, so a seed repeats."""

    def __init__(
        self, world: World, experience: Experience, seed: int, physics: bool, camera: bool = False
    ) -> None:
        self._world = world
        self._task = world.mission.task or make_task(world.mission.domain)
        self._physics = physics
        self._camera = camera
        if world.swaps and not self._physics:
            raise IcarusError("a world with a `swap` cannot run without physics")
        self.settings = world.mission.settings
        if not self._physics:  # There is no noise to outvote.
            self.settings = replace(self.settings, confirm_frames=1)
        setup = Setup(
            world.mission.domain,
            self.settings,
            origin=SIMULATED if self._physics else NO_PHYSICS,
            seed=seed,
            pace=Pace.SIMULATED,
            expected=frozenset(map(fold, world.blocks)),
            servers={MOVE: ("move",)},
        )
        self._assembly = Assembly(setup, experience, logging.getLogger("icarus_ros"))
        self.estimates = self._assembly.estimates

    def episode(
        self, seed: int, make_observers: MakeObservers = lambda *_: Observers()
    ) -> EpisodeResult:
        agent = self._assembly.new_agent()
        simulator = self._make_simulator(seed)
        with closing(simulator):
            observers = make_observers(agent, simulator)
            senses: Senses = PerceptSensors(simulator, observers.tap)
            if self._camera and isinstance(simulator, Simulator):
                senses = CameraSensors(simulator, seed, self.settings.stale_after, observers.tap)
            return simulate(
                agent, self._task, simulator, observers.of_cycles, [self._assembly], senses
            )

    def save(self) -> None:
        """With physics each attempt is saved as it ends. Without, they come too fast for that."""
        self._assembly.close()

    def _make_simulator(self, seed: int) -> AnySimulator:
        if self._physics:
            return Simulator(self._world, seed, watched=self._camera)
        return NoPhysics(self._world, seed)
