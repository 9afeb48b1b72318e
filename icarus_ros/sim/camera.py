"""The simulator as a real detector would show it, and as a robot's driver would show its joints."""

from array import array
from collections.abc import Collection

import numpy as np
from scipy.spatial.transform import Rotation

from icarus_ros.language.text import fold
from icarus_ros.messages import Make, Message, axes, header_message, tf_message
from icarus_ros.sim.simulator import Simulator
from icarus_ros.sim.table import FRAME
from icarus_ros.sim.world import World

DETECTIONS = "vision_msgs/msg/Detection3DArray"
CAMERA_FRAME = "camera"
SHARED_CLASS = "block"

NOISE = 0.003
DROPOUTS = 0.10
OUTLIERS = 0.02
_OUTLIER_SPREAD = 0.1
_TILT_NOISE = 0.05

_POSITION = np.array([1.3, 0.2, 0.9])
_TURN = Rotation.from_euler("xz", [-135, 100], degrees=True)


class Camera:
    """Looks down at the table from the front. It gives no ids, and cannot see the held block.

    Blocks that the task names are each of their own class, and the rest share one.
    """

    def __init__(self, simulator: Simulator, seed: int, make: Make) -> None:
        self._simulator = simulator
        self._rng = np.random.default_rng(seed)
        self._make = make
        self._named = _named_by_task(simulator.world)

    def mounting(self) -> Message:
        """Its pose, for `/tf_static`."""
        return tf_message(self._make, 0.0, FRAME, CAMERA_FRAME, _POSITION, _TURN.as_quat())

    def detections(self) -> Message:
        simulator, rng = self._simulator, self._rng
        header, held = header_message(self._make, simulator.time, CAMERA_FRAME), simulator.holding
        visible = [
            name for name in simulator.tabletop.cubes if name != held and rng.random() >= DROPOUTS
        ]
        found = [self._detection(header, visible[index]) for index in rng.permutation(len(visible))]
        return self._make(DETECTIONS, header=header, detections=found)

    def _detection(self, header: Message, name: str) -> Message:
        make, rng, tabletop = self._make, self._rng, self._simulator.tabletop
        position, orientation = self._simulator.engine.getBasePositionAndOrientation(
            tabletop.bodies[name]
        )
        error = rng.normal(0, _OUTLIER_SPREAD if rng.random() < OUTLIERS else NOISE, 3)
        turn = (
            _TURN.inv()
            * Rotation.from_quat(orientation)
            * Rotation.from_rotvec(rng.normal(0, _TILT_NOISE, 3))
        )
        pose = make(
            "geometry_msgs/msg/Pose",
            position=make(
                "geometry_msgs/msg/Point", **axes(_TURN.inv().apply(position - _POSITION) + error)
            ),
            orientation=make("geometry_msgs/msg/Quaternion", **axes(turn.as_quat())),
        )
        label = name if fold(name) in self._named else SHARED_CLASS
        result = make(
            "vision_msgs/msg/ObjectHypothesisWithPose",
            hypothesis=make("vision_msgs/msg/ObjectHypothesis", class_id=label, score=1.0),
            pose=make("geometry_msgs/msg/PoseWithCovariance", pose=pose, covariance=np.zeros(36)),
        )
        size = make("geometry_msgs/msg/Vector3", **axes([tabletop.cubes[name].size] * 3))
        box = make("vision_msgs/msg/BoundingBox3D", center=pose, size=size)
        return make("vision_msgs/msg/Detection3D", header=header, results=[result], bbox=box, id="")


def joint_states(make: Make, simulator: Simulator) -> Message:
    names, *columns = zip(*simulator.arm.joints(), strict=True)
    position, velocity, effort = (array("d", column) for column in columns)
    header = header_message(make, simulator.time)
    return make(
        "sensor_msgs/msg/JointState",
        header=header,
        name=list(names),
        position=position,
        velocity=velocity,
        effort=effort,
    )


def _named_by_task(world: World) -> Collection[object]:
    if (task := world.mission.task) is None:
        return {fold(name) for name in world.blocks}
    literals = [*task.skills, *(literal for literal, _ in task.rewards)]
    return {name for _, row in task.goal for name in row} | {
        t for call in literals for t in call.terms
    }
