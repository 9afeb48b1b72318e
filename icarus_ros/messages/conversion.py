"""Records to ROS messages and back. It imports no ROS, so it serves topics and bags alike.

Writing needs a `Make`, and reading needs only attributes.
"""

import math
from array import array
from collections.abc import Iterable
from typing import Any, Protocol

import numpy as np

from icarus_ros.cognition.attempts import Attempt, Verdict
from icarus_ros.cognition.cycle import Cycle
from icarus_ros.cognition.recorded_decisions import decisions_of
from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.value.trees import Candidate
from icarus_ros.errors import IcarusError
from icarus_ros.explanation.narration import figures, in_words
from icarus_ros.language.percepts import Percept
from icarus_ros.messages.move import MoveGoal, Obstacle, Pose

Message = Any
ATTEMPT = "icarus_ros/msg/Attempt"
CYCLE = "icarus_ros/msg/Cycle"
DETECTIONS = "vision_msgs/msg/Detection3DArray"
PERCEPTS = "icarus_ros/msg/Percepts"
SHOWN_CANDIDATES = 5


class Make(Protocol):
    """Builds a message from the name of its type and its fields."""

    def __call__(self, type_name: str, /, **fields: Any) -> Message: ...


def time_message(make: Make, seconds: float) -> Message:
    sec, nanosec = divmod(round(seconds * 1e9), 10**9)
    return make("builtin_interfaces/msg/Time", sec=sec, nanosec=nanosec)


def read_time(stamp: Message) -> float:
    return float(seconds_of(stamp.sec, stamp.nanosec))


def seconds_of(sec: Any, nanosec: Any) -> Any:
    """The time that the two fields of a stamp give, or the times that two arrays of them give."""
    return (sec * 10**9 + nanosec) / 1e9


def header_message(make: Make, seconds: float, frame: str = "") -> Message:
    return make("std_msgs/msg/Header", stamp=time_message(make, seconds), frame_id=frame)


def percept_message(make: Make, percept: Percept) -> Message:
    numbers = {k: v for k, v in percept.attributes.items() if not isinstance(v, str)}
    symbols = {k: v for k, v in percept.attributes.items() if isinstance(v, str)}
    return make(
        "icarus_ros/msg/Percept",
        kind=percept.kind,
        name=percept.name,
        number_names=list(numbers),
        numbers=array("d", numbers.values()),
        symbol_names=list(symbols),
        symbols=list(symbols.values()),
        unseen=percept.unseen,
    )


def read_percept(message: Message) -> Percept:
    attributes = _paired(message.number_names, message.numbers.tolist(), message.name)
    if message.symbols or message.symbol_names:
        attributes |= _paired(message.symbol_names, message.symbols, message.name)
    return Percept(message.kind, message.name, attributes, message.unseen)


def percepts_message(
    make: Make, seconds: float, frame: str, percepts: Iterable[Percept]
) -> Message:
    return make(
        PERCEPTS,
        header=header_message(make, seconds, frame),
        percepts=[percept_message(make, percept) for percept in percepts],
    )


def attempt_message(make: Make, attempt: Attempt) -> Message:
    return make(
        ATTEMPT,
        id=attempt.id,
        skill=attempt.skill,
        decomposition=attempt.decomposition,
        arguments=list(attempt.arguments),
        objects=[percept_message(make, percept) for percept in attempt.objects],
        feature_names=list(attempt.features),
        features=array("d", attempt.features.values()),
        prior_success=attempt.prior_success,
        prior_duration=attempt.prior_duration,
        prior_weight=attempt.prior_weight,
        origin=attempt.origin,
        verdict=attempt.verdict.value,
        reason=attempt.reason,
        start=attempt.start,
        end=attempt.end,
    )


def read_attempt(message: Message) -> Attempt:
    return Attempt(
        id=message.id,
        skill=message.skill,
        decomposition=message.decomposition,
        arguments=tuple(message.arguments),
        objects=tuple(map(read_percept, message.objects)),
        features=_paired(message.feature_names, message.features.tolist(), message.id),
        prior_success=message.prior_success,
        prior_duration=message.prior_duration,
        prior_weight=message.prior_weight,
        origin=message.origin,
        verdict=Verdict(message.verdict),
        reason=message.reason,
        start=message.start,
        end=message.end,
    )


