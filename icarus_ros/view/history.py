"""Keeps an agent's cycles so that any of them can be brought back to life."""

import time
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from operator import attrgetter
from threading import Lock
from typing import Any
from uuid import uuid4

from icarus_ros.bags.decoding import decode_as
from icarus_ros.bags.types import known_types
from icarus_ros.cognition.attempts import Attempt
from icarus_ros.errors import IcarusError
from icarus_ros.explanation.narration import account
from icarus_ros.messages.conversion import CYCLE, Message
from icarus_ros.replay.baseline import CARRIES_BASELINE, Baselines
from icarus_ros.replay.inputs import read_inputs
from icarus_ros.view.belief_changes import BeliefChange
from icarus_ros.view.events import ENDING, Event
from icarus_ros.view.heard_cycle import HeardCycle
from icarus_ros.view.moment import Moment
from icarus_ros.view.outline import events_at, task_so_far
from icarus_ros.view.replay import Replay
from icarus_ros.view.skimming import Skimmer, time_of
from icarus_ros.view.spool import Spool
from icarus_ros.view.story import Story
from icarus_ros.view.time_axis import TimeAxis
from icarus_ros.view.timeline import Timeline
from icarus_ros.view.timeline_window import describe_window

LIVE_CYCLES = 6000
LIVE_EVENTS = 20_000
LIVE_SECONDS = 12 * 3600.0  # Of the timeline.
RECENT_SECONDS = 5.0  # For so long, a belief has just changed.
NO_CYCLES = "Waiting for the agent."
_RECENT_CHANGES = 50
_OLD_ENDINGS = 100
_LIVE_BASELINES = 4
_INDEX = attrgetter("index")


class Absent(IcarusError):
    """The history does not have the cycle that is asked for."""


