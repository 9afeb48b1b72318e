"""What the controller is sent, so that the arm takes a trajectory that starts where it stands.

The controller's present command may differ from where the arm stands. A soft controller, such as
Franka's, sags under a load. And a driver may report a joint a whole turn from its command.
"""

import math

import numpy as np

from icarus_ros.arm.driver import ControllerState, Fault
from icarus_ros.arm.kinematics import Kinematics
from icarus_ros.arm.paths import Array
from icarus_ros.arm.pick_and_place import Halt
from icarus_ros.arm.trajectory import Trajectory, joint_speeds
from icarus_ros.cognition.attempts import Status

OFF_PATH = 0.1
"""Radians by which a joint may stray from its command."""

_MOST_SAG_RADIANS = 0.025
_MOST_SAG_METRES = 0.03
"""How far a joint, and the hand, may sag. The arm springs back by as much if it drops its load."""

_SHORTEST_LEVER = 0.01
"""Metres that the hand must sink for each radian of a joint, if a load is to weigh on that joint."""

_NUDGE = 1e-4
"""Radians by which a joint is turned to measure that."""

_SHORTEST_LEAD = 0.05
"""The fewest seconds before the planned motion begins."""

_DRIFT = 0.002
"""Metres that the hand may have drifted by the time that the controller starts."""


def sag(arm: Kinematics, state: ControllerState) -> Array:
    """The radians by which each joint of an arm that holds a load has yielded to its weight.

    Only an error that lowers the hand counts. Any other may come from a contact, and must not be
    pushed against. Raises `Halt` if the arm sags too far.
    """
    errors = state.errors
    hand = arm.position(state.measured)
    if hand[2] >= arm.position(state.commanded)[2]:  # Something bears the load.
        return np.zeros_like(errors)
    nudges = np.diag(_NUDGE * np.sign(errors))
    sinking = np.array([hand[2] - arm.position(state.measured + nudge)[2] for nudge in nudges])
    yielded = np.where(sinking > _SHORTEST_LEVER * _NUDGE, errors, 0.0)
    metres = math.dist(hand, arm.position(state.measured - yielded))
    if metres > _MOST_SAG_METRES or np.abs(yielded).max() > _MOST_SAG_RADIANS:
        cause = f"the arm sags by {1000 * metres:.0f} mm; the load is too heavy for its controller"
        raise Halt(Status.ABORTED, cause)
    return yielded


def command(
    arm: Kinematics, trajectory: Trajectory, state: ControllerState, speed: float, loaded: bool
) -> Trajectory:
    """The trajectory as it is sent. If the arm is `loaded`, all of it is raised by the sag.

    It begins at time 0 with the controller's present command, and comes from there within `speed`.
    Otherwise the controller would begin with its own next reading. That would let a soft arm drop.
    And if the reading has just wrapped from π to -π, Humble's controller would turn the joint all round.
    """
    errors = state.errors
    rows = trajectory.positions - sag(arm, state) if loaded else trajectory.positions
    if np.abs(errors).max() > OFF_PATH:
        joint = np.abs(errors).argmax()
        cause = f"{arm.joints[joint]} is {abs(errors[joint]):.2f} rad from its command"
        raise Fault(f"{cause}; free the arm, or activate its controller again")
    present = state.measured - errors
    metres = math.dist(arm.position(present), arm.position(rows[0])) + _DRIFT
    turning = (np.abs(rows[0] - present) / joint_speeds(arm, speed)).max()
    # A cubic from rest to rest peaks at 1.5 times its mean speed, and the hand's way is not straight.
    seconds = max(_SHORTEST_LEAD, 2 * metres / speed, 2 * turning)
    return Trajectory(
        times=np.concatenate([[0.0], trajectory.times + seconds]),
        positions=np.vstack([present, rows]),
        velocities=np.vstack([np.zeros_like(present), trajectory.velocities]),
        hand=np.vstack([trajectory.hand[0], trajectory.hand]),
    )
