"""Where an arm's joints put its hand, and back, from its URDF through Pinocchio."""

import math
from collections.abc import Mapping

import numpy as np
import pinocchio as pin

from icarus_ros.arm.body import pairs_to_part, read_body
from icarus_ros.arm.paths import Array
from icarus_ros.arm.solids import inverse
from icarus_ros.errors import IcarusError, unknown
from icarus_ros.messages.move import Pose
from icarus_ros.robot.arm import ArmConfig

_DAMPING = 1e-6 * np.eye(6)
_EXACT = 1e-6
"""The error of the hand's pose, in metres and radians, at which `solve` is done."""

_ITERATIONS = 12
_CENTRING = 8.0
"""How fast spare joints drift to the middle of their ranges, per metre of path."""


def upright(yaw: float) -> Array:
    """The rotation of a hand that points down. At a yaw of 0 its fingers close along y."""
    cos = math.cos(yaw)
    sin = math.sin(yaw)
    return np.array([[cos, sin, 0.0], [sin, -cos, 0.0], [0.0, 0.0, -1.0]])


class Kinematics:
    """The chain from the URDF's root to the point between the fingertips, in the robot's frame.

    Angles are those of `joints`, which the controller moves. The rest of the `chain` stays as `put`.
    `body` has the solids that the joints carry, and `pairs` those of them that must not meet.
    """

    def __init__(self, urdf: str, config: ArmConfig) -> None:
        try:
            whole = pin.buildModelFromXML(urdf)
        except (ValueError, RuntimeError):
            raise IcarusError(f"{config.description} is not a valid URDF") from None
        links = {frame.name: frame for frame in whole.frames if frame.type == pin.FrameType.BODY}
        if config.tool not in links:
            raise config.error("tool", f"in the URDF, {unknown('link', config.tool, links)}")
        tool = links[config.tool]
        self.links = frozenset(links)
        self.root: str = next(iter(links))
        self.fixed_links: dict[str, Array] = {
            name: link.placement.homogeneous for name, link in links.items() if not link.parentJoint
        }
        """The poses of the links that no joint moves, from the root."""
        on_chain = set(whole.supports[tool.parentJoint])
        others = [joint for joint in range(1, whole.njoints) if joint not in on_chain]
        model = pin.buildReducedModel(whole, others, pin.neutral(whole))
        self._model = model
        self.chain: list[str] = list(model.names)[1:]
        self.joints = list(config.joints or self.chain)
        self._check_joints(config)
        self.body = read_body(urdf, whole, config)
        grasp = pin.SE3(self.body.hand.grasp)
        self._grasp = model.addFrame(
            pin.Frame("grasp point", model.njoints - 1, grasp, pin.OP_FRAME)
        )
        self._root = np.eye(4)
        self._data = model.createData()
        self._neutral = pin.neutral(model)
        self._first_from_root = model.jointPlacements[1].copy()
        self._moved = np.array([self.chain.index(joint) for joint in self.joints])
        """The places in the `chain` of the `joints`."""
        self._positions = np.zeros(model.nv)
        """Those of the whole `chain`."""

        self.lower, self.upper = np.array([self._limits(place + 1) for place in self._moved]).T
        speeds = model.velocityLimit[self._moved]
        self.speeds: Array = np.where(speeds > 0, speeds, np.inf)
        self._middle, self._pull = _centring(self.lower, self.upper)

        self.first_moved = int(self._moved.min()) + 1
        """The place in `frames` of the first joint that the controller moves."""
        first = model.frames[model.getFrameId(self.chain[self.first_moved - 1], pin.JOINT)]
        self._mounting: Array = model.frames[first.parentFrame].placement.homogeneous
        self.pairs = pairs_to_part(self.body, self.frames, self.lower, self.upper)

    def fixed_root(self, frame: str) -> Array | None:
        """The pose of the root in the config's `frame`. None if that is no link of the URDF."""
        if frame in self.fixed_links:
            return inverse(self.fixed_links[frame])
        if frame in self.links:
            raise IcarusError(f"the config's frame, {frame}, moves with the robot's joints")
        return None

    def put(self, root: Array, positions: Mapping[str, float]) -> Array:
        """Say where the root is, and each joint of the chain. Returns the angles."""
        self._root = root
        self._model.jointPlacements[1] = pin.SE3(root) * self._first_from_root
        self._positions = np.array([positions[joint] for joint in self.chain])
        return np.take(self._positions, self._moved)

    def hand(self, angles: Array) -> tuple[Pose, Array]:
        """The hand's pose, and the rotation vector that tilts it from pointing down."""
        pin.framesForwardKinematics(self._model, self._data, self._configuration(angles))
        placement = self._data.oMf[self._grasp]
        turn = placement.rotation
        yaw = math.atan2(turn[1, 0] + turn[0, 1], turn[0, 0] - turn[1, 1])
        x, y, z = placement.translation.tolist()
        return Pose(x, y, z, yaw), pin.log3(turn @ upright(yaw).T)

    def position(self, angles: Array) -> Array:
        """Where the point between the fingers is. It is quicker than `hand`."""
        pin.forwardKinematics(self._model, self._data, self._configuration(angles))
        return np.array(pin.updateFramePlacement(self._model, self._data, self._grasp).translation)

    def frames(self, angles: Array) -> Array:
        """The homogeneous transforms of the root, and of each joint of the chain."""
        pin.forwardKinematics(self._model, self._data, self._configuration(angles))
        joints = self._data.oMi
        return np.array([self._root, *(joints[i + 1].homogeneous for i in range(len(self.chain)))])

    def hands_apart(self, first: Array, second: Array) -> tuple[float, float]:
        """The metres and the radians between the hand at some angles, and the hand at others."""
        turn = self.frames(first)[-1, :3, :3].T @ self.frames(second)[-1, :3, :3]
        metres = math.dist(self.position(first), self.position(second))
        return metres, float(np.linalg.norm(pin.log3(turn)))

    def mounting(self, angles: Array) -> Array:
        """Where the arm stands: the origin of the link that its first joint is on."""
        frame: Array = self.frames(angles)[self.first_moved - 1] @ self._mounting
        return frame[:3, 3]

    def wrist_frame(self, pose: Pose) -> Array:
        """The last joint's frame, with the hand at a pose and pointing down."""
        hand = np.eye(4)
        hand[:3, :3] = upright(pose.yaw)
        hand[:3, 3] = pose.position
        return hand @ inverse(self.body.hand.grasp)

    def solve(self, pose: Array, tilt: Array, seed: Array, travelled: float) -> Array | None:
        """The angles near `seed` that put the hand at x, y, z and yaw, if there are any.

        Each step is damped least squares, dq = Jᵀ(JJᵀ + λI)⁻¹e. An arm with a spare joint also centres
        its joints, by as much as the hand has `travelled`; otherwise it would drift into a limit.
        """
        model = self._model
        data = self._data
        turn = pin.exp3(tilt) @ upright(pose[3])
        angles = seed.copy()
        if len(seed) > 6:
            angles = seed + travelled * self._pull * (self._middle - seed)
        for _ in range(_ITERATIONS):
            jacobian = pin.computeFrameJacobian(
                model, data, self._configuration(angles), self._grasp, pin.LOCAL_WORLD_ALIGNED
            )[:, self._moved]
            now = data.oMf[self._grasp]
            error = np.concatenate([pose[:3] - now.translation, pin.log3(turn @ now.rotation.T)])
            if error @ error < _EXACT**2:
                return angles
            angles = angles + jacobian.T @ np.linalg.solve(jacobian @ jacobian.T + _DAMPING, error)
        return None

    def _configuration(self, angles: Array) -> Array:
        """The chain's positions as Pinocchio keeps them, with a cosine and a sine for a continuous joint."""
        self._positions[self._moved] = angles
        configuration: Array = pin.integrate(self._model, self._neutral, self._positions)
        return configuration

    def _limits(self, index: int) -> tuple[float, float]:
        model = self._model
        joint = model.joints[int(index)]
        if joint.nq > 1:  # It is continuous.
            return -math.inf, math.inf
        return model.lowerPositionLimit[joint.idx_q], model.upperPositionLimit[joint.idx_q]

    def _check_joints(self, config: ArmConfig) -> None:
        if self._model.nv != len(self.chain):
            raise config.error("tool", "a floating or planar joint lies between the root and it")
        for joint in self.joints:
            if joint not in self.chain:
                cause = f"on the way to the tool, {unknown('joint', joint, self.chain)}"
                raise config.error("joints", cause)
        if config.gripper.joint in self.chain:
            cause = (
                f"{config.gripper.joint} moves {config.tool}, so it cannot be the gripper's joint"
            )
            raise config.error("gripper", f"{cause}; correct that, or the `tool`")
        if len(self.joints) < 6:
            cause = f"it takes six joints to point the hand down, and {len(self.joints)} lead to it"
            raise config.error("joints" if config.joints else "tool", cause)


def _centring(lower: Array, upper: Array) -> tuple[Array, Array]:
    """The middle of each joint's range, and how strongly the joint is pulled there."""
    bounded = np.isfinite(upper - lower)
    middle = (np.where(bounded, lower, 0) + np.where(bounded, upper, 0)) / 2
    pull = np.where(bounded, _CENTRING / np.maximum(upper - lower, 1.0), 0)
    # The first and the last only turn about the vertical. Centring those would swing the elbow out.
    pull[[0, -1]] = 0
    return middle, pull
