"""How a URDF's fingers move, and whether the gripper's keys agree with that."""

import math
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
import pinocchio as pin

from icarus_ros.arm.paths import Array
from icarus_ros.arm.solids import moved
from icarus_ros.errors import unknown
from icarus_ros.messages.move import show_position
from icarus_ros.robot.arm import SLACK, ArmConfig

_AXES = {"x": np.array([1.0, 0.0]), "y": np.array([0.0, 1.0])}

_OFF_AXIS = 0.04
"""Metres by which the middle of the fingers' joints may lie beside the tool's z."""

_ALIGNED = math.cos(math.radians(5))
"""The cosine of the widest angle at which `closes_along` still agrees with the URDF."""

_PAD = 0.02
"""The length of a finger's end, with which it grips."""


class _Coupling(NamedTuple):
    """How a joint follows its `leader`: it is at `multiplier` times that one's position, plus `offset`."""

    leader: str
    multiplier: float
    offset: float


class _Fingertip(NamedTuple):
    """A finger's joint, and where its tip is in the tool's frame when `opened` and when `closed`."""

    joint: int
    opened: Array
    closed: Array


class Fingers:
    """The joints of a URDF that lie beyond the arm's last one. There may be none.

    `shapes` has the points of each joint's collision shapes, in that joint's frame. `driven` are the
    gripper's joint and those that mimic it.
    """

    def __init__(
        self,
        urdf: ElementTree.Element,
        model: pin.Model,
        shapes: dict[int, list[Array]],
        config: ArmConfig,
    ) -> None:
        self._model = model
        self._data = model.createData()
        self._config = config
        self._gripper = config.gripper
        self._shapes = shapes
        self._tool = model.getBodyId(config.tool)
        self.joints: list[int] = list(model.subtrees[model.frames[self._tool].parentJoint])[1:]
        self._mimics = {
            joint.attrib["name"]: mimic
            for joint in urdf.findall("joint")
            for mimic in joint.findall("mimic")
        }
        self.driven = [
            joint for joint in self.joints if self._coupling(joint).leader == config.gripper.joint
        ]

    def placements(self, closed: float) -> dict[int, Array]:
        """Each joint's frame in the tool's, when the gripper is `closed` by a share from 0 to 1.

        A joint that the gripper's does not drive is put that share of the way through its range.
        """
        model = self._model
        positions = np.zeros(model.nv)
        for joint in self.joints:
            leader, multiplier, offset = self._coupling(joint)
            first, last = self._range(leader)
            position = first + closed * (last - first)
            positions[model.joints[joint].idx_v] = multiplier * position + offset
        configuration = pin.integrate(model, pin.neutral(model), positions)
        pin.forwardKinematics(model, self._data, configuration)
        tool = pin.updateFramePlacement(model, self._data, self._tool)
        return {joint: tool.actInv(self._data.oMi[joint]).homogeneous for joint in self.joints}

    def points(self, joint: int, closed: float) -> list[Array]:
        """The points of each shape that a joint carries, in the tool's frame."""
        placement = self.placements(closed)[joint]
        return [moved(placement, shape) for shape in self._shapes.get(joint, [])]

    def closing(self) -> Array:
        """The direction in which the fingers close, as the tool's x and y.

        Raises `InputError` at a key that contradicts the URDF.
        """
        gripper = self._gripper
        given = _AXES.get(gripper.closes_along)
        if self.driven:
            return self._closing_by_urdf(given)
        if given is not None:
            return given
        if self.joints:
            names = [self._model.names[joint] for joint in self.joints]
            cause = f"beyond the tool, {unknown('joint', gripper.joint, names)}"
        else:
            cause = f"the URDF has no {gripper.joint}; give `closes_along`, x or y"
        raise self._config.error("gripper", cause)

    def _closing_by_urdf(self, given: Array | None) -> Array:
        """The direction in which the longest finger's tip moves. It must agree with a `given` one."""
        self._check_range()
        finger, opened, closed = self._furthest_tip()
        travel = (closed - opened)[:2]
        middle = np.mean([place[:3, 3] for place in self.placements(0.5).values()], axis=0)
        length = float(np.linalg.norm(travel))
        moves_along_z = length <= abs(closed[2] - opened[2])
        if math.hypot(*middle[:2]) > _OFF_AXIS or moves_along_z:
            cause = f"the z of {self._config.tool} does not point out between the fingers"
            raise self._config.error("tool", cause)
        direction: Array = travel / length
        moves_outwards = direction @ (opened + closed)[:2] > SLACK
        if moves_outwards:
            cause = "by the URDF, `open` and `closed` are the wrong way round"
            raise self._config.error("gripper", cause)
        if given is not None and abs(given @ direction) < _ALIGNED:
            cause = (
                f"in the URDF the fingers close along {show_position(np.abs(direction))} "
                f"of {self._config.tool}; leave this key out"
            )
            raise self._gripper.error("closes_along", cause)
        self._check_gap(finger, direction, length)
        return direction

    def _check_range(self) -> None:
        """`open` and `closed` may lie beyond the joint's limits by a twentieth of its range."""
        gripper = self._gripper
        least, most = self._limits(gripper.joint)
        for position in (gripper.open, gripper.closed):
            if abs(position - (least + most) / 2) > 0.55 * (most - least):
                span = f"{gripper.joint} goes from {least:g} to {most:g} in the URDF"
                raise self._config.error("gripper", f"{span}, not to {position:g}")

    def _check_gap(self, finger: int, direction: Array, travel: float) -> None:
        """The server reads the gap from the joint, as `width` at `open` and `closed_width` at `closed`."""
        gripper = self._gripper
        sides = min(2, len(self.joints))
        pad = self.points(finger, 1.0)
        if pad:
            points = np.vstack(pad)
            end = points[points[:, 2] > points[:, 2].max() - _PAD]
            left = max(0.0, -sides * float((end[:, :2] @ direction).max()))
            if abs(left - gripper.closed_width) > SLACK:
                cause = f"in the URDF the fingers are still {left:.3f} m apart there"
                advice = "if they close no further, give that as `closed_width`"
                raise gripper.error("closed", f"{cause}; {advice}")
        if abs(sides * travel - gripper.stroke) > SLACK:
            cause = (
                f"in the URDF the fingers open by {sides * travel:.3f} m, not {gripper.stroke:g}, "
                f"when {gripper.joint} goes from {gripper.closed:g} to {gripper.open:g}"
            )
            raise gripper.error("width", cause)

    def _furthest_tip(self) -> _Fingertip:
        """The tip of the finger that reaches furthest along the tool's z, when closed."""
        opened = self.placements(0.0)
        closed = self.placements(1.0)
        tips = []
        for joint in self.driven:
            # Without a shape, its centre of mass is all that the URDF says of where a link lies.
            points = np.vstack(self._shapes.get(joint) or [self._model.inertias[joint].lever])
            tip = points[moved(closed[joint], points)[:, 2].argmax()]
            tips.append(_Fingertip(joint, moved(opened[joint], tip), moved(closed[joint], tip)))
        return max(tips, key=lambda tip: tip.closed[2])

    def _coupling(self, joint: int) -> _Coupling:
        """Follow a joint's `mimic` tags to their end. A joint that has none is its own leader."""
        name = self._model.names[joint]
        multiplier = 1.0
        offset = 0.0
        for _ in self._mimics:  # No more steps than that, in case they form a ring.
            mimic = self._mimics.get(name)
            if name == self._gripper.joint or mimic is None:
                break
            offset += multiplier * float(mimic.get("offset", 0))
            multiplier *= float(mimic.get("multiplier", 1))
            name = mimic.attrib["joint"]
        return _Coupling(name, multiplier, offset)

    def _range(self, name: str) -> tuple[float, float]:
        """A joint's positions with the gripper open, and with it closed."""
        if name == self._gripper.joint:
            return self._gripper.open, self._gripper.closed
        least, most = self._limits(name)
        return (least, most) if math.isfinite(most - least) else (0.0, 0.0)

    def _limits(self, name: str) -> tuple[float, float]:
        model = self._model
        if not model.existJointName(name):
            return -math.inf, math.inf
        joint = model.joints[model.getJointId(name)]
        if joint.nq > 1:  # Pinocchio keeps a continuous joint as a cosine and a sine.
            return -math.inf, math.inf
        return model.lowerPositionLimit[joint.idx_q], model.upperPositionLimit[joint.idx_q]
