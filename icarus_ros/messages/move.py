"""The `*move` action: carry an object to a pose, and perhaps let go of it there."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from icarus_ros.cognition.attempts import Start
from icarus_ros.errors import IcarusError
from icarus_ros.language.text import fold
from icarus_ros.language.yaml_reader import Entry

FAULT = "fault: "
"""A reason for a rejection begins so if the robot is out of order, and the goal is not to blame."""

LAST_REJECTION = "last_rejection"
"""A service that a server may offer under its action's name, which says why it refused a goal."""

PREVIEW = "preview"
"""What a server may offer under its action's name for a dry run of a goal."""

BOX = ("x", "y", "z", "yaw", "width", "depth", "height")

_USAGE = "(*move OBJECT X Y Z YAW hold|release)"
_ENDINGS = ("hold", "release")
_NEEDED = ("x", "y", "z", "width", "depth", "height")


class Pose(NamedTuple):
    """An upright object's centre, in metres, and its turn about the vertical, in radians."""

    x: float
    y: float
    z: float
    yaw: float = 0.0

    @property
    def position(self) -> tuple[float, float, float]:
        return self.x, self.y, self.z

    @property
    def quaternion(self) -> tuple[float, float, float, float]:
        """The orientation as x, y, z, w."""
        return 0.0, 0.0, math.sin(self.yaw / 2), math.cos(self.yaw / 2)


class Obstacle(NamedTuple):
    """An upright box. Its size is its width along its yaw, its depth and its height."""

    name: str
    pose: Pose
    size: tuple[float, float, float]


def show_position(position: Iterable[float]) -> str:
    coordinates = ", ".join(f"{value:.2f}" for value in position)
    return f"({coordinates})"


@dataclass(frozen=True)
class Workspace:
    """The box in which targets must lie: the least and the most of x, y and z."""

    spans: tuple[tuple[float, float], ...]

    def contains(self, position: Sequence[float], margin: float = 0.0) -> bool:
        for value, (least, most) in zip(position, self.spans, strict=True):
            if not least - margin <= value <= most + margin:
                return False
        return True

    def check(self, what: str, position: Sequence[float]) -> None:
        """Raise `IcarusError`, which names `what` is there, unless a position is inside."""
        self.check_axes(what, dict(enumerate(position)))

    def check_axes(self, what: str, values: Mapping[int, float]) -> None:
        """Check a position of which only some axes, numbered from 0, may be given."""
        position = [values.get(axis, least) for axis, (least, _) in enumerate(self.spans)]
        if self.contains(position):
            return
        shown = [f"{values[axis]:.4g}" if axis in values else "any" for axis in range(3)]
        raise IcarusError(f"{what} is outside the workspace, at ({', '.join(shown)})")


ARMS_REACH = Workspace(((-1.5, 1.5), (-1.5, 1.5), (-0.5, 1.5)))
"""The workspace of an agent that has no config."""


def read_box(entry: Entry) -> Workspace:
    """A box written `{x: [least, most], y: ..., z: ...}`."""
    axes = entry.fields(list("xyz"), required=list("xyz"))
    spans = [axes[axis].numbers(2) for axis in "xyz"]
    for axis, (least, most) in zip("xyz", spans, strict=True):
        if least >= most:
            raise axes[axis].error("expected [least, most], the first below the second")
    return Workspace(tuple((least, most) for least, most in spans))


@dataclass(frozen=True)
class MoveGoal:
    """A request to carry an object to `target`.

    It has the object's pose and size as perceived, so a server need not know the name.
    """

    name: str
    pose: Pose
    size: tuple[float, float, float]
    target: Pose
    release: bool
    obstacles: tuple[Obstacle, ...] = ()


def move_goal(start: Start) -> MoveGoal:
    """The goal that a `*move` command stands for."""
    match start.arguments:
        case (str(name), float(x), float(y), float(z), float(yaw), str(ending)) if (
            fold(ending) in _ENDINGS
        ):
            target = Pose(x, y, z, yaw)
        case _:
            raise IcarusError(f"expected {_USAGE}, but the arguments are {start.arguments}")
    numbers = _perceived_numbers(start, name)
    missing = ", ".join(key for key in _NEEDED if key not in numbers)
    if missing:
        raise IcarusError(f"*move needs the {missing} of '{name}', which are not perceived")
    pose = Pose(numbers["x"], numbers["y"], numbers["z"], numbers.get("yaw", 0.0))
    size = (numbers["width"], numbers["depth"], numbers["height"])
    return MoveGoal(name, pose, size, target, release=fold(ending) == "release")


def _perceived_numbers(start: Start, name: str) -> dict[str, float]:
    """The attributes of one of a step's objects that are finite numbers."""
    for percept in start.objects:
        if percept.name == name:
            return {
                key: float(value)
                for key, value in percept.attributes.items()
                if not isinstance(value, str) and math.isfinite(value)
            }
    return {}
