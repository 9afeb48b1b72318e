"""Where the joints are, by two witnesses: the trajectory controller, and the topics of joint states.

Only the controller is sure to be up to date. `joint_state_publisher` goes on repeating the last
positions that it heard, under new stamps.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from icarus_ros.arm.driver import ControllerState, Fault
from icarus_ros.messages.conversion import Message, read_time

STALE_SECONDS = 1.0
_STALE_WALL_SECONDS = 5.0
"""For a simulated clock, which stops with its simulator."""

AGREEMENT = 0.01
"""Radians within which the controller and the joint states say the same."""


class Timestamp(NamedTuple):
    """A time in seconds, on the robot's clock and on the wall's."""

    robot: float
    wall: float

    def is_stale(self, now: "Timestamp") -> bool:
        late = abs(now.robot - self.robot) > STALE_SECONDS
        return late or now.wall - self.wall > _STALE_WALL_SECONDS


class Readings:
    """The last that was heard of each joint. The topics' names are for messages."""

    def __init__(self, joint_states: str, controller_state: str) -> None:
        self._joint_states = joint_states
        self._controller_state = controller_state
        self._reported: dict[str, float] = {}
        self._reported_at: dict[str, Timestamp] = {}
        self._measured: Mapping[str, float] = {}
        self._commanded: Mapping[str, float] = {}
        self._stamp = math.nan
        self._measured_at = Timestamp(-math.inf, -math.inf)

    def hear_controller(self, message: Message, now: Timestamp) -> None:
        """Take a `JointTrajectoryControllerState`."""
        stamp = read_time(message.header.stamp)
        if stamp != self._stamp:
            self._stamp = stamp
            self._measured = by_joint(message.joint_names, message.feedback.positions)
            commanded = by_joint(message.joint_names, message.reference.positions)
            self._commanded = {**self._measured, **commanded}
            self._measured_at = now

    def hear_joint_states(self, message: Message, now: Timestamp) -> None:
        """A `JointState` that repeats a position which the arm has left is no news of any of its joints."""
        positions = by_joint(message.name, message.position)
        contradicted = self._contradicted(positions, now)
        repeated = all(positions[joint] == self._reported.get(joint) for joint in contradicted)
        if contradicted and repeated:
            return
        self._reported |= positions
        self._reported_at |= dict.fromkeys(positions, now)

    def positions(self, joints: Sequence[str], now: Timestamp) -> dict[str, float]:
        """Where the joints are, by the controller's word where it has one.

        Raises `Fault` unless the joint states have reported them all lately.
        """
        unheard = [joint for joint in joints if joint not in self._reported]
        if unheard:
            raise Fault(f"{self._joint_states} has given no position for {', '.join(unheard)}")
        for joint in joints:
            if self._reported_at[joint].is_stale(now):
                self._check_agreement(now)
                raise Fault(f"{self._joint_states} has stopped giving the position of {joint}")
        measured = {} if self._measured_at.is_stale(now) else self._measured
        return {joint: measured.get(joint, self._reported[joint]) for joint in joints}

    def controller_state(self, joints: Sequence[str], now: Timestamp) -> ControllerState:
        """The controller's latest report.

        Raises `Fault` unless the controller has spoken lately, and the joint states agree with it.
        The fingers and a lift are known only from the joint states, so those must be alive too.
        """
        if self._measured_at.is_stale(now):
            raise Fault(f"nothing comes on {self._controller_state}; is the controller active?")
        lacking = [joint for joint in joints if joint not in self._measured]
        if lacking:
            cause = f"{self._controller_state} has no position for {', '.join(lacking)}"
            raise Fault(f"{cause}; are the config's `joints` the controller's?")
        self._check_agreement(now)
        measured = np.array([self._measured[joint] for joint in joints])
        commanded = np.array([self._commanded[joint] for joint in joints])
        return ControllerState(self._stamp, measured, commanded)

    def _check_agreement(self, now: Timestamp) -> None:
        contradicted = self._contradicted(self._reported, now)
        if contradicted:
            raise Fault(
                f"{self._joint_states} does not have {contradicted[0]} where "
                f"{self._controller_state} has it; has the joint state broadcaster stopped?"
            )

    def _contradicted(self, positions: Mapping[str, float], now: Timestamp) -> list[str]:
        """The joints that the controller has lately measured elsewhere than at `positions`."""
        if self._measured_at.is_stale(now):
            return []
        return [
            joint
            for joint, measured in self._measured.items()
            if abs(math.remainder(positions.get(joint, measured) - measured, math.tau)) > AGREEMENT
        ]


def by_joint(joints: Sequence[str], positions: Sequence[float]) -> dict[str, float]:
    """The finite positions in a message, which may have fewer of them than joints."""
    pairs = zip(joints, positions, strict=False)
    return {joint: position for joint, position in pairs if math.isfinite(position)}
