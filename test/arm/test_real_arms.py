"""What real arms do that a stiff, exact one does not: wrap their angles, sag, and repeat old readings."""

import math
from dataclasses import replace

import numpy as np
import pytest

from icarus_ros.arm.driver import ControllerState
from icarus_ros.arm.kinematics import Kinematics
from icarus_ros.arm.mover import Mover
from icarus_ros.cognition.attempts import Status
from icarus_ros.messages.move import Pose
from icarus_ros.sim.engine import HERTZ
from icarus_ros.sim.models import XARM6

TWO = "towers: [[a], [b]]\nblocks: {a: {at: [0.5, -0.1]}, b: {at: [0.5, 0.1]}}"
DONE = (Status.SUCCEEDED, "")


def wrap_first_joint(robot):
    """As Kinova's driver does at π, but at 0, where the arm starts. Noise makes that reading flip."""
    urdf = XARM6.description().replace('"joint1" type="revolute"', '"joint1" type="continuous"')
    robot.arm = Kinematics(urdf, robot.config)
    robot.mover = Mover(robot.arm, robot.config, robot)
    rng = np.random.default_rng(0)
    positions = robot.positions
    follow = robot.follow

    def wrapped(joints):
        found = positions(joints)
        if "joint1" in found:
            found["joint1"] = (found["joint1"] + rng.uniform(-1e-4, 1e-4)) % math.tau
        return found

    def state(joints):
        measured = np.array(list(wrapped(joints).values()))
        return ControllerState(robot.now, measured, np.array(robot.controller.commanded))

    def without_whole_turns(joints, trajectory):
        rows = trajectory.positions.copy()
        rows[:, 0] -= math.tau * round(rows[0, 0] / math.tau)
        follow(joints, trajectory._replace(positions=rows))

    robot.positions = wrapped
    robot.controller_state = state
    robot.follow = without_whole_turns


def soften(robot):
    """Franka's controller: PD on the torques, with its gains, and the weight of the bare arm made up for."""
    stiffness = np.array([600, 600, 600, 600, 250, 150, 50])
    damping = np.array([30, 30, 30, 30, 10, 10, 5])
    engine = robot.simulator.engine
    arm = robot.simulator.arm
    joints = list(range(7))
    engine.setJointMotorControlArray(arm.body, joints, engine.VELOCITY_CONTROL, forces=[0] * 7)
    arm.drive = lambda angles: None

    def control():
        positions, velocities = np.array([each[1:3] for each in arm.joints()]).T
        weight = engine.calculateInverseDynamics(arm.body, positions.tolist(), [0] * 9, [0] * 9)
        mass = np.array(engine.calculateMassMatrix(arm.body, positions.tolist()))[:7, :7]
        pull = stiffness * (robot.controller.commanded - positions[:7]) - damping * velocities[:7]
        # Damping by the next step's velocity keeps it stable at the simulator's rate.
        torques = mass @ np.linalg.solve(mass + np.diag(damping) / HERTZ, pull) + weight[:7]
        engine.setJointMotorControlArray(arm.body, joints, engine.TORQUE_CONTROL, forces=torques)

    robot.simulator.controllers.append(control)


def report_fingers_only_during_goals(robot):
    """As the xArm's driver does, behind `joint_state_publisher`."""
    gripper = replace(robot.config.gripper, reports_at_rest=False)
    robot.mover = Mover(robot.arm, replace(robot.config, gripper=gripper), robot)
    positions = robot.positions
    work_fingers = robot.work_fingers
    last = positions([gripper.joint])

    def repeated(joints):
        if robot._working and not robot._working.status:
            last.update(positions([gripper.joint]))
        return {joint: last.get(joint, position) for joint, position in positions(joints).items()}

    def work_and_report(close):
        last.update(positions([gripper.joint]))
        work_fingers(close)

    robot.positions = repeated
    robot.work_fingers = work_and_report


