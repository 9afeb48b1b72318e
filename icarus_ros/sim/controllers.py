"""The simulated arm behind a trajectory controller and a gripper controller, like ros2_control's.

They know the joints, and nothing of the scene.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.interpolate import CubicHermiteSpline, make_interp_spline

from icarus_ros.cognition.attempts import Status
from icarus_ros.errors import IcarusError
from icarus_ros.messages.conversion import Message, read_time
from icarus_ros.sim.simulator import Simulator

INVALID_GOAL = -1
PATH_TOLERANCE_VIOLATED = -4
GOAL_TOLERANCE_VIOLATED = -5
"""The error codes of `FollowJointTrajectory`."""

_PATH_TOLERANCE = 0.2
_GOAL_TOLERANCE = 0.02
"""Radians by which a joint may be off its command on the way, and at the end."""

_GOAL_SECONDS = 1.0
"""How long after a trajectory's end the joints may take to arrive."""

_FINGER_TOLERANCE = 0.01
"""The share of their travel within which the fingers have arrived, or have not moved."""

_STALL_SECONDS = 0.2
"""Fingers that have not moved for so long have stalled."""


@dataclass
class ControllerGoal:
    """A goal that a controller has accepted. It has ended once it has a `status`."""

    status: Status | None = None
    code: int = 0
    words: str = ""
    stalled: bool = False


class TrajectoryController:
    """Makes the arm's joints follow a trajectory. A new goal takes over from the old.

    It checks neither collisions nor speeds, nor where a trajectory starts: it crosses any gap in the
    first point's time, or at once if that is 0. As before ros2_controllers 4.41, a goal that was taken
    over stays open until the new one ends.
    `commanded` are the angles that it last gave the joints.
    """

    def __init__(self, simulator: Simulator) -> None:
        self.active = True
        self._simulator = simulator
        self._arm = simulator.arm
        self._names = list(simulator.arm.model.joints)
        self._goal: ControllerGoal | None = None
        self._taken_over: list[ControllerGoal] = []
        self.commanded: list[float] = self.measured().tolist()
        simulator.controllers.append(self._step)

    @property
    def moving(self) -> bool:
        return self._goal is not None

    def measured(self) -> np.ndarray:
        return np.array([joint.position for joint in self._arm.joints()[: len(self._names)]])

    def check(self, trajectory: Message) -> None:
        """Raise the reason why a `JointTrajectory` is rejected, if there is one."""
        points = trajectory.points
        count = len(self._names)
        times = [read_time(point.time_from_start) for point in points]
        if not self.active:
            raise IcarusError("the controller is not active")
        if sorted(trajectory.joint_names) != sorted(self._names):
            raise IcarusError(f"the joints must be {', '.join(self._names)}")
        if not points:
            raise IcarusError("the trajectory is empty")
        if any(abs(velocity) > np.finfo(np.float32).eps for velocity in points[-1].velocities):
            raise IcarusError("the last point's velocity is not zero")
        if 0 < read_time(trajectory.header.stamp) < self._simulator.time - times[-1]:
            raise IcarusError("the trajectory ends in the past")
        if any(later <= earlier for earlier, later in pairwise(times)):
            raise IcarusError("the points' times do not strictly rise")
        for point in points:
            optional_fit = {len(point.velocities), len(point.accelerations)} <= {0, count}
            if len(point.positions) != count or not optional_fit or len(point.effort):
                raise IcarusError("a point must have a position for each joint, and no efforts")
            if not np.isfinite([*point.positions, *point.velocities]).all():
                raise IcarusError("a point is not finite")

    def begin(self, trajectory: Message) -> ControllerGoal:
        """Start on a goal's trajectory."""
        if self._goal:
            self._taken_over.append(self._goal)
        self._goal = None
        return self.replace(trajectory)

    def replace(self, trajectory: Message) -> ControllerGoal:
        """Start on a trajectory from the controller's topic. A running goal ends as this does.

        The joints follow cubics if all its points have velocities, else lines.
        """
        now = self._simulator.time
        order = [trajectory.joint_names.index(name) for name in self._names]
        start = read_time(trajectory.header.stamp) or now

        def due(point: Message) -> float:
            return start + read_time(point.time_from_start)

        points = [point for point in trajectory.points if due(point) > now]
        times = [now, *map(due, points)]
        if not points:  # All are past, so go straight to the last.
            points = trajectory.points[-1:]
            times = [now, now + 1e-3]
        first = trajectory.points[0]
        origin = np.take(first.positions, order) if due(first) == now else self.measured()
        positions = [origin, *(np.take(point.positions, order) for point in points)]
        self._curve = make_interp_spline(times, positions, k=1)
        if all(len(point.velocities) for point in points):
            velocities = [np.zeros(len(order))]
            velocities += [np.take(point.velocities, order) for point in points]
            self._curve = CubicHermiteSpline(times, positions, velocities)
        self._goal = self._goal or ControllerGoal()
        self._ends_at = times[-1]
        return self._goal

    def cancel(self, goal: ControllerGoal) -> None:
        """Hold the present position, at once. A cancel of a goal that was taken over does nothing."""
        if goal is self._goal:
            self._end(Status.CANCELED)

    def activate(self, active: bool) -> None:
        self.active = active
        if not active:
            self._end(Status.ABORTED, INVALID_GOAL, "the controller was deactivated")

    def _step(self) -> None:
        if not self._goal:
            return
        now = self._simulator.time
        self._drive(self._curve(min(now, self._ends_at)))
        error = np.abs(self.measured() - self.commanded).max()
        if error > _PATH_TOLERANCE:
            self._end(Status.ABORTED, PATH_TOLERANCE_VIOLATED, "a joint is off the path")
        elif now >= self._ends_at and error < _GOAL_TOLERANCE:
            self._end(Status.SUCCEEDED)
        elif now > self._ends_at + _GOAL_SECONDS:
            self._end(Status.ABORTED, GOAL_TOLERANCE_VIOLATED, "a joint has not arrived")

    def _end(self, status: Status, code: int = 0, words: str = "") -> None:
        goal = self._goal
        if goal is None:
            return
        goal.status = status
        goal.code = code
        goal.words = words
        self._goal = None
        for earlier in self._taken_over:
            earlier.status = Status.ABORTED
            earlier.code = INVALID_GOAL
            earlier.words = "a new goal took over"
        self._taken_over.clear()
        if status is not Status.SUCCEEDED:
            self._drive(self.measured())

    def _drive(self, angles: np.ndarray) -> None:
        self.commanded = angles.tolist()
        self._arm.drive(self.commanded)


