"""The actuator that sends each `*action` to its action server, service or topic."""

import time
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from icarus_ros.actuation.outlet import Judge, Outlet
from icarus_ros.cognition.attempts import (
    Actuator,
    Cancel,
    Command,
    Outcome,
    Report,
    Start,
    Status,
    Unavailable,
)
from icarus_ros.errors import IcarusError

DISCOVERY_PATIENCE = 3.0
"""Seconds in which to find a server that an action's arguments name. After that it has an outage."""


class Destination(NamedTuple):
    """Where an action goes. Its `outlet` is fixed, or else depends on the arguments, as its `name` shows.

    Each function may raise `IcarusError`, and the attempt is then rejected.
    """

    name: str
    outlet: Outlet | Callable[[Start], Outlet]
    goal: Callable[[Start], Any]
    judge: Callable[[Start], Judge]


class _Sought(NamedTuple):
    """An outlet that an action's arguments have just named. The action waits for it `until` some time."""

    outlet: Outlet
    until: float


class ServerActuator(Actuator):
    """Sends each action to its outlet, and reports what comes of it.

    The servers all move one robot, so while one is occupied nothing is sent to any.
    `destinations` go by the action's starred name; those with one server must share its outlet.
    `twins` says how many other agents have our name.
    """

    def __init__(
        self,
        destinations: Mapping[str, Destination],
        twins: Callable[[], int],
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.destinations = destinations
        self.occupation = ""
        """Why nothing at all can be sent, as of the last drain."""
        fixed = [each.outlet for each in destinations.values() if isinstance(each.outlet, Outlet)]
        self._outlets = list(dict.fromkeys(fixed))
        self._sought: dict[str, _Sought] = {}
        self._twins = twins
        self._clock = clock
        self._refusals: list[Report] = []

    def submit(self, command: Command) -> None:
        match command:
            case Start(attempt):
                try:
                    self._send(command)
                except IcarusError as error:
                    refusal = Outcome(attempt, Status.REJECTED, str(error), bad_goal=True)
                    self._refusals.append(refusal)
            case Cancel(attempt):
                for outlet in self._outlets:
                    outlet.cancel(attempt)

    def drain(self) -> list[Report]:
        reports = self._refusals
        self._refusals = []
        alone = not self._twins()
        for outlet in self._outlets:
            reports += outlet.poll(self._clock(), alone)
        self.occupation = self._find_occupation(alone)
        for action in self.destinations:
            obstacle = self.obstacle(action)
            if obstacle:
                reports.append(Unavailable(action, obstacle))
        return reports

    def obstacle(self, action: str) -> str:
        """Why an action cannot be sent just now."""
        outlet = self.destinations[action].outlet
        if isinstance(outlet, Outlet):
            return self.occupation or outlet.absence
        sought = self._sought.get(action)
        still_sought = sought is not None and self._clock() < sought.until
        return self.occupation or (sought.outlet.absence if sought and still_sought else "")

    def interrupt_others(self) -> list[str]:
        """Cancel the goals that other clients are running now. Returns the servers that had any."""
        return [outlet.name for outlet in self._outlets if outlet.interrupt()]

    def cancel_all(self) -> None:
        """Call off whatever of ours may still be running."""
        for outlet in self._outlets:
            outlet.cancel()

    def _send(self, start: Start) -> None:
        if start.action not in self.destinations:
            raise IcarusError(f"no action server is configured for {start.action}")
        _, outlet, goal, judge = self.destinations[start.action]
        message = goal(start)
        if not isinstance(outlet, Outlet):
            outlet = outlet(start)
            if outlet not in self._outlets:
                self._outlets.append(outlet)
                self._sought[start.action] = _Sought(outlet, self._clock() + DISCOVERY_PATIENCE)
                self._refusals.append(
                    Outcome(start.attempt, Status.UNSENT, f"looking for {outlet.name}")
                )
                return
            if outlet.absence:
                self._refusals.append(Outcome(start.attempt, Status.REJECTED, outlet.absence))
                return
        outlet.send(start, message, judge(start))

    def _find_occupation(self, alone: bool) -> str:
        if not alone:
            return "another agent has this one's name"
        for outlet in self._outlets:
            occupation = outlet.occupation
            if occupation:
                return occupation
        return ""
