"""The agent and the simulator in one process, as fast as the machine allows."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import count

from icarus_ros.cognition.agent import Agent
from icarus_ros.cognition.records import Assign, Cycle, Request, Result
from icarus_ros.cognition.scene import Scene
from icarus_ros.language.task import Task
from icarus_ros.sim.actuator import SimulatedActuator
from icarus_ros.sim.eyes import Eyes, PlainEyes
from icarus_ros.sim.simulator import Simulator

DEFAULT_TIMEOUT = 600.0
"""Simulated seconds after which an episode ends, if its task sets no timeout."""

Watch = Callable[[Cycle], Iterable[Request]]
"""Sees each cycle, and may make requests of the next."""


@dataclass(frozen=True)
class Episode:
    """How an episode went. `achieved` and `towers` are measured in the simulator."""

    achieved: bool
    attempts: int
    seconds: float
    towers: list[list[str]]
    reason: str


def run_episode(
    agent: Agent,
    task: Task,
    simulator: Simulator,
    watch: Watch = lambda _: (),
    eyes: Eyes | None = None,
) -> Episode:
    """Give a new agent its task and run until that ends."""
    actuator, eyes = SimulatedActuator(simulator), eyes or PlainEyes(simulator)
    requests: list[Request] = [
        Assign("task", replace(task, timeout=task.timeout or DEFAULT_TIMEOUT))
    ]
    for number in count(1):
        cycle = agent.step(eyes.look(number / agent.settings.rate), actuator.drain(), requests)
        eyes.notice(cycle)
        for command in cycle.commands:
            actuator.submit(command)
        requests = list(watch(cycle))
        if cycle.endings:
            break
    ending = cycle.endings[0]
    truth = agent.knowledge.inference.infer(Scene.of(simulator.percepts(noise=0)), goal=task.goal)
    achieved = ending.result is Result.SUCCEEDED and all(fact in truth for fact in task.goal)
    return Episode(achieved, ending.attempts, ending.seconds, simulator.towers(), ending.reason)
