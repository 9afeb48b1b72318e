"""The agent and the simulator in one process, as fast as the machine allows."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

from icarus_ros.cognition.agent import CLOCK_JUMP, Agent
from icarus_ros.cognition.attempts import Verdict
from icarus_ros.cognition.cycle import Assign, Cycle, Result, Tell
from icarus_ros.cognition.scene import Scene
from icarus_ros.language.task import Task
from icarus_ros.runtime import Observer, Runtime, Senses, Worker
from icarus_ros.sim.actuator import AnySimulator, SimulatedActuator
from icarus_ros.sim.no_physics import NoPhysics
from icarus_ros.sim.sensors import PerceptSensors

DEFAULT_TIMEOUT = 600.0
"""Simulated seconds after which an episode ends, if its task sets no timeout."""

_IDLE_SECONDS = 0.5
"""Without physics, the time from one cycle to the next while the arm is at rest."""


@dataclass(frozen=True)
class EpisodeResult:
    """How an episode went. `achieved` and `towers` are measured in the simulator.

    `gain` is the sum of the changes in reward, each discounted by exp(-seconds / horizon). `steps` are
    those that succeeded.
    """

    achieved: bool
    attempts: int
    seconds: float
    towers: list[list[str]]
    gain: float
    reason: str
    steps: list[str]


class Score:
    """An observer that adds up an episode's `gain`, and lists its successful `steps`."""

    def __init__(self, agent: Agent) -> None:
        self.gain = 0.0
        self.steps: list[str] = []
        self._agent = agent
        self._reward: float | None = None

    def __call__(self, cycle: Cycle) -> None:
        self.steps += [each.step for each in cycle.attempts if each.verdict is Verdict.SUCCEEDED]
        if not (cycle.task and self._agent.debouncer.ready):
            return
        reward = cycle.rewards.total(cycle.beliefs)
        if self._reward is not None:
            horizon = self._agent.settings.horizon
            discount = math.exp(-cycle.snapshot.time / horizon) if horizon else 1.0
            self.gain += discount * (reward - self._reward)
        self._reward = reward


def simulate(
    agent: Agent,
    task: Task,
    simulator: AnySimulator,
    observers: Iterable[Observer] = (),
    workers: Iterable[Worker] = (),
    senses: Senses | None = None,
) -> EpisodeResult:
    """Give a new agent its task and run until that ends."""
    score = Score(agent)
    senses = senses or PerceptSensors(simulator)
    runtime = Runtime(agent, senses, SimulatedActuator(simulator), [*observers, score], workers)
    runtime.ask(Assign("task", replace(task, timeout=task.timeout or DEFAULT_TIMEOUT)))
    if simulator.world.mission.facts:
        runtime.ask(Tell(simulator.world.mission.facts))
    periods = 0
    while True:
        periods += _periods_to_wait(agent, simulator)
        cycle = runtime.tick(periods / agent.settings.rate)
        if cycle.endings:
            break
    ending = cycle.endings[0]
    true_scene = Scene.of(simulator.percepts(noise=0))
    truth = agent.compiled.inference.infer(true_scene, None, task.goal, cycle.remembered)
    return EpisodeResult(
        achieved=ending.result is Result.SUCCEEDED and not cycle.rewards.goal.unmet(truth),
        attempts=ending.attempts,
        seconds=ending.seconds,
        towers=simulator.towers(),
        gain=score.gain,
        reason=ending.reason,
        steps=score.steps,
    )


def _periods_to_wait(agent: Agent, simulator: AnySimulator) -> int:
    """Nothing changes without physics during a move, so the cycles until its end can be left out."""
    if not isinstance(simulator, NoPhysics) or agent.cycles == 0:
        return 1
    trip = simulator.motion
    seconds = trip.due - simulator.time if trip and not trip.result else _IDLE_SECONDS
    return max(1, math.ceil(min(seconds, CLOCK_JUMP) * agent.settings.rate))
