import re

import numpy as np
import pytest

from icarus_ros.arm.reach import check_poses
from icarus_ros.errors import InputError
from icarus_ros.robot.config import load_robot
from icarus_ros.shipped import find_arm
from support.arms import Planner

REST = "rest: [0.34, 0, 0.3]"


def check(folder, keys):
    (folder / "robot.yaml").write_text(find_arm("xarm6").read_text().replace(REST, keys))
    planner = Planner()
    planner.arm.put(np.eye(4), dict.fromkeys(planner.arm.joints, 0.0))
    check_poses(planner.arm, load_robot(folder / "robot.yaml")[0].arm)


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        (
            "rest: [0.7, 0, 0.5]",
            "9:9: arm.rest: this arm cannot reach (0.70, 0.00, 0.50) with its hand pointing down; it can reach (0.70, 0.00, 0.40)",
        ),
        ("ready: [0, 0, 0]", "9:10: arm.ready: expected an angle for each of joint1, joint2,"),
        ("ready: [0, 0, 0.5, 0, 0, 0]", "9:10: arm.ready: joint3 goes from -3.927 to 0.19198"),
        ("ready: [0, 0, 0, 0, 1.57, 0]", "9:10: arm.ready: at these angles the hand is 90 degrees"),
    ],
)
def test_a_pose_that_the_arm_cannot_take_is_refused_at_its_line(tmp_path, keys, complaint):
    with pytest.raises(InputError, match=re.escape(f"robot.yaml:{complaint}")):
        check(tmp_path, keys)
    check(tmp_path, "rest: [0.7, 0, 0.4]\n  ready: [0, -0.5, -0.9, 0, 1.4, 0]")
