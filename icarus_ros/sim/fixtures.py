"""Where things may stand on the table, and how far the arm reaches. The arm is at the origin."""

import math

from icarus_ros.errors import IcarusError
from icarus_ros.language.percepts import Percept
from icarus_ros.messages.move import MoveGoal, Pose, show_position

FRAME = "world"
TABLE = "table"
HAND = "hand"
HOME = Pose(0.40, 0.0, 0.42)
DRAWN_BACK = Pose(0.27, 0.0, 0.30)
"""At this distance from its base and this height, the arm hides no spot from either camera."""

SPACING = 0.15
"""Metres between spots. Any closer, and the forearm topples a tall tower in front of its target."""

_RINGS = (0.53, 0.68, 0.38)
_SWEEP = math.radians(120)
"""The spots lie on arcs of these radii, in metres, and of this angle."""

_NEAREST = 0.26
_FURTHEST = 0.79
"""Metres that the hand reaches: at least from the base's axis, and at most from the shoulder."""

_SHOULDER_ABOVE_GRASP = 0.06
"""The height of the fingertips at which the arm reaches furthest."""


def _spots() -> dict[str, tuple[float, float]]:
    places = []
    for radius in _RINGS:
        gaps = int(radius * _SWEEP / SPACING)
        angles = [_SWEEP * (index / gaps - 0.5) for index in range(gaps + 1)]
        places += [(radius * math.cos(angle), radius * math.sin(angle)) for angle in angles]
    # Ties between equal places go by name, so the middle of the table gets the first names.
    places.sort(key=lambda place: round(math.dist(place, (_RINGS[0], 0)), 6))
    return {
        f"spot-{number:02}": (round(x, 4), round(y, 4)) for number, (x, y) in enumerate(places, 1)
    }


SPOTS = _spots()
FIXTURES = (
    Percept("table", TABLE, {"z": 0.0}),
    *(Percept("spot", name, {"x": x, "y": y}) for name, (x, y) in SPOTS.items()),
)


def check_reach(goal: MoveGoal, held: bool) -> None:
    """Raise the reason if the target, or an object that is not yet `held`, is out of reach."""
    if not held:
        _check_pose(goal.name, goal.pose)
    _check_pose("the target", goal.target)


def _check_pose(what: str, pose: Pose) -> None:
    if not _reachable(pose):
        raise IcarusError(f"{what} is out of reach, at {show_position(pose.position)}")


def _reachable(pose: Pose) -> bool:
    """Whether the hand, pointing down, can get to `pose` and lift away from it."""
    radius = math.hypot(pose.x, pose.y)
    stretch = math.hypot(radius, max(0.0, pose.z - _SHOULDER_ABOVE_GRASP))
    in_front = abs(math.atan2(pose.y, pose.x)) <= math.radians(120)
    return (
        in_front
        and radius >= _NEAREST
        and stretch <= _FURTHEST
        and pose.z >= 0
        and math.isfinite(pose.yaw)
    )
