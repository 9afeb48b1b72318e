import math
import random
from dataclasses import replace

import numpy as np
import pytest

from icarus_ros.arm.driver import Fault
from icarus_ros.arm.mover import Mover
from icarus_ros.cognition.attempts import Status
from icarus_ros.errors import IcarusError
from icarus_ros.messages.move import Obstacle, Pose
from icarus_ros.sim.models import MODELS
from support.arms import top_speed, trajectory_message

TWO = "towers: [[a], [b]]\nblocks: {a: {at: [0.5, -0.1]}, b: {at: [0.5, 0.1]}}"


def lifted(robot):
    assert robot.move(robot.goal("a", Pose(0.5, -0.1, 0.1), release=False)) == (
        Status.SUCCEEDED,
        "",
    )
    return robot


@pytest.mark.parametrize("name", MODELS)
def test_cancels_stop_the_arm_and_drop_nothing_and_the_move_can_be_finished(wire, name):
    robot = wire(TWO, name)
    rng = random.Random(2)
    phases = set()
    while robot.simulator.towers() != [["b", "a"]]:
        execution = robot.begin(robot.onto("a", "b"))
        robot.wait(rng.uniform(0.2, 3.5) if phases else 1)
        execution.cancel()
        phase = execution.phase
        sent = len(robot.sent)
        held = robot.simulator.holding
        assert robot.finish(execution)[0] is Status.CANCELED
        stopped = robot.simulator.arm.position
        robot.wait(0.5)
        assert math.dist(robot.simulator.arm.position, stopped) < 0.001
        assert len(robot.sent) == sent
        assert phase == "releasing" or not held or robot.simulator.holding == "a"
        phases.add(phase)
    assert {"reaching", "carrying"} <= phases


def test_a_cancel_while_the_fingers_close_lets_them_grip(wire):
    robot = wire(TWO)
    execution = robot.begin(robot.onto("a", "b"))
    robot.run(lambda: execution.phase == "grasping")
    execution.cancel()
    assert (robot.finish(execution)[0], robot.simulator.holding) == (Status.CANCELED, "a")
    assert robot.move(robot.onto("a", "b"))[0] is Status.SUCCEEDED


@pytest.mark.parametrize("error", [-0.004, 0.004])
def test_a_block_is_set_down_slowly_though_its_target_is_too_high_or_too_low(wire, error):
    robot = lifted(wire(TWO))
    goal = robot.onto("a", "b")
    speeds = []
    simulator = robot.simulator
    table = simulator.tabletop

    def watch():
        if simulator.holding and table.pose("a").z < 0.066 + max(error, 0):
            speeds.append(-simulator.engine.getBaseVelocity(table.bodies["a"])[0][2])

    simulator.controllers.append(watch)
    assert (
        robot.move(replace(goal, target=goal.target._replace(z=0.06 + error)))[0]
        is Status.SUCCEEDED
    )
    assert simulator.towers() == [["b", "a"]]
    assert sorted(speeds)[-10] < 0.035


def test_fingers_that_find_nothing_open_and_draw_back(wire):
    robot = wire(TWO)
    goal = replace(robot.onto("a", "b"), pose=Pose(0.5, -0.3, 0.02))
    assert robot.move(goal) == (Status.ABORTED, "the fingers got no grip")
    assert [each for each in robot.sent if isinstance(each, str)] == ["close", "open"]
    assert math.dist(robot.simulator.arm.position, robot.config.rest) < 0.005


def test_a_block_that_slips_ends_the_move(wire):
    robot = wire(TWO.replace("a: {", "a: {mass: 6, "))
    assert robot.move(robot.onto("a", "b")) == (Status.ABORTED, "it slipped out of the fingers")
    assert sorted(robot.simulator.towers()) == [["a"], ["b"]]


