"""RViz markers: a cycle's objects with their names, what the agent is doing, and a hand's path."""

import math
from collections.abc import Sequence
from typing import Any

from geometry_msgs.msg import Point, Vector3
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from icarus_ros.language.percepts import Percept
from icarus_ros.language.text import fold
from icarus_ros.messages.conversion import Message, axes, pose_message
from icarus_ros.messages.move import Pose
from icarus_ros.replay.inputs import read_inputs
from icarus_ros.ros.interfaces import make
from icarus_ros.sim.world import COLOURS

_WHITE = ColorRGBA(r=1.0, g=1.0, b=1.0, a=1.0)


def markers(cycle: Message) -> MarkerArray:
    """They replace all earlier ones. An object with no z, such as a spot, is a flat disc."""
    found = [Marker(action=Marker.DELETEALL)]

    def add(group: str, pose: Pose, **fields: Any) -> None:
        header = Header(frame_id=cycle.header.frame_id)
        found.append(
            Marker(header=header, ns=group, id=len(found), pose=pose_message(make, pose), **fields)
        )

    def say(group: str, pose: Pose, text: str, height: float) -> None:
        add(
            group,
            pose,
            type=Marker.TEXT_VIEW_FACING,
            text=text,
            scale=Vector3(x=0.4 * height, z=height),  # RViz takes x for the width of a space.
            color=_WHITE,
        )

    scene = read_inputs(cycle.inputs).snapshot.scene
    for percept in scene.percepts():
        x, y, z = (_number(percept, axis, math.nan) for axis in "xyz")
        if math.isnan(x + y):
            continue
        red, green, blue = COLOURS.get(str(percept.attributes.get("colour")), COLOURS["grey"])
        colour = ColorRGBA(
            r=red,
            g=green,
            b=blue,
            a=0.3 if fold(percept.name) in scene.unseen or math.isnan(z) else 1.0,
        )
        if math.isnan(z):
            add(
                "places",
                Pose(x, y, 0.0),
                type=Marker.CYLINDER,
                scale=Vector3(x=0.06, y=0.06, z=0.001),
                color=colour,
            )
            continue
        width, depth, height = (
            _number(percept, side, 0.04) for side in ("width", "depth", "height")
        )
        pose = Pose(x, y, z, _number(percept, "yaw", 0.0))
        add(
            "objects",
            pose,
            type=Marker.CUBE,
            scale=Vector3(x=width, y=depth, z=height),
            color=colour,
        )
        say("names", pose._replace(y=y + 1.2 * width), percept.name, 0.03)
    doing = " > ".join(filter(None, [cycle.skill, cycle.step])) or f"idle: {cycle.idle}"
    say("status", Pose(0.0, 0.0, 0.95), doing[:120], 0.05)
    return MarkerArray(markers=found)


def path_marker(frame: str, points: Sequence[Sequence[float]]) -> Marker:
    """The way that a hand is to take. With no points, it removes the last."""
    return Marker(
        header=Header(frame_id=frame),
        ns="path",
        type=Marker.LINE_STRIP,
        action=Marker.ADD if points else Marker.DELETE,
        points=[Point(**axes(point[:3])) for point in points],
        scale=Vector3(x=0.004),
        color=ColorRGBA(r=1.0, g=0.6, a=1.0),
    )


def _number(percept: Percept, attribute: str, otherwise: float) -> float:
    value = percept.attributes.get(attribute, otherwise)
    return otherwise if isinstance(value, str) else float(value)
