"""A simulated arm: joints with position motors, and two fingers that hold by friction."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from icarus_ros.messages.move import Pose
from icarus_ros.sim.engine import CONTACT_BODY, Engine
from icarus_ros.sim.models import Model

WIDEST = 0.08
"""Metres between the Panda's open fingers."""

_JOINT_NAME = 1
_JOINT_MAX_FORCE = 10
_JOINT_LINK_NAME = 12
"""Places in the tuple that PyBullet gives for a joint. A link has the index of its joint."""

RUBBER = {
    "lateralFriction": 1.0,
    "spinningFriction": 0.1,
    "frictionAnchor": True,
    "contactStiffness": 30_000,
    "contactDamping": 1000,
}


class Joint(NamedTuple):
    """One joint's state, in radians or metres."""

    name: str
    position: float
    velocity: float
    effort: float


class SimulatedArm:
    """An arm in PyBullet. Either `drive` its joints, or `aim` the point between its fingertips."""

    def __init__(self, engine: Engine, model: Model, start: Pose) -> None:
        self._engine = engine
        self.model = model
        self.body: int = engine.loadURDF(model.urdf, (model.forward, 0, 0), useFixedBase=True)
        count = engine.getNumJoints(self.body)
        infos = [engine.getJointInfo(self.body, index) for index in range(count)]
        joints = {info[_JOINT_NAME].decode(): index for index, info in enumerate(infos)}
        links = {info[_JOINT_LINK_NAME].decode(): index for index, info in enumerate(infos)}
        fingers = model.fingers
        self._joints = {
            name: joints[name] for name in (*model.joints, fingers.joint, *fingers.geared)
        }
        self._arm = [joints[name] for name in model.joints]
        self._torques = [infos[joint][_JOINT_MAX_FORCE] for joint in self._arm]
        self._tool = links[model.tool]
        self._pads = [links[name] for name in fingers.pads]
        self._mount_fingers()
        angles = list(model.joints.values())
        for _ in range(5):  # PyBullet solves from where the joints are, so each round comes nearer.
            for joint, angle in zip(self._arm, angles, strict=True):
                engine.resetJointState(self.body, joint, angle)
            angles = self._solve(start)
        self.target = start
        self.gripping = False
        self.aim(start)
        self.work_fingers(fingers.open)

    @property
    def position(self) -> tuple[float, float, float]:
        """Where the point between the fingertips really is."""
        (x, y, z), turn = self._engine.getLinkState(self.body, self._tool)[4:6]
        out_x, out_y, out_z = self._engine.getMatrixFromQuaternion(turn)[2::3]  # The tool's z axis.
        reach = self.model.fingertips
        return x + reach * out_x, y + reach * out_y, z + reach * out_z

    def joints(self) -> list[Joint]:
        """The arm's own joints, then the fingers' commanded joint, then their others."""
        states = self._engine.getJointStates(self.body, list(self._joints.values()))
        return [
            Joint(name, position, velocity, effort)
            for name, (position, velocity, _, effort) in zip(self._joints, states, strict=True)
        ]

    def drive(self, angles: Sequence[float]) -> None:
        """Servo to nearby angles. Call it on every physics step of a path: jumps shake blocks loose."""
        engine = self._engine
        engine.setJointMotorControlArray(
            self.body, self._arm, engine.POSITION_CONTROL, angles,
            positionGains=[0.3] * len(self._arm), forces=self._torques,
        )  # fmt: skip

    def aim(self, target: Pose) -> None:
        self.target = target
        self.drive(self._solve(target))

    def work_fingers(self, position: float, force: float = 0.0) -> None:
        """Send the fingers' joint to a position. Closed, they grip whatever lies between them."""
        engine = self._engine
        fingers = self.model.fingers
        self.gripping = position == fingers.closed
        for name in fingers.driven:
            engine.setJointMotorControl2(
                self.body, self._joints[name], engine.POSITION_CONTROL, position,
                force=force or fingers.force, maxVelocity=fingers.speed,
            )  # fmt: skip
        if not self.gripping:
            self._forget_contacts()

    def pinched(self) -> set[int]:
        """The bodies that both fingers are gripping."""
        if not self.gripping:
            return set()
        left, right = self._pads
        return self._touched_by(left) & self._touched_by(right)

    def _forget_contacts(self) -> None:
        """After a long grip, PyBullet may keep a stale contact that holds the fingers shut."""
        for pad in self._pads:
            self._engine.setCollisionFilterGroupMask(self.body, pad, 1, -1)

    def _touched_by(self, link: int) -> set[int]:
        contacts = self._engine.getContactPoints(self.body, linkIndexA=link)
        return {contact[CONTACT_BODY] for contact in contacts}

    def _mount_fingers(self) -> None:
        """Geared together, the fingers centre a block; left independent, they drift and drop it."""
        engine = self._engine
        body = self.body
        fingers = self.model.fingers
        for name in fingers.geared:
            leader = self._joints[fingers.joint]
            follower = self._joints[name]
            gear = engine.createConstraint(
                body, leader, body, follower, engine.JOINT_GEAR, (1, 0, 0), (0, 0, 0), (0, 0, 0)
            )
            engine.changeConstraint(gear, gearRatio=-1, erp=fingers.stiffness, maxForce=50)
            if name not in fingers.driven:
                engine.setJointMotorControl2(body, follower, engine.VELOCITY_CONTROL, force=0)
        for pad in self._pads:
            engine.changeDynamics(body, pad, **RUBBER)
        for name in (fingers.joint, *fingers.geared):
            engine.resetJointState(body, self._joints[name], fingers.open)
            if fingers.inertia:
                inertia = [fingers.inertia] * 3
                engine.changeDynamics(body, self._joints[name], localInertiaDiagonal=inertia)

    def _solve(self, pose: Pose) -> list[float]:
        down = self._engine.getQuaternionFromEuler((math.pi, 0, pose.yaw))
        tool = pose.x, pose.y, pose.z + self.model.fingertips
        angles = self._engine.calculateInverseKinematics(
            self.body, self._tool, tool, down, maxNumIterations=50, jointDamping=self.model.damping
        )
        return list(angles[: len(self._arm)])