def cycle_message(
    make: Make,
    run: str,
    cycle: Cycle,
    beliefs: list[str],
    compute_seconds: float,
    inputs: str,
    checkpoint: str,
) -> Message:
    scene = cycle.snapshot.scene
    return make(
        CYCLE,
        header=header_message(make, cycle.snapshot.time),
        run=run,
        number=cycle.number,
        task=cycle.task,
        beliefs=beliefs,
        reward=cycle.rewards.total(cycle.beliefs),
        skill=cycle.skill,
        done=list(cycle.foremost.done),
        step=cycle.step,
        running=[_candidate_message(make, cycle.running, scene)] if cycle.running else [],
        candidates=[
            _candidate_message(make, c, scene) for c in cycle.candidates[:SHOWN_CANDIDATES]
        ],
        cut=cycle.cut,
        idle=cycle.idle,
        compute_seconds=compute_seconds,
        decisions=[in_words(decided) for decided in decisions_of(cycle)],
        inputs=inputs,
        checkpoint=checkpoint,
    )


def _candidate_message(make: Make, candidate: Candidate, scene: Scene) -> Message:
    names = ("skill", "steps", "change", "during", "cycles", "value")
    fields = dict(zip(names, figures(candidate, scene).values(), strict=True))
    return make("icarus_ros/msg/Candidate", **fields)


def pose_message(make: Make, pose: Pose) -> Message:
    return make(
        "geometry_msgs/msg/Pose",
        position=make("geometry_msgs/msg/Point", **axes(pose.position)),
        orientation=make("geometry_msgs/msg/Quaternion", **axes(pose.quaternion)),
    )


def read_pose(message: Message) -> Pose:
    p = message.position
    q = message.orientation
    yaw = math.atan2(2 * (q.w * q.z + q.x * q.y), 1 - 2 * (q.y * q.y + q.z * q.z))
    return Pose(p.x, p.y, p.z, yaw)


def move_goal_fields(make: Make, goal: MoveGoal, seconds: float, frame: str) -> dict[str, Any]:
    obstacles = [
        make(
            "icarus_ros/msg/Obstacle",
            name=name,
            x=float(x),
            y=float(y),
            z=float(z),
            yaw=float(yaw),
            width=float(width),
            depth=float(depth),
            height=float(height),
        )
        for name, (x, y, z, yaw), (width, depth, height) in goal.obstacles
    ]
    return {
        "header": header_message(make, seconds, frame),
        "object": goal.name,
        "pose": pose_message(make, goal.pose),
        "size": make("geometry_msgs/msg/Vector3", **axes(goal.size)),
        "target": pose_message(make, goal.target),
        "release": goal.release,
        "obstacles": obstacles,
    }


def read_move_goal(message: Message) -> MoveGoal:
    size = message.size.x, message.size.y, message.size.z
    pose = read_pose(message.pose)
    target = read_pose(message.target)
    obstacles = tuple(
        Obstacle(o.name, Pose(o.x, o.y, o.z, o.yaw), (o.width, o.depth, o.height))
        for o in message.obstacles
    )
    return MoveGoal(message.object, pose, size, target, message.release, obstacles)


def detection_message(
    make: Make,
    header: Message,
    label: str,
    position: Iterable[float],
    orientation: Iterable[float],
    size: Iterable[float],
) -> Message:
    """One item of a `Detection3DArray`, with no id."""
    pose = make(
        "geometry_msgs/msg/Pose",
        position=make("geometry_msgs/msg/Point", **axes(position)),
        orientation=make("geometry_msgs/msg/Quaternion", **axes(orientation)),
    )
    result = make(
        "vision_msgs/msg/ObjectHypothesisWithPose",
        hypothesis=make("vision_msgs/msg/ObjectHypothesis", class_id=label, score=1.0),
        pose=make("geometry_msgs/msg/PoseWithCovariance", pose=pose, covariance=np.zeros(36)),
    )
    extents = make("geometry_msgs/msg/Vector3", **axes(size))
    box = make("vision_msgs/msg/BoundingBox3D", center=pose, size=extents)
    return make("vision_msgs/msg/Detection3D", header=header, results=[result], bbox=box, id="")


def tf_message(
    make: Make,
    time: float,
    parent: str,
    child: str,
    position: Iterable[float],
    orientation: Iterable[float],
) -> Message:
    """One link, for `/tf` or `/tf_static`."""
    transform = make(
        "geometry_msgs/msg/Transform",
        translation=make("geometry_msgs/msg/Vector3", **axes(position)),
        rotation=make("geometry_msgs/msg/Quaternion", **axes(orientation)),
    )
    link = make(
        "geometry_msgs/msg/TransformStamped",
        header=header_message(make, time, parent),
        child_frame_id=child,
        transform=transform,
    )
    return make("tf2_msgs/msg/TFMessage", transforms=[link])


def axes(values: Iterable[float]) -> dict[str, float]:
    return dict(zip("xyzw", map(float, values), strict=False))


def _paired(names: list[str], values: list[Any], owner: str) -> dict[str, Any]:
    if len(names) != len(values):
        raise IcarusError(f"'{owner}' has {len(names)} names for {len(values)} values")
    return dict(zip(names, values))  # noqa: B905  (checked above, and faster)
