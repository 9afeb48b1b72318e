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
_USUAL_LENGTH = 0.11
_PALM = (0.21, 0.1)
_FINGER_LENGTH = 0.035
_FINGER_THICKNESS = 0.027
_FINGER_BREADTH = 0.04
_KNUCKLE = 0.02
"""A URDF whose other shapes end further than this from the fingers' joints has none for the palm."""

_SWEEP = np.linspace(0, 1, 7).tolist()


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
        """How far it reaches to the side of the point between the fingers."""
        points = np.vstack([solid.points for solid in self.swept])
        return float(np.hypot(*moved(inverse(self.grasp), points)[:, :2].T).max())


def read_hand(
    fingers: Fingers, rigid: list[Array], tool: Array, joint: int, config: ArmConfig
) -> Hand:
    """`rigid` has the shapes that the last `joint` carries, and `tool` is a frame in that joint's.

    Raises `InputError` at a key that contradicts the URDF or the preset.
    """
    gripper = config.gripper
    across, along = fingers.closing()
    turn = math.atan2(-across, along)
    to_tool = inverse(tool)
    # Each finger's shapes, at each step of its closing.
    sweeps = {
        finger: list(zip(*(fingers.points(finger, closed) for closed in _SWEEP), strict=True))
        for finger in fingers.joints
    }
    swept = [np.vstack(steps) for shapes in sweeps.values() for steps in shapes]
    palm = max((moved(to_tool, points)[:, 2].max() for points in rigid), default=-math.inf)
    ends = max((points[:, 2].max() for points in swept), default=None)
    knuckles = [place[2, 3] for place in fingers.placements(0.0).values()]
    from_urdf = ends is not None and palm > min(knuckles) - _KNUCKLE
    last_joint = to_tool[2, 3]
    if ends is None:
        # Where the URDF has no gripper, its last shape ends at the flange.
        flange = last_joint if knuckles else max(last_joint, min(palm, 0.0))
        is_flange = min(knuckles) > 0 if knuckles else flange > -_KNUCKLE
        fingertips = _fingertips_by_keys(config, last_joint, flange, is_flange)
        if fingertips < max(knuckles, default=-math.inf):
            cause = (
                f"the URDF has a finger's joint {max(knuckles):.3f} m along the z of {config.tool}"
            )
            raise config.error("fingertips", f"{cause}, and the tips must be beyond that")
    else:
        fingertips = _fingertips_by_urdf(config, last_joint, ends)

    cos = math.cos(turn)
    sin = math.sin(turn)
    grasp = tool @ [[cos, -sin, 0, 0], [sin, cos, 0, 0], [0, 0, 1, fingertips], [0, 0, 0, 1]]
    tip = TIP if ends is None else ends - fingertips
    finger_length = _finger_length(config, fingertips - palm if from_urdf else math.inf)

    def solids(name: str, frame: Array, shapes: list[Array]) -> list[Solid]:
        return [Solid(name, joint, moved(frame, points)) for points in shapes]

    body = solids(HAND, np.eye(4), rigid)
    closing = solids(FINGERS, tool, swept)
    opened = solids(FINGERS, tool, [steps[0] for each in fingers.driven for steps in sweeps[each]])
    # A `palm` of the user's own may stand for what the URDF lacks, such as a camera.
    if not from_urdf or "palm" in gripper.own:
        y, x = np.divide(gripper.palm or _PALM, 2)
        # It reaches back over the whole gripper, and on to where the URDF's shapes end.
        back = min(palm - fingertips, TIP - (gripper.length or _USUAL_LENGTH))
        top = min(max(last_joint - fingertips, back), -2 * finger_length)
        body += solids(HAND, grasp, [box((-x, -y, top), (x, y, -finger_length))])
    if not from_urdf:
        pair = _finger_boxes(gripper.width, finger_length, tip)
        closing += solids(FINGERS, grasp, [np.vstack(pair)])
        opened += solids(FINGERS, grasp, pair)
    return Hand(grasp, tip, finger_length, closing + body, opened + body, from_urdf)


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


def _fingertips_by_keys(
    config: ArmConfig, last_joint: float, flange: float, is_flange: bool
) -> float:
    """The point between fingers that the URDF lacks. All are metres along the tool's z.

    A gripper's `length` says where that is only if the tool `is_flange`.
    """
    length = config.gripper.length
    given = config.fingertips
    if given is None:
        if length is None or not is_flange:
            cause = "the URDF has no shapes for the fingers, so give `fingertips`"
            raise config.error("fingertips", cause)
        return length - TIP
    if length and given + TIP - flange < length - _AGREEMENT:
        cause = (
            f"this puts them {given - flange:.3f} m beyond the arm's flange, but with its coupling "
            f"this gripper needs {length - TIP:.3f}; leave this key out, with the flange as `tool`"
        )
        raise config.error("fingertips", cause)
    if given + TIP - last_joint < _SHORTEST_HAND:
        cause = f"this puts them {given - last_joint:.3f} m beyond the arm's last joint"
        raise config.error("fingertips", f"{cause}, which leaves no room for a gripper")
    return given


def _finger_length(config: ArmConfig, in_urdf: float) -> float:
    gripper = config.gripper
    wanted = gripper.finger_length or _FINGER_LENGTH
    if "finger_length" in gripper.own and wanted > in_urdf + _AGREEMENT:
        cause = f"in the URDF the palm is only {in_urdf:.3f} m from the point between the fingers"
        raise gripper.error("finger_length", cause)
    return min(wanted, in_urdf)
