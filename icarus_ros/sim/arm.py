"""The Panda: a hand that points down, and two fingers that hold by friction."""

import math
from pathlib import Path
from typing import NamedTuple

import pybullet_data

from icarus_ros.messages.move import Pose
from icarus_ros.sim.engine import Engine
from icarus_ros.sim.fixtures import FRAME

URDF = "franka_panda/panda.urdf"
WIDEST = 0.08

_ARM, _FINGERS, _GRASP_LINK = range(7), (9, 10), 11
_REST = (0.0, -0.4, 0.0, -2.2, 0.0, 1.8, math.pi / 4)
_TORQUES = (87, 87, 87, 87, 12, 12, 12)
_DAMPING = (0.5, 0.5, 1e4, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5)
"""The third joint is kept still. Left free, it drifts against the first until the arm cannot reach down."""
_GRIP_NEWTONS = 20
_FINGER_SPEED = 0.1


def description() -> str:
    """The arm's URDF, mounted in the world's frame, with meshes that other programs can find."""
    path = Path(pybullet_data.getDataPath()) / URDF
    text = path.read_text(encoding="utf-8").replace("package://", f"file://{path.parent}/")
    mount = f'<parent link="{FRAME}"/><child link="panda_link0"/>'
    return text.replace(
        "</robot>",
        f'<link name="{FRAME}"/><joint name="mount" type="fixed">{mount}</joint></robot>',
    )


class Joint(NamedTuple):
    """One joint's state, in radians or metres."""

    name: str
    position: float
    velocity: float
    effort: float


class Arm:
    """Servos the point between the fingertips to `target`."""

    def __init__(self, engine: Engine, start: Pose) -> None:
        self._engine = engine
        self.body: int = engine.loadURDF(URDF, useFixedBase=True)
        self._names = {j: engine.getJointInfo(self.body, j)[1].decode() for j in (*_ARM, *_FINGERS)}
        # Geared together, the fingers centre a block; left independent, they drift and drop it.
        gear = engine.createConstraint(
            self.body,
            _FINGERS[0],
            self.body,
            _FINGERS[1],
            engine.JOINT_GEAR,
            (1, 0, 0),
            (0, 0, 0),
            (0, 0, 0),
        )
        engine.changeConstraint(gear, gearRatio=-1, erp=0.1, maxForce=50)
        for finger in _FINGERS:
            engine.changeDynamics(self.body, finger, lateralFriction=1.0)
            engine.resetJointState(self.body, finger, WIDEST / 2)
        angles = list(_REST)
        for _ in range(5):
            for joint in _ARM:
                engine.resetJointState(self.body, joint, angles[joint])
            angles = self._solve(start)
        self.target = start
        self.gripping = False
        self.aim(start)
        self.spread(WIDEST)

    @property
    def position(self) -> tuple[float, float, float]:
        x, y, z = self._engine.getLinkState(self.body, _GRASP_LINK)[4]
        return x, y, z

    def joints(self) -> list[Joint]:
        states = self._engine.getJointStates(self.body, list(self._names))
        return [
            Joint(name, s[0], s[1], s[3])
            for name, s in zip(self._names.values(), states, strict=True)
        ]

    def aim(self, target: Pose) -> None:
        """Servo to a nearby pose. Call it on every physics step of a path: jumps shake blocks loose."""
        engine, self.target = self._engine, target
        engine.setJointMotorControlArray(
            self.body, _ARM, engine.POSITION_CONTROL, self._solve(target),
            positionGains=[0.3] * len(_ARM), forces=_TORQUES,
        )  # fmt: skip

    def spread(self, gap: float) -> None:
        """Move the fingers `gap` metres apart. A gap of 0 grips whatever lies between them."""
        engine, self.gripping = self._engine, gap == 0
        for finger in _FINGERS:
            engine.setJointMotorControl2(
                self.body, finger, engine.POSITION_CONTROL, min(gap, WIDEST) / 2,
                force=_GRIP_NEWTONS, maxVelocity=_FINGER_SPEED,
            )  # fmt: skip

    def pinched(self) -> set[int]:
        """The bodies that both fingers are gripping."""
        if not self.gripping:
            return set()
        left, right = (
            {contact[2] for contact in self._engine.getContactPoints(self.body, linkIndexA=finger)}
            for finger in _FINGERS
        )
        return left & right

    def _solve(self, pose: Pose) -> list[float]:
        down = self._engine.getQuaternionFromEuler((math.pi, 0, pose.yaw))
        angles = self._engine.calculateInverseKinematics(
            self.body, _GRASP_LINK, pose.position, down, maxNumIterations=50, jointDamping=_DAMPING
        )
        return list(angles[: len(_ARM)])
