"""Has a node's executor run the cycles that `Pacing` asks for."""

from collections.abc import Callable

from rclpy.clock import Clock, ClockType
from rclpy.node import Node

from icarus_ros.pacing import LOOK_SECONDS, Pacing

_AT_ONCE = 1
_LATER = round(LOOK_SECONDS * 1e9)
"""Nanoseconds."""


class CycleTimers:
    """A timer for the ticks, and one that is set when there is news.

    No cycle runs inside the callback that brings news. The executor first hands over all else that
    has come, so a step does not start while the message that denies its guard is unread.
    """

    def __init__(self, node: Node, pacing: Pacing, rate: float, now: Callable[[], float]) -> None:
        self._pacing = pacing
        self._now = now
        self._closed = False
        self._ticks = node.create_timer(1 / rate, self._tick)
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self._for_news = node.create_timer(LOOK_SECONDS, self._react, clock=steady)
        self._for_news.cancel()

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
        self._for_news.cancel()

    def _tick(self) -> None:
        self._pacing.tick(self._now())
        self._schedule()

    def _react(self) -> None:
        self._for_news.cancel()
        is_dealt_with = self._pacing.react(self._now())
        self._schedule(at_once=is_dealt_with)

    def _schedule(self, at_once: bool = True) -> None:
        if self._closed or not self._pacing.pending:
            return
        if at_once and self._pacing.due:
            self._set(_AT_ONCE)
        elif self._for_news.is_canceled():
            self._set(_LATER)

    def _set(self, nanoseconds: int) -> None:
        self._for_news.timer_period_ns = nanoseconds
        self._for_news.reset()
