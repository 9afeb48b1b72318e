"""Keeps an agent's cycles so that any of them can be brought back to life."""

import time
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from threading import Lock
from uuid import uuid4

from icarus_ros.bags.decoding import decode_as
from icarus_ros.bags.types import known_types
from icarus_ros.cognition.attempts import Attempt
from icarus_ros.errors import IcarusError
from icarus_ros.explanation.narration import account
from icarus_ros.messages.conversion import CYCLE, Message
from icarus_ros.replay.baseline import CARRIES_BASELINE, Baselines
from icarus_ros.view.moment import Moment
from icarus_ros.view.skimming import Skimmer
from icarus_ros.view.spool import Spool
from icarus_ros.view.story import ENDING, Event, Story

LIVE_CYCLES = 6000
LIVE_EVENTS = 20_000
_OLD_ENDINGS = 100
_LIVE_BASELINES = 4


class History:
    """An agent's cycles, in a temporary file.

    A `live` one keeps only the newest, but tells of earlier ones too.

    A moment is rebuilt by replaying from the checkpoint before it, when it is asked for, so a
    history that nobody watches does next to no work. `losses` say what of a bag could not be read.
    """

    def __init__(self, live: bool) -> None:
        self.live = live
        self.id = uuid4().hex
        self.run = ""
        self.losses: list[str] = []
        self.heard_at = time.monotonic()
        self._spool = Spool()
        self._story = Story()
        self._baselines = Baselines(_LIVE_BASELINES if live else None)
        self._skimmer: Skimmer | None = None
        self._stretches: list[int] = []
        """The index at which each unbroken run of cycles begins."""
        self._storing = Lock()
        self._replaying = Lock()
        self._shown: tuple[int, Moment] | None = None

    @property
    def span(self) -> tuple[int, int] | None:
        """The first and last index that it has."""
        return (self._spool.first, self._spool.count - 1) if self._spool.count else None

    def add_cycle(self, data: bytes) -> None:
        """A serialised `Cycle`."""
        with self._storing:
            if not (self._story.domain and self._skimmer and self._skimmer.is_uneventful(data)):
                self._read(data)
            if CARRIES_BASELINE.encode() in data:
                self._baselines.notice(decode_cycle(data).checkpoint)
            self._spool.add(data)
            if self.live:
                self.heard_at = time.monotonic()
                if self._spool.count - self._spool.first >= 1.1 * LIVE_CYCLES:
                    self._spool.forget_before(self._spool.count - LIVE_CYCLES)
                    del self._story.events[:-LIVE_EVENTS]

    def add_attempt(self, attempt: Attempt) -> None:
        with self._storing:
            self._story.add_attempt(attempt)

    def events(self) -> list[Event]:
        with self._storing:
            return list(self._story.events)

    def explain_endings(self) -> None:
        """Format 1 does not say why a task ended, but a replay may."""
        unexplained = [each for each in self.events() if each.kind == ENDING and not each.reason]
        for event in unexplained[:_OLD_ENDINGS]:
            with suppress(IcarusError), self.moment(event.index) as (_, moment):
                if moment.faithful:
                    endings = moment.replayed.endings
                    event.reason = "; ".join(
                        account(e.attempts, e.seconds, e.reason) for e in endings
                    )

    @contextmanager
    def moment(self, index: int | None) -> Iterator[tuple[int, Moment]]:
        """The moment nearest to `index`, or the newest, with its index. It is good within the block.

        Cycles that come after a gap, and before the next checkpoint, cannot be rebuilt.
        """
        with self._replaying:
            shown = self._shown
            self._shown = None
            with self._storing:
                index, messages = self._nearest(index, shown[0] if shown else -2)
            moment = shown[1] if shown and not (messages and self._can_begin(messages[0])) else None
            for message in messages:
                if moment:
                    moment.advance(message)
                else:
                    moment = Moment(message, self._baselines)
            assert moment
            self._shown = index, moment
            yield self._shown

    def _read(self, data: bytes) -> None:
        message = decode_cycle(data)
        follows = self._skimmer.number + 1 if self._skimmer else None
        self._story.add_cycle(self._spool.count, message)
        if (message.run, message.number) != (self.run, follows):
            self._stretches.append(self._spool.count)
        self._skimmer = Skimmer(data, message)
        self.run = message.run

    def _nearest(self, index: int | None, shown: int) -> tuple[int, list[Message]]:
        """An index, and the cycles that lead up to it from a checkpoint, or from the one that is `shown`."""
        span = self.span
        if span is None:
            raise IcarusError("Waiting for the agent.")
        index = span[1] if index is None else min(max(index, span[0]), span[1])
        later = (i for i in range(index + 1, span[1] + 1) if self._can_begin(self._at(i)))
        earlier = (start - 1 for start in reversed(self._stretches) if span[0] < start <= index)
        for other in chain([index], later, earlier):
            messages = self._leading_to(other, shown)
            if messages is not None:
                return other, messages
        raise IcarusError(
            "Waiting for the agent's next checkpoint."
            if self.live
            else "No cycle has a checkpoint."
        )

    def _leading_to(self, index: int, shown: int) -> list[Message] | None:
        start = self._stretches[bisect_right(self._stretches, index) - 1]
        messages: list[Message] = []
        for at, data in zip(
            range(index, start - 1, -1), self._spool.backwards(index), strict=False
        ):
            if at == shown:
                return messages[::-1]
            messages.append(decode_cycle(data))
            if self._can_begin(messages[-1]):
                return messages[::-1]
        return None

    def _can_begin(self, message: Message) -> bool:
        """Whether a replay can begin with a cycle."""
        return self._baselines.can_complete(message.checkpoint)

    def _at(self, index: int) -> Message:
        return decode_cycle(next(self._spool.backwards(index)))


def decode_cycle(data: bytes) -> Message:
    """Its fields have been the same in every version."""
    return decode_as(known_types(), CYCLE, data)
