"""The part of space in which a source's sensor finds objects."""

import math
from dataclasses import dataclass

from icarus_ros.language.yaml_reader import Entry
from icarus_ros.messages.move import Workspace, read_box
from icarus_ros.perception.frames import Triple

_AHEAD = {"x": (0, 1, 2), "z": (2, 0, 1)}
"""The axes that point ahead, sideways, and up or down."""


@dataclass(frozen=True)
class View:
    """All that lies within `range` of a frame's origin, within its `angles`, and in the `box`.

    The angles are the whole horizontal and vertical fields of view, in radians. An empty `frame`
    is the robot's.
    """

    frame: str
    range: Triple = (0.0, math.inf)
    angles: Triple | None = None
    ahead: str = "x"
    box: Workspace | None = None

    def contains(self, point: Triple) -> bool:
        """Whether a point, given in the view's own frame, is in view."""
        if self.box and not self.box.contains(point):
            return False
        if self.angles:
            ahead, aside, up = (point[axis] for axis in _AHEAD[self.ahead])
            across, down = self.angles
            # A camera's picture is a rectangle; a scanner's sweep is a band around it.
            depth = ahead if across < math.pi else math.hypot(ahead, aside)
            if math.atan2(abs(aside), ahead) > across / 2 or math.atan2(abs(up), depth) > down / 2:
                return False
        nearest, furthest = self.range
        return nearest <= math.hypot(*point) <= furthest


def read_view(entry: Entry) -> View:
    keys = entry.fields(["frame", "range", "angles", "ahead", "box"])
    if keys.keys().isdisjoint(["range", "angles", "box"]):
        raise entry.error("a view needs a `range`, `angles` or a `box`")
    if "frame" not in keys and keys.keys() != {"box"}:
        raise entry.error("the key 'frame' is missing: say where the sensor is")
    frame = keys["frame"].text() if "frame" in keys else ""
    usual_axis = "z" if "optical" in frame else "x"
    return View(
        frame=frame,
        range=_range(keys["range"]) if "range" in keys else View.range,
        angles=_angles(keys["angles"]) if "angles" in keys else None,
        ahead=keys["ahead"].choice("axis", _AHEAD) if "ahead" in keys else usual_axis,
        box=read_box(keys["box"]) if "box" in keys else None,
    )


def _range(entry: Entry) -> Triple:
    least, most = entry.numbers(2, 0) if entry.is_list else (0.0, entry.number(0))
    if least >= most:
        raise entry.error("expected a distance above 0, or [nearest, furthest] in that order")
    return least, most


def _angles(entry: Entry) -> Triple:
    angles = entry.numbers(2) if entry.is_list else (entry.number(),) * 2
    if not all(0 < angle < 6.3 for angle in angles):
        raise entry.error(
            "expected whole fields of view in radians, up to 6.28; 60 degrees is 1.05"
        )
    return angles
