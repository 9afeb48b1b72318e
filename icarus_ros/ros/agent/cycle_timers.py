"""Has a node's executor run the cycles that `Pacing` asks for."""

from collections.abc import Callable

from rclpy.clock import Clock, ClockType
from rclpy.node import Node

from icarus_ros.pacing import LOOK_SECONDS, Pacing


class CycleTimers:
    """A timer for the ticks, a guard condition for news, and a timer for the news that had to wait.

    No cycle runs inside the callback that brings news. The executor first hands over all else that
    has come, so a step does not start while the message that denies its guard is unread.
    """

    def __init__(self, node: Node, pacing: Pacing, rate: float, now: Callable[[], float]) -> None:
        self._node = node
        self._pacing = pacing
        self._now = now
        self._closed = False
        self._ticks = node.create_timer(1 / rate, self._tick)
        self._at_once = node.create_guard_condition(self._react)
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self._later = node.create_timer(LOOK_SECONDS, self._react, clock=steady)
        self._later.cancel()

    def hurry(self) -> None:
        self._pacing.hurry()
        self._schedule()

    def hear(self, topic: str) -> None:
        self._pacing.hear(topic)
        self._schedule()

    def force_tick(self) -> None:
        self._pacing.force_tick(self._now())
        self._schedule()

    def close(self) -> None:
        self._closed = True
        self._ticks.cancel()
        self._later.cancel()
        self._node.destroy_guard_condition(self._at_once)

    def _tick(self) -> None:
        self._pacing.tick(self._now())
        self._schedule()

    def _react(self) -> None:
        if self._closed:
            return
        self._later.cancel()
        is_dealt_with = self._pacing.react(self._now())
        self._schedule(at_once=is_dealt_with)

    def _schedule(self, at_once: bool = True) -> None:
        if self._closed or not self._pacing.pending:
            return
        if at_once and self._pacing.due:
            self._at_once.trigger()
        elif self._later.is_canceled():
            self._later.reset()
