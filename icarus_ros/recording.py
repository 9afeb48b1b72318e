"""Records an agent's cycles in its own process, on the topics that the nodes would use."""

import time
from collections.abc import Callable
from pathlib import Path

from icarus_ros.bags.types import make
from icarus_ros.bags.writer import BagWriter
from icarus_ros.cognition.agent import Agent
from icarus_ros.cognition.cycle import Cycle
from icarus_ros.errors import IcarusError
from icarus_ros.learning.estimates import Estimates
from icarus_ros.messages.conversion import Message, attempt_message
from icarus_ros.perception.frames import TF_STATIC
from icarus_ros.replay.journal import Journal


class Recording:
    """An observer that adds one run to a bag. Messages are spaced as the agent's time is."""

    def __init__(self, bag: BagWriter, agent: Agent, estimates: Estimates, frame: str) -> None:
        self._bag = bag
        self._began = bag.end or time.time()
        self._first: float | None = None
        self._journal = Journal(agent, estimates, frame)

    def tap(self, topic: str, now: float, message: Message) -> None:
        if self._first is None:
            self._first = now
        latched = topic in (TF_STATIC, "agent/attempts")
        self._bag.write("/" + topic.lstrip("/"), self._began + now - self._first, message, latched)

    def __call__(self, cycle: Cycle) -> None:
        self.tap("agent/cycle", cycle.snapshot.time, self._journal.message(make, cycle, 0.0))
        for attempt in cycle.attempts:
            self.tap("agent/attempts", cycle.snapshot.time, attempt_message(make, attempt))
            self._bag.flush()


class RobotRecording:
    """A recording that never interrupts a robot. As on the node, it stops at a full disk, and says so."""

    def __init__(
        self, folder: Path, agent: Agent, estimates: Estimates, report: Callable[[str], object]
    ) -> None:
        self._bag = BagWriter(folder)
        self._recording = Recording(self._bag, agent, estimates, "")
        self._report = report
        self._stopped = False

    def __call__(self, cycle: Cycle) -> None:
        self._unless_stopped(lambda: self._recording(cycle))

    def close(self) -> None:
        self._unless_stopped(self._bag.close)

    def _unless_stopped(self, write: Callable[[], None]) -> None:
        if self._stopped:
            return
        try:
            write()
        except IcarusError as error:
            self._stopped = True
            self._report(f"recording has stopped: {error}")
