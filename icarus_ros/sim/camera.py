"""The simulator as a real detector would show it, and as a robot's driver would show its joints."""

import math
from array import array
from collections import deque
from collections.abc import Collection, Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from icarus_ros.language.text import fold
from icarus_ros.messages.conversion import (
    DETECTIONS,
    Make,
    Message,
    detection_message,
    header_message,
    tf_message,
)
from icarus_ros.sim.fixtures import FRAME
from icarus_ros.sim.simulator import Simulator
from icarus_ros.sim.world import World

CAMERA_FRAME = "camera"
SHARED_CLASS = "block"

LEAST_NOISE = 0.003
"""Metres. A detected position has this standard deviation, or the world's `noise` if that is more."""

DROPOUTS = 0.10
"""The chance that a block in sight is left out of a picture."""

OUTLIERS = 0.02
_OUTLIER_SPREAD = 0.1
"""The chance that a position is far out, and its standard deviation then, in metres."""

_TILT_NOISE = 0.05
"""The standard deviation of a detected orientation, in radians about each axis."""

_MOUNTS = {
    "front": (np.array([1.3, 0.2, 0.9]), Rotation.from_euler("xz", [-135, 100], degrees=True)),
    "overhead": (np.array([0.5, 0.0, 1.5]), Rotation.from_euler("xz", [180, 90], degrees=True)),
}
"""The camera's position and orientation, for each place that a world may name."""

_FIELD_OF_VIEW = 1.9
"""Radians, both across and down."""

_TURN_SECONDS = 0.6
"""How long the camera takes to look away, or back."""

_LEAST_FACING = 0.45
"""The cosine of the most oblique angle at which a face is recognised."""

_NORMALS = np.vstack([np.eye(3), -np.eye(3)])


def _points_on_face(centre: np.ndarray) -> list[np.ndarray]:
    """The centre of a face of a cube around the origin, and a point towards each of its corners."""
    along = np.roll(centre, 1)
    across = np.roll(centre, 2)
    offsets = [(0, 0), *product((-1, 1), repeat=2)]
    return [centre + 0.7 * (u * along + v * across) for u, v in offsets]


_FACE_POINTS = np.array([_points_on_face(0.9 * normal) for normal in _NORMALS])
"""For each face of a cube two units wide, five points just under its surface."""


class _Delayed(NamedTuple):
    """A message on its way, and the time at which it arrives."""

    arrival: float
    message: Message