def test_a_joint_whose_reading_wraps_is_moved_across_that_and_never_the_long_way(wire):
    robot = wire(TWO, "xarm6")
    wrap_first_joint(robot)
    robot.wait(0.3)
    robot.mover.check_left_alone()
    assert robot.move(robot.onto("a", "b")) == DONE
    assert robot.simulator.towers() == [["b", "a"]]
    turns = np.concatenate(
        [each.positions[:, 0] for each in robot.sent if not isinstance(each, str)]
    )
    assert -0.4 < turns.min() < 0 < turns.max() < 0.4


def test_a_soft_arm_sets_a_heavy_load_down_gently_where_it_was_asked(wire):
    robot = wire(TWO.replace("a: {", "a: {mass: 1, "))
    soften(robot)
    table = robot.simulator.tabletop
    execution = robot.begin(robot.onto("a", "b"))
    heights = []
    robot.run(lambda: execution.phase == "placing" or execution.result)
    robot.run(
        lambda: (
            heights.append(table.pose("a").z) or execution.phase != "placing" or execution.result
        )
    )
    commanded = robot.arm.position(np.array(robot.controller.commanded))
    assert commanded[2] - robot.simulator.arm.position[2] > 0.004
    assert min(heights) == pytest.approx(0.061, abs=0.001)
    assert robot.finish(execution) == DONE
    assert table.pose("a").position == pytest.approx((0.5, 0.1, 0.06), abs=0.003)


def test_a_soft_arm_does_not_spring_up_when_it_lets_go(wire):
    robot = wire(TWO.replace("a: {", "a: {mass: 1, "))
    soften(robot)
    execution = robot.begin(robot.onto("a", "b"))
    robot.run(lambda: execution.phase == "releasing")
    first_height = robot.simulator.arm.position[2]
    robot.run(lambda: robot.sent[-1] == "open")
    heights = []
    robot.run(lambda: heights.append(robot.simulator.arm.position[2]) or robot.sent[-1] != "open")
    assert heights == pytest.approx([first_height] * len(heights), abs=0.002)
    assert robot.finish(execution) == DONE


def test_a_soft_arm_does_not_push_harder_against_what_holds_it_back(wire):
    robot = wire(TWO)
    soften(robot)
    assert robot.move(robot.goal("a", Pose(0.5, -0.1, 0.1), release=False)) == DONE
    engine = robot.simulator.engine
    body = robot.simulator.arm.body
    execution = robot.begin(robot.goal("a", Pose(0.5, -0.1, 0.15), release=False))
    sent = len(robot.sent)
    robot.run(lambda: len(robot.sent) > sent)
    robot.simulator.controllers.append(
        lambda: engine.applyExternalForce(body, 6, (0, 8, 0), (0.5, -0.1, 0.3), engine.WORLD_FRAME)
    )
    status, message = robot.finish(execution)
    assert (status, len(robot.sent)) == (Status.ABORTED, sent + 1)
    assert message.startswith("the hand stopped")


def test_a_load_that_is_too_heavy_for_a_soft_arm_is_not_carried(wire, monkeypatch):
    monkeypatch.setattr("icarus_ros.sim.controllers._GOAL_TOLERANCE", math.inf)  # As Franka's.
    robot = wire(TWO.replace("a: {", "a: {mass: 4, "))
    robot.config = replace(robot.config, gripper=replace(robot.config.gripper, force=100))
    soften(robot)
    status, message = robot.move(robot.onto("a", "b"))
    assert status is Status.ABORTED
    assert message.endswith("the load is too heavy for its controller")


def test_fingers_that_report_only_during_goals_are_opened_before_they_come_down(wire):
    robot = wire(TWO, "xarm6")
    report_fingers_only_during_goals(robot)
    robot.gripper.begin(robot.config.gripper.closed, 1.5)
    robot.wait(1)
    assert robot.move(robot.goal("a", Pose(0.5, -0.1, 0.1), release=False)) == DONE
    assert robot.simulator.holding == "a"


def test_fingers_that_report_only_during_goals_notice_a_slip_before_they_put_down(wire):
    robot = wire(TWO.replace("a: {", "a: {mass: 20, "), "xarm6")
    report_fingers_only_during_goals(robot)
    assert robot.move(robot.onto("a", "b")) == (Status.ABORTED, "it slipped out of the fingers")
    assert sorted(robot.simulator.towers()) == [["a"], ["b"]]