class History:
    """An agent's cycles, in a temporary file, with their story and their timeline.

    A `live` one keeps only the newest, but tells of earlier ones too.

    A moment is rebuilt by replaying from the checkpoint before it, when it is asked for, so a
    history that nobody watches does next to no work. `losses` say what of a bag could not be read.
    """

    def __init__(self, live: bool) -> None:
        self.live = live
        self.id = uuid4().hex
        self.losses: list[str] = []
        self.heard_at = time.monotonic()
        self._spool = Spool()
        self._axis = TimeAxis()
        self._story = Story()
        self._timeline = Timeline()
        self._baselines = Baselines(_LIVE_BASELINES if live else None)
        self._skimmer: Skimmer | None = None
        self._storing = Lock()
        self._replaying = Lock()
        self._replayed: tuple[int, Replay] | None = None
        """The last replay, and the index that it has come to."""

    @property
    def span(self) -> tuple[int, int] | None:
        """The first and last index that it has."""
        return (self._spool.first, self._spool.count - 1) if self._spool.count else None

    def describe(self) -> dict[str, Any]:
        """What it has, and for how many seconds a live agent has been silent."""
        with self._storing:
            return {
                "id": self.id,
                "live": self.live,
                "span": self.span,
                "end": self._axis.end,
                "episodes": self._story.episodes,
                "rate": self._axis.rate,
                "silence": time.monotonic() - self.heard_at if self.live else 0.0,
                "losses": self.losses,
            }

    def add_cycle(self, data: bytes) -> None:
        """A serialised `Cycle`."""
        with self._storing:
            now = time_of(data)
            if self._is_uneventful(data, now):
                self._axis.add_next(now)
            else:
                self._read(data, now)
            if CARRIES_BASELINE.encode() in data:
                self._baselines.notice(decode_cycle(data).checkpoint)
            self._spool.add(data)
            if self.live:
                self.heard_at = time.monotonic()
                if self._spool.count - self._spool.first >= 1.1 * LIVE_CYCLES:
                    self._forget_before(self._spool.count - LIVE_CYCLES)

    def add_attempt(self, attempt: Attempt) -> None:
        with self._storing:
            self._story.add_attempt(attempt)
            self._timeline.add_attempt(attempt)

    def events(self) -> list[Event]:
        with self._storing:
            return list(self._story.events)

    def timeline(self, start: float | None = None, end: float | None = None) -> dict[str, Any]:
        """The part between two positions; by default all. Its `offset` gives the agent's time there."""
        with self._storing:
            last = self._axis.end
            first = max(last - LIVE_SECONDS, 0.0) if self.live else 0.0
            end = last if end is None else min(max(end, first), last)
            start = first if start is None else min(max(start, first), end)
            window = describe_window(self._timeline.bars, start, end)
            return window | {
                "whole": (first, last),
                "offset": self._axis.offset_between(start, end),
            }

    def index_at(self, position: float) -> int:
        with self._storing:
            return self._axis.index_at(position)

    def index_of(self, run: str, number: int) -> int:
        with self._storing:
            index = self._axis.index_of(run, number)
        if index is None:
            raise Absent(f"Cycle {number} of that run is not among those that the viewer has.")
        return index

    def explain_endings(self) -> None:
        """Format 1 does not say why a task ended, but a replay may."""
        unexplained = [each for each in self.events() if each.kind == ENDING and not each.reason]
        for event in unexplained[:_OLD_ENDINGS]:
            with suppress(IcarusError), self.moment(event.index) as moment:
                replay = moment.faithful_replay
                endings = replay.replayed.endings if replay else ()
                event.reason = "; ".join(account(e.attempts, e.seconds, e.reason) for e in endings)

    @contextmanager
    def moment(self, index: int | None) -> Iterator[Moment]:
        """The moment at `index`, or the newest if that is None or too high. It is good within the block."""
        with self._replaying:
            reached, replay = self._replayed or (None, None)
            self._replayed = None
            with self._storing:
                index = self._checked(index)
                messages, goes_on = self._leading_to(index, reached)
                recorded = decode_cycle(next(self._spool.backwards(index)))
                known = self._known_of(index, recorded.task)
            replay = replay if goes_on else None
            for message in messages:
                if replay:
                    replay.advance(message)
                else:
                    replay = Replay(message, self._baselines)
            self._replayed = (index, replay) if replay else None
            inputs = replay.inputs if replay else read_inputs(recorded)
            yield Moment(recorded=recorded, inputs=inputs, replay=replay, **known)

    def _is_uneventful(self, data: bytes, now: float) -> bool:
        story = self._story
        may_be = story.is_joined and now < story.due and self._axis.runs_on_to(now)
        return may_be and self._skimmer is not None and self._skimmer.is_uneventful(data)

    def _read(self, data: bytes, now: float) -> None:
        message = decode_cycle(data)
        axis = self._axis
        before = axis.end
        missed = axis.missed_before(message.run, message.number)
        cycle = HeardCycle.of(message, axis.count, missed)
        axis.add(message.run, message.number, now)
        cycle.position = axis.end
        self._story.add_cycle(cycle, self._timeline.steps)
        self._timeline.add_cycle(cycle, before, self._story.tasks.text_of(message.task))
        self._story.tasks.forget_ended(cycle)
        axis.rate = self._story.settings.rate
        self._skimmer = Skimmer(data, cycle)

    def _forget_before(self, index: int) -> None:
        self._spool.forget_before(index)
        self._axis.forget_before(index)
        self._timeline.bars.forget_before(self._axis.end - LIVE_SECONDS)
        del self._story.events[:-LIVE_EVENTS]
        del self._story.changes[: bisect_left(self._story.changes, index, key=_INDEX)]

    def _checked(self, index: int | None) -> int:
        span = self.span
        if span is None:
            raise IcarusError(NO_CYCLES)
        first, last = span
        if index is not None and index < first:
            raise Absent(
                f"That is too long ago. A live page keeps the last {LIVE_CYCLES:,} cycles."
            )
        return last if index is None else min(index, last)

    def _leading_to(self, index: int, reached: int | None) -> tuple[list[Message], bool]:
        """The cycles to replay up to `index`, and whether they go on from the one that was `reached`.

        Otherwise the first has a checkpoint. There are none if a gap comes before any checkpoint does.
        """
        messages: list[Message] = []
        for steps_back, data in enumerate(self._spool.backwards(index)):
            message = decode_cycle(data)
            later = messages[-1] if messages else None
            if later and (message.run, message.number) != (later.run, later.number - 1):
                break
            if index - steps_back == reached:
                return messages[::-1], True
            messages.append(message)
            if self._baselines.can_complete(message.checkpoint):
                return messages[::-1], False
        return [], False

    def _known_of(self, index: int, task: str) -> dict[str, Any]:
        """The fields of a `Moment` that the story and the axis give."""
        events = self._story.events
        return {
            "index": index,
            "position": self._axis.position_of(index),
            "episode": self._axis.stretch_of(index).episode,
            "is_newest": index == self._spool.count - 1,
            "task": task_so_far(events, index, task),
            "events": events_at(events, index),
            "changes": self._recent_changes(index),
        }

    def _recent_changes(self, index: int) -> list[BeliefChange]:
        """The last one counts however long ago it was, if no gap has come since."""
        changes = self._story.changes
        end = bisect_right(changes, index, key=_INDEX)
        unbroken_from = self._axis.stretch_of(index).index
        since = self._axis.position_of(index) - RECENT_SECONDS
        latest = changes[max(end - _RECENT_CHANGES, 0) : end]
        unbroken = [each for each in reversed(latest) if each.index >= unbroken_from]
        return [each for each in unbroken if each.position >= since] or unbroken[:1]


def decode_cycle(data: bytes) -> Message:
    """Its fields have been the same in every version."""
    return decode_as(known_types(), CYCLE, data)
