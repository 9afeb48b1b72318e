import math
from types import SimpleNamespace

import pytest

from icarus_ros.arm.driver import Fault
from icarus_ros.arm.readings import Readings, Timestamp
from icarus_ros.bags.types import make
from icarus_ros.messages.conversion import header_message


def report(time, angle):
    return SimpleNamespace(
        header=header_message(make, time),
        joint_names=["elbow"],
        feedback=SimpleNamespace(positions=[angle]),
        reference=SimpleNamespace(positions=[]),
    )


def hear(readings, time, controller=None, joint_states=None):
    now = Timestamp(time, time)
    if controller is not None:
        readings.hear_controller(report(time, controller), now)
    if joint_states is not None:
        message = SimpleNamespace(name=["elbow", "finger"], position=[joint_states, 0.04])
        readings.hear_joint_states(message, now)
    return now


@pytest.fixture
def readings():
    readings = Readings("/joint_states", "/arm/controller_state")
    hear(readings, 0, controller=0.0, joint_states=0.0)
    return readings


def test_repeated_joint_states_confirm_no_pose_and_soon_give_no_fingers(readings):
    now = hear(readings, 0.5, controller=0.3, joint_states=0.0)
    assert readings.positions(["elbow"], now) == {"elbow": 0.3}
    with pytest.raises(Fault, match="has the joint state broadcaster stopped"):
        readings.controller_state(["elbow"], now)
    now = hear(readings, 1.1, controller=0.3, joint_states=0.0)
    with pytest.raises(Fault, match="has the joint state broadcaster stopped"):
        readings.positions(["finger"], now)
    now = hear(readings, 1.2, controller=0.3, joint_states=0.3)
    assert readings.controller_state(["elbow"], now).measured == [0.3]


def test_joint_states_that_only_lag_behind_a_moving_arm_are_alive(readings):
    for time in (0.5, 1.0, 1.5, 2.0):
        now = hear(readings, time, controller=time, joint_states=time - 0.2)
    assert readings.positions(["elbow", "finger"], now) == {"elbow": 2.0, "finger": 0.04}


def test_a_silent_controller_confirms_nothing_though_a_plan_can_be_made(readings):
    now = hear(readings, 1.1, joint_states=0.2)
    readings.hear_controller(report(0, 0.0), now)  # Its last stamp again.
    assert readings.positions(["elbow"], now) == {"elbow": 0.2}
    with pytest.raises(Fault, match="nothing comes on /arm/controller_state"):
        readings.controller_state(["elbow"], now)


def test_a_joint_that_the_controller_does_not_measure_is_named(readings):
    now = hear(readings, 0.1, controller=math.nan)
    with pytest.raises(Fault, match="controller_state has no position for elbow"):
        readings.controller_state(["elbow"], now)
