"""The part of space in which a source's sensor finds objects."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from icarus_ros.language.yaml_reader import Entry
from icarus_ros.messages.move import Workspace, read_box
from icarus_ros.perception.detection_columns import Flags, Numbers
from icarus_ros.perception.frames import Triple
from icarus_ros.perception.near_pairs import squared_lengths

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

    def contains(self, points: Numbers) -> Flags:
        """Whether each of some points, (n, 3) in the view's own frame, is in view."""
        nearest, furthest = self.range
        ranges = np.sqrt(squared_lengths(points))
        inside: Flags = (nearest <= ranges) & (ranges <= furthest)
        if self.box:
            inside &= are_within(points, self.box)
        if self.angles:
            inside[inside] = self._within_angles(points[inside], self.angles)
        return inside

    def _within_angles(self, points: Numbers, angles: Triple) -> Flags:
        ahead, aside, up = (points[:, axis] for axis in _AHEAD[self.ahead])
        across, down = angles
        # A camera's picture is a rectangle; a scanner's sweep is a band around it.
        depth = ahead if across < math.pi else np.hypot(ahead, aside)
        within: Flags = np.arctan2(np.abs(aside), ahead) <= across / 2
        within &= np.arctan2(np.abs(up), depth) <= down / 2
        return within


def are_within(points: Numbers, box: Workspace, margin: float = 0.0) -> Flags:
    """Whether each of some points, (n, 3), is in a box or within a margin of it."""
    least, most = corners(box, margin)
    inside = (least <= points) & (points <= most)
    within: Flags = inside[:, 0] & inside[:, 1] & inside[:, 2]
    return within


@lru_cache(maxsize=256)
def corners(box: Workspace, margin: float) -> tuple[Numbers, Numbers]:
    """The least and the most coordinates within a margin of a box."""
    spans = np.array(box.spans)
    return spans[:, 0] - margin, spans[:, 1] + margin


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