def test_a_full_hand_takes_no_other_object_and_a_restarted_server_goes_on_with_its_own(wire):
    robot = lifted(wire(TWO))
    with pytest.raises(IcarusError, match="b is not in the hand, which holds a"):
        robot.begin(robot.goal("b", Pose(0.5, 0.3, 0.02)))
    robot.mover = Mover(robot.arm, robot.config, robot)
    with pytest.raises(IcarusError, match="b is not in the hand, which holds something"):
        robot.begin(robot.goal("b", Pose(0.5, 0.3, 0.02)))
    assert robot.move(robot.onto("a", "b"))[0] is Status.SUCCEEDED
    assert robot.simulator.towers() == [["b", "a"]]


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"target": Pose(0.5, 0, 0.6)}, "the target is outside the workspace"),
        ({"pose": Pose(0.5, 0, -0.1)}, "a is outside the workspace"),
        ({"target": Pose(0.5, 0, 0.1, math.nan)}, "the target needs a finite pose"),
        ({"size": (0.0, 0.0, 0.0)}, "a needs a finite pose, and a size above zero"),
    ],
)
def test_a_goal_is_checked_whoever_sent_it(wire, changes, reason):
    robot = wire(TWO)
    with pytest.raises(IcarusError, match=reason):
        robot.begin(replace(robot.onto("a", "b"), **changes))
    assert not robot.sent


def test_a_controller_that_claims_success_short_of_its_goal_is_not_believed(wire):
    robot = wire(TWO)
    follow = robot.follow
    robot.follow = lambda joints, t: follow(
        joints, t._replace(positions=t.positions[0] + 0.95 * (t.positions - t.positions[0]))
    )
    status, message = robot.move(robot.onto("a", "b"))
    assert (status, message.startswith("the hand stopped"), len(robot.sent)) == (
        Status.ABORTED,
        True,
        1,
    )


def test_an_arm_that_leaves_its_path_is_stopped(wire):
    robot = wire(TWO)
    follow = robot.follow
    robot.follow = lambda joints, t: follow(
        joints, t._replace(positions=2 * t.positions[0] - t.positions, velocities=-t.velocities)
    )
    assert robot.move(robot.onto("a", "b")) == (Status.ABORTED, "the arm has left its path")
    assert robot.followed[0] is Status.CANCELED


def test_a_trajectory_may_be_stretched_tenfold_but_not_stand_still(wire):
    robot = lifted(wire(TWO))
    follow = robot.follow
    robot.follow = lambda joints, t: follow(
        joints, t._replace(times=10 * t.times, velocities=t.velocities / 10)
    )
    assert robot.move(robot.goal("a", Pose(0.5, -0.1, 0.2), release=False))[0] is Status.SUCCEEDED
    robot.follow = lambda joints, t: follow(
        joints, t._replace(times=1e4 * t.times, velocities=t.velocities / 1e4)
    )
    assert robot.move(robot.onto("a", "b")) == (
        Status.UNKNOWN,
        "the arm has not moved for 5 s, and has not arrived",
    )
    assert (robot.followed[0], robot.simulator.holding) == (Status.CANCELED, "a")


def test_a_controller_that_ignores_a_cancel_is_not_said_to_have_stopped(wire):
    robot = wire(TWO, speed=0.05)
    robot.stop = lambda: None
    execution = robot.begin(robot.onto("a", "b"))
    robot.wait(0.5)
    execution.cancel()
    status, message = robot.finish(execution)
    assert (status, "has not confirmed that the arm has stopped" in message) == (
        Status.UNKNOWN,
        True,
    )


def test_an_arm_that_was_moved_after_the_plan_was_made_is_not_sent_on(wire):
    robot = wire(TWO)
    execution = robot.begin(robot.onto("a", "b"))
    robot.simulator.arm.aim(Pose(0.3, 0.1, 0.3))
    robot.simulator.run_until(1)
    assert (robot.finish(execution), robot.sent) == (
        (Status.UNKNOWN, "something else has moved the arm"),
        [],
    )


