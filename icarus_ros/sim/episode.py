"""The agent and the simulator in one process, as fast as the machine allows."""

import math
from collections.abc import Iterable
from dataclasses import replace

from icarus_ros.cognition.agent import CLOCK_JUMP, Agent
from icarus_ros.cognition.cycle import Assign, Result, Tell
from icarus_ros.cognition.scene import Scene
from icarus_ros.language.task import Task
from icarus_ros.runtime import Observer, Runtime, Senses, Worker
from icarus_ros.sim.actuator import AnySimulator, SimulatedActuator
from icarus_ros.sim.no_physics import NoPhysics
from icarus_ros.sim.sensors import PerceptSensors
from icarus_ros.sim.watching import EpisodeResult, Score

DEFAULT_TIMEOUT = 600.0
"""Simulated seconds after which an episode ends, if its task sets no timeout."""

_IDLE_SECONDS = 0.5
"""Without physics, the time from one cycle to the next while the arm is at rest."""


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
    result = EpisodeResult(
        achieved=ending.result is Result.SUCCEEDED and not cycle.rewards.goal.unmet(truth),
        attempts=ending.attempts,
        seconds=ending.seconds,
        towers=simulator.towers(),
        gain=score.gain,
        reason=ending.reason,
        steps=score.steps,
    )
    runtime.take_in_what_was_learned((periods + 1) / agent.settings.rate)
    return result


def _periods_to_wait(agent: Agent, simulator: AnySimulator) -> int:
    """Nothing changes without physics during a move, so the cycles until its end can be left out."""
    if not isinstance(simulator, NoPhysics) or agent.cycles == 0:
        return 1
    trip = simulator.motion
    seconds = trip.due - simulator.time if trip and not trip.result else _IDLE_SECONDS
    return max(1, math.ceil(min(seconds, CLOCK_JUMP) * agent.settings.rate))
