"""Perception messages as drivers send them, and a robot that hears them."""

from types import SimpleNamespace

import numpy as np

from icarus_ros.bags.types import make
from icarus_ros.cognition.attempts import Outcome, Start, Status
from icarus_ros.messages.conversion import axes, header_message, tf_message
from icarus_ros.perception.perceiver import make_perceiver
from icarus_ros.robot.config import load_robot
from support.serialising import HearingObjects, all_fields

UPRIGHT = (0, 0, 0, 1)
BOX = "workspace: {x: [0, 1], y: [-1, 1], z: [0, 1]}\n"
NAMING = "{preset: detection3d, topic: seen, name: '{class}'}"
GRIPPER = "{preset: gripper, joints: [finger], holding: [0.02, 0.055]}"


def vector(values, make=make):
    return make("geometry_msgs/msg/Vector3", **axes(values))


def pose(position, orientation=UPRIGHT, make=make):
    point = make("geometry_msgs/msg/Point", **axes(position))
    turn = make("geometry_msgs/msg/Quaternion", **axes(orientation))
    return make("geometry_msgs/msg/Pose", position=point, orientation=turn)


def detection(position, label="cube", orientation=UPRIGHT, size=(0.04,) * 3, make=make, **odd):
    result = make(
        "vision_msgs/msg/ObjectHypothesisWithPose",
        hypothesis=make(
            "vision_msgs/msg/ObjectHypothesis", class_id=label or "", score=odd.get("score", 0.0)
        ),
        pose=make(
            "geometry_msgs/msg/PoseWithCovariance",
            pose=pose(odd.get("result", (0, 0, 0)), make=make),
            covariance=np.zeros(36),
        ),
    )
    return make(
        "vision_msgs/msg/Detection3D",
        header=header_message(make, 0, odd.get("frame", "")),
        results=[] if label is None else [result],
        bbox=make(
            "vision_msgs/msg/BoundingBox3D",
            center=pose(position, orientation, make),
            size=vector(size, make),
        ),
        id=odd.get("id", ""),
    )


def detections(time, items, frame="base", make=make):
    return make(
        "vision_msgs/msg/Detection3DArray",
        header=header_message(make, time, frame),
        detections=items,
    )


def transforms(time, parent, child, position, orientation=UPRIGHT, make=make):
    return tf_message(make, time, parent, child, position, orientation)


def joints(time, **positions):
    values = np.array(list(positions.values()))
    none = np.zeros(0)
    header = header_message(make, time)
    return make(
        "sensor_msgs/msg/JointState",
        header=header,
        name=list(positions),
        position=values,
        velocity=none,
        effort=none,
    )


class Listener:
    """A robot's perception, fed by hand at 20 frames a second."""

    def __init__(self, folder, *sources, more=BOX):
        (folder / "robot.yaml").write_text(f"frame: base\n{more}perception: [{', '.join(sources)}]")
        self.config = load_robot(folder / "robot.yaml")[0].perception
        for source in self.config.sources:
            source.check(all_fields())
        self.perception = HearingObjects(make_perceiver(self.config, 1.0), self.config)
        self.time = 100.0

    def feed(self, frames=1, **topics):
        """Each keyword is a topic, with a function from the time to its message. Returns the objects."""
        for _ in range(frames):
            self.time += 0.05
            for topic, message in topics.items():
                self.perception.hear(
                    f"/{topic}" if topic.startswith("tf") else topic, message(self.time), self.time
                )
            self.snapshot = self.perception.snapshot(self.time)
        return {percept.name: percept for percept in self.snapshot.scene.percepts()}

    @property
    def unseen(self):
        """The state of each object that is hidden or missing, in words."""
        return {name: str(state) for name, state in self.snapshot.scene.unseen.items()}

    def start(self, name, target):
        """Have the agent start a `*move` of an object."""
        percept = self.snapshot.scene.percept(name)
        start = Start("1", "(move)", "*move", (name, *map(float, target)), (percept,), (name,))
        self.perception.notice(
            SimpleNamespace(step=start.step, commands=[start], reports=[], activities=())
        )

    def end(self, status=Status.SUCCEEDED):
        self.perception.notice(
            SimpleNamespace(step="", commands=[], reports=[Outcome("1", status)])
        )


def showing(frame="base", **places):
    """A camera's messages, with a cube of each class at its place."""
    return lambda time: detections(
        time, [detection(position, label) for label, position in places.items()], frame
    )


def fingers(gap):
    return lambda time: joints(time, elbow=1.0, finger=gap)


def place(percept):
    return tuple(percept.attributes[axis] for axis in "xyz")
