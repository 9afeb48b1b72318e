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


class _Drawing:
    """The markers of one cycle, so far. The first removes all earlier ones."""

    def __init__(self, frame: str) -> None:
        self.markers = [Marker(action=Marker.DELETEALL)]
        self._frame = frame

    def add_percept(self, percept: Percept, seen: bool) -> None:
        """An object is a box with its name, or if it has no z, such as a spot, a flat disc."""
        x, y, z = (_number(percept, axis, math.nan) for axis in "xyz")
        if math.isnan(x + y):
            return
        if math.isnan(z):
            disc = Vector3(x=0.06, y=0.06, z=0.001)
            colour = _colour(percept, faint=True)
            self._add("places", Pose(x, y, 0.0), type=Marker.CYLINDER, scale=disc, color=colour)
            return
        width, depth, height = (
            _number(percept, side, 0.04) for side in ("width", "depth", "height")
        )
        pose = Pose(x, y, z, _number(percept, "yaw", 0.0))
        size = Vector3(x=width, y=depth, z=height)
        colour = _colour(percept, faint=not seen)
        self._add("objects", pose, type=Marker.CUBE, scale=size, color=colour)
        self.add_text("names", pose._replace(y=y + 1.2 * width), percept.name, 0.03)

    def add_text(self, group: str, pose: Pose, text: str, height: float) -> None:
        scale = Vector3(x=0.4 * height, z=height)  # RViz takes x for the width of a space.
        self._add(group, pose, type=Marker.TEXT_VIEW_FACING, text=text, scale=scale, color=_WHITE)

    def _add(self, group: str, pose: Pose, **fields: Any) -> None:
        marker = Marker(
            header=Header(frame_id=self._frame),
            ns=group,
            id=len(self.markers),
            pose=pose_message(make, pose),
            **fields,
        )
        self.markers.append(marker)


def markers(cycle: Message) -> MarkerArray:
    """The markers of a cycle's objects and of what the agent is doing. They replace all earlier ones."""
    drawing = _Drawing(cycle.header.frame_id)
    scene = read_inputs(cycle).snapshot.scene
    for percept in scene.percepts():
        drawing.add_percept(percept, seen=fold(percept.name) not in scene.unseen)
    doing = " > ".join(part for part in (cycle.skill, cycle.step) if part)
    status = doing or f"idle: {cycle.idle}"
    drawing.add_text("status", Pose(0.0, 0.0, 0.95), status[:120], 0.05)
    return MarkerArray(markers=drawing.markers)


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


def _colour(percept: Percept, faint: bool) -> ColorRGBA:
    red, green, blue = COLOURS.get(str(percept.attributes.get("colour")), COLOURS["grey"])
    return ColorRGBA(r=red, g=green, b=blue, a=0.3 if faint else 1.0)


def _number(percept: Percept, attribute: str, otherwise: float) -> float:
    value = percept.attributes.get(attribute, otherwise)
    return otherwise if isinstance(value, str) else float(value)
