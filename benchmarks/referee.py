"""Runs a world through the simulated camera, and holds the agent to the simulator's true state."""

import tempfile
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

import yaml

from icarus_ros.cognition.attempts import Start, Verdict
from icarus_ros.cognition.cycle import Result
from icarus_ros.learning.experience import Experience
from icarus_ros.sim.episodes import Episodes
from icarus_ros.sim.watching import Observers
from icarus_ros.sim.world import load_world


@dataclass
class Referee:
    """Looks at the simulator on every cycle. Goals are made of `on`.

    `wrong_for` is the longest that the goal had been false when the agent said that it held.
    `buried_grasps` counts the fingers closing on a block with another on it, or else
    `pushed_into_gripper` does, if a person is moving that block. `undone` counts the
    moves started while the goal was true. `durations` are those of the moves that succeeded.
    """

    simulator: object = None
    wrong_for: float = 0.0
    succeeded_falsely: bool = False
    buried_grasps: int = 0
    pushed_into_gripper: int = 0
    undone: int = 0
    reached: bool = False
    durations: list = field(default_factory=list)
    _false_since: float | None = 0.0
    _holding: str | None = None

    def make_observers(self, agent, simulator):
        self.simulator = simulator
        return Observers([self])

    def __call__(self, cycle):
        simulator = self.simulator
        true = {(top, base) for tower in simulator.towers() for base, top in pairwise(tower)}
        holds = all(row in true for _, row in simulator.world.mission.task.goal)
        if holds:
            self._false_since = None
        elif self._false_since is None:
            self._false_since = simulator.time - 0.1  # As early as the last cycle.
        succeeded = any(ending.result is Result.SUCCEEDED for ending in cycle.endings)
        self.succeeded_falsely |= succeeded and not holds
        claimed = succeeded or cycle.idle == "the goal holds"
        if claimed and not holds:
            self.wrong_for = max(self.wrong_for, simulator.time - self._false_since)
        self.reached |= claimed and holds
        self.undone += holds and any(isinstance(command, Start) for command in cycle.commands)
        self.durations += [
            a.end - a.start for a in cycle.attempts if a.verdict is Verdict.SUCCEEDED
        ]
        held = simulator.holding
        tabletop = simulator.tabletop
        if held and held != self._holding:
            buried = any(tabletop.rests_on(top, held) for top in tabletop.cubes)
            if held in simulator.person.holding:
                self.pushed_into_gripper += buried
            else:
                self.buried_grasps += buried
        self._holding = held


def play(fields, seed):
    """The episode of a world file with these fields, as `icarus run --camera` runs it, and its referee."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "world.yaml").write_text(yaml.safe_dump(fields))
        world = load_world(path)
    referee = Referee()
    with Experience(None) as experience:
        series = Episodes(world, experience, seed, physics=True, camera=True)
        episode = series.episode(seed, make_observers=referee.make_observers)
    referee.simulator = None
    return episode, referee
