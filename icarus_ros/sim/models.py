"""The arms that the simulator has, from the models that PyBullet ships."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from icarus_ros.errors import IcarusError, unknown
from icarus_ros.messages.move import Pose
from icarus_ros.optional import needed_by
from icarus_ros.robot.arm import COMMAND, PARALLEL_COMMAND
from icarus_ros.sim.fixtures import DRAWN_BACK, FRAME, HOME


@dataclass(frozen=True)
class FingerJoints:
    """The joints of a simulated gripper, and how they are driven.

    `joint` is commanded, and the `geared` joints mirror it. `driven` have motors, and `pads` touch.
    `stiffness` is that of the gears. The solver lets a light linkage fold, unless its links are given the
    `inertia` that a geared motor would add.
    """

    joint: str
    geared: tuple[str, ...]
    driven: tuple[str, ...]
    pads: tuple[str, str]
    open: float
    closed: float
    force: float
    speed: float
    action: str
    allows_stalling: bool
    stiffness: float = 0.1
    inertia: float = 0.0


@dataclass(frozen=True)
class Model:
    """A kind of arm that the simulator can load.

    `joints` have angles near which the arm starts. Its `fingertips` are so many metres along `tool`.
    It stands `forward` of the origin. `damping` is that of its inverse kinematics, by movable joint.
    """

    urdf: str
    joints: Mapping[str, float]
    damping: tuple[float, ...]
    tool: str
    fingertips: float
    fingers: FingerJoints
    forward: float
    home: Pose
    drawn_back: Pose

    def description(self) -> str:
        """The arm's URDF, mounted in the world's frame, with meshes that other programs can find."""
        with needed_by("a simulated arm"):
            import pybullet_data
        path = Path(pybullet_data.getDataPath()) / self.urdf
        text = path.read_text(encoding="utf-8").replace("package://", f"file://{path.parent}/")
        robot = ElementTree.fromstring(text)
        origin = robot.find(f"joint/parent[@link='{FRAME}']/../origin")
        if origin is None:
            base = robot.findall("link")[0].attrib["name"]
            ElementTree.SubElement(robot, "link", name=FRAME)
            mount = ElementTree.SubElement(robot, "joint", name="mount", type="fixed")
            ElementTree.SubElement(mount, "parent", link=FRAME)
            ElementTree.SubElement(mount, "child", link=base)
            origin = ElementTree.SubElement(mount, "origin")
        origin.set("xyz", f"{self.forward} 0 0")
        return ElementTree.tostring(robot, encoding="unicode")


PANDA = Model(
    urdf="franka_panda/panda.urdf",
    joints={
        f"panda_joint{n}": angle
        for n, angle in enumerate((0.0, -0.4, 0.0, -2.2, 0.0, 1.8, math.pi / 4), 1)
    },
    # The third joint is kept still. Left free, it drifts against the first until the arm cannot reach down.
    damping=(0.5, 0.5, 1e4, *[0.5] * 6),
    tool="panda_grasptarget",
    fingertips=0.0,
    fingers=FingerJoints(
        joint="panda_finger_joint1",
        geared=("panda_finger_joint2",),
        driven=("panda_finger_joint1", "panda_finger_joint2"),
        pads=("panda_leftfinger", "panda_rightfinger"),
        open=0.04,
        closed=0.0,
        force=20,
        speed=0.1,
        action=PARALLEL_COMMAND,
        allows_stalling=True,
    ),
    forward=0.0,
    home=HOME,
    drawn_back=DRAWN_BACK,
)

XARM6 = Model(
    urdf="xarm/xarm6_with_gripper.urdf",
    joints={f"joint{n}": angle for n, angle in enumerate((0.0, -0.5, -0.9, 0.0, 1.4, 0.0), 1)},
    damping=(0.01,) * 12,
    tool="link6",
    fingertips=0.163,
    fingers=FingerJoints(
        joint="drive_joint",
        geared=(
            "left_finger_joint",
            "left_inner_knuckle_joint",
            "right_outer_knuckle_joint",
            "right_finger_joint",
            "right_inner_knuckle_joint",
        ),
        driven=("drive_joint", "right_outer_knuckle_joint"),
        pads=("left_finger", "right_finger"),
        open=0.0,
        closed=0.85,
        force=1.5,
        speed=1.5,
        action=COMMAND,
        allows_stalling=False,
        stiffness=1.0,
        inertia=0.005,
    ),
    forward=0.12,  # From the origin it would not reach the outer spots.
    home=Pose(0.42, 0.0, 0.35),
    drawn_back=Pose(0.34, 0.0, 0.30),
)

MODELS = {"panda": PANDA, "xarm6": XARM6}


def find_model(name: str) -> Model:
    if name.casefold() not in MODELS:
        raise IcarusError(unknown("arm", name, MODELS))
    return MODELS[name.casefold()]
