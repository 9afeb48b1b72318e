"""The simulator as an actuator in the agent's own process."""

from icarus_ros.cognition.attempts import Actuator, Cancel, Command, Outcome, Report, Start, Status
from icarus_ros.errors import IcarusError
from icarus_ros.language.hands import MOVE
from icarus_ros.messages.move import move_goal
from icarus_ros.sim.motion import Motion
from icarus_ros.sim.no_physics import NoPhysics, Trip
from icarus_ros.sim.simulator import Simulator
from icarus_ros.sim.station import START

AnySimulator = Simulator | NoPhysics


class SimulatedActuator(Actuator):
    """Carries out `*move` on a simulator, and `*start` on its station. It rejects every other action."""

    def __init__(self, simulator: AnySimulator) -> None:
        self._simulator = simulator
        self._motions: dict[str, Motion | Trip] = {}
        self._reports: list[Report] = []

    def submit(self, command: Command) -> None:
        match command:
            case Start(attempt):
                try:
                    statuses = self._begin(command)
                    self._reports += [Outcome(attempt, status) for status in statuses]
                except IcarusError as refusal:
                    rejection = Outcome(attempt, Status.REJECTED, str(refusal), bad_goal=True)
                    self._reports.append(rejection)
            case Cancel(attempt) if attempt in self._motions:
                self._motions[attempt].cancel()

    def drain(self) -> list[Report]:
        for attempt, motion in list(self._motions.items()):
            if motion.result:
                self._reports.append(Outcome(attempt, *motion.result))
                del self._motions[attempt]
        reports = self._reports
        self._reports = []
        return reports

    def _begin(self, start: Start) -> list[Status]:
        simulator = self._simulator
        if start.action == START and simulator.station:
            simulator.station.start()
            return [Status.ACCEPTED, Status.SUCCEEDED]
        if start.action != MOVE:
            raise IcarusError(f"the simulator serves {MOVE}, not {start.action}")
        self._motions[start.attempt] = simulator.begin(move_goal(start))
        return [Status.ACCEPTED]
