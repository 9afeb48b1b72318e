"""The actuator that sends each `*action` to its action server, service or topic."""

import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from icarus_ros.actuation.outlet import Judge, Outlet
from icarus_ros.cognition.addresses import Address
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

_TWIN = "another agent has this one's name"


class NamedOutlet(NamedTuple):
    """An outlet, and the `address` with the arguments that name it."""

    address: Address
    outlet: Outlet


class Destination(NamedTuple):
    """Where an action goes. Its `outlet` is fixed, or else depends on the arguments, as its `name` shows.

    Each function may raise `IcarusError`, and the attempt is then rejected.
    """

    name: str
    outlet: Outlet | Callable[[Start], NamedOutlet]
    goal: Callable[[Start], Any]
    judge: Callable[[Start], Judge]


class ServerActuator(Actuator):
    """Sends each action to its outlet, and reports what comes of it.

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
        """Why the robot may be moving for someone else, as of the last drain."""
        self._outlets = {
            Address(action): each.outlet
            for action, each in destinations.items()
            if isinstance(each.outlet, Outlet)
        }
        self._attempts: dict[str, Outlet] = {}
        """Those that have not ended."""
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
                for outlet in self._distinct_outlets():
                    outlet.cancel(attempt)

    def drain(self) -> list[Report]:
        reports = self._refusals
        self._refusals = []
        alone = not self._twins()
        for outlet in self._distinct_outlets():
            for outcome in outlet.poll(self._clock(), alone):
                reports.append(outcome)
                if outcome.status is not Status.ACCEPTED:
                    self._attempts.pop(outcome.attempt, None)
        notices = list(self._notices(alone))
        self.occupation = next((each.reason for each in notices if each.occupied), "")
        return [*reports, *notices]

    def expect(self, named: NamedOutlet) -> None:
        """Watch an outlet that an action's arguments may come to name."""
        self._outlets[named.address] = named.outlet

    def obstacle(self, action: str) -> str:
        """What may keep an action from being sent just now."""
        outlets = [outlet for address, outlet in self._outlets.items() if address.action == action]
        return self.occupation or next((each.absence for each in outlets if each.absence), "")

    def interrupt_others(self) -> list[str]:
        """Cancel the goals that other clients are running now. Returns the servers that had any."""
        return [outlet.name for outlet in self._distinct_outlets() if outlet.interrupt()]

    def cancel_all(self) -> None:
        """Call off whatever of ours may still be running."""
        for outlet in self._distinct_outlets():
            outlet.cancel()

    def _distinct_outlets(self) -> list[Outlet]:
        return list(dict.fromkeys(self._outlets.values()))

    def _send(self, start: Start) -> None:
        if start.action not in self.destinations:
            raise IcarusError(f"no action server is configured for {start.action}")
        _, outlet, goal, judge = self.destinations[start.action]
        message = goal(start)
        if not isinstance(outlet, Outlet):
            named = outlet(start)
            refusal = self._refusal_at(named, start)
            if refusal:
                self._refusals.append(refusal)
                return
            outlet = named.outlet
        self._attempts[start.attempt] = outlet
        outlet.send(start, message, judge(start))

    def _refusal_at(self, named: NamedOutlet, start: Start) -> Outcome | None:
        """The agent cannot always tell which server some arguments name, as when they are measured."""
        outlet = named.outlet
        is_new = self._outlets.get(named.address) is not outlet
        self.expect(named)
        obstacle = outlet.occupation or outlet.absence
        if outlet in self._attempts.values():
            obstacle = f"{outlet.name} is busy with another step"
        if not obstacle:
            return None
        if is_new:
            return Outcome(start.attempt, Status.UNSENT, f"looking for {outlet.name}")
        return Outcome(start.attempt, Status.REJECTED, obstacle)

    def _notices(self, alone: bool) -> Iterator[Unavailable]:
        if not alone:
            yield from (Unavailable(action, _TWIN, occupied=True) for action in self.destinations)
            return
        for address, outlet in self._outlets.items():
            occupation = outlet.occupation
            reason = occupation or outlet.absence
            if reason:
                yield Unavailable(address.action, reason, address.arguments, bool(occupation))
