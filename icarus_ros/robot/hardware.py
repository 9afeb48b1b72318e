"""Tells mock hardware from a real robot, by the `<ros2_control>` sections of its URDF."""

from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from icarus_ros.errors import IcarusError

DESCRIPTION = "robot_description"

MOCK_PLUGINS = (
    "mock_components/GenericSystem",
    "fake_components/GenericSystem",
    "uf_robot_hardware/UFRobotFakeSystemHardware",
)
"""The hardware that only reports back what it is told. Any other may move something."""

USE_MOCK = "launch with mock:=true, so that nothing is stored as a real robot's experience"


class Hardware(NamedTuple):
    """The joints that are on mock hardware, and those that are on any other."""

    mock: frozenset[str]
    real: frozenset[str]

    @property
    def is_all_mock(self) -> bool:
        return bool(self.mock) and not self.real

    def check_is_mock(self, arms_joints: Collection[str]) -> None:
        """Raise `IcarusError` if an arm may be real. Simulated blocks must never move a real arm."""
        for joint in arms_joints:
            if joint not in self.mock:
                cause = f"the URDF does not put {joint} on mock hardware"
                raise IcarusError(f"mock is true, but {cause}; this arm may be real")

    def check_is_real(self, arms_joints: Collection[str], grippers_joint: str) -> None:
        """Raise `IcarusError` for an arm or a gripper on mock hardware, where every grasp would fail."""
        if self.mock.issuperset(arms_joints):
            raise IcarusError(f"the URDF puts the arm on mock hardware; {USE_MOCK}")
        for joint in (*arms_joints, grippers_joint):
            if joint in self.mock:
                cause = f"the URDF puts {joint} on mock hardware, so every grasp would fail"
                raise IcarusError(f"{cause}; make the arm and the gripper both real or both mock")


def counts_as_real(simulated: bool, dry_run: bool) -> bool:
    """Whether the agent would store its attempts as a real robot's experience.

    A robot is `simulated` if it is mock, or runs on simulated time.
    """
    return not (simulated or dry_run)


def read_hardware(urdf: str) -> Hardware:
    """Raises `ElementTree.ParseError` for a text that is not XML."""
    from xml.etree import ElementTree  # A node can start without it.

    mock: set[str] = set()
    real: set[str] = set()
    for section in ElementTree.fromstring(urdf).findall("ros2_control"):
        plugin = section.findtext("hardware/plugin", "").strip()
        joints = mock if plugin in MOCK_PLUGINS else real
        joints.update(joint.get("name", "") for joint in section.findall("joint"))
    return Hardware(frozenset(mock - real), frozenset(real))


def refuse_all_mock(urdf: str) -> None:
    """Raise `IcarusError` if a URDF has only mock hardware."""
    from xml.etree.ElementTree import ParseError

    with suppress(ParseError):  # The agent has no other use for a URDF.
        if read_hardware(urdf).is_all_mock:
            raise IcarusError(f"the URDF puts the whole robot on mock hardware; {USE_MOCK}")
