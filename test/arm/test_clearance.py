"""Nothing is planned that touches a known object, the floor or the arm itself."""

from dataclasses import replace

import numpy as np
import pytest
from arms.contacts import Referee, trials

from icarus_ros.arm.pick_and_place import StepKind
from icarus_ros.arm.planner import plan_move
from icarus_ros.errors import IcarusError
from icarus_ros.messages.move import MoveGoal, Obstacle, Pose, Workspace
from icarus_ros.sim.models import MODELS, PANDA
from support.arms import CUBE, Planner


@pytest.fixture(scope="module")
def panda():
    return Planner("panda", rest=None)


@pytest.mark.parametrize("name", MODELS)
def test_the_physics_engine_finds_no_contact_in_random_plans_among_clutter(name):
    accepted = [outcome for _, outcome in trials(name, 20) if isinstance(outcome, set)]
    assert len(accepted) >= 5
    assert set().union(*accepted) == set()


def test_the_referee_sees_contacts_with_an_object_and_the_floor(panda):
    referee = Referee(PANDA, panda.config.gripper)
    plan = panda.plan()
    post = Obstacle("post", Pose(0.5, 0.125, 0.1), (0.02, 0.02, 0.2))
    goal = MoveGoal("a", Pose(0.5, 0, 0.02), CUBE, Pose(0.5, 0.25, 0.02), True, (post,))
    assert referee.lay_out(goal, panda.angles)
    assert ("a", "post") in referee.contacts(plan)
    assert not referee.lay_out(replace(goal, obstacles=()), [0, 1.2, 0, -2.2, 0, 3, 0])
    referee.engine.disconnect()


@pytest.mark.parametrize(
    ("goal", "reason"),
    [
        ({"target": (0.5, 0.25, 0)}, "at its target, a reaches 20 mm below the floor"),
        ({"target": (0.5, 0.25, 0), "release": False}, "a reaches 20 mm below the floor"),
        ({"pose": (0.5, 0, 0)}, "where it is perceived, a reaches 20 mm below the floor"),
    ],
)
def test_nothing_goes_below_the_floor(panda, goal, reason):
    with pytest.raises(IcarusError, match=reason):
        panda.plan(**goal)


def test_the_fingers_stay_above_the_floor_for_a_flat_object_that_is_perceived_too_low(panda):
    plan = panda.plan(pose=(0.5, 0, 0), size=(0.04, 0.04, 0.012))
    assert panda.hand_at(plan, StepKind.CLOSE).z > 0.01


def test_a_floor_that_is_higher_than_the_arms_base_is_a_table_beside_it():
    planner = Planner("panda", workspace=Workspace(((0.4, 0.8), (-0.4, 0.4), (0.2, 0.6))))
    with pytest.raises(IcarusError, match="below the floor"):
        planner.plan((0.55, 0, 0.22), (0.55, 0.2, 0.2))
    assert planner.hands(planner.plan((0.55, 0, 0.22), (0.55, 0.2, 0.215)))[:, 2].min() > 0.219


def test_the_floor_goes_on_beside_the_workspace_for_an_arm_that_the_urdf_puts_on_a_table():
    urdf = PANDA.description().replace('xyz="0.0 0 0"', 'xyz="0 0 0.7"')
    workspace = Workspace(((0.4, 0.6), (-0.1, 0.3), (0.7, 1.2)))
    planner = Planner("panda", urdf, workspace=workspace, rest=(0.3, -0.4, 0.701))
    at_rest = planner.hands(planner.plan((0.5, 0, 0.72), (0.5, 0.25, 0.72)))[-1]
    assert at_rest[:2] == pytest.approx((0.3, -0.4), abs=1e-4)
    assert at_rest[2] > 0.74


def test_a_block_is_not_set_down_inside_a_low_object(panda):
    plate = Obstacle("plate", Pose(0.5, 0.25, 0.006), (0.03, 0.03, 0.012))
    with pytest.raises(IcarusError, match="a would touch plate"):
        panda.plan(obstacles=[plate])


def test_a_target_that_is_a_little_inside_its_support_is_raised_onto_it(panda):
    base = Obstacle("b", Pose(0.5, 0.25, 0.02), CUBE)
    plan = panda.plan(target=(0.5, 0.25, 0.053), obstacles=[base])
    assert panda.hand_at(plan, StepKind.OPEN).z == pytest.approx(0.061, abs=1e-5)


def test_a_straight_lift_does_not_take_the_forearm_into_a_beam(panda):
    low = panda.plan(target=(0.5, 0, 0.08), release=False)
    angles = low.trajectories[-1].positions[-1]
    beam = Obstacle("beam", Pose(0.3, 0, 0.67), (0.04, 1, 0.04))

    def lift(height):
        goal = MoveGoal("a", Pose(0.5, 0, 0.08), CUBE, Pose(0.5, 0, height), False, (beam,))
        return plan_move(panda.arm, panda.config, angles, goal, low.grasp)

    assert lift(0.1).trajectories
    with pytest.raises(IcarusError, match="the arm would touch beam"):
        lift(0.4)


def test_a_wire_is_not_passed_between_two_rows(panda):
    """The load's end passes it at top speed, where the rows are further apart than the load is high."""
    flat = (0.14, 0.04, 0.008)
    low = panda.plan((0.5, 0, 0.004), (0.5, 0, 0.05), flat, release=False)
    angles = low.trajectories[-1].positions[-1]
    for height in np.linspace(0.14, 0.16, 5):
        wire = Obstacle("wire", Pose(0.432, 0, height), (0.001, 0.001, 0.001))
        goal = MoveGoal("a", Pose(0.5, 0, 0.05), flat, Pose(0.5, 0, 0.25), False, (wire,))
        with pytest.raises(IcarusError, match="a would touch wire"):
            plan_move(panda.arm, panda.config, angles, goal, low.grasp)


def test_a_load_may_leave_a_neighbour_that_it_is_perceived_in_but_not_what_lies_on_it(panda):
    long = (0.12, 0.04, 0.04)
    neighbour = Obstacle("b", Pose(0.578, 0, 0.015), (0.04, 0.04, 0.03))
    assert panda.plan(size=long, obstacles=[neighbour]).legs
    on_top = Obstacle("b", Pose(0.555, 0, 0.043), (0.02, 0.02, 0.01))
    with pytest.raises(IcarusError, match="a would touch b"):
        panda.plan(size=long, obstacles=[on_top])


def test_a_long_load_is_not_brought_against_the_arms_own_base():
    planner = Planner("xarm6", rest=None)
    long = (0.5, 0.04, 0.04)
    assert planner.plan((0.6, 0, 0.02), (0.5, 0, 0.02), long).legs
    with pytest.raises(IcarusError, match="a would touch the robot's own link_base"):
        planner.plan((0.6, 0, 0.02), (0.42, 0, 0.02), long)


@pytest.mark.parametrize(
    "obstacle",
    [
        Obstacle("camera", Pose(0.5, 0, 1.2), (0.08, 0.08, 0.05)),
        Obstacle("wall", Pose(0.5, 0.39, 0.5), (1.0, 0.02, 1.0)),
    ],
    ids=lambda obstacle: obstacle.name,
)
def test_the_hand_passes_under_or_beside_what_it_cannot_pass_over(obstacle):
    planner = Planner("panda")
    assert planner.hands(planner.plan(obstacles=[obstacle]))[:, 2].max() < 0.5