class Camera:
    """A simulated detector of blocks, with noise, dropouts and latency.

    It gives no ids, and detects a block when rays reach four of five points on one of its faces.
    Blocks that the task names are each of their own class, and the rest share one.
    """

    def __init__(self, simulator: Simulator, seed: int, make: Make) -> None:
        self._simulator = simulator
        self._spec = simulator.world.camera
        self._rng = np.random.default_rng(seed)
        self._make = make
        self._position, self._ahead = _MOUNTS[self._spec.position]
        self._turn = self._ahead
        self.turns = bool(simulator.world.looks_away)
        """Whether its pose belongs on `/tf`, and not on `/tf_static`."""
        self._noise = max(LEAST_NOISE, simulator.world.noise)
        self._named = _named_by_task(simulator.world)
        self._frames = 0
        self._on_the_way: deque[_Delayed] = deque()

    def mounting(self) -> Message:
        """The camera's present pose, as a transform."""
        self._aim()
        stamp = self._simulator.time + self._spec.clock_offset if self.turns else 0.0
        orientation = self._turn.as_quat()
        return tf_message(self._make, stamp, FRAME, CAMERA_FRAME, self._position, orientation)

    def run_until(self, time: float) -> Iterator[Message]:
        """Run the simulator, taking pictures, and give each message at the moment it arrives."""
        while True:
            next_picture = (self._frames + 1) / self._spec.rate
            next_arrival = self._on_the_way[0].arrival if self._on_the_way else math.inf
            next_event = min(next_picture, next_arrival)
            if next_event > time + 1e-9:
                break
            self._simulator.run_until(next_event)
            if next_arrival <= next_picture:
                yield self._on_the_way.popleft().message
            else:
                self._frames += 1
                arrival = next_picture + self._spec.latency
                self._on_the_way += [_Delayed(arrival, message) for message in self._picture()]
        self._simulator.run_until(time)

    def in_sight(self) -> list[str]:
        """The blocks in its picture that neither other blocks, the table nor the arm hide."""
        self._aim()
        axes_of_picture = self._turn.as_matrix()
        engine = self._simulator.engine
        tabletop = self._simulator.tabletop
        found = []
        for name, body in tabletop.bodies.items():
            centre, orientation = engine.getBasePositionAndOrientation(body)
            across, down, ahead = (centre - self._position) @ axes_of_picture
            if math.atan2(max(abs(across), abs(down)), ahead) > _FIELD_OF_VIEW / 2:
                continue
            turn = np.reshape(engine.getMatrixFromQuaternion(orientation), (3, 3))
            towards = (self._position - centre) @ turn
            faces = _FACE_POINTS[_NORMALS @ towards > _LEAST_FACING * np.linalg.norm(towards)]
            points = (faces.reshape(-1, 3) * tabletop.cubes[name].size / 2) @ turn.T + centre
            hits = engine.rayTestBatch([self._position.tolist()] * len(points), points.tolist())
            reached = [body_hit == body for body_hit, *_ in hits]
            reached_by_face = np.reshape(reached, (-1, 5)).sum(axis=1)
            if (reached_by_face >= 4).any():
                found.append(name)
        return found

    def _aim(self) -> None:
        """Turn as the world says: half-way round to look away, and back again."""
        if self.turns:
            now = self._simulator.time
            spells = self._simulator.world.looks_away
            # The seconds from the nearer end of a spell. They are negative outside all spells.
            inside = max(
                min(now - spell.after, spell.after + spell.seconds - now) for spell in spells
            )
            share = min(max(inside / _TURN_SECONDS, 0.0), 1.0)
            self._turn = self._ahead * Rotation.from_euler("y", share * math.pi)

    def _picture(self) -> list[Message]:
        rng = self._rng
        stamp = self._simulator.time + self._spec.clock_offset
        header = header_message(self._make, stamp, CAMERA_FRAME)
        visible = [name for name in self.in_sight() if rng.random() >= DROPOUTS]
        found = [self._detection(header, visible[index]) for index in rng.permutation(len(visible))]
        parts = [[one] for one in found] if self._spec.split and found else [found]
        return [self._make(DETECTIONS, header=header, detections=part) for part in parts]

    def _detection(self, header: Message, name: str) -> Message:
        rng = self._rng
        tabletop = self._simulator.tabletop
        position, orientation = self._simulator.engine.getBasePositionAndOrientation(
            tabletop.bodies[name]
        )
        error = rng.normal(0, _OUTLIER_SPREAD if rng.random() < OUTLIERS else self._noise, 3)
        turn = (
            self._turn.inv()
            * Rotation.from_quat(orientation)
            * Rotation.from_rotvec(rng.normal(0, _TILT_NOISE, 3))
        )
        seen_at = self._turn.inv().apply(position - self._position) + error
        label = name if fold(name) in self._named else SHARED_CLASS
        size = [tabletop.cubes[name].size] * 3
        return detection_message(self._make, header, label, seen_at, turn.as_quat(), size)


def joint_states(make: Make, simulator: Simulator) -> Message:
    joints = simulator.arm.joints()
    return make(
        "sensor_msgs/msg/JointState",
        header=header_message(make, simulator.time),
        name=[joint.name for joint in joints],
        position=array("d", [joint.position for joint in joints]),
        velocity=array("d", [joint.velocity for joint in joints]),
        effort=array("d", [joint.effort for joint in joints]),
    )


def _named_by_task(world: World) -> Collection[object]:
    """The folded names that the world's task mentions. With no task, those of all its blocks."""
    task = world.mission.task
    if task is None:
        return {fold(name) for name in world.blocks}
    literals = [*task.skills, *(literal for literal, _ in task.rewards)]
    return task.goal_names | {term for call in literals for term in call.terms}