def test_fingers_that_stop_far_wider_than_the_object_have_no_grip(wire):
    robot = wire(TWO.replace("a: {", "a: {size: 0.06, "))
    assert robot.move(replace(robot.onto("a", "b"), size=(0.03, 0.03, 0.06))) == (
        Status.ABORTED,
        "the fingers got no grip",
    )
    assert sorted(robot.simulator.towers()) == [["a"], ["b"]]


def test_fingers_that_only_rest_around_an_object_are_closed_before_it_is_lifted(wire):
    robot = wire(TWO)
    execution = robot.begin(robot.onto("a", "b"))
    robot.run(lambda: execution.phase == "grasping")
    execution.cancel()
    robot.finish(execution)
    robot.gripper.begin(0.022, 0)
    robot.wait(0.5)
    robot.mover = Mover(robot.arm, robot.config, robot)
    assert robot.move(robot.onto("a", "b"))[0] is Status.SUCCEEDED
    assert robot.simulator.towers() == [["b", "a"]]


def test_fingers_that_stop_far_narrower_than_the_object_have_no_grip(wire):
    robot = wire(TWO.replace("a: {", "a: {size: 0.03, "))
    goal = replace(robot.onto("a", "b"), size=(0.07, 0.07, 0.03))
    assert robot.move(goal) == (Status.ABORTED, "the fingers got no grip")
    assert sorted(robot.simulator.towers()) == [["a"], ["b"]]


def test_a_grip_that_narrows_to_a_corner_stops_the_arm_and_nothing_more_is_carried(wire):
    robot = lifted(wire(TWO))
    execution = robot.begin(robot.onto("a", "b"))
    robot.wait(0.5)
    positions = robot.positions
    robot.positions = lambda joints: {
        joint: 0.005 if "finger" in joint else position
        for joint, position in positions(joints).items()
    }
    assert robot.finish(execution) == (
        Status.ABORTED,
        "it slipped out of the fingers; it cannot draw back: the fingers still hold something",
    )
    with pytest.raises(IcarusError, match="a is 40 mm wide, so it is not what the fingers hold"):
        robot.begin(robot.onto("a", "b"))


def test_fingers_that_are_wider_than_open_are_brought_in_before_they_come_down(wire):
    robot = wire(TWO)
    gripper = replace(robot.config.gripper, open=0.03, width=0.06)
    robot.config = replace(robot.config, gripper=gripper)
    robot.mover = Mover(robot.arm, robot.config, robot)
    execution = robot.begin(robot.onto("a", "b"))
    robot.run(lambda: execution.phase == "grasping")
    assert robot.sent[1:2] == ["open"]


def test_a_leg_keeps_to_the_speed_from_where_the_arm_is_and_not_from_where_it_was_planned(wire):
    robot = wire(TWO, speed=0.05)
    execution = robot.begin(robot.onto("a", "b"))
    planned = np.array(list(robot.positions(robot.arm.joints).values()))
    robot.simulator.arm.drive((planned + 0.02).tolist())
    robot.simulator.run_until(0.5)
    present = list(robot.positions(robot.arm.joints).values())
    robot.run(lambda: robot.sent or execution.result)
    times, positions, velocities, _ = robot.sent[0]
    assert positions[1] == pytest.approx(present, abs=1e-3)
    assert top_speed(robot.arm, times, positions, velocities) <= 0.05


def test_a_trajectory_begins_at_once_with_the_present_command_and_has_time_to_come_from_there(wire):
    robot = wire(TWO, speed=0.05)
    commanded = robot.controller.commanded = np.add(robot.controller.commanded, 0.05)
    robot.begin(robot.onto("a", "b"))
    robot.run(lambda: robot.sent)
    times, positions, velocities, _ = robot.sent[0]
    assert (times[0], positions[0]) == (0, pytest.approx(commanded))
    assert top_speed(robot.arm, times[:2], positions[:2], velocities[:2]) <= 0.05


