"""What is watched of an episode in a world of either sort, and what comes of it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from icarus_ros.cognition.agent import Agent
from icarus_ros.cognition.attempts import Verdict
from icarus_ros.cognition.cycle import Cycle
from icarus_ros.learning.estimates import Estimates
from icarus_ros.messages.conversion import Message
from icarus_ros.runtime import Observer

Tap = Callable[[str, float, Message], None]
"""Is shown each message that a simulator node would publish, with its topic and time."""


@dataclass(frozen=True)
class Observers:
    """Who is shown an episode's cycles, and its raw messages."""

    of_cycles: Sequence[Observer] = ()
    tap: Tap | None = None


MakeObservers = Callable[[Agent, Any], Observers]
"""Is given an agent that is about to start, and its simulator, of which a scripted world has none."""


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


class Series(Protocol):
    """Successive episodes in one world, each of which learns from those before."""

    estimates: Estimates

    def episode(self, seed: int, make_observers: MakeObservers = ...) -> EpisodeResult: ...

    def save(self) -> None:
        """Store what has not been stored yet."""
