import re

import pytest

from icarus_ros.errors import InputError
from icarus_ros.robot.config import load_robot

CONFIG = """frame: base
workspace: {x: [0, 1], y: [0, 1], z: [0, 1]}
arm:
  controller: arm_controller
  tool: tool0
  fingertips: 0.15
  gripper: {preset: robotiq_2f_85}
"""
CAMERA = "perception:\n  - {preset: detection3d, topic: detections}\n"


def load(folder, text):
    (folder / "robot.yaml").write_text(text)
    return load_robot(folder / "robot.yaml")[0]


def test_it_is_slow_by_default_and_a_grippers_own_keys_replace_its_presets(tmp_path):
    arm = load(tmp_path, CONFIG.replace("85}", "85, joint: left_joint}")).arm
    assert (arm.speed, arm.controller) == (0.2, "arm_controller/follow_joint_trajectory")
    assert (arm.gripper.joint, arm.gripper.gap(0), arm.gripper.gap(0.7929)) == (
        "left_joint",
        0.085,
        0,
    )
    assert [arm.gripper.holds(position) for position in (0.01, 0.4, 0.78)] == [False, True, False]


def test_the_agent_reads_the_arms_gripper_unless_it_is_told_otherwise_what_is_held(tmp_path):
    _, hand = load(tmp_path, CONFIG + CAMERA).perception.sources
    assert (hand.gripper.joints, hand.gripper.closed_at) == (
        ("robotiq_85_left_knuckle_joint",),
        0.7929,
    )
    for own in (
        "{topic: vacuum, type: std_msgs/msg/Bool, grips: data}",
        "{topic: held, type: std_msgs/msg/String, kind: hand, name: hand, attributes: {holds: data}}",
    ):
        assert len(load(tmp_path, f"{CONFIG}{CAMERA}  - {own}").perception.sources) == 2
    assert not load(tmp_path, CONFIG).perception.sources


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("  tool: tool0\n", "", "4:3: arm: the key 'tool' is missing"),
        ("0.15", "150", "6:15: arm.fingertips: expected a number from"),
        ("tool:", "sped: 0.1\n  tool:", "unknown key 'sped'; did you mean 'speed'?"),
        ("tool:", "speed: 0\n  tool:", "arm.speed: expected a number from 0.01 to 1"),
        ("robotiq_2f_85", "robotiq", "unknown preset 'robotiq'"),
        (
            "robotiq_2f_85",
            "gripper_command, joint: j, open: 1, closed: 0, width: 0.1",
            "the key 'force' is missing",
        ),
        ("tool:", "rest: [0.3, 0, -0.1]\n  tool:", "not above the floor"),
        (
            "arm:",
            "fixed: (post p x 1 y 0 z 0 width 1 depth 1 heigth 1)\narm:",
            "to avoid p, give it a number for height",
        ),
        ("85}", "85, closed: 0}", "the same as `closed`"),
        (
            "arm:",
            "domain: aisle\nactions: {move: {server: m, type: a/action/B, goal: {}}}\narm:",
            "binds *move otherwise",
        ),
    ],
)
def test_a_mistake_is_named_with_its_place(tmp_path, old, new, complaint):
    with pytest.raises(InputError, match=re.escape(complaint)):
        load(tmp_path, CONFIG.replace(old, new))
