"""Decides when cycles run: at each tick of the fixed rate, and between ticks when there is news.

A cycle between ticks is a cycle like any other, so it is recorded and replayed. Limits keep a flood
of messages from making many of them.
"""

import math
import time
from collections.abc import Callable

from icarus_ros.cognition.cycle import Request, Snapshot
from icarus_ros.cognition.matching.limits import TooLarge
from icarus_ros.cognition.news import FrameNews, watches_frames
from icarus_ros.rate_limit import RateLimit
from icarus_ros.runtime import Runtime

LOOK_SECONDS = 0.01
"""The least time between two looks at the messages of one topic."""

HURRIED_PER_SECOND = 100
"""The most cycles for results and requests, in the long run and in a burst."""

FRAME_SHARE = 0.2
FRAME_BURST = 0.6
FRAME_LEAST = 0.01
"""The cycles that count frames may take this share of the time, or so many seconds in a burst.

Each counts as lasting at least so long. So there are at most 20 a second, or 60 in a burst.
"""

CLOCK_SECONDS = 0.03
"""How long news waits for a simulation's clock to move on. No step starts while that stands still."""

CATCH_UP_SECONDS = 0.05
"""After a long cycle none runs for so long, or the messages that had to wait would pass for late."""


class Pacing:
    """Runs the cycles of a `runtime` in real time. Its `clock` is a steady one, and `now` is the agent's.

    The owner calls `tick` at the fixed rate. It passes on news with `hurry` and `hear`, and calls
    `react` while that is `pending`: at once if it is `due`, and otherwise a little later.
    """

    def __init__(self, runtime: Runtime, clock: Callable[[], float] = time.perf_counter) -> None:
        self.between_ticks = False
        """Whether the present cycle, or else the last, is one that news brought about."""
        self._runtime = runtime
        self._agent = runtime.agent
        self._clock = clock
        self._hurried = False
        self._has_held = False
        self._unread: set[str] = set()
        """The topics with messages that have not been looked at."""
        self._next_look: dict[str, float] = {}
        self._hurried_cycles = RateLimit(HURRIED_PER_SECOND, HURRIED_PER_SECOND)
        self._frame_seconds = RateLimit(FRAME_SHARE, FRAME_BURST)
        self._caught_up_at = -math.inf
        self._ended_at = -math.inf
        """When the last cycle did."""

    @property
    def pending(self) -> bool:
        return self._hurried or bool(self._unread) or self._runtime.awaits_slow_work

    @property
    def due(self) -> bool:
        return self._clock() >= self._caught_up_at and (self._may_hurry() or self._may_look())

    def hurry(self) -> None:
        """A result, a reply or a request has come."""
        self._hurried = True

    def hear(self, topic: str) -> None:
        """A message has come on a perceived topic."""
        if watches_frames(self._agent):
            self._unread.add(topic)

    def tick(self, now: float) -> None:
        """Run a cycle of the fixed rate, unless one has just run at this very time."""
        if self._clock() >= self._caught_up_at and now != self._agent.time:
            self.force_tick(now)

    def force_tick(self, now: float) -> None:
        """Run a cycle in any case, as is needed while the agent's clock stands still."""
        began = self._clock()
        self._run(self._runtime.look(now), began, between_ticks=False)

    def react(self, now: float) -> bool:
        """Deal with the news that is due. Returns False if it must wait, as for a simulation's clock."""
        if self._runtime.awaits_slow_work and self._runtime.slow_work_is_done():
            self.hurry()
        began = self._clock()
        awaits_clock = now == self._agent.time and began - self._ended_at < CLOCK_SECONDS
        if awaits_clock or not self.due:
            return False
        if self._may_hurry():
            self._hurried_cycles.use(1, began)
            self._run(self._runtime.look(now), began, between_ticks=True)
        else:
            self._look_for_news(now, began)
        return True

    def _may_hurry(self) -> bool:
        return self._hurried and self._hurried_cycles.left(self._clock()) >= 1

    def _may_look(self) -> bool:
        present = self._clock()
        return any(present >= self._next_look.get(topic, -math.inf) for topic in self._unread)

    def _look_for_news(self, now: float, began: float) -> None:
        snapshot = self._runtime.look(now)
        is_news = self._is_news(snapshot, may_count=self._frame_seconds.left(began) > 0)
        # However large a topic's messages are, looking at them takes at most half of the time.
        next_look = began + max(LOOK_SECONDS, 2 * (self._clock() - began))
        self._next_look.update(dict.fromkeys(self._unread, next_look))
        self._unread.clear()
        if is_news:
            self._run(snapshot, began, between_ticks=True)
            ended = self._clock()
            self._frame_seconds.use(max(FRAME_LEAST, ended - began), ended)

    def _is_news(self, snapshot: Snapshot, may_count: bool) -> bool:
        """A step is halted only once, so that needs no limit."""
        if self._agent.situation is None:
            return False
        news = FrameNews(snapshot, self._agent, self._agent.situation)
        try:
            return (may_count and news.counts) or news.halts
        except TooLarge:  # The next tick deals with that.
            return False

    def _run(self, snapshot: Snapshot, began: float, between_ticks: bool) -> None:
        settings = self._agent.settings
        self.between_ticks = between_ticks
        self._hurried = False
        self._unread.clear()
        deadline = began + settings.search_budget / settings.rate
        held = self._hold_requests(snapshot)
        self._runtime.step(snapshot, lambda _: self._clock() < deadline)
        self._runtime.requests[:0] = held
        self._ended_at = self._clock()
        if self._ended_at - began > settings.stale_after / 2:
            self._caught_up_at = self._ended_at + CATCH_UP_SECONDS
        if held or self._agent.has_more:
            self.hurry()

    def _hold_requests(self, snapshot: Snapshot) -> list[Request]:
        """Take the requests out of a cycle that shows a state which came and went before them.

        Else a press of a button would count for a task that was sent after it. None is held twice.
        """
        was_holding = self._has_held
        self._has_held = False
        if was_holding or not snapshot.scene.brief or watches_frames(self._agent):
            return []
        held = self._runtime.requests
        self._runtime.requests = []
        self._has_held = bool(held)
        return held
