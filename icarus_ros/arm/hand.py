"""The shape of all that the arm's last joint carries: from the URDF, or else from the gripper's keys."""

import math
from typing import NamedTuple

import numpy as np

from icarus_ros.arm.fingers import Fingers
from icarus_ros.arm.paths import Array
from icarus_ros.arm.solids import Solid, box, inverse, moved
from icarus_ros.robot.arm import ArmConfig

FINGERS = "the fingers"
HAND = "the hand"

TIP = 0.01
"""Metres by which closed fingers reach beyond the point between them."""

_AGREEMENT = 0.004
"""A key agrees with a length that is known otherwise if it is within so many metres of it."""

_SHORTEST_HAND = 0.07
"""Metres from the arm's last joint to the fingers' ends. No gripper fits into less."""

# The sizes, in metres, of a hand that neither the URDF nor the gripper's keys describe.
_USUAL_LENGTH = 0.11
_PALM = (0.21, 0.1)
_FINGER_LENGTH = 0.035
_FINGER_THICKNESS = 0.027
_FINGER_BREADTH = 0.04

_KNUCKLE = 0.02
"""A URDF whose other shapes end further than this from the fingers has none for the palm."""

_SWEEP = np.linspace(0, 1, 7).tolist()
"""The shares of their closing at which the fingers' shapes are taken."""


class Hand(NamedTuple):
    """The hand's solids, in the frame of the arm's last joint.

    `grasp` is the frame of the point between the fingers: z points out, and they close along y. The
    fingers reach `tip` beyond that point, and the palm is `finger_length` behind it. In `swept` the
    fingers fill all the room that they close through. In `opened` they are open.
    """

    grasp: Array
    tip: float
    finger_length: float
    swept: list[Solid]
    opened: list[Solid]
    from_urdf: bool

    @property
    def radius(self) -> float:
        """How far the hand reaches to the side of the point between the fingers."""
        points = np.vstack([solid.points for solid in self.swept])
        from_grasp = moved(inverse(self.grasp), points)
        return float(np.hypot(from_grasp[:, 0], from_grasp[:, 1]).max())


class _Extents(NamedTuple):
    """Where the URDF has the parts of the hand, in metres along the tool's z.

    `palm` is where the last joint's own shapes end, or -inf. `knuckles` are the fingers' joints.
    `roots` is where the fingers begin, with a joint or a shape; some have their joints at their tips.
    `ends` is where the fingers' shapes end, if they have any.
    """

    last_joint: float
    palm: float
    knuckles: list[float]
    roots: float
    ends: float | None

    @property
    def has_whole_hand(self) -> bool:
        """Whether there are shapes for both the fingers and the palm."""
        return self.ends is not None and self.palm > self.roots - _KNUCKLE

    @property
    def flange(self) -> float:
        """Where the arm ends. In a URDF that has no gripper, its last shape ends there."""
        return self.last_joint if self.knuckles else max(self.last_joint, min(self.palm, 0.0))

    @property
    def tool_is_flange(self) -> bool:
        return min(self.knuckles) > 0 if self.knuckles else self.flange > -_KNUCKLE


def read_hand(
    fingers: Fingers, rigid: list[Array], tool: Array, joint: int, config: ArmConfig
) -> Hand:
    """The hand on the arm's last `joint`, which carries the `rigid` shapes and the frame `tool`.

    Raises `InputError` at a key that contradicts the URDF or the preset.
    """
    closing_direction = fingers.closing()
    swept_shapes = _swept_shapes(fingers)
    extents = _measure(fingers, rigid, swept_shapes, tool)
    from_urdf = extents.has_whole_hand
    if extents.ends is None:
        fingertips = _fingertips_by_keys(config, extents)
        _check_beyond_knuckles(config, fingertips, extents.knuckles)
        tip = TIP
    else:
        fingertips = _fingertips_by_urdf(config, extents.last_joint, extents.ends)
        tip = extents.ends - fingertips
    finger_length = _finger_length(config, fingertips - extents.palm if from_urdf else math.inf)
    grasp = tool @ _grasp_from_tool(closing_direction, fingertips)

    def solids(name: str, frame: Array, shapes: list[Array]) -> list[Solid]:
        return [Solid(name, joint, moved(frame, points)) for points in shapes]

    open_shapes = [shape for finger in fingers.driven for shape in fingers.points(finger, 0.0)]
    body = solids(HAND, np.eye(4), rigid)
    swept = solids(FINGERS, tool, swept_shapes)
    opened = solids(FINGERS, tool, open_shapes)
    # A `palm` of the user's own may stand for what the URDF lacks, such as a camera.
    if not from_urdf or "palm" in config.gripper.own:
        body += solids(HAND, grasp, [_palm_box(config, extents, fingertips, finger_length)])
    if not from_urdf:
        pair = _finger_boxes(config.gripper.width, finger_length, tip)
        swept += solids(FINGERS, grasp, [np.vstack(pair)])
        opened += solids(FINGERS, grasp, pair)
    return Hand(grasp, tip, finger_length, swept + body, opened + body, from_urdf)


