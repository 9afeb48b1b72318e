"""Blocks on a table, and two fingers that follow a mock arm's hand. The fingers hold by friction."""

import math
from collections.abc import Sequence

import numpy as np

from icarus_ros.messages.move import Obstacle, Pose
from icarus_ros.sim.arm import RUBBER
from icarus_ros.sim.bodies import Bodies
from icarus_ros.sim.engine import GRAVITY, HERTZ, Engine
from icarus_ros.sim.layout import Cube

_PAD = (0.009, 0.003, 0.02)
"""Half the extents of a finger: across the closing, along it, and upwards."""

_TIP = 0.01
"""Metres by which the fingers reach below the point between them."""

_FINGERS = (0, 1)
_FINGER_FORCE = 20.0
_FINGER_SPEED = 0.1
_HAND_FORCE = 200.0
_FASTEST = 1.0
"""Newtons, and metres a second. A hand that has jumped between two reports is moved no faster."""

_LONGEST_STEP = 0.1
"""The most seconds that are made up for after a delay."""


class MockTable:
    """A table under the `blocks`, in PyBullet. Poses are in the robot's frame.

    The fingers open to `width`, and start `gap` apart.
    """

    def __init__(self, blocks: Sequence[Obstacle], hand: Pose, width: float, gap: float) -> None:
        first = blocks[0]
        self._origin = np.array([first.pose.x, first.pose.y, first.pose.z - first.size[2] / 2])
        """Where the middle of the table's top is, in the robot's frame."""
        self._engine = Engine(gui=False)
        self._engine.setGravity(0, 0, -GRAVITY)
        cubes = [
            Cube(name, "white", mass=0.1, size=size[0], friction=1.0, pose=self._on_table(pose))
            for name, pose, size in blocks
        ]
        self._hand = self._on_table(hand)
        self.bodies = Bodies(self._engine, cubes, self._hand)
        self._width = width
        self._body = self._make_hand()
        self._wrist = self._engine.createConstraint(
            self._body, -1, -1, -1, self._engine.JOINT_FIXED, (0, 0, 0), (0, 0, 0), (0, 0, 0)
        )
        for finger in _FINGERS:
            self._engine.resetJointState(self._body, finger, gap / 2)
        self.work_fingers(gap)

    @property
    def gap(self) -> float:
        """The metres that are really between the fingers."""
        return float(sum(state[0] for state in self._engine.getJointStates(self._body, _FINGERS)))

    def blocks(self) -> list[Obstacle]:
        found = []
        for name, cube in self.bodies.cubes.items():
            pose = self.bodies.pose(name)
            x, y, z = (self._origin + pose.position).tolist()
            found.append(Obstacle(name, Pose(x, y, z, pose.yaw), (cube.size,) * 3))
        return found

    def work_fingers(self, gap: float) -> None:
        """Send the fingers to a gap. They stop on a block, and squeeze it."""
        engine = self._engine
        half = min(max(gap, 0.0), self._width) / 2
        for finger in _FINGERS:
            engine.setJointMotorControl2(
                self._body, finger, engine.POSITION_CONTROL, half,
                force=_FINGER_FORCE, maxVelocity=_FINGER_SPEED,
            )  # fmt: skip

    def follow(self, hand: Pose, seconds: float) -> None:
        """Run the physics for so long, while the hand goes straight to where the arm now has it."""
        start = np.array(self._hand)
        way = np.array(self._on_table(hand)) - start
        way[3] = math.remainder(way[3], math.tau)
        seconds = max(min(seconds, _LONGEST_STEP), math.hypot(*way[:3]) / _FASTEST)
        steps = max(1, round(seconds * HERTZ))
        for step in range(1, steps + 1):
            self._hand = Pose(*(start + way * step / steps).tolist())
            self._engine.changeConstraint(
                self._wrist, self._hand.position, self._hand.quaternion, maxForce=_HAND_FORCE
            )
            self._engine.stepSimulation()

    def close(self) -> None:
        self._engine.disconnect()

    def _on_table(self, pose: Pose) -> Pose:
        x, y, z = (pose.position - self._origin).tolist()
        return Pose(x, y, z, pose.yaw)

    def _make_hand(self) -> int:
        """Two pads that slide along y, geared together so that they centre a block."""
        engine = self._engine
        pad = engine.createCollisionShape(engine.GEOM_BOX, halfExtents=_PAD)
        _, thickness, height = _PAD
        unturned = [(0, 0, 0, 1)] * 2
        body: int = engine.createMultiBody(
            baseMass=1.0,
            basePosition=self._hand.position,
            baseOrientation=self._hand.quaternion,
            linkMasses=[0.1, 0.1],
            linkCollisionShapeIndices=[pad, pad],
            linkVisualShapeIndices=[-1, -1],
            linkPositions=[(0, thickness, height - _TIP), (0, -thickness, height - _TIP)],
            linkOrientations=unturned,
            linkInertialFramePositions=[(0, 0, 0)] * 2,
            linkInertialFrameOrientations=unturned,
            linkParentIndices=[0, 0],
            linkJointTypes=[engine.JOINT_PRISMATIC] * 2,
            linkJointAxis=[(0, 1, 0), (0, -1, 0)],
        )
        engine.changeDynamics(body, -1, localInertiaDiagonal=[0.01] * 3)
        for finger in _FINGERS:
            engine.changeDynamics(body, finger, **RUBBER)
            # A mock arm may start with its hand under the table, as the xArm does.
            engine.setCollisionFilterPair(body, self.bodies.table, finger, -1, False)
        gear = engine.createConstraint(
            body, 0, body, 1, engine.JOINT_GEAR, (1, 0, 0), (0, 0, 0), (0, 0, 0)
        )
        engine.changeConstraint(gear, gearRatio=-1, erp=0.1, maxForce=50)
        return body