def test_nothing_is_sent_to_an_arm_that_stands_far_from_its_command(wire):
    robot = wire(TWO)
    robot.controller.commanded[1] += 0.2
    status, message = robot.move(robot.onto("a", "b"))
    assert (status, robot.sent) == (Status.UNKNOWN, [])
    assert message.startswith("panda_joint2 is 0.20 rad from its command")


def test_a_leg_is_checked_for_contact_from_where_the_arm_is(wire):
    """After the plan is made, the robot is found to stand 5 cm higher, with its elbow at a shelf."""
    robot = lifted(wire(TWO))
    shelf = Obstacle("shelf", Pose(0.3, 0, 0.81), (1, 1, 0.1))
    goal = robot.goal("a", Pose(0.5, -0.1, 0.3), release=False)
    execution = robot.begin(replace(goal, obstacles=(shelf,)))
    raised = np.eye(4)
    raised[2, 3] = 0.05
    robot.root = lambda arm: raised
    sent = len(robot.sent)
    status, message = robot.finish(execution)
    assert (status, len(robot.sent)) == (Status.ABORTED, sent)
    assert message.startswith("from where the arm has stopped, the arm would touch shelf")


def test_nothing_is_sent_while_the_controller_does_not_say_that_the_arm_stands(wire):
    robot = wire(TWO)
    execution = robot.begin(robot.onto("a", "b"))
    old = robot.controller_state(robot.arm.joints)
    robot.controller_state = lambda joints: old
    assert robot.finish(execution) == (
        Status.UNKNOWN,
        "the controller has not confirmed that the arm stands still: "
        "its reports are 2.0 s old, by latency or another clock",
    )
    assert not robot.sent


def test_nothing_is_sent_on_reports_that_come_late(wire):
    robot = wire(TWO)
    execution = robot.begin(robot.onto("a", "b"))
    old = robot.controller_state(robot.arm.joints)
    robot.controller_state = lambda joints: old._replace(stamp=robot.now - 0.8)
    status, message = robot.finish(execution)
    assert (status, robot.sent) == (Status.UNKNOWN, [])
    assert "its reports are 0.8 s old" in message


def test_a_load_that_was_gripped_too_high_is_not_pressed_into_the_table(wire):
    robot = wire(TWO)
    execution = robot.begin(robot.goal("a", Pose(0.5, -0.25, 0.02)))
    robot.run(lambda: execution.phase == "grasping")
    pose, tilt = robot.arm.hand(robot.controller.measured())
    raised = robot.arm.solve(np.add(pose, [0, 0, 0.005, 0]), tilt, robot.controller.measured(), 0)
    robot.simulator.arm.drive(raised.tolist())
    robot.run(lambda: execution.phase == "carrying")
    hanging = robot.simulator.arm.position[2] - robot.simulator.tabletop.pose("a").z
    robot.run(lambda: execution.phase == "releasing")
    set_down = [each for each in robot.sent if not isinstance(each, str)][-1]
    assert hanging > 0.004
    assert set_down.hand[-1, 2] - hanging == pytest.approx(0.021, abs=0.001)


def test_a_takeover_is_a_fault_that_stops_nobody_and_the_arm_is_then_left_alone(wire):
    robot = wire(TWO)
    execution = robot.begin(robot.onto("a", "b"))
    robot.wait(1)
    joints = robot.controller.measured()
    aside = joints + np.eye(len(joints))[0] * 0.6
    rows = np.array([2.0]), np.array([aside]), np.zeros((1, len(joints)))
    theirs = robot.controller.begin(
        trajectory_message(list(robot.simulator.arm.model.joints), *rows)
    )
    robot.taken_over = True
    assert robot.finish(execution) == (
        Status.UNKNOWN,
        "another client has taken over the controller",
    )
    robot.run(lambda: theirs.status)
    assert theirs.status is Status.SUCCEEDED
    robot.wait(2)
    with pytest.raises(Fault, match="something else has moved the arm"):
        robot.mover.check_left_alone()
    robot.wait(1.5)
    robot.mover.check_left_alone()
