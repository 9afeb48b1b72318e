import pytest

from icarus_ros.doctor.finding import Verdict
from icarus_ros.shipped import find_arm
from support.examined import Examined

POST = "(fixture post x 0.5 y 0.3 z 0.2 {})"


@pytest.mark.parametrize(
    ("fixed", "findings"),
    [
        ("(table table z 0) (spot left x 0.4 y 0)", []),
        (POST.format("width 0.1 depth 0.1 height 0.4"), [(Verdict.OK, "avoided from z 0 up to 0.4")]),
        (POST.format("radius 0.1"), [(Verdict.NOTE, "it has no size, so it is not avoided")]),
        ("(table table z 0.05)", [(Verdict.NOTE, "its top is at z 0.05, but the arm may go down to 0")]),
    ],
)  # fmt: skip
def test_the_doctor_says_which_fixed_objects_the_arm_avoids(tmp_path, fixed, findings):
    config = find_arm("xarm6").read_text().partition("\nfixed:")[0]
    found = Examined(tmp_path, f"{config}\nfixed: {fixed}").look(0.1).values()
    about_obstacles = [each for each in found if each.thing.startswith("obstacle")]
    assert [(each.verdict, each.words) for each in about_obstacles] == findings
