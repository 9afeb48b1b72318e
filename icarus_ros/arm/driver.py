"""What the arm server needs of a robot. No call blocks."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

from icarus_ros.arm.kinematics import Kinematics
from icarus_ros.arm.paths import Array, shortest_turns
from icarus_ros.arm.trajectory import Trajectory
from icarus_ros.cognition.attempts import Status
from icarus_ros.errors import IcarusError

Result = tuple[Status, str]
"""How a goal ended, and why. `UNKNOWN` is for a `Fault`."""

Ticks = Iterator[None]
"""Work that yields whenever it must wait for the robot."""

STILL_OPENING = "the gripper has not ended an earlier command to open"


class Fault(IcarusError):
    """The robot is out of order, which says nothing about the move that it was making."""


class ControllerState(NamedTuple):
    """The angles that the trajectory controller measures and commands, at a time on its own clock."""

    stamp: float
    measured: Array
    commanded: Array

    @property
    def errors(self) -> Array:
        """The radians by which each joint stands beyond its command."""
        return shortest_turns(self.measured - self.commanded)


class Driver(Protocol):
    """A robot's clock, joints, trajectory controller and gripper, as the arm server uses them."""

    @property
    def now(self) -> float:
        """The robot's time, in seconds."""

    @property
    def followed(self) -> Result | None:
        """How the last trajectory ended, if it has."""

    @property
    def worked(self) -> Result | None:
        """How the last command to the fingers ended, if it has."""

    @property
    def opening(self) -> bool:
        """Whether a command to open has yet to end, so that the fingers may open at any moment."""

    @property
    def taken_over(self) -> bool:
        """Whether another client has sent the controller a trajectory since our last."""

    def positions(self, joints: Sequence[str]) -> dict[str, float]:
        """Where the joints are. Raises `Fault` unless all have been reported lately."""

    def controller_state(self, joints: Sequence[str]) -> ControllerState:
        """The controller's latest report. Raises `Fault` if it is old, or the joint states differ."""

    def root(self, arm: Kinematics) -> Array:
        """The pose of the URDF's root in the robot's frame. Raises `Fault` if it is unknown."""

    def check(self) -> None:
        """Raise `Fault` unless both controllers are there, and free."""

    def follow(self, joints: Sequence[str], trajectory: Trajectory) -> None:
        """Send a trajectory to the controller, with every one of its rows."""

    def stop(self) -> None:
        """Cancel the trajectory. Nothing cancels the fingers, since that would loosen their grip."""

    def work_fingers(self, close: bool) -> None: ...
