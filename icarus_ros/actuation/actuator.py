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


class Destination(NamedTuple):
    """Where an action goes. `goal` may raise `IcarusError`, and the attempt is then rejected."""

    outlet: Outlet
    goal: Callable[[Start], Any]
    judge: Judge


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
        self._outlets = list(dict.fromkeys(each.outlet for each in destinations.values()))
        self._twins = twins
        self._clock = clock
        self._refusals: list[Report] = []

    def submit(self, command: Command) -> None:
        match command:
            case Start(attempt, action=action):
                try:
                    if action not in self.destinations:
                        raise IcarusError(f"no action server is configured for {action}")
                    outlet, goal, judge = self.destinations[action]
                    outlet.send(command, goal(command), judge)
                except IcarusError as refusal:
                    self._refusals.append(Outcome(attempt, Status.REJECTED, str(refusal)))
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
        return self.occupation or self.destinations[action].outlet.absence

    def interrupt_others(self) -> list[str]:
        """Cancel the goals that other clients are running now. Returns the servers that had any."""
        return [outlet.name for outlet in self._outlets if outlet.interrupt()]

    def cancel_all(self) -> None:
        """Call off whatever of ours may still be running."""
        for outlet in self._outlets:
            outlet.cancel()

    def _find_occupation(self, alone: bool) -> str:
        if not alone:
            return "another agent has this one's name"
        for outlet in self._outlets:
            occupation = outlet.occupation
            if occupation:
                return occupation
        return ""