def _swept_shapes(fingers: Fingers) -> list[Array]:
    """For each shape of each finger, its points at all stages of closing, in the tool's frame."""
    swept = []
    for finger in fingers.joints:
        stages = [fingers.points(finger, closed) for closed in _SWEEP]
        swept += [np.vstack(one_shape) for one_shape in zip(*stages, strict=True)]
    return swept


def _measure(fingers: Fingers, rigid: list[Array], swept: list[Array], tool: Array) -> _Extents:
    to_tool = inverse(tool)
    knuckles = [place[2, 3] for place in fingers.placements(0.0).values()]
    return _Extents(
        last_joint=to_tool[2, 3],
        palm=max((moved(to_tool, points)[:, 2].max() for points in rigid), default=-math.inf),
        knuckles=knuckles,
        roots=min([*knuckles, *(points[:, 2].min() for points in swept)], default=math.inf),
        ends=max((points[:, 2].max() for points in swept), default=None),
    )


def _grasp_from_tool(closing_direction: Array, fingertips: float) -> Array:
    """The tool's frame, moved out to the `fingertips` and turned until the fingers close along y."""
    x, y = closing_direction
    turn = math.atan2(-x, y)
    cos = math.cos(turn)
    sin = math.sin(turn)
    return np.array([[cos, -sin, 0, 0], [sin, cos, 0, 0], [0, 0, 1, fingertips], [0, 0, 0, 1]])


def _palm_box(
    config: ArmConfig, extents: _Extents, fingertips: float, finger_length: float
) -> Array:
    """The palm, from the point between the fingers.

    It reaches back over the whole gripper, and on to where the URDF's shapes end.
    """
    gripper = config.gripper
    y, x = np.divide(gripper.palm or _PALM, 2)
    back = min(extents.palm - fingertips, TIP - (gripper.length or _USUAL_LENGTH))
    top = min(max(extents.last_joint - fingertips, back), -2 * finger_length)
    return box((-x, -y, top), (x, y, -finger_length))


def _finger_boxes(width: float, finger_length: float, tip: float) -> list[Array]:
    """Two open fingers, from the point between them."""
    x = _FINGER_BREADTH / 2
    finger = box((-x, width / 2, -finger_length), (x, width / 2 + _FINGER_THICKNESS, tip))
    return [finger, finger * (1, -1, 1)]


def _fingertips_by_urdf(config: ArmConfig, last_joint: float, ends: float) -> float:
    """The point between fingers that reach to `ends`. All are metres along the tool's z."""
    length = config.gripper.length
    if length and ends - last_joint < length - _AGREEMENT:
        cause = (
            f"the fingers end {ends - last_joint:.3f} m beyond the arm's last joint in the URDF, "
            f"but with its coupling this gripper is {length:g} m long; "
            "add the coupling to the URDF, or give the true `length`"
        )
        raise config.error("gripper", cause)
    given = config.fingertips
    if given is None:
        return ends - TIP
    if abs(given + TIP - ends) > _AGREEMENT:
        cause = f"by the shapes of the URDF's fingers this is {ends - TIP:.3f}, not {given:g}"
        raise config.error("fingertips", f"{cause}; leave this key out")
    return given


def _fingertips_by_keys(config: ArmConfig, extents: _Extents) -> float:
    """The point between fingers that the URDF lacks, in metres along the tool's z.

    A gripper's `length` says where that is only if the tool is the flange.
    """
    flange = extents.flange
    length = config.gripper.length
    given = config.fingertips
    if given is None:
        if length is None or not extents.tool_is_flange:
            cause = "the URDF has no shapes for the fingers, so give `fingertips`"
            raise config.error("fingertips", cause)
        return length - TIP
    if length and given + TIP - flange < length - _AGREEMENT:
        cause = (
            f"this puts them {given - flange:.3f} m beyond the arm's flange, but with its coupling "
            f"this gripper needs {length - TIP:.3f}; leave this key out, with the flange as `tool`"
        )
        raise config.error("fingertips", cause)
    if given + TIP - extents.last_joint < _SHORTEST_HAND:
        cause = f"this puts them {given - extents.last_joint:.3f} m beyond the arm's last joint"
        raise config.error("fingertips", f"{cause}, which leaves no room for a gripper")
    return given


def _check_beyond_knuckles(config: ArmConfig, fingertips: float, knuckles: list[float]) -> None:
    if knuckles and fingertips < max(knuckles):
        cause = f"the URDF has a finger's joint {max(knuckles):.3f} m along the z of {config.tool}"
        raise config.error("fingertips", f"{cause}, and the tips must be beyond that")


def _finger_length(config: ArmConfig, in_urdf: float) -> float:
    """The metres from the palm to the point between the fingers. They are no more than `in_urdf`."""
    gripper = config.gripper
    wanted = gripper.finger_length or _FINGER_LENGTH
    if "finger_length" in gripper.own and wanted > in_urdf + _AGREEMENT:
        cause = f"in the URDF the palm is only {in_urdf:.3f} m from the point between the fingers"
        raise gripper.error("finger_length", cause)
    return min(wanted, in_urdf)
