import math
import re
from dataclasses import replace

import numpy as np
import pytest

from icarus_ros.arm.kinematics import Kinematics
from icarus_ros.errors import IcarusError
from icarus_ros.robot.config import load_robot
from icarus_ros.shipped import find_arm
from icarus_ros.sim.models import MODELS, XARM6


def config_of(name, **changes):
    return replace(load_robot(find_arm(name))[0].arm, **changes)


def gripper(**changes):
    return {"gripper": replace(config_of("xarm6").gripper, **changes)}


@pytest.mark.parametrize("name", MODELS)
def test_the_hand_is_where_the_physics_engine_has_it_and_solving_brings_it_back(wire, name):
    robot = wire("towers: [[a]]", name)
    rng = np.random.default_rng(0)
    arm = robot.arm
    simulated = robot.simulator.arm
    start = arm.put(np.eye(4), robot.positions(arm.chain))
    for _ in range(5):
        simulated.drive((start + rng.uniform(-0.2, 0.2, len(start))).tolist())
        robot.wait(1)
        pose, tilt = arm.hand(np.array(list(robot.positions(arm.joints).values())))
        assert math.dist(pose.position, simulated.position) < 1e-4
        again, again_tilt = arm.hand(arm.solve(np.array(pose), tilt, start, 0))
        assert np.allclose([*again, *again_tilt], [*pose, *tilt], atol=1e-5)


def test_the_way_the_fingers_close_is_read_from_the_urdf():
    """The Panda's flange is an eighth of a turn from its hand."""
    angles = np.array(list(MODELS["panda"].joints.values()))
    urdf = MODELS["panda"].description()
    by_hand, by_flange = (
        Kinematics(urdf, config_of("panda", tool=tool)).hand(angles)[0]
        for tool in ("panda_hand", "panda_link8")
    )
    assert np.allclose(by_hand[:3], by_flange[:3])
    assert abs(math.remainder(by_hand.yaw - by_flange.yaw, math.pi)) < 1e-6


def test_a_continuous_joint_has_no_limits_and_moves_the_hand_like_any_other():
    urdf = XARM6.description().replace(
        'name="joint6" type="revolute"', 'name="joint6" type="continuous"'
    )
    endless, plain = (Kinematics(text, config_of("xarm6")) for text in (urdf, XARM6.description()))
    angles = np.array([0.3, -0.5, -0.9, 0, 1.4, 4.0])
    assert (endless.lower[-1], endless.upper[-1]) == (-math.inf, math.inf)
    assert np.allclose(endless.hand(angles)[0], plain.hand(angles)[0])


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"tool": "link_6"}, "arm.tool: in the URDF, unknown link 'link_6'; did you mean 'link6'"),
        (
            {"tool": "link4"},
            "arm.tool: it takes six joints to point the hand down, and 4 lead to it",
        ),
        ({"tool": "left_finger"}, "arm.gripper: drive_joint moves left_finger"),
        ({"fingertips": 0.11}, "arm.fingertips: by the shapes of the URDF's fingers this is 0.165"),
        ({"fingertips": 0.45}, "arm.fingertips: by the shapes of the URDF's fingers this is 0.165"),
        (
            gripper(open=0.85, closed=0),
            "arm.gripper: by the URDF, `open` and `closed` are the wrong way round",
        ),
        (gripper(closed=45), "arm.gripper: drive_joint goes from 0 to 0.85 in the URDF, not to 45"),
        (
            gripper(joint="finger_joint"),
            "arm.gripper: beyond the tool, unknown joint 'finger_joint'",
        ),
    ],
)
def test_a_config_that_does_not_fit_the_urdf_is_refused_at_its_key(changes, complaint):
    with pytest.raises(IcarusError, match=r"xarm6.yaml:\d+:\d+: " + re.escape(complaint)):
        Kinematics(XARM6.description(), config_of("xarm6", **changes))


def test_text_that_is_no_urdf_is_refused():
    with pytest.raises(IcarusError, match="robot_description is not a valid URDF"):
        Kinematics("<robot", config_of("xarm6"))
