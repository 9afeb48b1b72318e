"""One agent's episodes in a world, learning from each."""

import logging
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial

from icarus_ros.cognition.agent import Agent
from icarus_ros.cognition.attempts import Attempt
from icarus_ros.cognition.cycle import Cycle, Revise
from icarus_ros.language.task import Task
from icarus_ros.language.text import fold
from icarus_ros.learning.choosers.catalogue import StoredChooser
from icarus_ros.learning.estimates import estimate
from icarus_ros.learning.experience import NO_PHYSICS, SIMULATED, Experience, new_run_id
from icarus_ros.learning.experience_writer import ExperienceWriter
from icarus_ros.sim.episode import EpisodeResult, simulate
from icarus_ros.sim.no_physics import NoPhysics
from icarus_ros.sim.sensors import CameraSensors, PerceptSensors, Sensors, Tap
from icarus_ros.sim.simulator import Simulator
from icarus_ros.sim.world import World


@dataclass(frozen=True)
class Observers:
    """Who is shown an episode's cycles, and its raw messages."""

    of_cycles: Sequence[Callable[[Cycle], None]] = ()
    tap: Tap | None = None


MakeObservers = Callable[[Agent, Simulator | NoPhysics], Observers]


class Episodes:
    """Simulated time stands still while it stores and fits, so a seed repeats exactly."""

    def __init__(
        self,
        world: World,
        task: Task,
        experience: Experience,
        seed: int,
        physics: bool,
        report: Callable[[str], object] = logging.warning,
    ) -> None:
        self._world, self._task = world, task
        self._file = ExperienceWriter(experience, report)
        self._physics = physics
        self._origin = SIMULATED if physics else NO_PHYSICS
        # A sketch has no noise to outvote.
        self.settings = (
            world.mission.settings if physics else replace(world.mission.settings, confirm_frames=1)
        )
        self.estimates, self._samples = estimate(experience.attempts(self._origin), self.settings)
        self._chooser = StoredChooser(
            world.mission.domain, self.settings, experience, seed, self._origin
        )
        self._unsaved: list[Attempt] = []

    def episode(
        self,
        seed: int,
        camera: bool = False,
        make_observers: MakeObservers = lambda *_: Observers(),
    ) -> EpisodeResult:
        domain, chooser = self._world.mission.domain, self._chooser.chooser
        agent = Agent(
            domain,
            self.estimates,
            self.settings,
            new_run_id(),
            self._origin,
            chooser,
            map(fold, self._world.blocks),
        )
        simulator = (
            Simulator(self._world, seed, watched=camera)
            if self._physics
            else NoPhysics(self._world, seed)
        )
        with closing(simulator):
            observers = make_observers(agent, simulator)
            sensors: Sensors = PerceptSensors(simulator, observers.tap)
            if camera and isinstance(simulator, Simulator):
                sensors = CameraSensors(simulator, seed, self.settings.stale_after, observers.tap)
            episode = simulate(
                agent, self._task, simulator, partial(self._watch, observers), sensors
            )
        self.estimates.revise(self._samples.refit())
        return episode

    def save(self) -> None:
        """With physics each attempt is saved as it ends. A sketch's come too fast for that."""
        self._file.save(self._unsaved, self._chooser.name, self._chooser.news())
        self._unsaved = []

    def _watch(self, observers: Observers, cycle: Cycle) -> list[Revise]:
        self._unsaved += cycle.attempts
        self._samples.add(cycle.attempts)
        if (self._physics and (cycle.attempts or cycle.endings)) or len(self._unsaved) >= 500:
            self.save()
        for observer in observers.of_cycles:
            observer(cycle)
        return [Revise(models)] if not cycle.endings and (models := self._samples.refit()) else []
