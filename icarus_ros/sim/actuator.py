"""The simulator as an actuator in the agent's own process."""

from icarus_ros.cognition.attempts import Actuator, Cancel, Command, Outcome, Report, Start, Status
from icarus_ros.cognition.execution.handling import MOVE
from icarus_ros.errors import IcarusError
from icarus_ros.messages.move import move_goal
from icarus_ros.sim.motion import Motion
from icarus_ros.sim.no_physics import NoPhysics, Trip
from icarus_ros.sim.simulator import Simulator


class SimulatedActuator(Actuator):
    """Carries out `*move` on a simulator, and rejects every other action."""

    def __init__(self, simulator: Simulator | NoPhysics) -> None:
        self._simulator = simulator
        self._motions: dict[str, Motion | Trip] = {}
        self._reports: list[Report] = []

    def submit(self, command: Command) -> None:
        match command:
            case Start(attempt, action=action):
                try:
                    if action != MOVE:
                        raise IcarusError(f"the simulator serves {MOVE}, not {action}")
                    self._motions[attempt] = self._simulator.begin(move_goal(command))
                    self._reports.append(Outcome(attempt, Status.ACCEPTED))
                except IcarusError as refusal:
                    self._reports.append(Outcome(attempt, Status.REJECTED, str(refusal)))
            case Cancel(attempt) if attempt in self._motions:
                self._motions[attempt].cancel()

    def drain(self) -> list[Report]:
        for attempt, motion in list(self._motions.items()):
            if motion.result:
                self._reports.append(Outcome(attempt, *motion.result))
                del self._motions[attempt]
        reports, self._reports = self._reports, []
        return reports
