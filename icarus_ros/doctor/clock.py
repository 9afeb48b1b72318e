"""Whether simulated time runs, and whether the doctor itself keeps up with the wall's."""

import math
import statistics
from collections import deque
from itertools import pairwise

from icarus_ros.doctor.expected import Expected
from icarus_ros.doctor.finding import Finding, fault, listed, note, ok
from icarus_ros.doctor.graph import Graph, Role
from icarus_ros.doctor.presence import Wanted, presence_fault

_CLOCK_TYPE = "rosgraph_msgs/msg/Clock"

_STOPPED_SECONDS = 1.0
"""Wall seconds for which a clock must stand still, to have stopped."""

_SLOW_TICK = 0.25
"""Wall seconds. If most of the doctor's tenths of a second take longer, its machine is overloaded."""


class ClockCheck:
    """Watches the robot's clock against the wall's."""

    def __init__(self, expected: Expected) -> None:
        self.runs = not expected.sim_time
        self._expected = expected
        self._now = 0.0
        self._moved_at = -math.inf
        self._walls: deque[float] = deque(maxlen=30)

    def tick(self, now: float, wall: float) -> None:
        if self._now and now != self._now:
            self._moved_at = wall
        self._now = now
        self._walls.append(wall)
        self.runs = not self._expected.sim_time or wall - self._moved_at < _STOPPED_SECONDS

    def overload(self) -> Finding | None:
        """A note, if messages may be late only because the doctor could not take them in time."""
        ticks = [after - before for before, after in pairwise(self._walls)]
        if not ticks or statistics.median(ticks) <= _SLOW_TICK:
            return None
        words = "it is too busy for the doctor to keep up, so what seems late may not be"
        return note(
            "this machine", words, "Free some of it, and look again. The agent would lag too."
        )

    def finding(self, graph: Graph) -> Finding:
        """The namespace's own clock counts, or else the one that all share."""
        expected = self._expected
        wanted = Wanted.of(expected, Role.PUBLISHER, "/clock", _CLOCK_TYPE)
        shared = wanted._replace(name="/clock")
        if not wanted.endpoints(graph) and shared.endpoints(graph):
            wanted = shared
        nodes = [endpoint.node for endpoint in wanted.endpoints(graph)]
        absence = presence_fault(wanted, expected, graph)
        if absence and not nodes:
            remedy = "Start the simulator, or check --namespace. For a real robot, leave out --use-sim-time."
            return fault(wanted.thing, absence.words, remedy)
        if absence:
            return absence
        if len(nodes) > 1:
            cause = f"{len(nodes)} clocks share the name, in {listed(nodes)}"
            return fault(wanted.thing, cause, "Stop all but one, or the time jumps between them.")
        if not self.runs:
            state = "has stopped" if self._now else "has not started"
            return fault(wanted.thing, f"the clock {state}", "Is the simulator paused? Let it run.")
        return ok(wanted.thing, "the clock runs")
