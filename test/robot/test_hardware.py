import pytest

from icarus_ros.errors import IcarusError
from icarus_ros.robot.hardware import read_hardware

MOCK = "mock_components/GenericSystem"
REAL = "maker_driver/Hardware"
ARM = ["shoulder", "wrist"]


def hardware(*sections):
    texts = [
        f"<ros2_control><hardware><plugin> {plugin} </plugin></hardware>"
        + "".join(f'<joint name="{joint}"/>' for joint in joints)
        + "</ros2_control>"
        for plugin, joints in sections
    ]
    return read_hardware(f"<robot>{''.join(texts)}</robot>")


@pytest.mark.parametrize(
    "sections",
    [
        [],
        [(REAL, ARM)],
        [(REAL, ARM), (MOCK, ["finger"])],
        [(MOCK, ["shoulder"]), (REAL, ["wrist"])],
        [(MOCK, ARM), (REAL, ARM)],
    ],
)
def test_an_arm_that_may_be_real_never_counts_as_mock(sections):
    assert not hardware(*sections).is_all_mock
    with pytest.raises(IcarusError, match="this arm may be real"):
        hardware(*sections).check_is_mock(ARM)


def test_a_mock_arm_does_not_count_as_real():
    found = hardware((MOCK, ARM))
    found.check_is_mock(ARM)
    assert found.is_all_mock
    with pytest.raises(IcarusError, match="launch with mock:=true"):
        found.check_is_real(ARM, "finger")


def test_a_real_arm_may_have_other_mock_parts_but_not_a_mock_gripper():
    hardware((REAL, [*ARM, "finger"]), (MOCK, ["turntable"])).check_is_real(ARM, "finger")
    with pytest.raises(IcarusError, match="finger on mock hardware, so every grasp would fail"):
        hardware((REAL, ARM), (MOCK, ["finger"])).check_is_real(ARM, "finger")
