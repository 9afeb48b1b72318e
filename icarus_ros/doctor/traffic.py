"""How often a topic's messages come, and what to do if they are late."""

from icarus_ros.doctor.expected import Expected
from icarus_ros.doctor.finding import Finding, listed, unchecked
from icarus_ros.doctor.graph import Graph
from icarus_ros.doctor.presence import Wanted
from icarus_ros.perception.timing import Timing

_ANOTHER_CLOCK = 86_400.0
"""Seconds. A stamp that is further from its arrival is on another clock."""


class Traffic:
    """The arrivals on one topic."""

    def __init__(self) -> None:
        self.messages = 0
        self.last = 0.0
        self._first = 0.0
        self._timed = 0

    def hear(self, received: float) -> None:
        self.messages += 1
        self.last = received
        if received:  # A simulated clock reads zero until it is first heard.
            self._first = self._first or received
            self._timed += 1

    def __str__(self) -> str:
        if self._timed < 2 or self.last <= self._first:
            return "1 message" if self.messages == 1 else f"{self.messages} messages"
        rate = (self._timed - 1) / (self.last - self._first)
        return f"{rate:.0f} Hz" if rate >= 10 else f"{rate:.2g} Hz"


def untimed(thing: str) -> Finding:
    return unchecked(thing, "nothing can be timed until the clock runs")


def remedy_for_silence(wanted: Wanted, graph: Graph) -> str:
    nodes = listed(endpoint.node for endpoint in wanted.endpoints(graph))
    return f"See the log of {nodes}. If the topic is only slow, give a longer --wait."


def remedy_for_lag(lag: float, expected: Expected) -> str:
    """What to do about messages that come so many seconds after their stamps."""
    if lag > _ANOTHER_CLOCK and not expected.sim_time:
        return (
            "The stamps look like simulated time. Give --use-sim-time and launch with "
            "use_sim_time:=true, or else turn use_sim_time off in the publisher."
        )
    return "Keep the machines' clocks in step, as with chrony, or cut the publisher's latency."


def remedy_for_lateness(timing: Timing, traffic: Traffic, expected: Expected) -> str:
    """What to do about a topic whose news is too old for the agent."""
    if timing.stamp is not None and traffic.last > timing.arrived:
        return "Have the publisher stamp each message with the time of its measurement."
    if timing.lag > expected.stale_after / 2:
        return remedy_for_lag(timing.lag, expected)
    return f"Publish it more often than every {expected.stale_after:g} s, or raise `stale_after`."


def doubt_about_stamps(timing: Timing) -> str:
    """Why the age of a stream's messages is unknown, though the agent takes them. Empty if it is known."""
    if timing.stamp is None:
        return "its stamps are zero, so its latency is unknown"
    if timing.stamp - timing.arrived > _ANOTHER_CLOCK:
        return (
            "its stamps are on the wall's clock and not the simulator's, so its latency is unknown"
        )
    return ""
