"""The agent and the simulator in one process, as fast as the machine allows."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from icarus_ros.cognition.agent import CLOCK_JUMP, Agent
from icarus_ros.cognition.attempts import Verdict
from icarus_ros.cognition.cycle import Assign, Cycle, Request, Result, Tell
from icarus_ros.cognition.scene import Scene
from icarus_ros.language.task import Task
from icarus_ros.perception.hands import with_hands
from icarus_ros.sim.actuator import AnySimulator, SimulatedActuator
from icarus_ros.sim.no_physics import NoPhysics
from icarus_ros.sim.sensors import PerceptSensors, Sensors

DEFAULT_TIMEOUT = 600.0
"""Simulated seconds after which an episode ends, if its task sets no timeout."""

Watch = Callable[[Cycle], Iterable[Request]]
"""Sees each cycle, and may make requests of the next."""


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


def simulate(
    agent: Agent,
    task: Task,
    simulator: AnySimulator,
    watch: Watch = lambda _: (),
    sensors: Sensors | None = None,
) -> EpisodeResult:
    """Give a new agent its task and run until that ends."""
    actuator = SimulatedActuator(simulator)
    sensors = sensors or PerceptSensors(simulator)
    settings = agent.settings
    requests: list[Request] = [
        Assign("task", replace(task, timeout=task.timeout or DEFAULT_TIMEOUT)),
        *([Tell(facts)] if (facts := simulator.world.mission.facts) else []),
    ]
    number = 0
    gain = 0.0
    steps = []
    level: float | None = None
    while True:
        number += _cycles_to_wait(agent, simulator) if isinstance(simulator, NoPhysics) else 1
        cycle = agent.step(
            with_hands(sensors.look(number / settings.rate), agent.compiled.domain),
            actuator.drain(),
            requests,
        )
        sensors.notice(cycle)
        for command in cycle.commands:
            actuator.submit(command)
        requests = list(watch(cycle))
        steps += [a.step for a in cycle.attempts if a.verdict is Verdict.SUCCEEDED]
        if cycle.task and agent.debouncer.ready:
            before = level
            level = cycle.rewards.total(cycle.beliefs)
            fading = math.exp(-simulator.time / settings.horizon) if settings.horizon else 1.0
            gain += fading * (level - before) if before is not None else 0.0
        if cycle.endings:
            break
    ending = cycle.endings[0]
    truth = agent.compiled.inference.infer(
        Scene.of(simulator.percepts(noise=0)), None, task.goal, cycle.remembered
    )
    achieved = ending.result is Result.SUCCEEDED and not cycle.rewards.goal.unmet(truth)
    return EpisodeResult(
        achieved, ending.attempts, ending.seconds, simulator.towers(), gain, ending.reason, steps
    )


def _cycles_to_wait(agent: Agent, simulator: NoPhysics) -> int:
    """Nothing changes without physics during a move, so the cycles until its end can be left out."""
    trip = simulator.motion
    seconds = trip.due - simulator.time if trip and not trip.result else 0.5 * (agent.cycles > 0)
    return max(1, math.ceil(min(seconds, CLOCK_JUMP) * agent.settings.rate))
