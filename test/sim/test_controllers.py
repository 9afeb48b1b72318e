import pytest

from icarus_ros.cognition.attempts import Status
from icarus_ros.errors import IcarusError
from icarus_ros.messages.move import Pose
from icarus_ros.sim.models import XARM6
from support.arms import Wired, trajectory_message
from support.worlds import make_world

NAMES = list(XARM6.joints)
START = list(XARM6.joints.values())
STILL = [0.0] * 6


@pytest.fixture
def robot(tmp_path):
    robot = Wired(make_world(tmp_path, "towers: [[a]]\nblocks: {a: {at: [0.5, 0]}}"), "xarm6")
    yield robot
    robot.simulator.close()


@pytest.mark.parametrize(
    ("message", "reason"),
    [
        (trajectory_message(NAMES[:5], [1], [START[:5]]), "the joints must be"),
        (trajectory_message(NAMES, [], []), "empty"),
        (trajectory_message(NAMES, [1, 1], [START] * 2), "strictly rise"),
        (trajectory_message(NAMES, [1], [START], [[0.1] * 6]), "velocity is not zero"),
        (trajectory_message(NAMES, [1], [START[:5]]), "a position for each joint"),
        (trajectory_message(NAMES, [0.5], [START], stamp=0.1), "in the past"),
    ],
)
def test_it_rejects_what_the_real_controller_does(robot, message, reason):
    robot.wait(1)
    with pytest.raises(IcarusError, match=reason):
        robot.controller.check(message)


def test_joints_go_by_name_and_a_goal_that_is_taken_over_stays_open_until_the_new_one_ends(robot):
    wanted = [0.3, *START[1:]]
    old, new = (
        robot.controller.begin(trajectory_message(NAMES[::-1], [1], [wanted[::-1]])) for _ in "ab"
    )
    robot.wait(0.5)
    robot.controller.cancel(old)
    assert (old.status, new.status) == (None, None)
    robot.wait(0.7)
    assert (old.status, old.code, new.status) == (Status.ABORTED, -1, Status.SUCCEEDED)
    assert list(robot.positions(NAMES).values()) == pytest.approx(wanted, abs=0.005)


def test_a_trajectory_that_starts_far_from_the_arm_is_joined_in_its_first_points_time(robot):
    far = [0.15, *START[1:]]
    message = trajectory_message(NAMES, [0.1, 1], [far, far], [STILL, STILL])
    robot.controller.check(message)
    robot.controller.begin(message)
    robot.wait(0.1)
    assert robot.controller.commanded == pytest.approx(far, abs=0.005)


def test_a_first_point_at_time_zero_is_commanded_at_once(robot):
    far = robot.controller.measured() + 0.1
    robot.controller.begin(trajectory_message(NAMES, [0, 1], [far, far], [STILL, STILL]))
    robot.wait(0.01)
    assert robot.controller.commanded == pytest.approx(far)


def test_a_trajectory_on_the_topic_takes_the_arm_over_and_the_running_goal_then_succeeds(robot):
    goal = robot.controller.begin(trajectory_message(NAMES, [5], [[0.3, *START[1:]]]))
    robot.controller.replace(trajectory_message(NAMES, [0.5], [[-0.2, *START[1:]]]))
    robot.wait(0.7)
    assert (goal.status, robot.controller.commanded[0]) == (Status.SUCCEEDED, pytest.approx(-0.2))


def test_an_arm_that_meets_the_table_aborts(robot):
    goal = robot.controller.begin(trajectory_message(NAMES, [2], [[0.5, 1.2, *START[2:]]], [STILL]))
    robot.wait(3.5)
    assert (goal.status, goal.code) == (Status.ABORTED, -4)


def test_a_stall_aborts_but_goes_on_squeezing_and_a_cancel_ends_the_squeeze(robot):
    assert robot.move(robot.goal("a", Pose(0.5, 0, 0.1), release=False))[0] is Status.SUCCEEDED
    goal = robot.gripper.begin(0.85, 1.5)
    robot.wait(1)
    assert (goal.status, goal.stalled, robot.simulator.holding) == (Status.ABORTED, True, "a")
    robot.gripper.begin(0.85, 1.5)
    robot.gripper.cancel()
    assert not robot.simulator.arm.gripping