class GripperController:
    """Sends the fingers to a position, and reports when they have arrived or stalled.

    After a stall it goes on squeezing. A cancel holds the present position, which ends the squeeze.
    """

    def __init__(self, simulator: Simulator) -> None:
        self._simulator = simulator
        self._arm = simulator.arm
        self._fingers = simulator.arm.model.fingers
        self._tolerance = _FINGER_TOLERANCE * abs(self._fingers.open - self._fingers.closed)
        self._goal: ControllerGoal | None = None
        simulator.controllers.append(self._step)

    @property
    def position(self) -> float:
        return self._arm.joints()[len(self._arm.model.joints)].position

    def begin(self, position: float, effort: float) -> ControllerGoal:
        self.cancel()
        least, most = sorted([self._fingers.open, self._fingers.closed])
        self._goal = ControllerGoal()
        self._wanted = min(max(position, least), most)
        self._resting_at = self.position
        self._resting_since = self._simulator.time
        self._arm.work_fingers(self._wanted, effort)
        return self._goal

    def cancel(self) -> None:
        if self._goal:
            self._goal.status = Status.CANCELED
            self._goal = None
            self._arm.work_fingers(self.position)

    def _step(self) -> None:
        goal = self._goal
        if goal is None:
            return
        position = self.position
        now = self._simulator.time
        if abs(position - self._wanted) < self._tolerance:
            goal.status = Status.SUCCEEDED
            self._goal = None
        elif abs(position - self._resting_at) > self._tolerance:
            self._resting_at = position
            self._resting_since = now
        elif now - self._resting_since > _STALL_SECONDS:
            goal.status = Status.SUCCEEDED if self._fingers.allows_stalling else Status.ABORTED
            goal.stalled = True
            self._goal = None
