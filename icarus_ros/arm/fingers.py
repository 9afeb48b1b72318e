"""What a URDF says of the gripper: which way it closes, and whether the config can be right."""

import math

import numpy as np
import pinocchio as pin

from icarus_ros.arm.paths import Array
from icarus_ros.errors import unknown
from icarus_ros.robot.arm import ArmConfig

_SHORTEST_HAND, _LONGEST_FINGERS = 0.06, 0.25
_OFF_AXIS, _NOISE = 0.04, 0.003


def turn_to_fingers(model: pin.Model, config: ArmConfig) -> Array:
    """The turn about the tool's z that brings its y to where the fingers close."""
    gripper, tool = config.gripper, model.frames[model.getBodyId(config.tool)]
    fingers = {model.names[joint]: joint for joint in list(model.subtrees[tool.parentJoint])[1:]}
    along = {"x": (1.0, 0.0), "y": (0.0, 1.0)}.get(gripper.closes_along)
    if gripper.joint in fingers:
        closing = _examine(model, config, list(fingers.values()))
        along = along or (closing[0], closing[1])
    elif fingers and not along:
        raise config.error(
            "gripper", f"beyond the tool, {unknown('joint', gripper.joint, fingers)}"
        )
    if (reach := tool.placement.inverse().translation[2]) > config.fingertips - _SHORTEST_HAND:
        cause = f"this puts them {config.fingertips - reach:.3f} m beyond the arm's last joint"
        raise config.error("fingertips", f"{cause}, which leaves no room for a gripper")
    if along is None:
        raise config.error(
            "gripper", f"the URDF has no {gripper.joint}; give `closes_along`, x or y"
        )
    rotation: Array = pin.exp3(np.array([0.0, 0.0, math.atan2(-along[0], along[1])]))
    return rotation


def _examine(model: pin.Model, config: ArmConfig, fingers: list[int]) -> Array:
    """The way that the gripper's joint moves its finger to close, in the tool's frame."""
    gripper, data = config.gripper, model.createData()
    joint = model.joints[index := model.getJointId(gripper.joint)]
    least, most = model.lowerPositionLimit[joint.idx_q], model.upperPositionLimit[joint.idx_q]
    for position in (gripper.open, gripper.closed) if joint.nq == 1 else ():
        if abs(position - (least + most) / 2) > 0.55 * (most - least):
            cause = (
                f"{gripper.joint} goes from {least:g} to {most:g} in the URDF, not to {position:g}"
            )
            raise config.error("gripper", cause)
    half_open = np.zeros(model.nv)
    half_open[joint.idx_v] = (gripper.open + gripper.closed) / 2
    pin.computeJointJacobians(model, data, pin.integrate(model, pin.neutral(model), half_open))
    tool = pin.updateFramePlacement(model, data, model.getBodyId(config.tool))
    places = [tool.actInv(data.oMi[each]) for each in fingers]
    knuckle = tool.actInv(data.oMi[index])
    motion = pin.getJointJacobian(model, data, index, pin.LOCAL)[:, joint.idx_v]
    closing: Array = knuckle.rotation @ motion[:3] + np.cross(
        knuckle.rotation @ motion[3:], (0, 0, 1)
    )
    middle = np.mean([place.translation for place in places], axis=0)
    if math.hypot(*middle[:2]) > _OFF_AXIS or math.hypot(*closing[:2]) < 0.5:
        raise config.error("tool", f"the z of {config.tool} does not point out between the fingers")
    masses = [
        place.act(model.inertias[each].lever) for place, each in zip(places, fingers, strict=True)
    ]
    furthest = max(point[2] for point in [*masses, *(place.translation for place in places)])
    if not -_NOISE < config.fingertips - furthest < _LONGEST_FINGERS:
        cause = (
            f"the URDF has the middle of the fingers {furthest:.3f} m along the z of {config.tool}"
        )
        raise config.error("fingertips", f"{cause}, and their tips must be a little beyond that")
    if (gripper.closed - gripper.open) * (closing[:2] @ knuckle.translation[:2]) > 0:
        raise config.error("gripper", "by the URDF, `open` and `closed` are the wrong way round")
    return closing
