"""Says when the next cycle is due, in a program that asks for its own percepts."""

import math
import time
from enum import Enum, auto
from threading import Event

from icarus_ros.cognition.agent import Agent
from icarus_ros.pacing import HURRIED_PER_SECOND
from icarus_ros.rate_limit import RateLimit


class Cause(Enum):
    """Why a cycle is due."""

    TICK = auto()
    RESULT = auto()
    MORE_TO_DO = auto()


class Sleeper:
    """Waits for an agent's next cycle.

    `ended` is set when an action has ended. With none, there are only the ticks.
    """

    def __init__(self, agent: Agent, ended: Event | None) -> None:
        self._agent = agent
        self._ended = ended
        self._next_tick = -math.inf
        self._hurried_cycles = RateLimit(HURRIED_PER_SECOND, HURRIED_PER_SECOND)

    def sleep(self) -> Cause:
        """Return when a cycle is due, and say why it is."""
        present = time.monotonic()
        ended = self._ended
        if ended and present < self._next_tick and self._hurried_cycles.left(present) >= 1:
            if self._agent.has_more and not ended.is_set():
                self._hurried_cycles.use(1, present)
                return Cause.MORE_TO_DO
            if ended.wait(self._next_tick - present):
                ended.clear()
                self._hurried_cycles.use(1, time.monotonic())
                return Cause.RESULT
        time.sleep(max(0.0, self._next_tick - time.monotonic()))
        self._next_tick = time.monotonic() + 1 / self._agent.settings.rate
        return Cause.TICK
