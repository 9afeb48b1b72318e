"""The solids of a whole arm, and which of them must be kept apart."""

import math
from collections import defaultdict
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
import pinocchio as pin

from icarus_ros.arm.fingers import Fingers
from icarus_ros.arm.hand import Hand, read_hand
from icarus_ros.arm.paths import Array
from icarus_ros.arm.solids import Solid, capsule, distance, moved, read_shapes
from icarus_ros.errors import IcarusError
from icarus_ros.robot.arm import ArmConfig

_LONGEST_BARE_LINK = 0.02
"""Metres. A link between two joints that are no further apart than this needs no shape."""

_BARE_RADIUS = 0.06
"""Metres. A longer link with no shape is taken for a capsule so thick, from its joint to the next."""

_POSES = 30
_FEW = 3
"""Two solids overlap by design if they are apart in no more than `_FEW` of `_POSES` random poses."""


class ArmBody(NamedTuple):
    """An arm's `links`, from the root up to the hand, and its `hand`.

    `elsewhere` names the links that joints off the arm move, such as a head's. They have no solids.
    `bare` names the links to which the URDF gives no shape.
    """

    links: list[Solid]
    hand: Hand
    elsewhere: list[str]
    bare: list[str]

    def describe(self) -> str:
        """What the checks for contact rest on, for the log."""
        hand = "its shapes" if self.hand.from_urdf else "boxes from the gripper's keys"
        words = f"the links are checked by the URDF's collision shapes, and the hand by {hand}"
        if self.bare:
            links = ", ".join(self.bare)
            words += (
                f"; taken for capsules of {_BARE_RADIUS} m radius, as they have no shape: {links}"
            )
        if self.elsewhere:
            words += f"; not checked, as other joints move them: {', '.join(self.elsewhere)}"
        return words


def read_body(text: str, model: pin.Model, config: ArmConfig) -> ArmBody:
    """The body that a URDF's text describes.

    Raises `InputError` if a mesh cannot be read, or a key contradicts the URDF.
    """
    try:
        urdf = ElementTree.fromstring(text.strip())
    except ElementTree.ParseError as error:
        raise IcarusError(f"{config.description} is not valid XML: {error}") from None
    tool = model.frames[model.getBodyId(config.tool)]
    chain = list(model.supports[tool.parentJoint])
    on_arm = {*chain, *model.subtrees[tool.parentJoint]}
    joint_of = {
        frame.name: frame.parentJoint for frame in model.frames if frame.type == pin.FrameType.BODY
    }
    arm_links = [link for link, joint in joint_of.items() if joint in on_arm]
    shapes = read_shapes(urdf, model, arm_links, config)
    carried: dict[int, list[Array]] = defaultdict(list)
    for link, link_shapes in shapes.items():
        carried[joint_of[link]] += link_shapes

    bare = []
    for joint, following in pairwise(chain[1:]):
        controlled = not config.joints or model.names[joint] in config.joints
        reach = model.jointPlacements[following].translation
        if controlled and not carried[joint] and np.linalg.norm(reach) > _LONGEST_BARE_LINK:
            link = next(link for link in joint_of if joint_of[link] == joint)
            shapes[link] = [capsule(reach, _BARE_RADIUS)]
            bare.append(link)

    links = []
    for link, link_shapes in shapes.items():
        if joint_of[link] in chain[:-1]:  # What the last joint carries is the hand.
            links += [Solid(link, chain.index(joint_of[link]), points) for points in link_shapes]

    _point_tool_outwards(model, tool, carried)
    fingers = Fingers(urdf, model, carried, config)
    rigid = carried[tool.parentJoint]
    hand = read_hand(fingers, rigid, tool.placement.homogeneous, len(chain) - 1, config)
    elsewhere = [link for link in joint_of if link not in shapes]
    return ArmBody(links, hand, elsewhere, bare)


def _point_tool_outwards(model: pin.Model, tool: pin.Frame, shapes: dict[int, list[Array]]) -> None:
    """Turn the model's frame `tool` until its z points out of the hand. Some makers have x there.

    Out is the axis along which the fingers lie furthest from the arm's last joint. z has the benefit
    of the doubt, since a gripper may be mounted at an angle.
    """
    data = model.createData()
    pin.forwardKinematics(model, data, pin.neutral(model))
    wrist, *fingers = model.subtrees[tool.parentJoint]
    if not fingers:
        return
    middles = []
    for finger in fingers:
        points = np.vstack(shapes[finger] or [np.zeros(3)])
        placement = data.oMi[wrist].actInv(data.oMi[finger]).homogeneous
        middles.append(moved(placement, points).mean(axis=0))
    outwards = tool.placement.rotation.T @ np.mean(middles, axis=0)
    if outwards[2] >= np.abs(outwards).max() / 2:
        return
    axis = np.abs(outwards).argmax()
    z = np.sign(outwards[axis]) * np.eye(3)[axis]
    y = np.eye(3)[2 if axis == 1 else 1]
    turn = np.column_stack([np.cross(y, z), y, z])
    tool.placement = tool.placement * pin.SE3(turn, np.zeros(3))


def pairs_to_part(
    body: ArmBody, frames: Callable[[Array], Array], lower: Array, upper: Array
) -> list[tuple[Solid, Solid]]:
    """The pairs of solids whose touching would be a collision, with the outer one first.

    Those on the two sides of a joint touch by design. So do others that overlap in nearly all of some
    random poses, such as padded shapes around a wrist. `frames` gives the joints' frames at some angles.
    """
    rng = np.random.default_rng(0)
    least = np.where(np.isfinite(lower), lower, -math.pi)
    most = np.where(np.isfinite(upper), upper, math.pi)
    poses = [frames(rng.uniform(least, most)) for _ in range(_POSES)]

    def overlap_mostly(outer: Solid, inner: Solid) -> bool:
        apart = 0
        for pose in poses:
            if distance(outer.shape, pose[outer.joint], inner.shape, pose[inner.joint]) > 0:
                apart += 1
            if apart > _FEW:
                return False
        return True

    return [
        (outer, inner)
        for outer in [*body.hand.swept, *body.links]
        for inner in body.links
        if outer.joint > inner.joint + 1 and not overlap_mostly(outer, inner)
    ]
